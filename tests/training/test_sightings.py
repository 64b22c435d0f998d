import numpy as np

from ocperception.training.classes.sightings import Sightings


def test_novel_appearances_cover_the_groups_of_a_crowd():
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=20_000)
    encodings, rows = np.eye(5)[groups] + rng.normal(0, 1e-3, (len(groups), 5)), np.arange(len(groups))
    sightings = Sightings(rows, np.zeros((len(rows), 4)), rows, encodings, len(rows))
    assert sorted(groups[sightings.by_novelty(5, seed=0)]) == [0, 1, 2, 3, 4]
