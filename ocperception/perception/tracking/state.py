"""What the tracker's kernels work on: a table with a row for each track, and as many rows a class as it has slots."""

from ocperception.kernels.block import Block, Flags, FloatRows, Floats, IntRows, Ints
from ocperception.kernels.compiling import subkernel

# Columns of the table. The first seven follow `core.schema.FEATURES`.
PRESENT, X, Y, DX, DY, W, H, SCORE, UNSEEN, STATE, COURSE_X, COURSE_Y, SIGHTINGS, SOURCE_ID, SHOT_SPEED = range(15)
DRIFT_X, DRIFT_Y, PACE, SHIFT_X, SHIFT_Y, CHANGED, SLOT_OFFSET = range(15, 22)
"""`CHANGED` is whether the track came, went or moved in this step. Its slot is its row plus `SLOT_OFFSET`."""
COLUMNS = 22
EMPTY, ALIVE, DORMANT = range(3)
"""A dormant track is out of the vector and its row is free, but its object may still come back."""
NOBODY = -1
WAITING, ADMITTED, MATCHED = range(3)


class EnvTracks(Block):
    """One env's tracks."""

    table: FloatRows
    ids: Ints
    next_id: int
    encodings: FloatRows
    mean_encodings: FloatRows
    """The running mean of each track's encodings, at unit length."""


class Step(Block):
    """A schema's rules, and the objects that the tracks of one env are taking."""

    row_classes: Ints
    behaviours: Ints
    patience: IntRows
    """For each row, the steps for which a lost object is held, and those for which it may then come back."""
    player: int
    """Its row, or `NOBODY`."""
    scale: float
    homes: FloatRows
    """For each slot, the `x, y` that `order` measures from. No rows if slots are filled by arrival."""

    count: int
    xs: Floats
    ys: Floats
    classes: Ints
    scores: Floats
    source_ids: Floats
    unit_encodings: FloatRows
    """At unit length; no columns if the source has none."""

    owners: Ints
    """For each row, its object."""
    states: Flags
    """For each object, one of `WAITING`, `ADMITTED` and `MATCHED`."""
    distances: Floats
    cheapest: Ints
    costs: Floats
    by_class: Ints
    free_objects: FloatRows
    free_homes: FloatRows
    slot_rows: Ints
    """For each slot, the row of its track."""


@subkernel
def reads_before(step: Step, first: int, second: int) -> bool:
    return step.ys[first] < step.ys[second] if step.ys[first] != step.ys[second] else step.xs[first] < step.xs[second]
