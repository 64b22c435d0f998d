"""What each part of `learn`'s learner adds, and what it scores with RAM's objects in place of perception.

Each game has one detector and eight runs. Each part is on in four of them, and any two parts are on together in two.
So every run counts for every part, which tells them twice as sharply as leaving out one at a time would.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from scipy import linalg, stats

from ocperception import MOCObjectWrapper, load_bundle
from ocperception.agents.atari100k.references import TUNING_GAMES
from ocperception.agents.learning.envs import open_envs
from ocperception.agents.learning.history import History
from ocperception.agents.learning.random_play import play_randomly
from ocperception.agents.learning.scoring import EPSILON, score_agent, without_health_warnings
from ocperception.agents.learning.sight import SIGHT, fit_sight, perceived
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.agents.set_q.budget import Budget
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.core.schema import CONTROLS
from ocperception.evaluation.reports.tables import table
from ocperception.games.atari57 import human_normalized
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder
from ocperception.sweep.runner import Job, run_jobs

ON = {"controls": True, "by_looks": True, "grid": True, "mirror": True, "forecast": 0.5, "resets": 2, "softness": 0.2}
FLOOR = 0.1
"""Joins a normalised score before its logarithm is taken, so that a run near random play does not outweigh all."""


def design(game: str) -> np.ndarray:
    """(runs, parts) of whether each is on. The first run has all. Games differ in which pairs mimic a third part."""
    return np.random.default_rng(TUNING_GAMES.index(game)).permutation(linalg.hadamard(8)[:, 1:] > 0, axis=1)


def random_play(folder: Path) -> History:
    return History(folder / "0.frames", (4, 210, 160, 3))


def detect(job: dict[str, Any], folder: Path) -> None:
    with open_envs(job["game"]) as envs, isolated(0, threads=1):
        if not (folder / SIGHT).exists():
            play_randomly(envs, LearnSettings().watch_steps, random_play(folder), 0, False)
            fit_sight(envs, [random_play(folder)], folder, LearnSettings(), 0, "", False)


def play(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    settings = LearnSettings(**{name: type(own)() if name in job["off"] else own for name, own in ON.items()})
    seed, steps = job["seed"], job["steps"]
    with open_envs(job["game"]) as envs, tempfile.TemporaryDirectory() as work, isolated(seed, threads=1):
        if job["source"] == "ram":
            env, earlier = envs.description.wrap(envs.for_agent, "ram", features=settings.features), ()
        else:
            bundle = load_bundle((detector := folder.with_name(job["game"])) / SIGHT, device="cpu")
            features = [own for own in bundle.schema.chosen_features if own != CONTROLS]
            schema = bundle.schema.with_features(features + [CONTROLS] * settings.controls)
            replace(bundle, spec=replace(bundle.spec, schema=schema)).save(sight := Path(work) / SIGHT)
            env, steps = MOCObjectWrapper(envs.for_agent, sight, device="cpu"), steps - settings.watch_steps
            earlier = perceived(envs.recorded, sight, [random_play(detector)])
        q_lambda = QLambda(settings.encoder(env.schema), envs.action_names, settings, steps, seed)
        budget, run = Budget(env, steps, envs.description.no_ops), RunFolder(Path(work), Path(work))
        with without_health_warnings():
            play_and_learn(budget, q_lambda, run, seed, 10 * steps, False, earlier)
        trained_for = replace(envs.description, source=job["source"], schema=env.schema)
        agent = SetQAgent.of(q_lambda, trained_for=trained_for, provenance={}, evaluation_epsilon=EPSILON)
        return score_agent(env, agent, 10, False)


def report(scores: dict[str, list[float]]) -> str:
    """Each game has its eight runs, and then RAM's."""
    signs = np.array([2.0 * design(game) - 1 for game in scores])
    normalized = np.array([[human_normalized(game, own) for own in runs[:-1]] for game, runs in scores.items()])
    effects = np.einsum("gr,grp->pg", np.log(normalized.clip(0) + FLOOR), signs) / 4
    # The parts are taken to share one spread from game to game, since a few games cannot tell each part's own.
    spare = effects.size - len(effects)
    reach = stats.t.ppf(0.975, spare) * np.sqrt(effects.var(axis=1, ddof=1).mean() / len(scores)) if spare else np.nan
    parts = (
        [name, "{:.2f} ({:.2f} to {:.2f})".format(*np.exp(own.mean() + np.array([0, -reach, reach]))), *np.exp(own)]
        for name, own in zip(ON, effects, strict=True)
    )
    sources = (
        [label, *(f"{pick(runs):,.0f}" for runs in scores.values())]
        for label, pick in (
            ("Perception, all parts", lambda runs: runs[0]),
            ("Perception, the mean of the other seven runs", lambda runs: np.mean(runs[1:-1])),
            ("RAM, all parts", lambda runs: runs[-1]),
        )
    )
    return f"{table(['Part', 'Factor', *scores], parts)}\n\n{table(['Objects', *scores], sources)}"


def main(
    games: tuple[str, ...] = TUNING_GAMES,
    /,
    out: Path = Path("runs/ablation"),
    steps: int = 50_000,
    workers: int = 2,
) -> None:
    run_jobs(detect, [Job(game, {"game": game}) for game in games], out, workers=workers)
    jobs = []
    for game in games:
        runs = [("pixels", [name for name, is_on in zip(ON, row, strict=True) if not is_on]) for row in design(game)]
        for seed, (source, off) in enumerate([*runs, ("ram", [])], 10):
            jobs.append(Job(f"{game}-{seed}", dict(game=game, seed=seed, steps=steps, source=source, off=off)))
    outcomes = run_jobs(play, jobs, out, workers=workers)
    if errors := [f"{job.name}: {own.error}" for job, own in zip(jobs, outcomes, strict=True) if own.error]:
        raise SystemExit("\n".join(errors))
    means = np.reshape([own.result["mean"] for own in outcomes], (len(games), -1))
    print(report(dict(zip(games, means.tolist(), strict=True))))


if __name__ == "__main__":
    tyro.cli(main)
