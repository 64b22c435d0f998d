import numpy as np
import pytest

from ocperception.perception.cpu.boxes import choose


@pytest.mark.parametrize("digits", [0, 1, 7])
def test_the_most_confident_proposals_are_kept_and_ties_go_to_the_first(digits):
    rng = np.random.default_rng(digits)
    logits, eligible = rng.normal(1, 3, 4000).round(digits).astype(np.float32), rng.random(4000) < 0.9
    reporting = np.flatnonzero((logits > 0) & eligible)
    for limit in (1, 512, len(reporting) - 1, len(reporting)):
        best = reporting[np.argsort(-logits[reporting], kind="stable")[:limit]]
        anchors, chosen = np.tile(eligible[:, None], 4).astype(np.float32), np.empty(4000, np.uint32)
        count = choose.py_func(logits, np.ones(500, bool), anchors, limit, chosen)
        assert chosen[:count].tolist() == sorted(best)
