"""A task's recipe: sized for a CPU, or nearer to the sizes of Mu et al."""

from dataclasses import replace
from typing import Literal

from ocperception.agents.refactor.settings import GraphSettings, StudyRecipe
from ocperception.agents.refactor.tasks import TASKS, task_class

__all__ = ["GraphSettings", "Recipe", "StudyPreset", "StudyRecipe", "recipe_for"]

StudyPreset = Literal["compact", "paper"]
Recipe = StudyRecipe
"""Its released name."""


def recipe_for(task: str, preset: StudyPreset = "compact") -> StudyRecipe:
    """The default settings of a study. Change them with `dataclasses.replace`.

    Args:
        task: FallingDigit, Forager, MultiMNIST, BigFish, or an ALE game.
        preset: "compact" takes minutes on a CPU. "paper" has the published numbers of steps and wider networks, but
            not the published schedule: learning rates, batches and losses stay ours. It is not for ALE games.

    Returns:
        The recipe, for `refactor`.

    Example:
        >>> recipe_for("Forager").steps, recipe_for("Forager", "paper").steps
        (3000, 500000)
    """
    recipe, sizes = task_class(task).recipe, task_class(task).paper_sizes
    if preset == "compact":
        return recipe
    if preset != "paper" or sizes is None or recipe.detector is None:
        names = ", ".join(name for name, known in TASKS.items() if known.paper_sizes is not None)
        raise ValueError(f"preset must be compact, or paper for {names}; got {preset!r} for {task}")
    model = replace(recipe.detector.space, fine_channels=64, trunk_channels=128, head_width=128, coder_width=256)
    return replace(
        recipe,
        demonstrations=sizes.demonstrations,
        steps=sizes.steps,
        graph=replace(sizes.graph, encoding=max(sizes.graph.encoding, 128), width=max(sizes.graph.width, 128)),
        detector=replace(recipe.detector, steps=100_000, learning_rate=1e-3, space=model),
        learning_rate=1e-3,
        cnn_width=128,
    )
