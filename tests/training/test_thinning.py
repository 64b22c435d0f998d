from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize

from ocperception import SlotSchema, load_bundle
from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.bundle.small import MAX_BYTES
from ocperception.training.classes.detector import NamingDetector
from ocperception.training.classes.naming import FoundClasses
from ocperception.training.classes.ridge import similarity_matrix
from ocperception.training.classes.sightings import Sightings
from ocperception.training.pipeline.thinning import thinned, within_size
from ocperception.training.shipping.copying import stored_bytes


def test_a_small_bundle_of_many_classes_keeps_its_size_and_its_names(tmp_path):
    pong, rng, names = load_bundle("Pong"), np.random.default_rng(0), tuple(f"Thing{n}" for n in range(22))
    centres, kinds = rng.normal(size=(23, 32)), np.repeat(np.arange(23), 70)
    spread = np.where(kinds == 0, 0.01, 0.3)[:, None]  # A class with one look is the first to seem redundant.
    examples, seen = (normalize(centres[kinds] + rng.normal(0, spread, (len(kinds), 32))) for _ in range(2))
    weights = np.linalg.solve(similarity_matrix(examples, examples), np.eye(23)[kinds]).T
    ridge = Ridge(names, examples, weights, np.zeros((22 + len(kinds), 4))).small()
    spec = replace(pong.spec, schema=SlotSchema(dict.fromkeys(names, 1)))
    classes = FoundClasses(spec=spec, ridge=ridge, kinds=kinds, has_ram_names=True, provenance={})
    large = NamingDetector(
        network=pong.network.small(), classes=classes, ridge=ridge, calibration=pong.calibration, shrink=pong.shrink
    )
    rows = np.arange(len(seen))
    sightings = Sightings(rows, np.tile([70.0, 90, 80, 100], (len(seen), 1)), rows, seen.astype(np.float32), len(seen))

    thin = within_size(large, sightings)
    for name, detector in (("large", large), ("thin", thin)):
        detector.bundle(provenance=pong.provenance, scores=pong.scores).save(tmp_path / name)
    assert stored_bytes(tmp_path / "thin") <= MAX_BYTES < stored_bytes(tmp_path / "large")
    stored = load_bundle(tmp_path / "thin").ridge
    assert np.array_equal((similarity_matrix(seen, stored.examples) @ stored.weights.T).argmax(axis=1), kinds)
    assert (stored.examples @ seen[0] > 0.99).sum() >= 6
    fitting = replace(large, ridge=thinned(ridge, 200, sightings).small())
    assert within_size(fitting, sightings) is fitting
