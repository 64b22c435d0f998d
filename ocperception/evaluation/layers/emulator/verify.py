"""Checks that the layers are those of the released ALE's frames."""

from contextlib import closing

import gymnasium as gym
import numpy as np

from ocperception.evaluation.layers.emulator.lockstep import Lockstep, OutOfStep


def verify(game: str, steps: int, seed: int = 0) -> None:
    """Plays at random on `-v5`, sticky actions and resets included.

    Raises:
        OutOfStep: If a step's frame or RAM differs from the released ALE's, or a pixel of any of its four frames has
            another colour than its layers give.
    """
    with closing(gym.make(f"ALE/{game}-v5")) as env:
        everywhere = slice(env.reset(seed=seed)[0][..., 0].size)
        lockstep = Lockstep(env)
        env.action_space.seed(seed)
        for step in range(steps):
            shown, _, terminated, truncated, _ = env.step(action := env.action_space.sample())
            frames = lockstep.step(action)
            wrong = any((own.colors_from_layers(everywhere) != own.shown.ravel()).any() for own in frames)
            if wrong or not np.array_equal(frames[-1].rgb(), shown):
                raise OutOfStep(f"In step {step} of {game}, the colours do not follow from the layers")
            if terminated or truncated:
                env.reset()
                lockstep.reset()
