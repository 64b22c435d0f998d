"""Brings the cells of the convolutions up to date.

A cell holds an entry of its layer's memo. It is stale once one of its inputs has changed, and makes its readers stale
in turn. Only entries that are new have to be computed.
"""

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.matmul import add_taps, apply_layer, apply_narrow
from ocperception.perception.cpu.memo import find
from ocperception.perception.cpu.memory import LOGIT, Memory
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.vectors import RUN, lowest_bit, positive_bits, prefetch_row, take_flags, word_at
from ocperception.perception.cpu.wiring import LayerWiring

_CELL_WORDS = 3 * CELL // 4


@subkernel
def list_stale(stream: Stream, layer: LayerWiring, cells: np.ndarray) -> int:
    """Move a layer's stale cells into the list `cells`, and return their number."""
    count = 0
    for first in range(0, layer.count, RUN):
        bits = take_flags(stream.stale, layer.first + first)
        while bits:
            cells[count] = first + lowest_bit(bits)
            bits &= bits - 1
            count += 1
    return count


@subkernel
def _settle(stream: Stream, memory: Memory, depth: int, count: int) -> None:
    """Give the listed cells the entries of the keys that have been written for them."""
    layer, cells, found = stream.wiring.layers[depth], memory.listed, memory.found
    entries, readers, stale, first = stream.entries, layer.readers, stream.stale, np.uint64(layer.first)
    find(memory.layers[depth], found, count)
    for index in range(count):
        cell = cells[index]
        entries[first + cell] = found[index]
        for reader in range(readers.shape[1]):
            stale[readers[cell, reader]] = 1


@subkernel
def update_fine(stream: Stream, memory: Memory) -> None:
    """Its keys are pixels."""
    memo, weights, seen, row = memory.layers[0], memory.weights, stream.seen, memory.inputs
    count, old, keys = list_stale(stream, stream.wiring.layers[0], memory.listed), memo.count, memo.keys
    columns = np.uint32(2 * stream.wiring.columns)
    for index in range(count):
        cell = memory.listed[index]
        stream.changed_at[cell] = stream.time
        top, left = cell // columns * CELL, cell % columns * 3 * CELL
        for line in range(CELL):
            for word in range(_CELL_WORDS):
                keys[np.uint64(old + index), line * _CELL_WORDS + word] = word_at(seen, top + line, left + 4 * word)
    _settle(stream, memory, 0, count)
    spread = weights.trunk[0].spread
    for entry in range(old, memo.count):
        for byte in range(len(weights.fine.weights)):
            row[byte] = keys[entry, byte >> 2] >> 8 * (byte & 3) & 255 if byte < 3 * CELL**2 else 0
        apply_layer(weights.fine, row, memory.fine_features[entry])
        apply_layer(spread, memory.fine_features[entry], memo.values[entry])


@subkernel
def gather(memory: Memory, depth: int, picks: np.ndarray) -> None:
    """The features of a cell of the trunk's layer `depth`, from its inputs' entries, into `memory.inputs`."""
    add_taps(memory.layers[depth].values, picks, memory.weights.trunk[depth].bias, memory.inputs)


@subkernel
def update_middle(stream: Stream, memory: Memory, depth: int) -> None:
    """The keys of these layers are the entries of a cell's inputs."""
    memo, layer, spread = memory.layers[depth], stream.wiring.layers[depth], memory.weights.trunk[depth].spread
    count, old, keys, entries = list_stale(stream, layer, memory.listed), memo.count, memo.keys, stream.entries
    for index in range(count):
        cell = memory.listed[index]
        for tap in range(keys.shape[1]):
            keys[np.uint64(old + index), tap] = entries[layer.inputs[cell, tap]]
    _settle(stream, memory, depth, count)
    for index in range(count):
        prefetch_row(memo.values, min(memory.found[index], old))
    for entry in range(old, memo.count):
        prefetch_row(memo.values, entry + 1)
        gather(memory, depth - 1, keys[entry])
        apply_layer(spread, memory.inputs, memo.values[entry])


@subkernel
def update_presence(stream: Stream, memory: Memory) -> None:
    """The trunk's last layer has no memo: adding up its taps costs no more than looking them up."""
    depth, wiring, presence, logits = len(memory.layers), stream.wiring, memory.weights.presence, memory.lower
    layer, kinds, picks = wiring.layers[depth], np.uint64(len(wiring.anchors)), memory.picks[:9]
    products, bias = memory.layers[depth - 1].values, memory.weights.trunk[depth - 1].bias
    for index in range(list_stale(stream, layer, memory.listed)):
        cell = memory.listed[index]
        for tap in range(9):
            picks[tap] = stream.entries[layer.inputs[cell, tap]]
        add_taps(products, picks, bias, memory.inputs)
        apply_narrow(memory.inputs, presence.weights, presence.bias, logits)
        bits = positive_bits(logits) & wiring.eligible[cell]
        stream.reporting[cell], stream.boxed[cell] = bits, 0
        while bits:
            stream.ballots[cell * kinds + np.uint64(lowest_bit(bits)), LOGIT] = logits[lowest_bit(bits)]
            bits &= bits - 1
    for index in range(list_stale(stream, wiring.layers[depth + 1], memory.listed)):
        cell = memory.listed[index]
        stream.boxed[cell] = 0
        for inner in range(4):
            stream.windows[4 * cell + inner] = 0
