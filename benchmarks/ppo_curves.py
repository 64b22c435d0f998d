"""SB3's PPO on perceived objects and on pixels, against steps and against CPU time, on one thread each."""

import runpy
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack

from ocperception.evaluation.reports.plots import write_plot
from ocperception.evaluation.reports.tables import table
from ocperception.sweep.runner import Job, run_jobs

EXAMPLE = Path(__file__).parents[1] / "examples/ppo_on_objects.py"
INPUTS, AXES = ("Objects", "Pixels"), ("Steps", "CPU minutes")
ENVS, RECENT = 8, 16


def pixel_model(game: str, envs: int, seed: int, out: Path) -> PPO:
    """RL Baselines3 Zoo's recipe, on `-v5`. Its rates fall over 10M steps, so in a short run they are constant."""
    env = make_atari_env(f"ALE/{game}-v5", envs, seed, monitor_dir=str(out), env_kwargs={"frameskip": 1})
    recipe = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "clip_range": 0.1, "ent_coef": 0.01}
    return PPO("CnnPolicy", VecFrameStack(env, 4), 2.5e-4, **recipe, seed=seed, device="cpu")


def train(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The steps, CPU minutes and return at the end of each training episode."""
    torch.set_num_threads(1)
    make = pixel_model if job["input"] == "Pixels" else runpy.run_path(str(EXAMPLE))["make_model"]
    model, episodes, start = make(job["game"], ENVS, job["seed"], folder), [], time.process_time()

    def record(names: dict[str, Any], _: Any) -> bool:
        at = model.num_timesteps, (time.process_time() - start) / 60
        episodes.extend((*at, info["episode"]["r"]) for info in names["infos"] if "episode" in info)
        return True

    model.learn(job["steps"], record)
    return {"episodes": episodes, "end": (model.num_timesteps, (time.process_time() - start) / 60)}


def recent_returns(run: dict[str, Any], axis: int, until: float) -> list[float]:
    return [own[2] for own in run["episodes"] if own[axis] <= until][-RECENT:]


def comparison(runs: dict[str, list[dict[str, Any]]]) -> str:
    """Each game has a run for each of `INPUTS`. They are compared where the shorter one ends."""
    rows = []
    for game, pair in runs.items():
        for axis, unit in enumerate(AXES):
            until = min(run["end"][axis] for run in pair)
            returns = (recent_returns(run, axis, until) for run in pair)
            cells = (f"{np.mean(own):,.1f} ± {np.std(own):,.1f}" if own else None for own in returns)
            rows.append([game, f"{unit}: {until:,.{axis}f}", *cells])
    return table(["Game", "After", *INPUTS], rows)


def curves(runs: dict[str, list[dict[str, Any]]]) -> Figure:
    figure = Figure(figsize=(3 * len(runs), 4.6), layout="constrained")
    grid = figure.subplots(len(AXES), len(runs), sharey="col", squeeze=False)
    for (axis, column), axes in np.ndenumerate(grid):
        game = list(runs)[column]
        for name, run in zip(INPUTS, runs[game], strict=True):
            ends = [own[axis] for own in run["episodes"]]
            axes.plot(ends, [np.mean(recent_returns(run, axis, end)) for end in ends], label=name)
        axes.set(xlabel=AXES[axis], ylabel="Return" * (not column), title=game * (not axis))
        axes.ticklabel_format(axis="x", scilimits=(-3, 4))
    grid[0, 0].legend()
    return figure


def main(
    games: tuple[str, ...] = ("Pong", "Boxing", "Asterix"),
    out: Path = Path("runs/ppo-curves"),
    steps: tuple[int, int] = (600_000, 100_000),
    seed: int = 0,
    workers: int = 2,
) -> None:
    """`steps` are those on objects and on pixels."""
    jobs = [
        Job(f"{game}-{name}", {"game": game, "input": name, "steps": count, "seed": seed})
        for game in games
        for name, count in zip(INPUTS, steps, strict=True)
    ]
    outcomes = run_jobs(train, jobs, out, workers=workers)
    if errors := [f"{job.name}: {own.error}" for job, own in zip(jobs, outcomes, strict=True) if own.error]:
        raise SystemExit("\n".join(errors))
    runs = {game: [own.result for own in outcomes[2 * at : 2 * at + 2]] for at, game in enumerate(games)}
    write_plot(out / "ppo-curves.png", curves(runs), True)
    print(comparison(runs))


if __name__ == "__main__":
    tyro.cli(main)
