"""Pong in other colours, as an env for `ocperception adapt`, and the shipped agent's retention on it.

In this folder:

    PYTHONPATH=. ocperception adapt Pong --to recoloured_pong:RecolouredPong-v0 --agent Pong --out adapted
    python recoloured_pong.py adapted
"""

import gymnasium as gym
import numpy as np
import tyro

from ocperception import MOCObjectWrapper, RAMObjectWrapper
from ocperception.agents import load_agent


def recolour(frame: np.ndarray) -> np.ndarray:
    """Inverts the picture and rotates its channels, so that the scenery and every sprite get another colour."""
    return 255 - frame.take([1, 2, 0], axis=2)


def make() -> gym.Env:
    return gym.wrappers.TransformObservation(gym.make("ALE/Pong-v5"), recolour, None)


gym.register("RecolouredPong-v0", make)


def mean_return(env: gym.Env, agent: object, episodes: int, max_steps: int) -> float:
    returns = np.zeros(episodes)
    for episode in range(episodes):
        observation, _ = env.reset(seed=1_000_000 + episode)
        env.action_space.seed(episode)
        for _ in range(max_steps):
            action = env.action_space.sample() if agent is None else agent.predict(observation, deterministic=True)[0]
            observation, reward, terminated, truncated, _ = env.step(int(action))
            returns[episode] += reward
            if terminated or truncated:
                break
    print(f"{returns.mean():.1f} ± {returns.std():.1f} over {episodes} episodes")
    return returns.mean()


def main(bundle: str, /, episodes: int = 10, max_steps: int = 10_000) -> None:
    agent, results = load_agent("Pong"), []
    for name, env, player in (
        ("RAM", RAMObjectWrapper(make()), agent),
        ("Recoloured pixels", MOCObjectWrapper(make(), bundle), agent),
        ("Random", make(), None),
    ):
        print(f"{name}: ", end="")
        results.append(mean_return(env, player, episodes, max_steps))
    ram, pixels, random = results
    print(f"Retention: {(pixels - random) / (ram - random):.3f}")


if __name__ == "__main__":
    tyro.cli(main)
