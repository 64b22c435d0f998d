"""`train-games`."""

import functools
from pathlib import Path
from typing import Any

from ocperception.cli.output import raise_failures, report
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.extras import require_extra
from ocperception.envs.atari.inspection import resolve_game
from ocperception.evaluation.detection.tables import weakest_class
from ocperception.evaluation.reports.tables import table
from ocperception.formats.files import read_manifest
from ocperception.games import find_game
from ocperception.perception.bundle.storage import FORMAT_VERSION, MANIFEST
from ocperception.sweep.runner import Job, run_jobs
from ocperception.training.pipeline.player_check import RECORD
from ocperception.training.settings import TrainSettings
from ocperception.training.shipping.copying import ship, stored_bytes
from ocperception.training.shipping.game_list import default_games
from ocperception.training.shipping.job import train_game

_COLUMNS = {
    "game": "Game",
    "class_f_score": "Class F-score",
    "weakest_class": "Weakest class",
    RECORD: "Player without RAM",
    "collecting": "Collecting (CPU min)",
    "training": "Training (CPU min)",
    "bytes": "Bytes",
}


def train_games(
    games: tuple[str, ...] = (),
    /,
    *,
    out: Path,
    data: Path | None = None,
    workers: int = 2,
    steps: int = TrainSettings.steps,
    seed: int = 0,
    copy_to: Path | None = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Train a small bundle for each game by the default recipe, on the CPU. A restart skips the finished ones.

    Args:
        games: ALE games; by default, all shipped ones but the checked.
        out: The folder that gets a folder for each game. Remove one to train its game again.
        data: The folder that has, or gets, a data set for each game; OUT/data by default.
        workers: Games at a time, each on one thread.
        steps: Gradient steps.
        seed: Of the training. The data sets have seed 0.
        copy_to: Copy each finished bundle, with its card and class table, to GAME in this folder.
        overwrite: Replace the bundles and cards that are there.
        json: Print the results as JSON.
    """
    names = list(dict.fromkeys(map(resolve_game, games))) or default_games()
    if not all(find_game(name).checked for name in names):
        require_extra("ocatari", "ram", "Naming the classes as the shipped bundles have them")
    recipe = {"steps": check_int("steps", steps, 1, 10**8)}
    recipe |= {"seed": seed} if check_int("seed", seed, 0, MAX_SEED) else {}
    jobs = [Job(name, {"game": name, **recipe}) for name in names]
    work = functools.partial(train_game, (data or out / "data").resolve())
    outcomes = run_jobs(work, jobs, out, workers=workers)
    results = [
        {"game": name, "error": own.error} if own.error else _finish(name, out / name, copy_to, overwrite)
        for name, own in zip(names, outcomes, strict=True)
    ]
    rows = ([result.get(key) for key in _COLUMNS] for result in results)
    report({"games": results}, table(list(_COLUMNS.values()), rows), json)
    raise_failures([(out / result["game"], result["error"]) for result in results], "games")


def _finish(game: str, folder: Path, copy_to: Path | None, overwrite: bool) -> dict[str, Any]:
    """Copy a trained bundle if that is asked for, and describe it."""
    result: dict[str, Any] = {"game": game, "error": None}
    try:
        manifest = read_manifest(folder / MANIFEST, FORMAT_VERSION)
        scores, made = manifest["scores"], manifest["provenance"]
        result |= {
            "class_f_score": scores.get("class_f_score"),
            "weakest_class": weakest_class(scores),
            RECORD: made.get(RECORD, {}).get("found"),
            **made.get("cpu_minutes", {}),
            "bytes": stored_bytes(folder),
        }
        if copy_to is not None:
            ship(folder, copy_to / game, overwrite)
    except (ValueError, OSError) as error:
        result["error"] = str(error)
    return result
