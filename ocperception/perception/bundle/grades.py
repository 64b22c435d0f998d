"""How far a bundle can be trusted, in one word and in one line. It takes the scores that `evaluate` gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ocperception.formats.files import blame, read_manifest, write_json
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.upgrades import bundle as bundle_format

SCORES, FORMAT_VERSION = "bundle-scores.json", 1
Grade = Literal["good", "fair", "weak"]
GOOD_MEAN, GOOD_CLASS = 90, 80
"""Found, real and names must each reach the first, and every kind and class the second."""
GOOD_TIGHTNESS = 50
FAIR_LAYERS, FAIR_MEAN, FAIR_CLASS = 75, 80, 50
"""The least found and real, the least score of the names, and the least of any class."""
MET = 5
"""The sightings from which the player counts as meeting a kind or a class."""
MIN_FRAMES = 200
"""Less play, or play without a route, meets too few kinds to show that none is missing."""


def grade(scores: Mapping[str, Any] | None) -> Grade | None:
    """RAM cannot see what its decoder omits. So without layers and sorted kinds, there is no grade but "weak"."""
    if not scores:
        return None
    names = scores.get("class_f_score", 100) or 0
    if names < FAIR_MEAN or classes_under(scores, FAIR_CLASS):
        return "weak"
    if not (layers := scores.get("layers")) or not layers["sorted"]:
        return None
    least = min(layers["found"] or 0, layers["real"] or 0)
    if least < FAIR_LAYERS:
        return "weak"
    is_whole = not kinds_under(scores, GOOD_CLASS) and not classes_under(scores, GOOD_CLASS)
    is_whole &= not scores.get("never_found")
    if not is_whole or min(least, names) < GOOD_MEAN or layers["tightness"] < GOOD_TIGHTNESS:
        return "fair"
    return "good" if scores["frames"] >= MIN_FRAMES and scores["search_steps"] else None


def kinds_under(scores: Mapping[str, Any], limit: float) -> list[str]:
    """The kinds of play that are found less often than `limit`, the worst first."""
    kinds = sorted((scores.get("layers") or {}).get("kinds", ()), key=lambda kind: kind["found"])
    return list(dict.fromkeys(kind["name"] for kind in kinds if kind["sightings"] >= MET and kind["found"] < limit))


def classes_under(scores: Mapping[str, Any], limit: float) -> list[str]:
    """The classes whose F-score against the RAM's objects is under `limit`, the worst first."""
    named, sightings = scores.get("class_f_scores", {}), scores.get("class_sightings", {})
    return [name for name in sorted(named, key=named.get) if sightings.get(name, MET) >= MET and named[name] < limit]


def faults(scores: Mapping[str, Any] | None) -> str:
    """Such as "lacks logs, turtles; often misses shots". Empty for a bundle that has none."""
    scores = scores or {}
    layers = scores.get("layers") or {}
    lacking = kinds_under(scores, FAIR_CLASS)
    classes = (own for own in layers.get("classes", ()) if own["reported"] >= MET)
    parts = {
        "lacks": lacking,
        "has no example of": scores.get("never_found", ()),
        "often misses": [name for name in kinds_under(scores, GOOD_CLASS) if name not in lacking],
        "reports things outside play as": [own["name"] for own in classes if own["real"] < GOOD_CLASS],
        "differs from RAM on": classes_under(scores, GOOD_CLASS),
    }
    return "; ".join(f"{fault} {', '.join(names)}" for fault, names in parts.items() if names)


def read_scores(folder: Path) -> dict[str, Any] | None:
    """Those stored beside a bundle, unless it has been trained again or its classes edited since."""
    if not (folder / SCORES).is_file():
        return None
    scores = read_manifest(folder / SCORES, FORMAT_VERSION)
    with blame(folder / SCORES):
        return scores if scores["bundle"] == _identity(folder) else None


def write_scores(folder: Path, scores: Mapping[str, Any]) -> None:
    write_json(folder / SCORES, {"format_version": FORMAT_VERSION, "bundle": _identity(folder), **scores})


def _identity(folder: Path) -> str:
    manifest = read_manifest(folder / "bundle.json", bundle_format.FORMAT_VERSION)
    facts = [manifest.get(key) for key in ("schema", "renames", "playfield", "flickers", "turns")]
    return fingerprint([manifest["weights"]["sha256"], *facts], {})
