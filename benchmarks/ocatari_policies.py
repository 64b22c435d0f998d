"""Scores policies that read OCAtari's "obj" observation, on the real env and on the drop-in. Needs the ram extra."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import tyro
from ocatari.core import OCAtari as Original

from ocperception.compat import OCAtari
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED


def pong(window: np.ndarray) -> str:
    """Moves the paddle towards where the ball will be."""
    (player, ball, _), (player_before, ball_before, _) = window[-1, :, 1], window[-2, :, 1]
    offset = (2 * ball - ball_before + 2) - (2 * player - player_before + 8) if ball and ball_before else 0
    return "RIGHT" if offset < -6 else "LEFT" if offset > 6 else "NOOP"


def asterix(window: np.ndarray) -> str:
    """Goes to the lane with the nearest food and no enemy close by. It knows a lane's objects by their slots."""
    (x, y), enemies, food = window[-1, 0], window[-1, 9:17], window[-1, 17:25]
    lane = int(np.clip(round((y - 26) / 16), 0, 7))
    is_unsafe = enemies.any(axis=1) & (abs(enemies[:, 0] - x) < 30)
    costs = np.where(food.any(axis=1), abs(food[:, 0] - x), 200) + 8 * abs(np.arange(8) - lane) + 1000 * is_unsafe
    step = int(np.sign(costs.argmin() - lane))
    return "NOOP" if is_unsafe[lane + step] and not is_unsafe[lane] else ("NOOP", "DOWN", "UP")[step]


def score(env: Any, policy: Callable[[np.ndarray], str], seed: int, max_steps: int) -> float:
    window, total, names = env.reset(seed=seed)[0], 0.0, env.get_action_meanings()
    for _ in range(max_steps):
        window, reward, *ended, _ = env.step(names.index(policy(np.array(window, float).reshape(4, -1, 2))))
        total += reward
        if any(ended):
            break
    return total


def main(episodes: int = 6, max_steps: int = 800, seed: int = HELD_OUT_SEED) -> None:
    """Print each policy's mean return and its standard error, and those of random actions."""
    warnings.simplefilter("ignore")
    rows, rng = [], np.random.default_rng(seed)
    for game, policy in {"Pong": pong, "Asterix": asterix}.items():
        theirs, ours = Original(f"ALE/{game}-v5", create_buffer_stacks=[]), OCAtari(f"ALE/{game}-v5")
        names, cells = ours.get_action_meanings(), []
        for env, own in ((theirs, policy), (ours, policy), (theirs, lambda _, names=names: rng.choice(names))):
            returns = [score(env, own, seed + episode, max_steps) for episode in range(episodes)]
            cells.append(f"{np.mean(returns):.1f} ± {np.std(returns, ddof=1) / episodes**0.5:.1f}")
        rows.append([game, *cells])
    print(table(["Game", "On OCAtari", "On the drop-in", "Random actions"], rows))


if __name__ == "__main__":
    tyro.cli(main)
