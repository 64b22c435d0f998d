"""A GIF of play with the objects drawn."""

import io
from pathlib import Path

from PIL import Image

from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.policy import Policy
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.formats.files import write_atomically
from ocperception.perception.overlay import draw_objects

MAX_GIF_STEPS = 3000
"""The encoder holds every picture in memory."""
_MILLISECONDS_A_STEP = 70


def record_gif(
    env: BaseObjectWrapper, policy: Policy | None, path: Path, steps: int, seed: int, skip: int = 0
) -> float:
    """Record `steps` steps after the first `skip`, or until the episode ends. Returns the score."""
    check_int("steps", steps, 1, MAX_GIF_STEPS)
    check_int("skip", skip, 0, 10**6)
    check_int("seed", seed, 0, MAX_SEED)
    if path.suffix.lower() != ".gif":
        raise ValueError(f"The recording is a GIF; give it a name that ends in .gif, not {path.name!r}")
    pictures = []

    def draw(step: Step) -> None:
        if step.number > skip or step.is_last:
            drawn = draw_objects(env.frame, step.info["objects"], class_names=env.schema.class_names)
            pictures.append(Image.fromarray(drawn).quantize(64, Image.Quantize.FASTOCTREE))

    (episode,) = rollout(env, policy, [seed], max_steps=skip + steps, record=draw)
    gif = io.BytesIO()
    pictures[0].save(gif, "gif", save_all=True, append_images=pictures[1:], duration=_MILLISECONDS_A_STEP, loop=0)
    write_atomically(path, gif.getvalue())
    return episode.score
