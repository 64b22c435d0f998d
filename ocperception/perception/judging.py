"""From the proposals of a step's last frames to its named objects and its health."""

import numpy as np

from ocperception.kernels.block import Block, Floats, Ints
from ocperception.kernels.compiling import step_kernel
from ocperception.perception.bundle.classifier import classifier_at, name_proposals
from ocperception.perception.health.motion import account_for, note_edges
from ocperception.perception.health.signal import (
    MOTION_EVERY,
    PATIENCE,
    Health,
    check_colors,
    update_health,
    weigh_motion,
)
from ocperception.perception.tables import KIND
from ocperception.perception.tracking.flicker import join_rows


class JudgedEnvs(Block):
    healths: tuple[Health, ...]
    reaches: Floats
    ends: Ints
    """Room for where each frame's objects end."""


_envs_at = JudgedEnvs.finder()


@step_kernel
def judge(
    classifier_address: int,
    envs_address: int,
    envs: np.ndarray,
    frames: np.ndarray,
    found: np.ndarray,
    found_spans: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
    healths: np.ndarray,
) -> bool:
    """Fill in the last three, and tell whether an env is due a warning. Flat arguments are the cheapest to pass."""
    classifier, state, end, is_due = classifier_at(classifier_address), _envs_at(envs_address), 0, False
    count = len(frames) // max(len(envs), 1)
    for index in range(len(envs)):
        first, last = end, (index + 1) * count - 1
        end += name_proposals(classifier, found[found_spans[last, 0] : found_spans[last, 1]], rows[end:])
        things, strange, sure = classifier.things, classifier.strange, classifier.sure
        if count > 1:
            ends = state.ends[:count]
            ends[0] = end - first
            for age in range(1, count):
                proposals = found[found_spans[last - age, 0] : found_spans[last - age, 1]]
                ends[age] = ends[age - 1] + name_proposals(classifier, proposals, rows[first + ends[age - 1] :])
                sure |= classifier.sure
                if age == 1 and (not things or classifier.strange * things > strange * classifier.things):
                    things, strange = classifier.things, classifier.strange  # The worse of the last two counts.
            end = first + join_rows(rows[first:], ends, state.reaches)
        health, spans[index, 0], spans[index, 1] = state.healths[envs[index]], first, end
        check_colors(health, rows[first:end], frames[last + 1 - count : last + 1])
        if health.steps % MOTION_EVERY >= MOTION_EVERY - 2 and health.scenery_motion < 1:
            note_edges(health.edges, frames[last], classifier.field, int(classifier.scale))
            if health.steps % MOTION_EVERY == MOTION_EVERY - 1:
                for row in range(found_spans[last, 0], found_spans[last, 1]):
                    if found[row, KIND]:
                        account_for(health.edges, found[row])
                weigh_motion(health)
        healths[index] = update_health(health, things, strange, sure)
        is_due |= health.low_steps >= PATIENCE and not health.has_warned
    return is_due
