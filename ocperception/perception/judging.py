"""From the proposals of a step's one or two frames to its named objects and its health."""

import numpy as np

from ocperception.kernels.block import Block, Floats
from ocperception.kernels.compiling import step_kernel
from ocperception.perception.bundle.classifier import classifier_at, name_proposals
from ocperception.perception.health.signal import PATIENCE, Health, check_colors, update_health
from ocperception.perception.tracking.flicker import is_shown


class JudgedEnvs(Block):
    healths: tuple[Health, ...]
    reaches: Floats


_envs_at = JudgedEnvs.finder()


@step_kernel
def judge(
    classifier_address: int,
    envs_address: int,
    envs: np.ndarray,
    has_previous: bool,
    previous: np.ndarray,
    earlier: np.ndarray,
    earlier_spans: np.ndarray,
    latest: np.ndarray,
    found: np.ndarray,
    found_spans: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
    healths: np.ndarray,
) -> bool:
    """Fill in the last three, and tell whether an env is due a warning. Flat arguments are the cheapest to pass."""
    classifier, state, end, is_due = classifier_at(classifier_address), _envs_at(envs_address), 0, False
    for index in range(len(envs)):
        first = end
        end += name_proposals(classifier, found[found_spans[index, 0] : found_spans[index, 1]], rows[end:])
        things, strange, sure, shown = classifier.things, classifier.strange, classifier.sure, rows[first:end]
        if has_previous:
            others, proposals = rows[end:], earlier[earlier_spans[index, 0] : earlier_spans[index, 1]]
            for other in range(name_proposals(classifier, proposals, others)):
                if not is_shown(others[other], shown, state.reaches, min(max(other - 2, 0), len(shown))):
                    for column in range(rows.shape[1]):
                        rows[end, column] = others[other, column]
                    end += 1
            sure |= classifier.sure
            if not things or classifier.strange * things > strange * classifier.things:  # The worse frame counts.
                things, strange = classifier.things, classifier.strange
        health, spans[index, 0], spans[index, 1] = state.healths[envs[index]], first, end
        check_colors(health, rows[first:end], previous[index], latest[index])
        healths[index] = update_health(health, things, strange, sure)
        is_due |= health.low_steps >= PATIENCE and not health.has_warned
    return is_due
