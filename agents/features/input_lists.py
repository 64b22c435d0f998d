"""The outputs of the two extractors by name, in their order."""

from collections.abc import Iterator, Sequence

from ocperception.agents.features.egocentric import RANGES
from ocperception.agents.features.names import AHEAD, NamedInput, entry_input, entry_meaning, ranked
from ocperception.core.schema import POSE, TURNING, ObjectClass

_SATURATING = [f"tanh{pixels:g}" for pixels in RANGES]
_LINES = {"x": "column", "y": "row"}
OTHER_AXIS = {"x": "y", "y": "x"}
EDGES = ("leftmost", "topmost", "rightmost", "bottommost")


def offset_meaning(subject: str, player: str, axis: str) -> str:
    return f"how far {subject} is {AHEAD[axis]} {player}"


def miss_meaning(subject: str, player: str, axis: str) -> str:
    return (
        f"how far {AHEAD[axis]} {player} a straight course takes {subject} past {player}'s {_LINES[OTHER_AXIS[axis]]}"
    )


def relative_inputs(slot_names: Sequence[str], intercepts: bool, periods: Sequence[float]) -> Iterator[NamedInput]:
    """Those that `RelativeFeatures` adds to the vector."""
    player, *others = slot_names
    pairs = [(other, axis) for other in others for axis in "xy"]

    def offsets(forms: Sequence[str]) -> Iterator[NamedInput]:
        for other, axis in pairs:
            meaning, needs = offset_meaning(other, player, axis), (f"{other}.{axis}", f"{player}.{axis}")
            yield from (NamedInput(f"{other}.offset_{axis}", meaning, needs, form) for form in forms)

    yield from offsets(_SATURATING)
    if intercepts:
        for other, axis in pairs:
            across = OTHER_AXIS[axis]
            course = (*(f"{other}.{own}" for own in ("x", "y", "dx", "dy")), f"{player}.x", f"{player}.y")
            meaning = miss_meaning(other, player, across)
            yield from (NamedInput(f"{other}.miss_{across}", meaning, course, form) for form in _SATURATING)
        for other, axis in pairs:
            meaning = f"how soon {other} reaches {player}'s {_LINES[axis]}: 1 now, 0 never"
            yield NamedInput(
                f"{other}.arrival_{axis}", meaning, (f"{other}.{axis}", f"{other}.d{axis}", f"{player}.{axis}")
            )
    for wave in ("sin", "cos"):
        yield from offsets([f"{wave}{period:g}" for period in periods])


def set_inputs(
    classes: Sequence[ObjectClass],
    features: Sequence[str],
    nearest: int,
    periods: Sequence[float],
    shot_speeds: Sequence[float],
) -> Iterator[NamedInput]:
    """Those of `SetFeatures`."""
    player, *others = classes
    yield from (entry_input(player.name, feature) for feature in features)
    for wave in ("sin", "cos"):
        yield from (entry_input(player.name, axis, f"{wave}{period:g}") for axis in "xy" for period in periods)
    for kind in others:
        for rank in range(min(kind.capacity, nearest)):
            name, words = ranked(kind.name, kind.capacity, rank)
            yield from _object_inputs(kind.name, name, words, player.name)
            yield from ranked_inputs(kind.name, name, words, [own for own in POSE + TURNING if own in features])
    for kind in others:
        if kind.capacity > nearest:
            yield NamedInput(f"{kind.name}.count", f"how many of {kind.name} are in view", (f"{kind.name}.present",))
            for edge, axis in zip(EDGES, "xyxy", strict=True):
                meaning = offset_meaning(f"the {edge} {kind.name}", player.name, axis)
                meaning += ", or 0 if all are on its other side while the largest class is not full"
                yield NamedInput(f"{kind.name}.{edge}", meaning, (f"{kind.name}.{axis}", f"{player.name}.{axis}"))
    for speed in reversed(shot_speeds):
        meaning = f"by how much a shot at {speed:g} pixels a step would miss the best-placed object of any crowd"
        for form in ("peak", *_SATURATING[:2]):
            yield NamedInput(f"{player.name}.aim{speed:g}", meaning, (f"{player.name}.x",), form)


def ranked_inputs(kind: str, name: str, words: str, features: Sequence[str]) -> Iterator[NamedInput]:
    """The plain features of an object that `ranked` has named."""
    return (NamedInput(f"{name}.{own}", entry_meaning(words, own), (f"{kind}.{own}",)) for own in features)


def _object_inputs(kind: str, name: str, words: str, player: str) -> Iterator[NamedInput]:
    place = {axis: (f"{kind}.{axis}", f"{player}.{axis}") for axis in "xy"}
    yield NamedInput(f"{name}.present", entry_meaning(words, "present"), (f"{kind}.present",))
    for axis in "xy":
        meaning = offset_meaning(words, player, axis)
        yield from (NamedInput(f"{name}.offset_{axis}", meaning, place[axis], form) for form in _SATURATING)
    for motion in ("dx", "dy"):
        yield NamedInput(f"{name}.{motion}", entry_meaning(words, motion), (f"{kind}.{motion}",), "tanh4")
    yield NamedInput(f"{name}.aligned", f"how nearly {words} is in {player}'s column", place["x"])
    yield NamedInput(f"{name}.closeness", f"how close {words} is to {player}", place["x"] + place["y"])
