"""The variants that a study compares."""

from dataclasses import dataclass
from typing import Literal

from ocperception.agents.refactor.reinforcement import RlAlgorithm
from ocperception.agents.refactor.settings import Faults, StudyRecipe

CROWDED_BATCH_DIVISOR = 8
"""For training with false proposals, since edges grow with the square of the objects."""
NO_FAULTS = Faults()
FAULTS = {f"{share:.0%} dropped": Faults(dropped=share) for share in (0.1, 0.5, 0.9)} | {"25 false": Faults(false=25)}


@dataclass(frozen=True)
class Variant:
    """One row of the report: a network, what it sees and how it is trained.

    Args:
        title: Names its row and its checkpoint.
        network: A GNN over objects, or a CNN or a Relation Net over frames.
        faults: Those of its proposals during training.
        true_boxes: Whether it sees these in place of the proposals.
        data_parameters: None for the recipe's choice.
        algorithm: The one that trains it without a teacher, or None for a student.
    """

    title: str
    network: Literal["gnn", "cnn", "relation"] = "gnn"
    faults: Faults = NO_FAULTS
    true_boxes: bool = False
    data_parameters: bool | None = None
    algorithm: RlAlgorithm | None = None


STUDENT = Variant("GNN student")


def choose_variants(
    recipe: StudyRecipe, baselines: bool, robustness: bool, algorithm: RlAlgorithm | None
) -> list[Variant]:
    """The GNN student, and those that the options of `refactor` add."""
    variants, has_frames = [STUDENT], recipe.detector is not None
    if baselines:
        other = not recipe.data_parameters
        variants.append(Variant(f"GNN, {'with' if other else 'no'} data parameters", data_parameters=other))
    if baselines and has_frames:
        variants.append(Variant("GNN, true boxes (upper bound)", true_boxes=True, data_parameters=False))
        variants += [
            Variant("CNN student", "cnn", data_parameters=False),
            Variant("Relation Net student", "relation", data_parameters=False),
        ]
    if robustness:
        variants += [Variant(f"GNN, trained with {name}", faults=faults) for name, faults in FAULTS.items()]
    if algorithm is not None:
        by = f"by {algorithm.upper()}"
        variants.append(Variant(f"GNN {by}", algorithm=algorithm))
        if baselines and has_frames:
            variants += [
                Variant(f"CNN {by}", "cnn", algorithm=algorithm),
                Variant(f"Relation Net {by}", "relation", algorithm=algorithm),
            ]
        if robustness:
            variants.append(Variant(f"GNN {by}, trained with 25 false", faults=FAULTS["25 false"], algorithm=algorithm))
    return variants
