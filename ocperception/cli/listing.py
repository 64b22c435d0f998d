"""`list`."""

from ocperception.cli.output import report
from ocperception.core.files import read_manifest
from ocperception.core.store import shipped
from ocperception.evaluation.detection_tables import weakest_class
from ocperception.evaluation.tables import table
from ocperception.perception.bundle import load_bundle


def list_shipped(json: bool = False) -> None:
    """Show the shipped bundles and agents.

    Args:
        json: Print the list as JSON.
    """
    games, rows, agents = [], [], shipped("agent")
    for game, folder in shipped("bundle").items():
        bundle = load_bundle(folder, device="cpu")
        classes = {kind.name: kind.capacity for kind in bundle.schema.classes}
        f_score, has_agent = bundle.scores["overall"]["f_score"], game in agents
        named = {name: bundle.scores[name] for name in ("class_f_score", "weakest_class")}
        games.append(
            {"game": game, "classes": classes, **named, "f_score": f_score, "agent": has_agent, "folder": str(folder)}
        )
        slots = ", ".join(name if capacity == 1 else f"{name} x{capacity}" for name, capacity in classes.items())
        rows.append([game, named["class_f_score"], weakest_class(bundle.scores), "yes" if has_agent else "no", slots])
    others = {name: read_manifest(agents[name] / "agent.json", 1) for name in sorted(agents.keys() - shipped("bundle"))}
    students = [name for name, manifest in others.items() if manifest["algorithm"] == "gnn"]
    further = [name for name in others if name not in students]
    header = ["Game", "Class F-score", "Weakest class", "Agent", "Classes"]
    text = f"{table(header, rows)}\n\nFurther agents: {', '.join(further)}\nGNN students: {', '.join(students)}"
    report({"games": games, "further_agents": further, "students": students}, text, json)
