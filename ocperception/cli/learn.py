"""`learn` and `atari100k`."""

from pathlib import Path
from typing import Annotated

import tyro

from ocperception.agents.atari100k.grid import chosen_games, finished_runs, jobs_for, run_job
from ocperception.agents.atari100k.references import BASELINES
from ocperception.agents.atari100k.summary import summarize_runs, summary_tables
from ocperception.agents.learning import learn as learning
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.cli.output import command_line, raise_failures, report
from ocperception.cli.parsing import Flag
from ocperception.cli.sweep import RayOption, ray_address
from ocperception.evaluation.reports.bundle import REPORT
from ocperception.games.atari57 import human_normalized
from ocperception.sweep.runner import run_jobs

Recipe = Annotated[LearnSettings, tyro.conf.OmitArgPrefixes, tyro.conf.FlagConversionOff]
_DEFAULTS = LearnSettings()


def learn(
    game: str,
    /,
    out: Path,
    steps: int = 100_000,
    seed: int = 0,
    episodes: int = 10,
    recipe: Recipe = _DEFAULTS,
    overwrite: Flag = False,
    json: Flag = False,
) -> None:
    """Learn a game's objects and learn to play it, from pixels and rewards alone. The same command resumes a run.

    Args:
        game: An ALE game, or the id of a Gymnasium env with RGB frames and discrete actions.
        out: The folder that gets the bundle, the agent, a GIF and the learning curve.
        steps: All that the detector and the agent may learn from.
        seed: Fixes the play and the weights.
        episodes: For the final score.
        recipe: The defaults take about five minutes of one core a game.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print how it was trained, with the score, as JSON.
    """
    agent = learning.learn(
        game, out, steps, settings=recipe, seed=seed, episodes=episodes, overwrite=overwrite, command=command_line()
    )
    made, score = agent.provenance, agent.provenance["score"]
    spread = "" if score["std"] is None else f" (standard deviation {score['std']:,.1f})"
    lines = [
        f"{agent.game}: a score of {score['mean']:,.1f}{spread} over {episodes} episode{'s' * (episodes > 1)}, "
        f"after {steps:,} steps and {made['cpu_minutes']:.1f} CPU minutes."
    ]
    if agent.game in BASELINES:
        lines.append(
            "Random play scores {:,g} and a human {:,g}, so that is {:.2f} of the way.".format(
                *BASELINES[agent.game], human_normalized(agent.game, score["mean"])
            )
        )
    lines.append(
        f"It found {', '.join(agent.schema.class_names)}, with a mean health of {score['health']:.2f}. "
        f"See them in {out / REPORT}, its play in {out / learning.GIF}, and its learning in {out / learning.CURVE}."
    )
    if agent.schema.player_slot is None:
        lines.append("It found no player. Unless the view turns with the actions, more --watch-steps may help.")
    env = "" if agent.trained_for.gym_id else "env=your_env"
    lines += [
        "\nfrom ocperception.agents import load_agent",
        f"agent = load_agent({str(out.absolute())!r})",
        f"env = agent.make_env({env})",
    ]
    report(made, "\n".join(lines), json)


def atari100k(
    games: tuple[str, ...] = (),
    /,
    *,
    out: Path,
    outside: Flag = False,
    seeds: tuple[int, ...] = (1, 2, 3),
    steps: int = 100_000,
    episodes: int = 10,
    recipe: Recipe = _DEFAULTS,
    workers: int = 2,
    ray: RayOption = None,
    report_only: Flag = False,
    json: Flag = False,
) -> None:
    """Run `learn` on the Atari-100k benchmark, and compare with published results. A restart skips the finished runs.

    Args:
        games: Some of its 26 games; all by default.
        out: The folder that gets a folder for each run.
        outside: Also run six other games of Atari-57, which get a row of their own.
        seeds: One run for each. The recipe was tuned with 0.
        steps: Of each run.
        episodes: For each run's score.
        recipe: The defaults take about five minutes of one core a game.
        workers: Runs at a time, each on one thread.
        ray: Run on Ray: on the cluster at ADDRESS, or without one, on a new local instance. Needs the ray extra.
        report_only: Run nothing, and print the tables of the folder's finished runs, whatever their seed and recipe.
        json: Print the results as JSON.
    """
    if report_only:
        summary = summarize_runs(finished_runs(out, games))
        report(summary, summary_tables(summary), json)
        return
    names = chosen_games(games, outside)
    sharing_memory = 1 if ray is not None else min(workers, len(seeds) * len(names))
    jobs = jobs_for(names, seeds, steps, episodes, recipe, sharing_memory)
    results = run_jobs(run_job, jobs, out, workers=workers, ray_address=ray_address(ray, 0))
    outcomes = list(zip(jobs, results, strict=True))
    if runs := [job.settings | own.result for job, own in outcomes if not own.error]:
        summary = summarize_runs(runs, failures=len(jobs) - len(runs))
        report(summary, summary_tables(summary), json)
    raise_failures([(out / job.name, own.error) for job, own in outcomes], "runs")
