"""`sweep`."""

import functools
import io
import shlex
from contextlib import redirect_stdout
from dataclasses import replace
from json import loads
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from ocperception.cli import run_command
from ocperception.cli.output import raise_failures, report, shell_words
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.formats.fingerprints import file_fingerprint, visible_files
from ocperception.formats.paths import user_path
from ocperception.formats.store import was_made_by
from ocperception.sweep.grid import grid
from ocperception.sweep.runner import Job, run_jobs

_HEADLINES: dict[str, dict[str, tuple[str, ...]]] = {
    "train": {
        "Class F-score": ("class_f_score",),
        "F-score": ("overall", "f_score"),
        "Class accuracy": ("overall", "class_accuracy"),
    },
    "agent-train": {"Final training return": ("final_return",), "CPU minutes": ("cpu_minutes",)},
    "agent-transfer": {"RAM": ("ram", "mean"), "Pixels": ("pixels", "mean"), "Retention": ("retention", "value")},
}
_HEADLINES["evaluate"] = {"Found": ("layers", "found"), "Real": ("layers", "real")} | _HEADLINES["train"]
_SEED_BLOCK = 10_000
_OWN_FLAGS = ("out", "seed", "json", "overwrite")
_PATH_FLAGS = {"agent": "agent.json", "refine": "agent.json", "bundle": "bundle.json", "data": "*.frames"}
"""With the files that tell their content. A manifest holds the checksum of its weights."""
RayOption = Annotated[tuple[str, ...] | None, tyro.conf.arg(metavar="[ADDRESS]")]


def sweep(
    task: Literal["train", "evaluate", "agent-train", "agent-transfer"],
    /,
    games: tuple[str, ...],
    out: Path,
    seeds: tuple[int, ...] = (0,),
    vary: tuple[str, ...] = (),
    workers: int = 2,
    ray: RayOption = None,
    gpus: float = 0.0,
    json: bool = False,
) -> None:
    """Run a command for every combination of games, seeds and settings. A restart skips the finished runs.

    Args:
        task: The command to run.
        games: Its first argument: games, or for evaluate, bundles.
        out: The folder that gets a folder for each run.
        seeds: Its --seed; for evaluations, each stands for its own block of held-out seeds.
        vary: Its other flags, each as NAME=VALUE,VALUE, such as scheme=motion,moc or steps=1000. A flag without
            a value takes true or false. {game} and {seed} stand for the run's own.
        workers: Runs at a time.
        ray: Run on Ray: on the cluster at ADDRESS, or without one, on a new local instance. Needs the ray extra.
        gpus: GPUs that Ray sets aside for each run.
        json: Print the results as JSON.
    """
    jobs = _with_inputs(grid(task, games, seeds, _options(vary)))
    outcomes = run_jobs(run_job, jobs, out, workers=workers, ray_address=ray_address(ray, gpus), gpus=gpus)
    runs: list[dict[str, Any]] = [
        {"folder": str(out / job.name), **job.settings, **vars(own)} for job, own in zip(jobs, outcomes, strict=True)
    ]
    paths = _HEADLINES[task].values()
    rows = (
        [job.settings["game"], job.settings["seed"], *job.settings["options"].values()]
        + [_pick(own.result, path) for path in paths]
        for job, own in zip(jobs, outcomes, strict=True)
    )
    report({"runs": runs}, table(["Game", "Seed", *jobs[0].settings["options"], *_HEADLINES[task]], rows), json)
    raise_failures([(run["folder"], run["error"]) for run in runs], "runs")


def ray_address(ray: tuple[str, ...] | None, gpus: float) -> str | None:
    if ray is not None and len(ray) > 1:
        raise ValueError(f"--ray takes one address; got {' '.join(ray)}")
    if gpus and ray is None:
        raise ValueError("--gpus needs --ray. Local runs share the GPU; choose one with CUDA_VISIBLE_DEVICES.")
    return None if ray is None else ray[0] if ray else "local"


def _options(vary: tuple[str, ...]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    for entry in vary:
        name, _, values = entry.partition("=")
        name = name.replace("_", "-")
        if not name or not all(values.split(",")):
            raise ValueError(f"--vary takes NAME=VALUE,VALUE, such as steps=1000,3000; got {entry!r}")
        if name in _OWN_FLAGS or name in options:
            raise ValueError(
                f"--vary cannot set {name} twice, nor any of {', '.join(_OWN_FLAGS)}, which the sweep sets"
            )
        options[name] = values.split(",")
    return options


def _words(flag: str, value: str) -> list[str]:
    if flag in _PATH_FLAGS:
        return [f"--{flag}={_path(value)}"]
    return {"true": [f"--{flag}"], "false": []}.get(value.lower(), [f"--{flag}", *shlex.split(value)])


def _path(value: str) -> str:
    """One word, with its backslashes. Quotes around it, or a backslash before a space, are allowed and not needed."""
    return value[1:-1] if value[0] == value[-1] and value[0] in "'\"" else value.replace("\\ ", " ")


def _with_inputs(jobs: list[Job]) -> list[Job]:
    @functools.cache
    def content(flag: str, value: str) -> str | None:
        if (path := user_path(value)).is_dir():
            files = sorted(path.glob(_PATH_FLAGS[flag])) if flag in _PATH_FLAGS else visible_files(path)
        else:
            files = [path] if path.is_file() else []
        return file_fingerprint(*files) if files else None

    def inputs(settings: dict[str, Any]) -> dict[str, str]:
        named = {flag: _path(value) for flag, value in settings["options"].items() if flag in _PATH_FLAGS}
        if settings["task"] == "evaluate":
            named["bundle"] = settings["game"]
        elif settings["task"] == "train" and not is_ale_game(settings["game"]):
            named["recording"] = settings["game"]
        return {flag: found for flag, value in named.items() if (found := content(flag, value))}

    return [replace(job, inputs=inputs(job.settings)) for job in jobs]


def _pick(result: Any, path: tuple[str, ...]) -> Any:
    return result if result is None or not path else _pick(result.get(path[0]), path[1:])


def run_job(settings: dict[str, Any], folder: Path) -> Any:
    """The JSON report of a job's command."""
    task = settings["task"]
    # Evaluations get their own blocks of seeds, clear of those that training uses.
    seed = settings["seed"] if task.endswith("train") else HELD_OUT_SEED + settings["seed"] * _SEED_BLOCK
    words = [*task.split("-"), settings["game"], "--seed", str(seed), "--json"]
    words += [] if task == "evaluate" else ["--out", str(folder)]
    for name, value in settings["options"].items():
        words += _words(name, value)
    command = shell_words(["ocperception", *words])
    if was_made_by(folder, "bundle" if task == "train" else "agent", command):
        words.append("--overwrite")  # It finished without storing its result.
    with redirect_stdout(io.StringIO()) as printed:
        try:
            run_command(words)
        except SystemExit as error:
            raise ValueError(f"The command did not accept its flags: {command}") from error
    return loads(printed.getvalue())
