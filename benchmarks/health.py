"""Does the health signal warn when it should, and only then? Prints a table with one row a game.

python benchmarks/health.py Pong AirRaid --steps 20000
"""

import warnings
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import tyro

from ocperception import MOCObjectWrapper, PerceptionWarning
from ocperception.cli.options import agent_option
from ocperception.core.policy import Player
from ocperception.envs.make import make_frame_env
from ocperception.formats.store import shipped

FAULT_STEPS = 300
FAULTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "BGR": lambda frame: frame[..., ::-1],
    "Half as bright": lambda frame: frame // 2,
    "Blank": np.zeros_like,
}


def watch(frames: gym.Env, agent: object, steps: int, seed: int) -> tuple[list[float], bool]:
    """Each step's health, up to the warning if one comes. The agent plays every other episode, from the first on."""
    env, healths = MOCObjectWrapper(frames), []
    players = [Player(own, env.action_space.n, seed) for own in (agent, None)]
    with warnings.catch_warnings(record=True, action="always", category=PerceptionWarning) as caught:
        observation, _ = env.reset(seed=seed)
        while len(healths) < steps and not caught:
            observation, _, terminated, truncated, info = env.step(players[0].act(observation))
            healths.append(info["objects_health"])
            if terminated or truncated:
                observation, _ = env.reset()
                players.reverse()
    return healths, bool(caught)


def row(game: str, steps: int, seed: int) -> list[str]:
    frames = make_frame_env(game)
    healths, warned = watch(frames, agent_option("auto", game), steps, seed)
    cells = [game, f"{np.mean(healths):.2f}", f"{min(healths):.2f}", str(len(healths)) if warned else "none"]
    for fault in FAULTS.values():
        healths, warned = watch(gym.wrappers.TransformObservation(frames, fault, None), None, FAULT_STEPS, seed)
        cells.append(str(len(healths)) if warned else "none")
    return cells


def main(games: tuple[str, ...] = (), /, steps: int = 750, seed: int = 5000) -> None:
    """
    Args:
        games: By default all that are shipped.
        steps: Of ordinary play, for each.
        seed: Fixes the episodes.
    """
    warnings.simplefilter("ignore", UserWarning)
    header = ["Game", "Mean health", "Lowest", "Warning", *FAULTS]
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for game in games or shipped("bundle"):
        print("|", " | ".join(row(game, steps, seed)), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
