"""The scores of `evaluate`, for people."""

from collections.abc import Mapping
from typing import Any

from ocperception.evaluation.reports.tables import as_text, table
from ocperception.perception.bundle.grades import MIN_FRAMES, faults, grade

_MEASURES = {
    "found": "Found",
    "real": "Real",
    "tightness": "Tightness",
    "playfield": "Playfield",
    "all_found": "All sprites: found",
    "all_real": "real",
}
_PARTS = {"random": "Random play", "agent": "Agent", "route": "Searched route", "later_levels": "Later levels"}


def verdict(scores: Mapping[str, Any] | None) -> str:
    """The grade and its reasons, in Markdown."""
    own, reasons = grade(scores), as_text(faults(scores))
    sentences = [f"**Grade: {own}.**" if own else "**No grade.**", *[f"It {reasons}."] * bool(reasons)]
    if not (scores and scores.get("layers")):
        sentences.append(
            "What the vector lacks is unknown until it is scored against the emulator's layers: in an ALE game, run "
            "`ocperception layers build`, and then `ocperception evaluate`."
        )
    elif not scores["layers"]["sorted"]:
        sentences.append("Scores and logos count as play until `ocperception layers sheet` has helped to sort them.")
    elif not own:
        sentences.append(f"Nothing was missed, but a good grade takes {MIN_FRAMES} frames and a search for a route.")
    return " ".join(sentences)


def _play(name: str, play: Mapping[str, Any]) -> str:
    level = f" and level {play['highest_level']}" if "highest_level" in play else ""
    length = f"{play['steps']:,} steps in {play['episodes']} episode{'s' * (play['episodes'] > 1)}"
    return f"{_PARTS[name].lower()}: {length}, up to a score of {play['highest_score']:,.0f}{level}"


def score_tables(scores: Mapping[str, Any]) -> str:
    plays = "; ".join(_play(name, own) for name, own in scores["plays"].items())
    parts = [f"In percent, from {scores['frames']:,} steps with seed {scores['seed']} ({plays}):"]
    classes: dict[str, dict[str, Any]] = {name: {} for name in scores.get("class_f_scores", ())}
    if layers := scores["layers"]:
        rows = [("All", layers), *((_PARTS[name], own) for name, own in layers["parts"].items())]
        measures = ([title, own["frames"], *map(own.get, _MEASURES)] for title, own in rows)
        kinds = (
            [own["name"] + " (playfield)" * own["playfield"], own["sightings"], own["found"], own["tightness"]]
            for own in layers["kinds"]
        )
        parts += [
            table(["", "Steps", *_MEASURES.values()], measures, decimals=1),
            table(["Kind of play", "Sightings", "Found", "Tightness"], kinds, decimals=1),
        ]
        classes |= {own["name"]: own for own in layers["classes"]}
    named = scores.get("class_f_scores", {})
    facts = ([name, *map(own.get, ("reported", "real", "mostly_on")), named.get(name)] for name, own in classes.items())
    parts.append(table(["Class", "Reported", "Real", "Mostly lies on", "F-score against RAM"], facts, decimals=1))
    if scores.get("class_f_score") is not None:
        parts.append(f"Names, the mean of those F-scores: {scores['class_f_score']:.1f}")
    return "\n\n".join(parts)
