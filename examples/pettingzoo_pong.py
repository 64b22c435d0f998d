"""Two players of PettingZoo's Pong, who follow the ball that they perceive. Needs `pip install "pettingzoo[atari]"`."""

from pathlib import Path

import ale_py
import pettingzoo
import tyro

from ocperception.compat import wrap_parallel_env

PADDLES = {"first_0": "Player", "second_0": "Enemy"}
"""Both agents get the same vector, whose names are those of the game for one."""
FIRE, UP, DOWN = 1, 2, 3


def follow(features: dict[str, float], paddle: str) -> int:
    offset = features["Ball.y"] - features[f"{paddle}.y"] + 0.1 * (features["Ball.dy"] - features[f"{paddle}.dy"])
    return FIRE if not features["Ball.present"] or abs(offset) < 0.05 else DOWN if offset > 0 else UP


def main(steps: int = 2000, seed: int = 0) -> dict[str, int]:
    roms = Path(ale_py.__file__).parent
    env = wrap_parallel_env(pettingzoo.make("parallel", "atari/pong-v3", auto_rom_install_path=roms))
    observations, _ = env.reset(seed=seed)
    hits, course = dict.fromkeys(PADDLES, 0), 0.0
    for _ in range(steps):
        seen = {agent: dict(zip(env.schema.feature_names, observations[agent], strict=True)) for agent in env.agents}
        observations, *_ = env.step({agent: follow(seen[agent], PADDLES[agent]) for agent in env.agents})
        if course * (dx := seen["first_0"]["Ball.dx"]) < 0:
            hits["first_0" if dx < 0 else "second_0"] += 1
        course = (dx or course) * seen["first_0"]["Ball.present"]
        if not env.agents:
            observations, _ = env.reset()
    env.close()
    print(f"Balls returned: {hits}")
    return hits


if __name__ == "__main__":
    tyro.cli(main)
