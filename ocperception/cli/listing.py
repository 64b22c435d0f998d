"""`list`."""

from ocperception.cli.output import report
from ocperception.core.store import shipped
from ocperception.evaluation.tables import table
from ocperception.perception.bundle import load_bundle


def list_shipped(json: bool = False) -> None:
    """Show the shipped bundles and agents.

    Args:
        json: Print the list as JSON.
    """
    games, rows = [], []
    for game, folder in shipped("bundle").items():
        bundle = load_bundle(folder, device="cpu")
        classes = {kind.name: kind.capacity for kind in bundle.schema.classes}
        f_score, has_agent = bundle.scores["overall"]["f_score"], game in shipped("agent")
        games.append({"game": game, "classes": classes, "f_score": f_score, "agent": has_agent, "folder": str(folder)})
        slots = ", ".join(name if capacity == 1 else f"{name} x{capacity}" for name, capacity in classes.items())
        rows.append([game, f_score, "yes" if has_agent else "no", slots])
    students = sorted(shipped("agent").keys() - shipped("bundle").keys())
    text = f"{table(['Game', 'F-score', 'Agent', 'Classes'], rows)}\n\nGNN students: {', '.join(students)}"
    report({"games": games, "students": students}, text, json)
