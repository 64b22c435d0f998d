"""`list`."""

from pathlib import Path
from typing import Any

from ocperception.cli.output import report
from ocperception.core.schema import SlotSchema
from ocperception.evaluation.detection.tables import weakest_class
from ocperception.evaluation.reports.tables import table
from ocperception.formats.files import read_manifest
from ocperception.formats.store import shipped
from ocperception.perception.bundle.grades import grade

_NEWEST_BUNDLE_FORMAT = 2
"""`perception.storage` has it too, but loads numba."""


def list_shipped(json: bool = False) -> None:
    """Show the shipped bundles, with their grades, and the shipped agents.

    Args:
        json: Print the list as JSON.
    """
    games, rows, bundles, agents = [], [], shipped("bundle"), shipped("agent")
    for game, folder in bundles.items():
        classes, unseen, scores = _describe(folder)
        games.append(
            {
                "game": game,
                "classes": classes,
                "never_found": unseen,
                "grade": grade(scores),
                "class_f_score": scores.get("class_f_score"),
                "weakest_class": scores.get("weakest_class"),
                "f_score": scores.get("overall", {}).get("f_score"),
                "agent": game in agents,
                "folder": str(folder),
            }
        )
        slots = ", ".join(name + f" x{count}" * (count > 1) for name, count in classes.items() if name not in unseen)
        slots += f"; {len(unseen)} more never found" * bool(unseen)
        has_agent = "yes" if game in agents else "no"
        rows.append([game, grade(scores), scores.get("class_f_score"), weakest_class(scores), has_agent, slots])
    others = {name: read_manifest(agents[name] / "agent.json", 1) for name in sorted(agents.keys() - bundles)}
    students = [name for name, manifest in others.items() if manifest["algorithm"] == "gnn"]
    further = [name for name in others if name not in students]
    header = ["Game", "Grade", "Class F-score", "Weakest class", "Agent", "Classes"]
    text = f"{table(header, rows)}\n\nFurther agents: {', '.join(further)}\nGNN students: {', '.join(students)}"
    report({"games": games, "further_agents": further, "students": students}, text, json)


def _describe(folder: Path) -> tuple[dict[str, int], list[str], dict[str, Any]]:
    """The classes, those that training never found, and the scores. The manifest alone is read, for speed."""
    manifest = read_manifest(folder / "bundle.json", _NEWEST_BUNDLE_FORMAT)
    classes = {kind.name: kind.capacity for kind in SlotSchema.from_dict(manifest["schema"]).classes}
    return classes, [name for name in classes if not manifest["provenance"]["examples"].get(name)], manifest["scores"]
