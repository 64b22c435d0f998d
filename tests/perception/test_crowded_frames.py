import numpy as np
import pytest
from numba import njit

from ocperception.core.architecture import SpaceSettings
from ocperception.perception.cpu.boxes import KIND_BITS, KIND_MASK, choose
from ocperception.perception.cpu.memory import LOGIT
from ocperception.perception.cpu.stream import Stream, new_stream
from ocperception.perception.runtimes import View

stream_at = Stream.finder()


@njit
def choose_at(address, chosen):
    return choose(stream_at(address), chosen)


@pytest.mark.parametrize("digits", [0, 1, 7])
def test_the_most_confident_proposals_are_kept_and_ties_go_to_the_first(digits):
    rng = np.random.default_rng(digits)
    logits, eligible = rng.normal(1, 3, 1600).round(digits).astype(np.float32), rng.random(1600) < 0.9
    reporting = np.flatnonzero((logits > 0) & eligible)
    for limit in (1, 512, len(reporting) - 1, len(reporting)):
        best = reporting[np.argsort(-logits[reporting], kind="stable")[:limit]]
        stream = new_stream(SpaceSettings(max_proposals=limit), View((80, 160), (0, 0, 160, 80)))
        stream.ballots[:, LOGIT] = logits
        stream.reporting[:] = ((logits > 0) & eligible).reshape(-1, 8) @ 2 ** np.arange(8)
        chosen = np.empty(1600, np.uint32)
        chosen = chosen[: choose_at(stream.address, chosen)]
        assert ((chosen >> KIND_BITS) * 8 + (chosen & KIND_MASK)).tolist() == sorted(best)
