"""Unfinished runs of earlier releases resume with the defaults that they began with."""

import functools
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ocperception.core.settings import Settings, with_values
from ocperception.formats.files import flatten

DEFAULTS_EDITION = 3
"""Every run records it, but for those of the first release."""
_RETIRED_GROUPS = ("teacher.",)
"""Some settings with these prefixes have become constants."""
_LATER_OPTIONS = ("player_hold", "recipe.position_noise", "recipe.dropout", "recipe.occlusion")


class _Default(NamedTuple):
    first: Any
    today: Any
    until: int = 1
    """The last edition that had the first value."""


_BEFORE_MUON = {
    "steps": _Default(3000, 2000, 2),
    "pairs": _Default(3, 2, 2),
    "learning_rate": _Default(5e-3, 0.01, 2),
    "matrix_rate": _Default(0, 0.04, 2),
    "moc.presence_weight": _Default(100.0, 300.0, 2),
    "elbo.every": _Default(4, 6, 2),
    "teacher.max_sprite_side": _Default(96, 64, 2),
}
_CHANGED_DEFAULTS = {
    "bundle": {
        **_BEFORE_MUON,
        "space.dilations": _Default((1, 2), (1,)),
        "space.background": _Default("still", "framed"),
        "space.background_dim": _Default(8, 2),
        "elbo.first_temperature": _Default(None, 1),
        "elbo.rendered_proposals": _Default(32, 64),
        "motion": _Default("mode", "auto"),
    },
    "reproduction": {**_BEFORE_MUON, "space.dilations": _Default((1, 2), (1,))},
    "set-q": {
        **dict.fromkeys(("unknowns", "readings", "controls"), _Default(False, True, 2)),
        **dict.fromkeys(("by_looks", "grid", "neighbours"), _Default(False, True, 2)),
        "forecast": _Default(0, 0.5, 2),
    },
    "MultiMNIST": {
        "demonstrations": _Default(20_000, 60_000),
        "steps": _Default(8000, 14_000),
        "baseline_steps": _Default(None, 28_000),
        "batch": _Default(64, 32),
        "graph.patch": _Default(12, 16),
        "graph.convolutions": _Default((16, 32), (16, 32, 64)),
        "graph.warp": _Default(0.05, 0.08),
        "threshold": _Default(0.3, 0.1),
        "max_overlap": _Default(1.0, 0.4),
        "augmentation": _Default(1, 0),
        "cnn_width": _Default(32, 48),
        "fine_baselines": _Default(False, True),
    },
}


def upgrade_settings(stored: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """A record's settings, without those that no longer exist, and with those that its run cannot have had."""
    if stored:
        stored = dict.fromkeys(key for key in _LATER_OPTIONS if key in wanted) | stored
    if stored.get("recording"):  # Its files tell it. The pixels of a video differ a little from decoder to decoder.
        stored = {key: value for key, value in stored.items() if key != "game"}
    return {
        key: value
        for key, value in stored.items()
        if key in wanted or not any(group in key for group in _RETIRED_GROUPS)
    }


def with_earlier_defaults(settings: Settings, record: Path, kind: str, prefix: str = "") -> Settings:
    """`settings`, with an earlier release's defaults if that makes them those of the run that it left unfinished.

    Args:
        record: The run's `run.json`, if there is one.
        kind: "bundle", "reproduction", "set-q" or a task of `refactor`.
        prefix: Under which the run recorded these settings.
    """
    edition, recorded = _earlier_settings(record)
    begun = {key.removeprefix(prefix): value for key, value in recorded.items()}
    earlier, values = settings, flatten(asdict(settings))  # type: ignore[call-overload]
    for key, default in _CHANGED_DEFAULTS.get(kind, {}).items() if begun.keys() & values else ():
        if values[key] == default.today and edition <= default.until:
            value = begun.get(key, default.first)
            earlier = with_values(earlier, functools.reduce(lambda own, name: {name: own}, key.split(".")[::-1], value))
    wanted = json.loads(json.dumps(flatten(asdict(earlier))))  # type: ignore[call-overload]
    return earlier if all(begun.get(key, value) == value for key, value in wanted.items()) else settings


def _earlier_settings(record: Path) -> tuple[int, dict[str, Any]]:
    try:
        content = json.loads(record.read_bytes())
    except (OSError, ValueError):  # Opening the run deals with both.
        return DEFAULTS_EDITION, {}
    return content.get("defaults", 1), {} if content.get("given_up") else content["settings"]
