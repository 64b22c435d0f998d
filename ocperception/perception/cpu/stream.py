"""One stream of frames through the tuned path."""

import numpy as np

from ocperception.core.architecture import TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.core.kernel import parallel_kernel
from ocperception.perception.cpu.boxes import add_windows, choose, find_boxes, head_inputs, place_boxes, take_logits
from ocperception.perception.cpu.changes import take_frame
from ocperception.perception.cpu.glimpses import encoder_inputs, find_glimpses, take_rows
from ocperception.perception.cpu.matmul import LINEAR, RELU, TILE_COLUMNS, apply_layer
from ocperception.perception.cpu.memo import is_full, next_entry
from ocperception.perception.cpu.memory import Memory
from ocperception.perception.cpu.trunk import find_cells, find_patches, unpack_patches
from ocperception.perception.cpu.voting import vote
from ocperception.perception.cpu.weights import PackedWeights
from ocperception.perception.cpu.wiring import wire
from ocperception.perception.runtimes import Proposals, View


class Stream:
    """Keeps the last frame, the entry of each cell, and the boxes. They never change a result."""

    def __init__(self, weights: PackedWeights, settings: SpaceSettings, view: View) -> None:
        (rows, columns), wiring = trunk_grid(view.frame_size), wire(settings, view)
        proposals = len(wiring.anchors)
        seen = np.zeros((rows * TRUNK_CELL, columns * TRUNK_CELL * 3), np.uint8)
        self._stale, self._firsts = np.zeros(wiring.firsts[-1], bool), wiring.firsts
        self._needed = np.isin(np.arange(len(self._stale)), np.concatenate([own.ravel() for own in wiring.readers]))
        self._needed[: wiring.firsts[1]] = True
        self._arguments = (
            (weights.convolutions, weights.presence, weights.local, weights.head, weights.encoder),
            (*wiring, columns, settings.glimpse, settings.what_dim, settings.max_proposals),
            (
                (seen, seen.view(np.uint32), np.zeros(len(self._stale), np.uint32), self._stale),
                (np.zeros(proposals, np.float32), np.zeros(rows * columns, bool)),
                (np.zeros((proposals, 4), np.float32), np.zeros(proposals, bool)),
            ),
        )
        self._ages: tuple[object, ...] = ()
        self._frame_shape = (*view.frame_size, 3)

    def propose(self, frame: np.ndarray, memory: Memory) -> Proposals:
        if frame.shape != self._frame_shape or frame.dtype != np.uint8:  # The kernels do not check their indices.
            raise ValueError(f"Expected a uint8 frame of shape {self._frame_shape}; got {frame.dtype} {frame.shape}")
        if not frame.flags.carray:
            frame = np.array(frame, order="C")  # A strided or read-only array would have every kernel compiled again.
        if self._ages is not memory.ages:
            self._forget(memory.ages)
        pixels = frame.reshape(len(frame), -1)
        while True:
            full, boxes, scores, encodings = _propose(pixels, *self._arguments, memory.arrays)
            if full < 0:
                return boxes, scores, encodings
            memory.clear_from(full)
            self._forget(memory.ages)

    def _forget(self, ages: tuple[object, ...]) -> None:
        """Make the cells stale whose entries are gone."""
        kept = [old is new for old, new in zip(self._ages, ages, strict=False)]
        layer = [*kept, False].index(False)
        if layer < len(self._firsts) - 2:
            self._stale[self._firsts[layer] :] = self._needed[self._firsts[layer] :]
        self._ages = ages


@parallel_kernel
def _propose(frame: np.ndarray, weights: tuple, layout: tuple, state: tuple, memory: tuple) -> tuple:
    """-1 and the proposals; or, before anything is done, the number of a memo that is full."""
    convolutions, presence_layer, window_layer, head_layers, encoder_layers = weights
    firsts, inputs, readers, windows, anchors, columns, glimpse, what_dim, limit = layout
    (seen, seen_words, entries, stale), (logits, occupied), (boxes, has_box) = state
    keys, values, tables, known_logits, in_order = memory
    trunk, window, head, coder = len(keys) - 4, len(keys) - 3, len(keys) - 2, len(keys) - 1
    for memo in range(len(tables)):
        if is_full(tables[memo]):
            return memo, boxes, logits, boxes

    take_frame(frame, seen, stale)
    old = next_entry(tables[0])
    find_patches(seen_words, keys[0], tables[0], readers[0], entries, stale)
    new = next_entry(tables[0])
    rows = np.empty((new - old, 4 * keys[0].shape[1]), np.float32)
    unpack_patches(keys[0], old, rows)
    apply_layer(rows, in_order, convolutions[0], values[0][old:new], RELU)
    for depth in range(1, len(convolutions)):
        old = next_entry(tables[depth])
        find_cells(firsts[depth], inputs[depth - 1], keys[depth], tables[depth], readers[depth], entries, stale)
        new = next_entry(tables[depth])
        apply_layer(values[depth - 1], keys[depth][old:], convolutions[depth], values[depth][old:new], RELU)
    apply_layer(values[trunk][old:], in_order, presence_layer, known_logits[old:new], LINEAR)
    take_logits(known_logits, entries, stale, logits, occupied, has_box)

    proposals = np.empty(len(logits), np.uint32)
    proposals = proposals[: choose(logits, occupied, anchors, limit, proposals)]
    found, old_window, old = np.empty(len(proposals), np.uint32), next_entry(tables[window]), next_entry(tables[head])
    find_boxes(proposals, has_box, windows, entries, keys[window], tables[window], keys[head], tables[head], found)
    new_window, new = next_entry(tables[window]), next_entry(tables[head])
    apply_layer(values[0], keys[window][old_window:], window_layer, values[window][old_window:new_window], LINEAR)
    rows = np.empty((new - old, head_layers[0].shape[1] - 1), np.float32)
    hidden = np.empty((2 * (new - old), len(window_layer) * TILE_COLUMNS), np.float32)
    lower, upper = hidden[: new - old], hidden[new - old :]
    head_inputs(keys[head][old:], values[trunk], len(logits) // len(occupied), rows)
    apply_layer(rows, in_order, head_layers[0], lower, LINEAR)
    add_windows(keys[head][old:], values[window], lower)
    apply_layer(lower, in_order, head_layers[1], upper, RELU)
    apply_layer(upper, in_order, head_layers[2], values[head][old:new], LINEAR)
    place_boxes(proposals, found, values[head], anchors, boxes, has_box)

    voted, scores = np.empty((len(proposals), 4), np.float32), np.empty(len(proposals), np.float32)
    count = vote(proposals, boxes, logits, columns, np.empty(len(occupied) + 1, np.uint32), found, voted, scores)

    old = next_entry(tables[coder])
    find_glimpses(frame, voted[:count], np.empty(glimpse, np.uint32), keys[coder], tables[coder], found)
    new = next_entry(tables[coder])
    rows = np.empty((new - old, encoder_layers[0].shape[1] - 1), np.float32)
    hidden = np.empty((2 * (new - old), len(encoder_layers[0]) * TILE_COLUMNS), np.float32)
    lower, upper = hidden[: new - old], hidden[new - old :]
    encoder_inputs(keys[coder][old:], rows)
    apply_layer(rows, in_order, encoder_layers[0], lower, RELU)
    apply_layer(lower, in_order, encoder_layers[1], upper, RELU)
    apply_layer(upper, in_order, encoder_layers[2], values[coder][old:new], LINEAR)
    encodings = np.empty((count, what_dim), np.float32)
    take_rows(values[coder], found, encodings)
    return -1, voted[:count], scores[:count], encodings
