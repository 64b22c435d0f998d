"""How often RAM and pixels put the same object in the same slot."""

from collections import Counter

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.policy import Policy
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.evaluation.rollout.driver import Step, rollout

REACH = 4.0
"""Pixels between the centres of two boxes of one class, up to which they are the same object."""


def compare_twins(
    pixels: BaseObjectWrapper, ram: BaseObjectWrapper, policy: Policy | None, seed: int, max_steps: int
) -> Counter[str]:
    """Play one episode from `pixels`, and count over its steps. `ram` wraps the same env of frames.

    Returns:
        The number of `steps`; of RAM's `objects`; of those that are `seen` from pixels too, in any slot; of those whose
        slot pixels have `filled`; of those that pixels have in the `same` slot; and of those whose slot has `changed`.
    """
    if pixels.schema.classes != ram.schema.classes:
        raise ValueError("The two envs have other slots. Make the one from pixels with classes='ram'.")
    counts, slots = Counter[str](), dict[int, int]()

    def record(step: Step) -> None:
        true = ram.follow(pixels.frame, None if step.number else seed)[1]["objects"]
        counts.update(count_agreement(true, step.info["objects"]), steps=1)
        now = dict(zip(true.track_ids.tolist(), true.slots.tolist(), strict=True))
        counts["changed"] += sum(slots.get(track, slot) != slot for track, slot in now.items())
        slots.clear()
        slots.update(now)

    rollout(pixels, policy, [seed], max_steps=max_steps, record=record)
    return counts


def count_agreement(ram: Detections, pixels: Detections) -> dict[str, int]:
    """One step's part of `compare_twins`."""
    near = np.linalg.norm(ram.centers[:, None] - pixels.centers, axis=2) <= REACH
    near &= ram.labels[:, None] == pixels.labels
    shared = ram.slots[:, None] == pixels.slots
    found = {"objects": len(ram), "seen": near.any(axis=1).sum(), "filled": shared.sum(), "same": (near & shared).sum()}
    return {name: int(count) for name, count in found.items()}
