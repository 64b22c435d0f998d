"""Does the health signal warn when it should, and only then? Prints one row a game.

python benchmarks/health.py Pong Boxing --search-steps 60000
"""

import warnings
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import tyro

from ocperception import PerceptionWarning, load_bundle, make_env
from ocperception.cli.options import agent_option
from ocperception.core.policy import Player
from ocperception.data.search.refills import find_refills
from ocperception.data.search.survival import Leg, find_route
from ocperception.envs.make import make_frame_env
from ocperception.evaluation.detection.metrics import ClassTally
from ocperception.games import find_game

EPISODE_STEPS = 1500
FAULT_STEPS = 200
NO_LIMIT = {"max_num_frames_per_episode": None}


def search(game: str, steps: int, seed: int) -> list[Leg]:
    env, rng = make_frame_env(game, **NO_LIMIT), np.random.default_rng(seed)
    env.reset(seed=seed)
    return find_route(env.unwrapped.ale, steps, find_refills(env.unwrapped.ale, rng), rng)


def ordinary_play(game: str, bundle: str, route: list[Leg], steps: int, seed: int) -> dict:
    """Episodes of agent, random and idle play, two in three of which start somewhere along the route."""
    env, agent, rng = make_env(game, bundle=bundle, **NO_LIMIT), agent_option("auto", game), np.random.default_rng(seed)
    ale, healths, rams = env.unwrapped.ale, [], []
    for leg in route:
        ale.restoreState(leg.start)
        rams.append(ale.getRAM().tolist())
    counter = find_game(game).levels
    levels = counter.along(rams) if counter else [1] * len(route)
    env.reset(seed=seed)
    highest, episode = 1, 0
    with warnings.catch_warnings(record=True, action="always", category=PerceptionWarning) as caught:
        while len(healths) < steps:
            observation, _ = env.reset()
            if episode % 3:
                start = rng.integers(len(route))
                ale.restoreState(route[start].start)
                highest = max(highest, levels[start])
            player, idle = Player(agent if episode % 2 else None, env.action_space.n, seed + episode), episode % 10 == 8
            for _ in range(min(EPISODE_STEPS, steps - len(healths))):
                observation, _, terminated, _, info = env.step(0 if idle else player.act(observation))
                healths.append(info["objects_health"])
                if terminated:
                    break
            episode += 1
    return {
        "warnings": [str(own.message) for own in caught],
        "mean health": round(float(np.mean(healths)), 3),
        "steps under 0.5": int((np.array(healths) < 0.5).sum()),
        "highest start level": highest,
    }


def faults(game: str) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    other = make_frame_env("Seaquest" if game != "Seaquest" else "Pong")
    other.reset(seed=0)

    def another_game(frame: np.ndarray) -> np.ndarray:
        return np.resize(other.step(other.np_random.integers(other.action_space.n))[0], frame.shape)

    def recolor(old: int) -> Callable[[np.ndarray], np.ndarray]:
        return lambda frame: np.where((frame == old).all(axis=2, keepdims=True), np.uint8([200, 40, 40]), frame)

    return {
        "BGR": lambda frame: frame[..., ::-1].copy(),
        "darkened": lambda frame: frame // 2,
        "dimmed": lambda frame: (frame * 0.75).astype(np.uint8),
        "blank": np.zeros_like,
        "another game": another_game,
        **({"red player": recolor(214), "red enemy": recolor(0)} if game == "Boxing" else {}),
    }


def faulty_play(game: str, bundle: str, fault: Callable[[np.ndarray], np.ndarray], seed: int) -> str:
    """The step of the warning, or else the class F-score against the objects of the clean frames."""
    clean = make_env(game, bundle=bundle)
    env = make_env(game, bundle=bundle, wrappers=[lambda env: gym.wrappers.TransformObservation(env, fault, None)])
    tally, player = ClassTally(), Player(None, env.action_space.n, seed)
    with warnings.catch_warnings(record=True, action="always") as caught:
        clean.reset(seed=seed), env.reset(seed=seed)
        for step in range(1, FAULT_STEPS + 1):
            action = player.act(None)
            tally.add(env.step(action)[4]["objects"], clean.step(action)[4]["objects"])
            if any(own.category is PerceptionWarning for own in caught):
                return f"warns at {step}"
    return f"silent, {tally.summary()['class_f_score']:.0f}"


def main(bundles: list[str], /, steps: int = 50_000, search_steps: int = 60_000, seed: int = 5000) -> None:
    """
    Args:
        bundles: Shipped games, or folders of bundles for them.
        steps: Of ordinary play, for each.
        search_steps: Spent on the route into later levels.
        seed: Fixes the route and the episodes.
    """
    for bundle in bundles:
        game = load_bundle(bundle).game
        row = {name: faulty_play(game, bundle, fault, seed) for name, fault in faults(game).items()}
        print(game, row | ordinary_play(game, bundle, search(game, search_steps, seed), steps, seed), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
