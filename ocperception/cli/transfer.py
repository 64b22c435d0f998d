"""`agent transfer` and `agent benchmark`."""

from pathlib import Path

from ocperception.agents.transfer.benchmark import jobs_for, run_job, tried_runs
from ocperception.agents.transfer.evaluation import evaluate_transfer
from ocperception.agents.transfer.summary import headline, summary_figure, summary_text
from ocperception.cli.agent import AlgorithmName, name_and_value
from ocperception.cli.output import raise_failures, report
from ocperception.cli.sweep import RayOption, ray_address
from ocperception.evaluation.reports.plots import plot_path, write_plot
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.evaluation.transfer_report import TRANSFER_FILES
from ocperception.formats.outputs import check_output
from ocperception.sweep.runner import run_jobs


def transfer(
    game: str,
    /,
    agent: str | None = None,
    bundle: str | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    variant: tuple[str, ...] = (),
    env: str | None = None,
    episodes: int = 30,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    device: str = "auto",
    out: Path | None = None,
    plot: Path | None = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Play one frozen agent on RAM objects and on pixels, beside random play, and explain any gap.

    Args:
        game: An ALE game, such as Pong, or an agent's folder.
        agent: An agent's folder; the shipped agent by default.
        bundle: A bundle's folder; the agent's own by default.
        mode: Another mode of the game. With this or the next three, a drop is split between policy and perception.
        difficulty: Another difficulty of it.
        variant: HackAtari's modifications of it, such as lazy_enemy.
        env: In place of those three, the id of your own env of the game (MODULE:ID imports MODULE first).
        episodes: Episodes for each input.
        seed: The first episode's seed.
        max_steps: Steps after which an episode is cut short.
        device: Where the detector runs.
        out: A folder for transfer.json, returns.png and, if the sources differ, worst_frames.png.
        plot: A .pdf, .svg or .png file for the plot of returns.png.
        overwrite: Replace those files.
        json: Print the report as JSON.
    """
    plot = plot and plot_path(plot, overwrite)
    if out is not None:
        if plot is not None and plot.resolve() in [(out / name).resolve() for name in TRANSFER_FILES]:
            raise ValueError(f"--out writes {plot} already. Give --plot another name, or leave it out.")
        check_output(out, TRANSFER_FILES, overwrite)
        out.mkdir(parents=True, exist_ok=True)  # Fails now, not after the episodes.
    result = evaluate_transfer(
        game,
        agent,
        bundle=bundle,
        mode=mode,
        difficulty=difficulty,
        variant=variant,
        env=env,
        episodes=episodes,
        seed=seed,
        max_steps=max_steps,
        device=device,
    )
    report(result.summary, str(result), json)
    if out is not None:
        result.save(out, overwrite=overwrite)
    if plot is not None:
        result.save_plot(plot, overwrite=overwrite)


def benchmark(
    games: tuple[str, ...] = (),
    /,
    *,
    out: Path,
    seeds: tuple[int, ...] = (0,),
    algorithm: AlgorithmName = "set-q",
    add_features: tuple[str, ...] = (),
    steps: int | None = None,
    hyperparameters: tuple[str, ...] = (),
    bundle: str | None = None,
    episodes: int = 30,
    max_steps: int = MAX_STEPS,
    workers: int = 2,
    ray: RayOption = None,
    plot: Path | None = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Train an agent on RAM, and score it on RAM and on pixels, in one game or many. The same command resumes.

    Args:
        games: ALE games; by default, all shipped ones that have a RAM twin.
        out: The folder that gets GAME-SEED for each run. The table has every run that was ever begun there.
        seeds: One run for each.
        algorithm: dueling-dqn is the MOC paper's.
        add_features: Those that the agent sees besides each game's default ones, such as controls or w h.
        steps: Env steps of each training; the algorithm's own by default.
        hyperparameters: As for `agent train`, such as discount=0.95.
        bundle: A bundle's folder, in which {game} stands for each game's name; the shipped ones by default.
        episodes: Episodes for each input.
        max_steps: Steps after which an episode is cut short.
        workers: Runs at a time, each on one thread.
        ray: Run on Ray: on the cluster at ADDRESS, or without one, on a new local instance. Needs the ray extra.
        plot: A .pdf, .svg or .png file for the scores and retentions.
        overwrite: Replace that file.
        json: Print the results as JSON.
    """
    check_output(out, (), overwrite)
    plot = plot and plot_path(plot, overwrite)
    jobs = jobs_for(
        games,
        seeds,
        bundle=bundle,
        algorithm=algorithm,
        add_features=add_features,
        steps=steps,
        hyperparameters=dict(map(name_and_value, hyperparameters)),
        episodes=episodes,
        max_steps=max_steps,
    )
    outcomes = run_jobs(run_job, jobs, out, workers=workers, ray_address=ray_address(ray, 0))
    errors = {job.name: own.error for job, own in zip(jobs, outcomes, strict=True)}
    runs = tried_runs(out, errors)
    report({"headline": headline(runs), "runs": runs}, summary_text(runs), json)
    if plot is not None:
        write_plot(plot, summary_figure(runs), overwrite)
    raise_failures([(out / name, error) for name, error in errors.items()], "runs")
