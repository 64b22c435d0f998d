"""What each part of `learn` adds, and what its learner scores with RAM's objects in place of perception.

Each game is played once up to the refit. From there, eight runs go on with new networks, and each part is on in four
of them. Over the eight games, all parts are independent of each other, so every run counts for every part.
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
from ocperception.agents.learning.classes import with_unknowns
from ocperception.agents.learning.envs import open_envs
from ocperception.agents.learning.history import History
from ocperception.agents.learning.random_play import play_randomly
from ocperception.agents.learning.scoring import EPSILON, score_agent, without_health_warnings
from ocperception.agents.learning.sight import SIGHT, fit_sight, perceived
from ocperception.agents.learning.stages import Stages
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

PARTS = {
    "refits": (0, 1),
    "replays": (48, 128),
    "forecast": (0, 0.5),
    **dict.fromkeys(("unknowns", "controls", "by_looks", "grid", "neighbours"), (0, 1)),
}
"""Each one's setting when off and on."""
FLOOR = 0.1
"""Joins a normalised score before its logarithm is taken, so that a run near random play does not outweigh all."""
RUNS = 8
_COLUMNS = [RUNS * (part % 7 + 1) + (3 * part + part // 7) % 7 + 1 for part in range(len(PARTS))]
"""Any that differ and are no multiple of 8 would do. With these, half of the runs are independent too."""
DESIGN = dict(zip(TUNING_GAMES, linalg.hadamard(64)[:, _COLUMNS].reshape(-1, RUNS, len(PARTS)), strict=True))
"""For each game, (runs, parts) of 1 for on and -1 for off."""


def histories(folder: Path) -> list[History]:
    return [History(folder / f"{stage}.frames", (4, 210, 160, 3)) for stage in range(2)]


def prepare(job: dict[str, Any], folder: Path) -> None:
    """The steps up to the refit, and the detectors from before and after it."""
    settings, played = LearnSettings(refits=1, unknowns=False), histories(folder)
    first, second, acting = (folder / name for name in ("refits-0", "refits-1", "acting"))
    with open_envs(job["game"]) as envs, isolated(0, threads=1), without_health_warnings():
        if not (second / SIGHT).exists():
            play_randomly(envs, settings.watch_steps, played[0], 0, False)
            fit_sight(envs, played[:1], first, settings, 0, "", False)
            with_unknowns(load_bundle(first / SIGHT, device="cpu")).save(acting / SIGHT, overwrite=True)
            run = RunFolder(acting, acting)
            Stages(envs, run, 100_000, settings, 0, "", False).play_stage(run, played[:1], played[1])
            fit_sight(envs, played, second, settings, 0, "", False)


def play(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    settings, seed, start = LearnSettings(**job["settings"]), job["seed"], folder.with_name(job["game"])
    with open_envs(job["game"]) as envs, tempfile.TemporaryDirectory() as work, isolated(seed, threads=1):
        if job["source"] == "ram":
            env = envs.description.wrap(envs.for_agent, "ram", features=settings.features)
            steps, used, earlier = job["steps"], 0.0, ()
        else:
            bundle = load_bundle(start / f"refits-{settings.refits}" / SIGHT, device="cpu")
            features = [own for own in bundle.schema.chosen_features if own != CONTROLS]
            schema = bundle.schema.with_features(features + [CONTROLS] * settings.controls)
            bundle = replace(bundle, spec=replace(bundle.spec, schema=schema))
            (with_unknowns(bundle) if settings.unknowns else bundle).save(sight := Path(work) / SIGHT)
            env, played = MOCObjectWrapper(envs.for_agent, sight, device="cpu"), histories(start)
            steps, used = job["steps"] - settings.watch_steps, played[1].entries()[-1].used
            earlier = perceived(envs.recorded, sight, played)
        q_lambda = QLambda(settings.encoder(env.schema), envs.action_names, settings, steps, seed)
        budget, run = Budget(env, steps, envs.description.no_ops), RunFolder(Path(work), Path(work))
        budget.used = used
        with without_health_warnings():
            play_and_learn(budget, q_lambda, run, seed, 10 * steps, False, earlier)
        trained_for = replace(envs.description, source=job["source"], schema=env.schema)
        agent = SetQAgent.of(q_lambda, trained_for=trained_for, provenance={}, evaluation_epsilon=EPSILON)
        return score_agent(env, agent, 10, False)


def report(scores: dict[str, list[float]]) -> str:
    """Each game has its eight runs, and then RAM's."""
    signs = np.array([DESIGN[game] for game in scores])
    normalized = np.array([[human_normalized(game, own) for own in runs[:RUNS]] for game, runs in scores.items()])
    logs = np.log(normalized.clip(0) + FLOOR)
    logs, signs = (logs - logs.mean(axis=1, keepdims=True)).ravel(), signs.reshape(-1, len(PARTS)) / 2
    effects = np.linalg.lstsq(signs, logs, rcond=None)[0]
    spare = len(logs) - len(scores) - len(PARTS)
    variances = np.diag(np.linalg.pinv(signs.T @ signs)) * np.square(logs - signs @ effects).sum() / spare
    reaches = np.outer(stats.t.ppf(0.975, spare) * np.sqrt(variances), (0, -1, 1))
    parts = (
        [name, "{:.2f} ({:.2f} to {:.2f})".format(*np.exp(own + reach))]
        for name, own, reach in zip(PARTS, effects, reaches, strict=True)
    )
    sources = (
        [label, *(f"{pick(runs):,.0f}" for runs in scores.values())]
        for label, pick in (("Perception", lambda runs: np.mean(runs[:RUNS])), ("RAM", lambda runs: runs[RUNS]))
    )
    return f"{table(['Part', 'Factor'], parts)}\n\n{table(['Objects', *scores], sources)}"


def main(out: Path = Path("runs/ablation"), steps: int = 56_000, workers: int = 2) -> None:
    run_jobs(prepare, [Job(game, {"game": game}) for game in DESIGN], out, workers=workers)
    jobs = []
    for run in range(RUNS + 1):
        for game, signs in DESIGN.items():
            chosen = zip(PARTS.items(), signs[run], strict=True) if run < RUNS else ()
            settings = {name: type(getattr(LearnSettings(), name))(own[int(sign > 0)]) for (name, own), sign in chosen}
            source = "pixels" if run < RUNS else "ram"
            jobs.append(
                Job(f"{game}-{run}", dict(game=game, seed=10 + run, steps=steps, source=source, settings=settings))
            )
    outcomes = run_jobs(play, jobs, out, workers=workers)
    if errors := [f"{job.name}: {own.error}" for job, own in zip(jobs, outcomes, strict=True) if own.error]:
        raise SystemExit("\n".join(errors))
    means = np.reshape([own.result["mean"] for own in outcomes], (-1, len(DESIGN))).T
    print(report(dict(zip(DESIGN, means.tolist(), strict=True))))


if __name__ == "__main__":
    tyro.cli(main)
