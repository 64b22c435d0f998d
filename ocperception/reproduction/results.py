"""Runs a plan, and arranges what comes back."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ocperception.reproduction.ablation import train_variant
from ocperception.reproduction.plan import Plan
from ocperception.reproduction.runs import prepare, train_and_score
from ocperception.reproduction.studies import run_study
from ocperception.sweep.runner import Job, Work, run_jobs


class Method(NamedTuple):
    """A row of the tables. `motion` is its motion source, if that is not the preset's."""

    model: str
    scheme: str
    preset: str
    motion: str | None = None

    @property
    def title(self) -> str:
        model = "SPACE" if self.model == "space" else "Slot Attention"
        scheme = {"base": "", "motion": "+motion", "moc": "+MOC"}[self.scheme]
        preset = "" if self.preset == "compact" else f", {self.preset}"
        if self.motion:
            return f"{model}{scheme}{preset}, raw {self.motion} image"
        return model + scheme + preset + (", our background" if preset and scheme else "")


@dataclass(frozen=True)
class Results:
    """What a reproduction found.

    Args:
        runs: Each one's settings and scores.
        references: By game, the returns from `ram` and of `random` play.
        failures: A line for each job that failed.
        ablations: The settings and scores of each run of the ablation.
        studies: The report of each refactorization run.
    """

    plan: Plan
    runs: list[dict[str, Any]]
    references: dict[str, dict[str, list[float]]]
    failures: list[str]
    ablations: list[dict[str, Any]] = field(default_factory=list)
    studies: list[dict[str, Any]] = field(default_factory=list)

    @property
    def games(self) -> list[str]:
        return sorted(self.references)

    @property
    def by_method(self) -> dict[Method, dict[str, list[dict[str, Any]]]]:
        """And then by game: the runs of each seed."""
        grouped: dict[Method, dict[str, list[dict[str, Any]]]] = defaultdict(dict)
        for run in self.runs:
            method = Method(run["model"], run["scheme"], run["preset"], run.get("motion"))
            grouped[method].setdefault(run["game"], []).append(run)
        return grouped


def run_plan(plan: Plan, out: str | os.PathLike[str], **runner_options: Any) -> Results:
    """Run the jobs that have not finished yet, and gather all results. `runner_options` are for `run_jobs`."""
    failures: list[str] = []

    def finish(work: Work, jobs: list[Job]) -> list[tuple[dict[str, Any], Any]]:
        if not jobs:
            return []
        outcomes = list(zip(jobs, run_jobs(work, jobs, Path(out), **runner_options), strict=True))
        failures.extend(f"{Path(out) / job.name}: {own.error}" for job, own in outcomes if own.error)
        return [(job.settings, own.result) for job, own in outcomes if not own.error]

    studies = [report for _, report in finish(run_study, plan.studies())]  # First, so that bad digits stop it early.
    references = {settings["game"]: returns for settings, returns in finish(prepare, plan.preparations())}
    runs, ablations = (
        [own | scores for own, scores in finish(work, [job for job in jobs if job.settings["game"] in references])]
        for work, jobs in ((train_and_score, plan.runs()), (train_variant, plan.ablations()))
    )
    return Results(plan, runs, references, failures, ablations, studies)
