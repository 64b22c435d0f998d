"""For each game and seed, one run that trains on RAM and is scored on RAM and on pixels."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ocperception.agents.agent.env import stored_bundle
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.algorithms import ALGORITHMS, trainable
from ocperception.agents.training.train import train_agent
from ocperception.agents.transfer.evaluation import evaluate_transfer
from ocperception.core.checks import MAX_SEED, check_choice, check_int
from ocperception.core.extras import require_extra
from ocperception.envs.atari.inspection import resolve_game
from ocperception.envs.wrappers.class_choice import twin_of
from ocperception.formats.outputs import OutputExists
from ocperception.formats.store import shipped, was_made_by
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.sweep.runner import LOG, Job, read_result

_TASK = "agent-benchmark"
_PLAYER_HOLD = 3
_SINGLE_OPTIONS = ("algorithm", "bundle", "player_hold", "steps", "seed")


def jobs_for(
    games: Sequence[str],
    seeds: Sequence[int],
    *,
    bundle: str | None,
    algorithm: str,
    add_features: Sequence[str],
    steps: int | None,
    hyperparameters: Mapping[str, float],
    episodes: int,
    max_steps: int,
) -> list[Job]:
    """Without `games`, all shipped ones that have a twin. In `bundle`, {game} stands for each one's name."""
    names = list(dict.fromkeys(map(resolve_game, games))) or [
        game for game, folder in shipped("bundle").items() if load_bundle(folder, device="cpu").twin
    ]
    if not seeds:
        raise ValueError("Give at least one seed.")
    check_choice("algorithm", algorithm, trainable())
    entry = ALGORITHMS[algorithm]
    entry.load(str(entry.trainer)).check_hyperparameters(algorithm, hyperparameters)  # A typing error is no failed run.
    shared = {
        "task": _TASK,
        "algorithm": algorithm,
        "steps": None if steps is None else check_int("steps", steps, 1, 10**10),
        "hyperparameters": dict(hyperparameters),
        "episodes": check_int("episodes", episodes, 1, 100_000),
        "max_steps": check_int("max_steps", max_steps, 1, 10**8),
    }
    folders = {game: stored_bundle(game, bundle and bundle.replace("{game}", game)) for game in names}
    bundles = {game: _bundle_with_twin(game, folders[game]) for game in names}
    own = {
        game: {"bundle": folders[game], "features": _features(bundle, add_features), "player_hold": _hold(bundle)}
        for game, bundle in bundles.items()
    }
    return [
        Job(
            f"{game}-{seed}", {"game": game, "seed": seed, **own[game], **shared}, {"bundle": bundles[game].fingerprint}
        )
        for seed in dict.fromkeys(check_int("seed", seed, 0, MAX_SEED) for seed in seeds)
        for game in names
    ]


def _bundle_with_twin(game: str, folder: str | None) -> Bundle:
    """It refuses a bundle with which the game cannot be played from both sources."""
    bundle = load_bundle(folder or f"ALE/{game}-v5", device="cpu")
    if bundle.game != game:
        raise ValueError(f"{folder} holds a bundle for {bundle.game}, not {game}. Write {{game}} for each one's name.")
    if bundle.twin is None:
        raise ValueError(f"{folder or game} has no RAM twin. `ocperception list` shows the games that have one.")
    if not find_game(game).checked:
        require_extra("ocatari", "ram", f"The RAM twin of {game}")
    return bundle


def _features(bundle: Bundle, added: Sequence[str]) -> list[str] | None:
    """None for the game's default ones."""
    if not added:
        return None
    features = list(dict.fromkeys([*bundle.schema.chosen_features, *added]))
    return list(bundle.schema.with_features(features).chosen_features)


def _hold(bundle: Bundle) -> int | None:
    """None unless the twin has one player, which it holds for less. A hold would change how a team is tracked."""
    players = [kind for kind in twin_of(bundle, "shared").schema.classes if kind.role == "player"]
    return _PLAYER_HOLD if [own.capacity for own in players] == [1] and players[0].hold < _PLAYER_HOLD else None


def run_job(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A finished agent without a stored result is only scored, if it was trained as the job says."""
    command = _command(job, folder)
    if not (folder / "agent.json").exists():
        options = {name: job[name] for name in (*_SINGLE_OPTIONS, "features", "hyperparameters")}
        train_agent(job["game"], folder, source="ram", classes="shared", command=command, **options)
    elif not was_made_by(folder, "agent", command):
        raise OutputExists(f"{folder} holds an agent with other settings than {command}.")
    report = evaluate_transfer(job["game"], folder, episodes=job["episodes"], max_steps=job["max_steps"], device="cpu")
    report.save(folder / "report", overwrite=True)
    made = load_agent(folder).provenance
    training = {"algorithm": job["algorithm"], "steps": made["recipe"]["steps"], "cpu_minutes": made["cpu_minutes"]}
    return report.summary | {"training": training}


def _command(job: dict[str, Any], folder: Path) -> str:
    """The one that makes this agent alone."""
    words = ["ocperception", "agent", "train", job["game"], "--source", "ram", "--classes", "shared"]
    for name in _SINGLE_OPTIONS:
        words += [] if job[name] is None else [f"--{name.replace('_', '-')}", str(job[name])]
    words += ["--features", *job["features"]] if job["features"] else []
    changes = [f"{name}={json.dumps(value)}" for name, value in sorted(job["hyperparameters"].items())]
    return shlex.join([*words, *["--hyperparameters"] * bool(changes), *changes, "--out", folder.name])


def tried_runs(out: Path, errors: Mapping[str, str | None]) -> list[dict[str, Any]]:
    """Every run that was ever begun in `out`, also by earlier commands. `errors` are the latest ones, by job."""
    runs = []
    for name in {*errors, *(log.parent.name for log in out.glob(f"*/{LOG}"))}:
        if not (parts := re.fullmatch(r"(\w+)-(\d+)", name)):
            continue
        stored = read_result(out / name)
        if stored is None or stored["settings"].get("task") == _TASK:
            error = None if stored else errors.get(name) or f"It has not finished; see {out / name / LOG}."
            runs.append(
                {"game": parts[1], "seed": int(parts[2]), "result": stored and stored["result"], "error": error}
            )
    return sorted(runs, key=lambda run: (run["game"], run["seed"]))
