"""All of a game's readings, and which of them belong in its default vector."""

from collections.abc import Sequence

import numpy as np

from ocperception.core.games import Game
from ocperception.core.readings import Readings
from ocperception.core.schema import CAMERA, GAUGE, TERRAIN, TURNING, frame_scale
from ocperception.data.dataset import STACK, Stacks
from ocperception.kernels.compiling import kernel
from ocperception.motion.scenery.console import is_console
from ocperception.perception.readings.looks import CELLS, LOOK, describe
from ocperception.training.classes.sightings import Sightings
from ocperception.training.readings.facing import fit_facing, steered_ways
from ocperception.training.readings.gauges import find_gauges
from ocperception.training.readings.sample import Sample
from ocperception.training.readings.scrolling import camera_shifts, find_scrolls
from ocperception.training.readings.states import find_states
from ocperception.training.readings.terrain import has_terrain
from ocperception.training.readings.turning import find_turning

_MAX_OBJECTS = 4000
"""Of a class, whose looks are fitted."""
_LEAST_PIXELS = 8
"""A shot is too small to have a look."""
_MAX_CLASSES = 32
"""With a facing, which keeps the manifest small."""


def find_readings(
    stacks: Stacks, sightings: Sightings, kinds: np.ndarray, spec: Game, names: Sequence[str]
) -> tuple[Readings, tuple[str, ...]]:
    """The readings, and the default features among them. `kinds` is each appearance's index in `names`, or beyond."""
    if not len(sightings.frames):
        return Readings(), ()
    sample = Sample.of(stacks, sightings, np.asarray(kinds), len(names))
    gauges, scrolls = find_gauges(sample), find_scrolls(sample)
    slot = spec.schema.player_slot
    players = [name for name in names if slot is not None and spec.renamed(name) == spec.schema.slot_names[slot]]
    looks, has_look = _looks(sample.frames, sample.places, sample.slots, frame_scale(stacks.frame_size))
    owners, motion = sample.places[:, 0], sample.slots[:, 3]
    if "x" in scrolls:
        motion = motion + camera_shifts(sample, np.arange(len(sample.frames)), "x", scrolls["x"])[owners] * 2 / (
            STACK - 1
        )
    moving, steered = np.sign(motion) * (np.abs(motion) >= 1), steered_ways(stacks) if players else None
    facing, states, turning = dict[str, tuple[int, ...]](), {}, {}
    for kind, name in enumerate(names):
        rows = np.flatnonzero((sample.kinds == kind) & has_look)
        rows = rows[:: len(rows) // _MAX_OBJECTS + 1]
        if steered is not None and name in players:
            ways = steered[sample.stacks[owners[rows]]] * sample.places[rows, 1]  # By the last frame it has turned.
        else:
            ways = moving[rows]
        weights = fit_facing(looks[rows, :CELLS], ways, owners[rows], steered is not None and name in players)
        if weights and (len(facing) < _MAX_CLASSES or name in players):
            facing[name] = weights
        linked = rows[(sample.later[rows] >= 0) & has_look[sample.later[rows]]]
        if colors := find_states(*(looks[own, CELLS:] for own in (rows, linked, sample.later[linked]))):
            states[name] = colors
        # The console turns nothing: it swaps sprites.
        if not is_console(stacks.frame_size) and (pose := find_turning(sample, kind, name in spec.in_parts)):
            turning[name] = pose
    is_player = np.isin(sample.kinds, [list(names).index(name) for name in players])
    wanted = {
        "facing": any(name in facing for name in players),
        "state": any(map(spec.renamed, states)),
        **dict.fromkeys(TURNING, bool(turning)),
        **{GAUGE + gauge.found: True for gauge in gauges},
        CAMERA: bool(scrolls),
        TERRAIN: has_terrain(sample, is_player, spec.playfield),
    }
    readings = Readings(gauges, facing, states, scrolls, turning)
    return readings, tuple(name for name, is_wanted in wanted.items() if is_wanted)


@kernel
def _looks(frames: np.ndarray, places: np.ndarray, slots: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    looks, has_look = np.empty((len(slots), LOOK)), np.empty(len(slots), np.bool_)
    for row in range(len(slots)):
        frame = frames[places[row, 0], places[row, 1]]
        has_look[row] = describe(frame, slots, row, stride, True, looks[row]) >= _LEAST_PIXELS
    return looks, has_look
