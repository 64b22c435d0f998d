"""Turns the proposals that see one object into one box, by the rules of `models.space.voting`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ocperception.core.architecture import SAME_OBJECT_IOU, TRUNK_CELL
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.boxes import KIND_BITS, ballot_of
from ocperception.perception.cpu.memory import LOGIT, WEIGHT, X0, X1, Y0, Y1, Memory
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.vectors import LANES, WHOLE, Emitter, lowest_bit

_FLOAT = ir.FloatType()


@intrinsic
def _compare(typing_context: Any, ballots: Any, own: Any, first: Any) -> Any:
    """Bits for the `LANES` ballots from `first`: those that agree with `own`, and those that outrank it."""

    def generate(*call: Any) -> Any:
        emit, builder = Emitter(*call), call[1]
        ballots, own, first = emit.arguments
        rows = [emit.row(ballots, WHOLE(row)) for row in (X0, Y0, X1, Y1, LOGIT)]
        *mine, rank = (emit.spread(builder.load(emit.step(row, own))) for row in rows)
        *theirs, ranks = (emit.load(emit.step(row, first)) for row in rows)
        two, zero, least = (emit.spread(_FLOAT(value)) for value in (2, 0, SAME_OBJECT_IOU))

        def area(x0: Any, y0: Any, x1: Any, y1: Any) -> Any:
            """Of a box that is widened by a pixel."""
            sides = (builder.fadd(builder.fsub(high, low), two) for low, high in ((x0, x1), (y0, y1)))
            return builder.fmul(*(emit.larger(side, zero) for side in sides))

        shared = area(*map(emit.larger, mine[:2], theirs[:2]), *map(emit.smaller, mine[2:], theirs[2:]))
        union = builder.fsub(builder.fadd(area(*mine), area(*theirs)), shared)
        agree = builder.fcmp_ordered(">", shared, builder.fmul(least, union))
        places = ir.VectorType(ir.IntType(32), LANES)(list(range(LANES)))
        earlier = builder.icmp_signed("<", places, emit.spread(builder.trunc(builder.sub(own, first), ir.IntType(32))))
        ties = builder.and_(builder.fcmp_ordered("==", ranks, rank), earlier)
        outrank = builder.or_(builder.fcmp_ordered(">", ranks, rank), ties)
        return call[0].make_tuple(builder, call[2].return_type, [emit.bits([agree]), emit.bits([outrank])])

    return types.UniTuple(types.int64, 2)(ballots, types.int64, types.int64), generate


@subkernel
def _collect(stream: Stream, memory: Memory, count: int) -> float:
    """Lay the chosen ballots side by side, note where each cell's end, and return the largest shift from a cell."""
    ballots, ends, columns = memory.ballots, memory.ends, np.uint32(stream.wiring.columns)
    shift = np.float32(0)
    for cell in range(len(stream.reporting) + 1):
        ends[cell] = 0
    for index in range(count):
        place, own = np.uint32(memory.chosen[index] >> KIND_BITS), ballot_of(stream, memory.chosen[index])
        ends[place + 1] = index + 1
        for row in range(6):
            ballots[row, index] = stream.ballots[own, row]
        x = ballots[X0, index] + ballots[X1, index] - np.float32((2 * (place % columns) + 1) * TRUNK_CELL)
        y = ballots[Y0, index] + ballots[Y1, index] - np.float32((2 * (place // columns) + 1) * TRUNK_CELL)
        shift = max(shift, max(abs(x), abs(y)))
    end = ends[0]
    for cell in range(len(stream.reporting) + 1):
        end = ends[cell] = max(end, ends[cell])
    return shift / 2  # type: ignore[return-value]


@subkernel
def vote(stream: Stream, memory: Memory, count: int) -> int:
    """Write boxes with whole-pixel edges and their scores into `voted`, and their proposals into `wanted`."""
    ballots, ends, voted, agreeing, columns = (
        memory.ballots,
        memory.ends,
        memory.voted,
        memory.found,
        stream.wiring.columns,
    )
    # Agreeing boxes hold each other's centres, so only cells within a box's own size and the largest shift can agree.
    reach, rows, winners = _collect(stream, memory, count) + 1.01, len(stream.reporting) // columns, 0
    for own in range(count):
        left, right = _cell(ballots[X0, own] - reach, columns), _cell(ballots[X1, own] + reach, columns)
        row, bottom = _cell(ballots[Y0, own] - reach, rows), _cell(ballots[Y1, own] + reach, rows)
        near = max(own - LANES // 2, 0)  # Most lose to a neighbour in the list.
        agree, outrank = _compare(ballots, own, near)
        beaten, votes = agree & outrank & (1 << min(count - near, LANES)) - 1, 0
        while row < bottom and not beaten:
            first, last = np.int64(ends[np.uint64(row * columns + left)]), ends[np.uint64(row * columns + right)]
            while first < last:
                agree, outrank = _compare(ballots, own, first)
                agree &= (1 << min(last - first, LANES)) - 1
                beaten |= agree & outrank
                while agree and not beaten:
                    agreeing[np.uint64(votes)] = first + lowest_bit(agree)
                    agree &= agree - 1
                    votes += 1
                first += LANES
            row += 1
        if beaten or not votes:
            continue
        total = x0 = y0 = x1 = y1 = 0.0
        for index in range(votes):
            other = agreeing[index]
            weight: Any = np.float64(ballots[WEIGHT, other])
            total, x0, y0 = total + weight, x0 + weight * ballots[X0, other], y0 + weight * ballots[Y0, other]
            x1, y1 = x1 + weight * ballots[X1, other], y1 + weight * ballots[Y1, other]
        box, x0, y0 = voted[winners], np.floor(x0 / total + 0.5), np.floor(y0 / total + 0.5)
        box[0], box[1], box[4] = x0, y0, ballots[WEIGHT, own]
        box[2], box[3] = max(np.floor(x1 / total + 0.5), x0 + 1), max(np.floor(y1 / total + 0.5), y0 + 1)
        memory.wanted[winners] = ballot_of(stream, memory.chosen[own])
        winners += 1
    return winners


@subkernel
def _cell(place: float, cells: int) -> int:
    """The first cell whose centre lies beyond `place`."""
    return min(max(int(place * (1 / TRUNK_CELL) + 0.5), 0), cells)
