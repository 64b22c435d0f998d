"""`list`."""

from ocperception.cli.output import report
from ocperception.evaluation.reports.tables import table
from ocperception.formats.files import read_manifest
from ocperception.formats.store import shipped
from ocperception.formats.upgrades import agent as agent_format
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.bundle.grades import faults, grade, read_scores


def list_shipped(json: bool = False) -> None:
    """Show the shipped bundles, with their grades, RAM twins and what their vectors lack, and the shipped agents.

    Args:
        json: Print the list as JSON.
    """
    games, rows, bundles, agents = [], [], shipped("bundle"), shipped("agent")
    for game, folder in bundles.items():
        bundle, scores = load_bundle(folder, device="cpu"), read_scores(folder) or {}
        classes = {kind.name: kind.capacity for kind in bundle.schema.classes}
        pixel_only = [name for name in bundle.pixel_only_classes if name in classes]
        layers = scores.get("layers") or {}
        games.append(
            {
                "game": game,
                "classes": classes,
                "never_found": [name for name in bundle.unseen_classes if name in classes],
                "twin": bundle.twin is not None,
                "pixel_only": pixel_only,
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
        twin = "no" if bundle.twin is None else "partial" if pixel_only else "yes"
        rows.append([game, grade(scores), *figures, twin, "yes" if game in agents else "no", faults(scores)])
    others = {
        name: read_manifest(agents[name] / "agent.json", agent_format.FORMAT_VERSION)
        for name in sorted(agents.keys() - bundles)
    }
    students = [name for name, manifest in others.items() if manifest["algorithm"] == "gnn"]
    further = [name for name in others if name not in students]
    listed = table(["Game", "Grade", "Found", "Real", "RAM twin", "Agent", "The vector"], rows, decimals=1)
    text = f"{listed}\n\nFurther agents: {', '.join(further)}\nGNN students: {', '.join(students)}"
    text += "\nA partial twin lacks some classes that pixels have. --json gives each game's classes."
    report({"games": games, "further_agents": further, "students": students}, text, json)
