// Notes which of the console's layers lit each pixel, and offers the emulator to ctypes.
// build.py compiles this after ALE's video chip, and inserts the calls of the three note functions there.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "ale/ale_interface.hpp"

using ale::stella::TIA;

namespace {

// LayeredFrame, in frame.py, says what these hold.
struct Notes {
  uint8_t layers[160 * 300], copies[160 * 300];
  uint32_t colors[160 * 300];
};

struct Emulator {
  ale::ALEInterface ale;
  // The chip draws into two buffers in turn, and a short frame leaves the rest of its buffer as it was.
  Notes notes[2] = {};
};
thread_local Emulator* running = nullptr;

Notes& notes_of(const TIA& chip) { return running->notes[chip.myCurrentFrameBuffer < chip.myPreviousFrameBuffer]; }

void fill(const TIA& chip, int start, int count, uint8_t modes, uint32_t colors) {
  Notes& notes = notes_of(chip);
  std::fill_n(notes.layers + start, count, modes);
  std::fill_n(notes.copies + start, count, 0);
  std::fill_n(notes.colors + start, count, colors);
}

template <class Mask>
void mark(uint8_t* __restrict pixels, int count, uint8_t bit, const Mask* __restrict mask, Mask pattern) {
  if (!pattern) return;
  for (int index = 0; index < count; ++index) pixels[index] |= mask[index] & pattern ? bit : 0;
}

}  // namespace

void note_blank(const TIA& chip, const uint8_t* start, int count) {
  fill(chip, start - chip.myCurrentFrameBuffer, count, 0, 0);
}

// What the game failed to draw in time, ALE greys. No layer is behind that.
void note_grey(const TIA& chip, int place) { fill(chip, place, 1, 0, chip.myCurrentFrameBuffer[place]); }

void note_layers(const TIA& chip, int count, int column) {
  if (!count) return;
  if (chip.myVBLANK & 2) return note_blank(chip, chip.myFramePointer, count);
  const int start = chip.myFramePointer - chip.myCurrentFrameBuffer;
  const uint8_t on = chip.myEnabledObjects;
  uint8_t modes = chip.myPlayfieldPriorityAndScore;
  // With nothing else switched on, ALE gives the playfield the players' colours in spite of its priority.
  if (on == TIA::myPFBit) modes &= ~TIA::PriorityBit;
  uint32_t colors = 0;
  for (int index = 0; index < 4; ++index) colors |= (chip.myColor[index] & 255) << 8 * index;
  fill(chip, start, count, modes, colors);

  uint8_t *layers = notes_of(chip).layers + start, *copies = notes_of(chip).copies + start;
  auto whole = [](bool is_on) -> uint8_t { return is_on ? 255 : 0; };
  mark(layers, count, TIA::myP0Bit, chip.myCurrentP0Mask + column, chip.myCurrentGRP0);
  mark(layers, count, TIA::myP1Bit, chip.myCurrentP1Mask + column, chip.myCurrentGRP1);
  mark(layers, count, TIA::myM0Bit, chip.myCurrentM0Mask + column, whole(on & TIA::myM0Bit));
  mark(layers, count, TIA::myM1Bit, chip.myCurrentM1Mask + column, whole(on & TIA::myM1Bit));
  mark(layers, count, TIA::myBLBit, chip.myCurrentBLMask + column, whole(on & TIA::myBLBit));
  mark(layers, count, TIA::myPFBit, chip.myCurrentPFMask + column, chip.myPF);
  mark(copies, count, TIA::myP0Bit, chip.myCurrentP0Mask + column, whole(chip.myCurrentGRP0));
  mark(copies, count, TIA::myP1Bit, chip.myCurrentP1Mask + column, whole(chip.myCurrentGRP1));
}

extern "C" {

// A mode or difficulty under 0 is the game's default.
Emulator* emulator_open(const char* rom, int seed, float sticky, int mode, int difficulty) {
  ale::Logger::setMode(ale::Logger::Error);
  Emulator* emulator = running = new Emulator;
  emulator->ale.setInt("random_seed", seed);
  emulator->ale.setFloat("repeat_action_probability", sticky);
  emulator->ale.loadROM(rom);
  if (mode >= 0) emulator->ale.setMode(mode);
  if (difficulty >= 0) emulator->ale.setDifficulty(difficulty);
  return emulator;
}

void emulator_close(Emulator* emulator) { delete emulator; }

void emulator_reset(Emulator* emulator) {
  running = emulator;
  std::memset(emulator->notes, 0, sizeof emulator->notes);
  emulator->ale.reset_game();
}

void emulator_act(Emulator* emulator, int action) {
  running = emulator;
  emulator->ale.act(static_cast<ale::Action>(action));
}

void emulator_restore(Emulator* emulator, const char* state, int size) {
  running = emulator;
  emulator->ale.restoreState(ale::ALEState(std::string(state, size)));
}

void emulator_read(Emulator* emulator, uint8_t* shown, uint8_t* layers, uint8_t* copies, uint32_t* colors, uint8_t* ram) {
  running = emulator;
  const Notes& notes = notes_of(static_cast<const TIA&>(emulator->ale.theOSystem->console().mediaSource()));
  const size_t count = emulator->ale.getScreen().arraySize();
  std::copy_n(emulator->ale.getScreen().getArray(), count, shown);
  std::copy_n(notes.layers, count, layers);
  std::copy_n(notes.copies, count, copies);
  std::copy_n(notes.colors, count, colors);
  std::copy_n(emulator->ale.getRAM().array(), 128, ram);
}

void emulator_palette(Emulator* emulator, uint8_t* rgb) {
  uint8_t indices[256];
  for (int index = 0; index < 256; ++index) indices[index] = index;
  emulator->ale.theOSystem->colourPalette().applyPaletteRGB(rgb, indices, 256);
}

}
