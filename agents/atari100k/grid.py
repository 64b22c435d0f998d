"""One run of `learn` for each game and seed."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ocperception.agents.agent.loading import load_agent
from ocperception.agents.atari100k.references import BASELINES, OUTSIDE_GAMES
from ocperception.agents.learning.learn import check_budget, learn
from ocperception.agents.learning.scoring import evaluate_learned
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.envs.atari.inspection import resolve_game
from ocperception.formats.files import blame, read_manifest
from ocperception.games.atari100k import RANDOM_AND_HUMAN
from ocperception.sweep.runner import FORMAT_VERSION, Job


def chosen_games(games: Sequence[str], outside: bool = False) -> list[str]:
    """The 26 by default. `outside` adds the six others."""
    names = list(map(resolve_game, games)) or list(RANDOM_AND_HUMAN)
    if others := [name for name in names if name not in BASELINES]:
        raise ValueError(f"Atari-100k does not have {', '.join(others)}. Run `ocperception learn` on it instead.")
    return list(dict.fromkeys([*names, *(OUTSIDE_GAMES if outside else ())]))


def jobs_for(
    names: Sequence[str], seeds: Sequence[int], steps: int, episodes: int, settings: LearnSettings, workers: int = 1
) -> list[Job]:
    """Seed by seed, so that a grid which is cut short has whole sets of games."""
    if not seeds:
        raise ValueError("Give at least one seed.")
    for seed in seeds:
        check_budget(steps, seed, episodes, workers)
    shared = {"steps": steps, "episodes": episodes, "settings": asdict(settings)}
    return [
        Job(f"{game}-{seed}", {"game": game, "seed": seed, **shared}) for seed in dict.fromkeys(seeds) for game in names
    ]


def finished_runs(out: Path, games: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The settings and result of each run in `out`, whichever release or recipe made them, if it was one for all."""
    runs, recipes = [], []
    for path in sorted(out.glob("*/result.json")):
        stored = read_manifest(path, FORMAT_VERSION)
        with blame(path):
            runs.append(stored["settings"] | stored["result"])
            recipes.append([runs[-1][name] for name in ("steps", "episodes", "settings")])
        if recipes[-1] != recipes[0]:
            raise ValueError(f"{path} has other settings than the runs before it. Keep one recipe in each folder.")
    names = chosen_games(games, outside=not games)
    runs = [run for run in runs if run["game"] in names]
    if not runs:
        raise FileNotFoundError(
            f"{out} holds no finished run{' of those games' * bool(games)}. Leave out --report-only to start them."
        )
    return runs


def run_job(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A finished run without a stored result is only scored, if it has the job's settings."""
    if not (folder / "agent.json").exists():
        options = {"seed": job["seed"], "episodes": job["episodes"], "command": _command(job, folder)}
        learn(job["game"], folder, job["steps"], settings=LearnSettings(**job["settings"]), **options)
    agent = load_agent(folder)
    made: dict[str, Any] = agent.provenance | {"game": agent.game}
    if others := [name for name in ("game", "steps", "seed", "settings") if made.get(name) != job[name]]:
        raise FileExistsError(f"{folder} holds an agent with other {' and '.join(others)}. Choose another folder.")
    is_scored = len(made["score"]["returns"]) == job["episodes"]
    return {
        "score": made["score"] if is_scored else evaluate_learned(folder, episodes=job["episodes"]),
        "cpu_minutes": made["cpu_minutes"],
        "has_player": agent.schema.player_slot is not None,
    }


def _command(job: dict[str, Any], folder: Path) -> str:
    """The one that makes this run alone."""
    changed = dict(job["settings"].items() - asdict(LearnSettings()).items())
    flags = "".join(f" --{name.replace('_', '-')} {changed[name]}" for name in sorted(changed))
    sizes = " ".join(f"--{name} {job[name]}" for name in ("steps", "seed", "episodes"))
    return f"ocperception learn {job['game']} {sizes}{flags} --out {folder.name}"
