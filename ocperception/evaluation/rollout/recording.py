"""A GIF of play with the objects drawn."""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.policy import Player, Policy
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.formats.files import write_atomically
from ocperception.perception.overlay import draw_objects

MAX_GIF_STEPS = 3000
"""The encoder holds every picture in memory."""
_MILLISECONDS_A_STEP = 70


def record_gif(
    env: BaseObjectWrapper,
    policy: Policy | None,
    path: Path,
    steps: int,
    seed: int,
    skip: int = 0,
    epsilon: float = 0.0,
) -> float:
    """Record `steps` steps after the first `skip`, or until the episode ends. Returns the score."""
    check_int("steps", steps, 1, MAX_GIF_STEPS)
    check_int("skip", skip, 0, 10**6)
    check_int("seed", seed, 0, MAX_SEED)
    if path.suffix.lower() != ".gif":
        raise ValueError(f"The recording is a GIF; give it a name that ends in .gif, not {path.name!r}")
    score = 0.0

    def pictures() -> Iterator[Image.Image]:
        nonlocal score
        player = Player(policy, int(env.action_space.n), seed, epsilon)  # type: ignore[attr-defined]
        observation, _ = env.reset(seed=seed)
        for step in range(skip + steps):
            observation, reward, terminated, truncated, info = env.step(player.act(observation))
            score += float(reward)
            if step >= skip or terminated or truncated:
                drawn = draw_objects(env.frame, info["objects"], class_names=env.schema.class_names)
                yield Image.fromarray(drawn).quantize(64, Image.Quantize.FASTOCTREE)
            if terminated or truncated:
                return

    first, *rest = pictures()
    gif = io.BytesIO()
    first.save(gif, "gif", save_all=True, append_images=rest, duration=_MILLISECONDS_A_STEP, loop=0)
    write_atomically(path, gif.getvalue())
    return score
