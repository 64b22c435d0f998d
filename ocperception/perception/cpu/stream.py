"""One stream of frames through the tuned path."""

import numpy as np

from ocperception.core.architecture import TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.core.kernel import parallel_kernel
from ocperception.perception.cpu.boxes import (
    add_windows,
    choose,
    head_inputs,
    head_keys,
    list_boxless,
    place_boxes,
    take_logits,
)
from ocperception.perception.cpu.changes import take_frame
from ocperception.perception.cpu.glimpses import encoder_inputs, glimpse_keys, take_rows
from ocperception.perception.cpu.matmul import LINEAR, RELU, TILE_COLUMNS, apply_layer
from ocperception.perception.cpu.memo import find, is_full, next_entry
from ocperception.perception.cpu.memory import Memory
from ocperception.perception.cpu.trunk import input_keys, list_stale, patch_keys, settle, unpack_patches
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

    cells, found = np.empty(len(logits), np.uint32), np.empty(len(logits), np.uint32)
    take_frame(frame, seen, stale)
    old = new = 0
    for depth in range(len(convolutions)):
        first, old = firsts[depth], next_entry(tables[depth])
        changed, asked = cells[: list_stale(stale[first : firsts[depth + 1]], cells)], keys[depth][old:]
        if depth:
            input_keys(inputs[depth - 1], entries, changed, asked)
        else:
            patch_keys(seen_words, changed, asked)
        find(keys[depth], tables[depth], found[: len(changed)])
        settle(changed, found, readers[depth], entries[first:], stale)
        new = next_entry(tables[depth])
        source, picks = values[depth - 1], asked
        if not depth:
            source, picks = np.empty((new - old, 4 * asked.shape[1]), np.float32), in_order
            unpack_patches(asked, source)
        apply_layer(source, picks, convolutions[depth], values[depth][old:new], RELU)

    apply_layer(values[trunk][old:], in_order, presence_layer, known_logits[old:new], LINEAR)
    changed, trunk_entries = cells[: list_stale(stale[firsts[trunk + 1] :], cells)], entries[firsts[trunk] :]
    take_logits(changed, trunk_entries, known_logits, logits, occupied, has_box)
    proposals, kinds = np.empty(len(logits), np.uint32), len(logits) // len(occupied)
    proposals = proposals[: choose(logits, occupied, anchors, limit, proposals)]

    wanted = np.empty(len(proposals), np.uint32)
    count, old = list_boxless(proposals, has_box, kinds // 4, wanted, cells), next_entry(tables[window])
    input_keys(windows, entries, cells[:count], keys[window][old:])
    find(keys[window], tables[window], found[:count])
    apply_layer(values[0], keys[window][old:], window_layer, values[window][old : next_entry(tables[window])], LINEAR)

    old = next_entry(tables[head])
    asked = keys[head][old:]
    head_keys(wanted[:count], found, trunk_entries, kinds, asked)
    find(keys[head], tables[head], found[:count])
    new = next_entry(tables[head])
    rows = np.empty((new - old, head_layers[0].shape[1] - 1), np.float32)
    lower = np.empty((new - old, len(window_layer) * TILE_COLUMNS), np.float32)
    upper = np.empty(lower.shape, np.float32)
    head_inputs(asked, values[trunk], kinds, rows)
    apply_layer(rows, in_order, head_layers[0], lower, LINEAR)
    add_windows(asked, values[window], lower)
    apply_layer(lower, in_order, head_layers[1], upper, RELU)
    apply_layer(upper, in_order, head_layers[2], values[head][old:new], LINEAR)
    place_boxes(wanted[:count], found, values[head], anchors, boxes, has_box)

    voted, scores = np.empty((len(proposals), 4), np.float32), np.empty(len(proposals), np.float32)
    count = vote(proposals, boxes, logits, columns, np.empty(len(occupied) + 1, np.uint32), found, voted, scores)

    old = next_entry(tables[coder])
    glimpse_keys(frame, voted[:count], np.empty(glimpse, np.uint32), keys[coder][old:])
    find(keys[coder], tables[coder], found[:count])
    new = next_entry(tables[coder])
    rows = np.empty((new - old, encoder_layers[0].shape[1] - 1), np.float32)
    lower = np.empty((new - old, len(encoder_layers[0]) * TILE_COLUMNS), np.float32)
    upper = np.empty(lower.shape, np.float32)
    encoder_inputs(keys[coder][old:], rows)
    apply_layer(rows, in_order, encoder_layers[0], lower, RELU)
    apply_layer(lower, in_order, encoder_layers[1], upper, RELU)
    apply_layer(upper, in_order, encoder_layers[2], values[coder][old:new], LINEAR)
    encodings = np.empty((count, what_dim), np.float32)
    take_rows(values[coder], found, encodings)
    return -1, voted[:count], scores[:count], encodings
