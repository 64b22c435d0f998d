"""The rows of `classes.csv` that are no classes: the playfield, the frames read, and the default features."""

import re
from dataclasses import replace

from ocperception.core.checks import check_choice
from ocperception.core.games import Game

IGNORE, KEEP = "ignore", "keep"
_PLAYFIELD, _FRAMES, _SIZE = "playfield", "frames", "size"


def other_rows(spec: Game) -> dict[str, tuple[str, str]]:
    """The `name` and `optional` cells of each, by its `found` cell."""
    chosen, (_, top, _, bottom) = spec.schema.chosen_features, spec.playfield
    switches = (_SIZE, *(own for own in spec.readings.offered if "." not in own))
    return {
        _PLAYFIELD: (f"rows {top}-{bottom - 1}", ""),
        _FRAMES: (str(spec.flicker_frames), ""),
        **{own: (KEEP if _features(own)[0] in chosen else IGNORE, "") for own in switches},
        **{
            own.found: (own.name, "no" if f"Gauge.{own.name}" in chosen else "yes") if own.name else (IGNORE, "")
            for own in spec.readings.gauges
        },
    }


def with_row(spec: Game, found: str, name: str, is_optional: bool = False) -> Game:
    """`found` is a key of `other_rows`."""
    if found == _PLAYFIELD:
        return replace(spec, playfield=_playfield(spec, name))
    if found == _FRAMES:
        check_choice("the number of frames", name, ("1", "2", "3", "4"))
        return replace(spec, flickers=name != "1", turns=spec.turns if name == "1" else int(name))
    is_kept, features = name.casefold() not in (IGNORE, "ignored"), _features(found)
    dropped = () if is_kept else features
    if gauge := next((own for own in spec.readings.gauges if own.found == found), None):
        name = found if name.casefold() in ("", KEEP) else name
        spec = replace(spec, readings=spec.readings.renamed({found: name if is_kept else None}))
        features, dropped = (f"Gauge.{name}",), (f"Gauge.{gauge.name}",)
    elif is_kept and name.casefold() not in (KEEP, found):
        raise ValueError(f"the name of {found} must be {KEEP} or {IGNORE}; got {name!r}")
    chosen = [own for own in spec.schema.chosen_features if own not in dropped]
    chosen += features if is_kept and not is_optional else ()
    return replace(spec, schema=spec.schema.with_features(list(dict.fromkeys(chosen))))


def _features(switch: str) -> tuple[str, ...]:
    return ("w", "h") if switch == _SIZE else (switch,)


def _playfield(spec: Game, cell: str) -> tuple[int, int, int, int]:
    rows, last = re.fullmatch(r"(?i)rows? ?(\d{1,6}) ?[-\u2013] ?(\d{1,6})", cell), spec.schema.frame_size[0] - 1
    if not rows or not int(rows[1]) <= int(rows[2]) <= last:
        raise ValueError(f"the playfield must be like 'rows 20-180', from row 0 to row {last}; got {cell!r}")
    return spec.playfield[0], int(rows[1]), spec.playfield[2], int(rows[2]) + 1
