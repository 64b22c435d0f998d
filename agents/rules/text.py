"""A tree as rules that people can read."""

from collections.abc import Iterator, Sequence

from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.features.names import NamedInput
from ocperception.agents.rules.tree import LEAF, Tree
from ocperception.agents.rules.vocabulary import FAR, Vocabulary


def rules_text(
    tree: Tree, inputs: Sequence[NamedInput], actions: Sequence[str], vocabulary: Vocabulary, mirror: Mirror | None
) -> str:
    """Comments that explain the concepts, and then nested `if`s. `inputs` names the tree's columns."""
    notes = [f"{own.name}: {own.meaning}" for own in inputs]
    notes.append(f"Units are pixels and steps. Out of view, distances and steps are {FAR:g}, and the rest 0.")
    notes.append(f"For what does not approach, steps are {FAR:g} and a miss is the present offset.")
    notes.append(f"While {vocabulary.player} is out of view, offsets count from the top left corner.")
    if mirror is not None:
        first, second = vocabulary.schema.slot_names[:2]
        notes.append(
            f"While {second} is above {first}, the picture is mirrored about row {mirror.row:g}, and UP and DOWN swap."
        )

    def branch(node: int, indent: str, keyword: str = "if") -> Iterator[str]:
        if tree.column[node] == LEAF:
            yield f"{indent}{actions[tree.values[node].argmax()]}"
            return
        first, rest, sign = tree.low[node], tree.high[node], "<="
        if tree.column[first] != LEAF and tree.column[rest] == LEAF:  # The short case first keeps the text flat.
            first, rest, sign = rest, first, ">"
        yield f"{indent}{keyword} {inputs[tree.column[node]].name} {sign} {tree.threshold[node]:g}:"
        yield from branch(first, indent + "    ")
        if tree.column[rest] == LEAF:
            yield f"{indent}else:"
            yield from branch(rest, indent + "    ")
        else:
            yield from branch(rest, indent, "elif")

    lines = [*(f"# {note}" for note in notes), *branch(0, "")]
    return "\n".join("".join(own if own.isprintable() else " " for own in line) for line in lines)
