"""Which runs a reproduction has."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

from ocperception.core.checks import check_int
from ocperception.data.collect import MAX_STACKS
from ocperception.envs.atari.inspection import resolve_game
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.games import checked_games, find_game
from ocperception.games.tuning import Experiment
from ocperception.reproduction.ablation import VARIANTS
from ocperception.reproduction.studies import study_jobs
from ocperception.sweep.grid import MAX_JOBS
from ocperception.sweep.runner import Job
from ocperception.training.moc.objective import Scheme
from ocperception.training.presets import TrainPreset, settings_for
from ocperception.training.settings import ModelName

_STEPS = {"space": 600, "slot-attention": 1000}
_BASELINE_STEPS = 1500
"""For SPACE alone and under plain MOC, which learn more slowly than our recipe."""

_ABLATION_STEPS = 3000


@dataclass(frozen=True)
class Plan:
    """The grid. Its defaults are those of docs/results/papers.md."""

    games: tuple[str, ...] | None = None
    """All eight by default, and for the ablation Boxing, MsPacman, Riverraid and SpaceInvaders."""
    models: tuple[ModelName, ...] = ("space", "slot-attention")
    """The base models."""
    schemes: tuple[Scheme, ...] | None = None
    """By default: all three for SPACE, base and moc for Slot Attention, and for plain, SPACE's moc, which is also
    trained on the raw mode image."""
    presets: tuple[TrainPreset, ...] = ("compact", "plain")
    """compact is our recipe; plain has the published losses; paper also has the published sizes, and is slow."""
    seeds: tuple[int, ...] | None = None
    """By default: 0, 1 and 2 for the compact SPACE on Boxing and Pong, and 0 elsewhere."""
    steps: int | None = None
    """Of each run: by default 600 for SPACE, or 1500 alone and under plain MOC; 1000 for Slot Attention; and train's
    own for the paper preset and the ablation. If given, it also holds for --refactor's detectors and students."""
    stacks: tuple[int, int, int] = (1536, 400, 500)
    """Of each game, for training, validation and test. The paper has 8192 1024 1024."""
    episodes: int = 5
    """For each detector in the playing table; 0 leaves it out."""
    ablate: bool | None = None
    """Also train our recipe without each of its parts. By default it does, unless --games or --schemes is given."""
    refactor: bool = False
    """Also rerun the refactorization paper's Forager and Multi-MNIST, in about 55 CPU minutes. Needs the gnn extra."""
    digits: str | None = None
    """For that Multi-MNIST: a folder of MNIST's files or of mnist_5k.csv.gz, in place of scikit-learn's digits."""

    def __post_init__(self) -> None:
        if self.digits is not None and not self.refactor:
            raise ValueError("--digits is for Multi-MNIST. Add --refactor, or leave it out.")
        for count in self.stacks:
            check_int("a number of stacks", count, 8, MAX_STACKS)
        for seed in self.seeds or ():
            check_int("a seed", seed, 0, HELD_OUT_SEED - 1)
        check_int("episodes", self.episodes, 0, 10_000)
        if self.games is not None:
            if any("," in game for game in self.games):
                raise ValueError("Separate the games with spaces, not commas: --games Pong Boxing")
            games = tuple(resolve_game(game) for game in self.games)
            offered = _games_of("discovery")
            if unknown := sorted(set(games) - set(offered)):
                raise ValueError(f"The paper has no {', '.join(unknown)}. Choose from {', '.join(offered)}.")
            self.__dict__.update(games=games)

    def runs(self) -> list[Job]:
        """One job for each detector to train."""
        jobs = {}
        for model, preset in itertools.product(self.models, self.presets):
            games = self.games or _games_of("discovery")
            for scheme, game in itertools.product(self.schemes or _usual_schemes(model, preset), games):
                own = settings_for(game, model, scheme, preset)
                is_baseline = model == "space" and (scheme == "base" or preset == "plain")
                usual = own.steps if preset == "paper" else _BASELINE_STEPS if is_baseline else _STEPS[model]
                steps = usual if self.steps is None else self.steps
                repeated = (model, preset) == ("space", "compact") and _is_played(game)
                for seed in self.seeds or ((0, 1, 2) if repeated else (0,)):
                    settings: dict[str, Any] = {"game": game, "model": model, "scheme": scheme, "preset": preset}
                    settings |= {"seed": seed, "steps": replace(own, steps=steps).steps, "stacks": list(self.stacks)}
                    settings["episodes"] = self.episodes if _is_played(game) else 0
                    name = f"{game}_{model}_{scheme}_{preset}_seed={seed}"
                    if is_baseline or preset != "compact":  # A folder may hold the first release's, which differ.
                        name += f"_steps={steps}"
                    jobs[name] = Job(name, settings)
                    if preset == "plain" and self.schemes is None:
                        raw = Job(f"{name}_motion=mode", settings | {"motion": "mode"})
                        jobs[raw.name] = raw
        if not 1 <= len(jobs) <= MAX_JOBS:
            raise ValueError(f"The plan needs from 1 to {MAX_JOBS:,} runs, and has {len(jobs):,}. Name its --schemes.")
        return list(jobs.values())

    def ablations(self) -> list[Job]:
        """One job for each variant of the recipe, game and seed."""
        if not (self.games is None and self.schemes is None if self.ablate is None else self.ablate):
            return []
        steps = _ABLATION_STEPS if self.steps is None else self.steps
        grid = itertools.product(self.games or _games_of("ablation"), VARIANTS, dict.fromkeys(self.seeds or (0,)))
        return [
            Job(
                f"{game}_{variant.lower().replace(' ', '-')}_seed={seed}",
                {"game": game, "variant": variant, "seed": seed, "steps": steps, "stacks": list(self.stacks)},
            )
            for game, variant, seed in grid
        ]

    def studies(self) -> list[Job]:
        """One job for each refactorization task and seed."""
        return study_jobs(self.seeds or (0,), self.steps, self.digits) if self.refactor else []

    def preparations(self) -> list[Job]:
        """One for each game: its data set, and the returns that need no detector."""
        episodes = {job.settings["game"]: job.settings["episodes"] for job in self.runs()}
        return [
            Job(game, {"game": game, "stacks": list(self.stacks), "episodes": 3 * count})
            for game, count in episodes.items()
        ]


def _games_of(experiment: Experiment) -> list[str]:
    return [name for name, game in checked_games().items() if experiment in game.paper.experiments]


def _is_played(game: str) -> bool:
    return "play" in find_game(game).paper.experiments


def _usual_schemes(model: ModelName, preset: TrainPreset) -> tuple[Scheme, ...]:
    if preset == "plain":
        return ("moc",) if model == "space" else ()
    return ("base", "motion", "moc") if model == "space" else ("base", "moc")
