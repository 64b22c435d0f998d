from dataclasses import replace

import numpy as np
import pytest
from support import needs_ram

from ocperception import SlotSchema, load_bundle
from ocperception.data.dataset import Stacks
from ocperception.evaluation.detection import evaluate_bundle
from ocperception.training.fewshot import fit_classifier

pytestmark = needs_ram


@pytest.mark.parametrize("shots", [4, 16])
def test_a_few_examples_name_the_classes(pong_data, shots):
    bundle = load_bundle("Pong")
    classifier, counts = fit_classifier(bundle.runtime(), Stacks(pong_data, "train"), bundle.spec, shots, seed=0)
    assert max(counts.values()) == shots == counts["Ball"]
    scores = evaluate_bundle(replace(bundle, classifier=classifier), Stacks(pong_data, "test"))["overall"]
    assert scores["class_accuracy"] > 98 and scores["f_score"] > 98


def test_what_has_no_class_is_rejected_and_a_class_without_examples_stays_empty(pong_data):
    bundle = load_bundle("Pong")
    game = replace(bundle.spec, schema=SlotSchema({"Ball": 1, "Unicorn": 1}))
    classifier, counts = fit_classifier(bundle.runtime(), Stacks(pong_data, "train"), game, 16, seed=0)
    assert counts == {"Ball": 16, "Unicorn": 0, "(rejects)": 16}
    found = replace(bundle, spec=game, classifier=classifier).perceive(Stacks(pong_data, "test").sample_frames(30))
    assert set(np.concatenate([objects.labels for objects in found])) == {"Ball"} and max(map(len, found)) == 1
