"""`list`."""

from pathlib import Path

from ocperception.cli.output import report
from ocperception.core.schema import SlotSchema
from ocperception.evaluation.reports.tables import table
from ocperception.formats.files import read_manifest
from ocperception.formats.store import shipped
from ocperception.formats.upgrades import agent as agent_format
from ocperception.formats.upgrades import bundle as bundle_format
from ocperception.perception.bundle.grades import faults, grade, read_scores


def list_shipped(json: bool = False) -> None:
    """Show the shipped bundles, with their grades and what their vectors lack, and the shipped agents.

    Args:
        json: Print the list as JSON.
    """
    games, rows, bundles, agents = [], [], shipped("bundle"), shipped("agent")
    for game, folder in bundles.items():
        (classes, unseen), scores = _classes(folder), read_scores(folder) or {}
        layers = scores.get("layers") or {}
        games.append(
            {
                "game": game,
                "classes": classes,
                "never_found": unseen,
                "grade": grade(scores),
                "faults": faults(scores),
                "found": layers.get("found"),
                "real": layers.get("real"),
                "class_f_score": scores.get("class_f_score"),
                "weakest_class": scores.get("weakest_class"),
                "f_score": scores.get("overall", {}).get("f_score"),
                "agent": game in agents,
                "folder": str(folder),
            }
        )
        figures = layers.get("found"), layers.get("real")
        rows.append([game, grade(scores), *figures, "yes" if game in agents else "no", faults(scores)])
    others = {
        name: read_manifest(agents[name] / "agent.json", agent_format.FORMAT_VERSION)
        for name in sorted(agents.keys() - bundles)
    }
    students = [name for name, manifest in others.items() if manifest["algorithm"] == "gnn"]
    further = [name for name in others if name not in students]
    listed = table(["Game", "Grade", "Found", "Real", "Agent", "The vector"], rows, decimals=1)
    text = f"{listed}\n\nFurther agents: {', '.join(further)}\nGNN students: {', '.join(students)}"
    text += "\n--json also gives each game's classes."
    report({"games": games, "further_agents": further, "students": students}, text, json)


def _classes(folder: Path) -> tuple[dict[str, int], list[str]]:
    """With their capacities, and those that training never found. The manifest alone is read, for speed."""
    manifest = read_manifest(folder / "bundle.json", bundle_format.FORMAT_VERSION)
    classes = {kind.name: kind.capacity for kind in SlotSchema.from_dict(manifest["schema"]).classes}
    return classes, [name for name in classes if not manifest["provenance"]["examples"].get(name)]
