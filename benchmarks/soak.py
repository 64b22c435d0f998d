"""Plays one wrapped env for a long time, and reports its memory and any observation outside its space."""

import psutil
import tyro

from ocperception import make_env


def main(game: str = "Assault", /, steps: int = 1_000_000) -> None:
    env, process = make_env(game, device="cpu"), psutil.Process()
    env.action_space.seed(0)
    env.reset(seed=0)
    outside = 0
    for step in range(1, steps + 1):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        outside += observation not in env.observation_space
        if terminated or truncated:
            outside += env.reset()[0] not in env.observation_space
        if step % max(steps // 10, 1) == 0:
            print(
                f"{step:>9,} steps: {process.memory_info().rss / 1e6:.1f} MB, {outside} outside the space", flush=True
            )


if __name__ == "__main__":
    tyro.cli(main)
