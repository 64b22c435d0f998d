"""The refactorization paper's experiments, as near to their published form as a CPU allows."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ocperception.agents.refactor.recipes import recipe_for
from ocperception.agents.refactor.study import refactor
from ocperception.agents.refactor.tasks.base import pictures_input
from ocperception.agents.tasks.multi_mnist import multi_mnist
from ocperception.core.extras import require_extra
from ocperception.formats.store import was_made_by
from ocperception.sweep.runner import Job

_COMMAND = "ocperception reproduce --refactor"


class Study(NamedTuple):
    """One task's set-up. `published` is the score of the paper's GNN student on the hardest test."""

    published: float
    motion: bool = True
    baselines: bool = True
    teacher_steps: int | None = None


STUDIES = {
    "MultiMNIST": Study(51.2),
    "Forager": Study(8.32, motion=False, baselines=False, teacher_steps=100_000),
}


def study_jobs(seeds: tuple[int, ...], steps: int | None, digits: str | None) -> list[Job]:
    """One for each study and seed. What would make them fail is refused here."""
    require_extra("torch_geometric", "gnn", "A GNN student")
    multi_mnist(1, digits=digits)
    jobs = []
    for task, study in STUDIES.items():
        name = f"{task}_refactor" + (f"_teacher={study.teacher_steps}" if study.teacher_steps else "")
        own = digits if task == "MultiMNIST" else None
        inputs = {} if own is None else {"folder of digits": str(pictures_input(own).fingerprint)}
        jobs += [
            Job(f"{name}_seed={seed}", {"task": task, "seed": seed, "steps": steps, "digits": own}, inputs)
            for seed in dict.fromkeys(seeds)
        ]
    return jobs


def run_study(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Train one student and its baselines, and return their report."""
    study, out = STUDIES[job["task"]], folder / "student"
    recipe = recipe_for(job["task"], motion=study.motion)
    if (steps := job["steps"]) is not None and recipe.detector is not None:
        recipe = replace(recipe, steps=steps, baseline_steps=None, detector=replace(recipe.detector, steps=steps))
    return refactor(
        job["task"],
        out,
        recipe,
        teacher_steps=study.teacher_steps,
        digits=job["digits"],
        baselines=study.baselines,
        seed=job["seed"],
        overwrite=was_made_by(out, "agent", _COMMAND),
        command=_COMMAND,
    )
