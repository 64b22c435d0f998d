import numpy as np

from ocperception.data.dataset import Stacks
from ocperception.motion import MotionTeacher
from ocperception.training.trainer.batches import Batches


def test_a_batch_drawn_again_is_the_same_and_does_not_ask_the_teacher(toy_data, monkeypatch):
    stacks = Stacks(toy_data, "train")
    batches = Batches(stacks, MotionTeacher.fit(stacks, "mode"))
    first = batches.draw(4, 8, np.random.default_rng(0))
    monkeypatch.delattr(MotionTeacher, "example")
    for scene, again in zip(first, batches.draw(4, 8, np.random.default_rng(0)), strict=True):
        np.testing.assert_equal(vars(again), vars(scene))
