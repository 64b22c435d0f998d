"""The scores of `evaluate_bundle`, for people. Those in a bundle from the first release have no class F-score."""

from typing import Any

from ocperception.evaluation.reports.tables import as_text, table
from ocperception.games import find_game

Rows = tuple[list[str], list[list[Any]]]
_COLUMNS = {
    "objects": "Objects",
    "precision": "Precision",
    "recall": "Recall",
    "f_score": "F-score",
    "class_accuracy": "Class accuracy",
    "position_error": "Position error (px)",
}


def weakest_class(scores: dict[str, Any]) -> str | None:
    """Its name and score."""
    name = scores.get("weakest_class")
    return None if name is None else f"{name} {scores['class_f_scores'][name]:.1f}"


def level_rows(report: dict[str, Any]) -> Rows:
    parts = {"All": report}
    if len(report.get("levels", ())) > 1 and (levels := find_game(report["game"]).levels):
        parts |= {f"{levels.noun.capitalize()} {level}": scores for level, scores in report["levels"].items()}
        if len(report["levels"]) > 2:
            parts["All but the first"] = report["later_levels"]
    parts["All, with the scenery repainted"] = report.get("repainted", {})
    rows = [
        [name, scores["frames"], scores["class_f_score"], weakest_class(scores)]
        for name, scores in parts.items()
        if scores.get("class_f_score") is not None
    ]
    return ["", "Frames", "Class F-score", "Weakest class"], rows


def detection_rows(report: dict[str, Any]) -> Rows:
    scenery = report.get("scenery_f_scores", {})
    named = report.get("class_f_scores", {}) | scenery
    notes = dict.fromkeys(report["classes_apart"], "not in All") | dict.fromkeys(scenery, "scenery or HUD")
    rows = [
        ("All", None, report["overall"]),
        *((name, named.get(name), scores) for name, scores in report["classes"].items()),
        *((f"{name} ({notes[name]})", named.get(name), scores) for name, scores in report["classes_apart"].items()),
        ("The teacher alone", None, report["teacher_only"])
        if "teacher_only" in report
        else ("Motion alone", None, report["motion_only"]),
    ]
    header = ["", "F-score with the right name", *_COLUMNS.values()]
    return header, [[name, own, *map(scores.get, _COLUMNS)] for name, own, scores in rows]


def detection_table(report: dict[str, Any]) -> str:
    kind = "training" if report["split"] == "train" else "held-out"
    parts = [
        f"{report['frames']:,} {kind} frames from {report['episodes']} episodes "
        f"(play: {as_text(report['play'])}; seed {report['seed']}), in percent:"
    ]
    parts += [table(header, rows) for header, rows in (level_rows(report), detection_rows(report)) if rows]
    if report.get("scenery_f_scores"):
        parts.append("Fixed scenery and the HUD count neither in All nor in the class F-score.")
    if (ami := report["overall"]["ami"]) is not None:
        parts.append(f"Adjusted mutual information (AMI) of the classes with the true ones: {ami:.1f}")
    return "\n\n".join(parts)
