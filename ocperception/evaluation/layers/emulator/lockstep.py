"""Steps the private build beside a released ALE env."""

import ctypes
import functools
import os
import weakref
from typing import Any, cast

import gymnasium as gym
import numpy as np
from ale_py import roms

from ocperception.evaluation.layers.emulator.build import ALE_VERSION, is_built, library_path
from ocperception.evaluation.layers.frame import LayeredFrame

SET_UP = "ocperception layers build"
_RAM_BYTES = 128


class OutOfStep(ValueError):
    """The two emulators disagree, so the layers say nothing about the env's frames."""


@functools.cache
def _library() -> ctypes.CDLL:
    if not is_built():
        raise FileNotFoundError(f"The emulator that gives layers is not built. Run: {SET_UP}")
    library = ctypes.CDLL(str(library_path()))
    library.emulator_open.restype = ctypes.c_void_p
    return library


class Lockstep:
    """Gives the layers of an env's frames. Call `reset`, `step` and `restore` whenever the env does the same.

    Args:
        env: An ALE env with a fixed frame skip, which has just been reset with a seed. Sticky actions are fine.

    Example:
        >>> env = gym.make("ALE/Pong-v5")
        >>> _ = env.reset(seed=0)
        >>> lockstep = Lockstep(env)
        >>> _ = env.step(2)
        >>> lockstep.step(2)[-1].mask("P1").shape
        (210, 160)
    """

    def __init__(self, env: gym.Env) -> None:
        self._library = _library()
        self._env = cast(Any, env.unwrapped)
        self._ale = self._env.ale
        variant = (-1 if own is None else own for own in (self._env._game_mode, self._env._game_difficulty))
        rom = os.fsencode(str(roms.get_rom_path(self._env._game)))
        sticky = ctypes.c_float(self._ale.getFloat("repeat_action_probability"))
        self._handle = ctypes.c_void_p(
            self._library.emulator_open(rom, self._ale.getInt("random_seed"), sticky, *variant)
        )
        weakref.finalize(self, self._library.emulator_close, self._handle)
        self._ram, self._palette = np.zeros(_RAM_BYTES, np.uint8), np.zeros((256, 3), np.uint8)
        self._library.emulator_palette(self._handle, self._palette.ctypes)
        self.reset()

    def reset(self) -> None:
        """After a reset without a seed. One with a seed loads the game anew, and needs a new `Lockstep`."""
        self._library.emulator_reset(self._handle)

    def restore(self, state: Any) -> None:
        """After the env's emulator has gone back to `state`."""
        stored = state.serialize()
        self._library.emulator_restore(self._handle, stored, len(stored))

    def step(self, action: int) -> list[LayeredFrame]:
        """The frames of the step that the env has just made. The last one and the RAM are checked against the env's."""
        frames = []
        for _ in range(self._env._frameskip):
            self._library.emulator_act(self._handle, self._env._action_set[action].value)
            planes = [np.empty(self._ale.getScreenDims(), own) for own in (np.uint8, np.uint8, np.uint8, np.uint32)]
            self._library.emulator_read(self._handle, *(plane.ctypes for plane in planes), self._ram.ctypes)
            frames.append(LayeredFrame(self._palette, *planes))
        if (frames[-1].shown != self._ale.getScreen()).any() or (self._ram != self._ale.getRAM()).any():
            raise OutOfStep(
                f"The layers' emulator and the env differ at frame {self._ale.getEpisodeFrameNumber()} of "
                f"{self._env._game}. Give both the same steps, and install ale-py=={ALE_VERSION}."
            )
        return frames
