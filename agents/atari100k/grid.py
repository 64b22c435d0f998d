"""One run of `learn` for each game and seed."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ocperception.agents.learning.learn import check_budget, learn
from ocperception.agents.learning.settings import LearnSettings
from ocperception.envs.inspection import resolve_game
from ocperception.games.atari100k import RANDOM_AND_HUMAN
from ocperception.sweep.runner import Job


def jobs_for(
    games: Sequence[str], seeds: Sequence[int], steps: int, episodes: int, settings: LearnSettings
) -> list[Job]:
    """Seed by seed, so that a grid which is cut short has whole sets of games."""
    names = list(dict.fromkeys(map(resolve_game, games))) or list(RANDOM_AND_HUMAN)
    if others := [name for name in names if name not in RANDOM_AND_HUMAN]:
        raise ValueError(f"Atari-100k does not have {', '.join(others)}. Run `ocperception learn` on it instead.")
    if not seeds:
        raise ValueError("Give at least one seed.")
    for seed in seeds:
        check_budget(steps, seed, episodes)
    shared = {"steps": steps, "episodes": episodes, "settings": asdict(settings)}
    return [
        Job(f"{game}-{seed}", {"game": game, "seed": seed, **shared}) for seed in dict.fromkeys(seeds) for game in names
    ]


def run_job(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """It may have finished without storing its result, hence the overwriting."""
    settings = LearnSettings(**job["settings"])
    options = {
        "settings": settings,
        "seed": job["seed"],
        "episodes": job["episodes"],
        "overwrite": (folder / "agent.json").exists(),
    }
    agent = learn(job["game"], folder, job["steps"], **options)
    made, classes = agent.provenance, agent.schema.class_names
    return {"score": made["score"], "cpu_minutes": made["cpu_minutes"], "has_player": classes[0] == "Player"}
