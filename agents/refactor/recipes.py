"""A task's recipe: sized for a CPU, or nearer to the sizes of Mu et al."""

from dataclasses import replace
from typing import Literal

from ocperception.agents.refactor.presets import PRESETS, PaperDetector, preset_of
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.core.architecture import CELL
from ocperception.training.settings import TrainSettings

StudyPreset = Literal["compact", "paper"]
_DETECTOR_STEPS, _ANNEALING_END = 100_000, 50_000
_UNGUIDED_SLOWDOWN = 4


def recipe_for(task: str, preset: StudyPreset = "compact", *, motion: bool = True) -> StudyRecipe:
    """The default settings of a study. Change them with `dataclasses.replace`.

    Args:
        task: FallingDigit, Forager, MultiMNIST, BigFish, or an ALE game.
        preset: "compact" takes minutes on a CPU. "paper" has the published optimisers, schedules and losses, wider
            networks, and a detector that learns without motion. It is not for ALE games.
        motion: If False, the compact detector also learns without motion. ALE games use their bundle's in any case.

    Returns:
        The recipe, for `refactor`.

    Example:
        >>> recipe_for("Forager").steps, recipe_for("Forager", "paper").steps
        (3000, 500000)
    """
    own = preset_of(task)
    recipe = own.recipe
    if preset == "compact":
        if motion or recipe.detector is None:
            return recipe
        return replace(recipe, detector=without_motion(recipe.detector), **own.without_motion)
    if preset != "paper" or own.paper is None or recipe.detector is None:
        raise ValueError(f"preset must be compact, or paper for {', '.join(PRESETS)}; got {preset!r} for {task}")
    return replace(recipe, detector=_published_detector(recipe.detector, own.paper_detector), **own.paper)


def without_motion(detector: TrainSettings) -> TrainSettings:
    """The same detector, learning from reconstruction alone."""
    space = replace(detector.space, background="framed", what_dim=8)
    if max(map(max, space.anchors)) < CELL:  # Untaught boxes should tile the frame, to meet objects anywhere.
        space = replace(space, anchors=((CELL, CELL),), glimpse=CELL)
    elbo = replace(
        detector.elbo,
        first_presence_prior=0.1,
        presence_prior=0.005,
        first_temperature=1,
        scale_std=0.1,
        shift_std=_shift_std(detector, 0.2),
        rendered_proposals=96,
        what_warm_up=0.5,
    )
    steps = _UNGUIDED_SLOWDOWN * detector.steps
    return replace(detector, steps=steps, scheme="base", motion="mode", sprites=False, pasted=0, space=space, elbo=elbo)


def _shift_std(detector: TrainSettings, anchors: float) -> float:
    """In cells, from the paper's unit."""
    return anchors * max(detector.space.anchors[0]) / CELL


def _published_detector(compact: TrainSettings, sizes: PaperDetector) -> TrainSettings:
    unguided = without_motion(compact)
    widths = {"fine_channels": 64, "trunk_channels": 128, "head_width": 128, "coder_width": 256}
    elbo = replace(
        compact.elbo,
        first_presence_prior=sizes.presence_priors[0],
        presence_prior=sizes.presence_priors[1],
        first_temperature=sizes.temperatures[0],
        temperature=sizes.temperatures[1],
        annealing=(sizes.annealing_start / _DETECTOR_STEPS, _ANNEALING_END / _DETECTOR_STEPS),
        scale_std=sizes.scale_std,
        shift_std=_shift_std(unguided, sizes.scale_std),
        rendered_proposals=256,
    )
    return replace(
        unguided,
        steps=_DETECTOR_STEPS,
        pairs=sizes.batch // 2,
        learning_rate=1e-3,
        warm_up=0,
        decay="none",
        max_gradient_norm=1,
        space=replace(unguided.space, what_dim=sizes.what_dim, **widths),  # type: ignore[arg-type]
        elbo=elbo,
    )
