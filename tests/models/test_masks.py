import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ocperception.models.masks import output_from_masks
from ocperception.motion.targets import TrainingExample
from ocperception.training.moc.matching import match_masks
from ocperception.training.moc.schedule import linear_alignment


def as_masks(winners, slots):
    return torch.nn.functional.one_hot(torch.as_tensor(winners), slots).permute(2, 0, 1)[None].float()


def test_a_slots_box_is_its_largest_patch_and_the_background_is_no_object():
    winners = np.zeros((10, 12), int)
    winners[2:4, 3:6], winners[9, 11], winners[7, 1] = 1, 1, 3
    objects = output_from_masks(as_masks(winners, 4), torch.eye(4)[None], torch.zeros(()), 4).objects
    assert objects.boxes.tolist() == [[12, 8, 24, 16], [4, 28, 8, 32]] and objects.encodings.argmax(1).tolist() == [
        1,
        3,
    ]


@given(order=st.permutations(range(4)), tuned=st.booleans())
def test_the_mask_loss_finds_each_objects_slot(order, tuned):
    moving = np.zeros((8, 8), bool)
    moving[0, 0] = moving[5, 6] = True
    example = TrainingExample(np.zeros((8, 8, 3), np.uint8), moving, [(0, 0, 1, 1), (6, 5, 7, 6)], [7, 9])
    right = match_masks(as_masks([[order[0], order[2]], [order[2], order[1]]], 4), [example], 4, tuned)
    assert right.loss < 1e-4 and right.identities[0, order].tolist() == [7, 9, -1, -1]
    undecided = match_masks(torch.full((1, 4, 2, 2), 0.25), [example], 4, tuned).loss
    assert undecided > 1 if tuned else undecided == pytest.approx(-2 * (math.log(0.25) + 3 * math.log(0.75)) / 4)


def test_a_crowd_that_would_take_every_slot_is_background():
    moving = np.zeros((8, 8), bool)
    moving[::4, ::4] = True
    boxes = [(x, y, x + 1, y + 1) for y in (0, 4) for x in (0, 4)]
    example = TrainingExample(np.zeros((8, 8, 3), np.uint8), moving, boxes, [7, 7, 7, 9])
    matching = match_masks(as_masks([[0, 0], [0, 1]], 3), [example], 4, True)
    assert matching.loss < 1e-4 and matching.identities.tolist() == [[-1, 9, -1]]


def test_the_linear_schedule():
    assert list(map(linear_alignment, (0, 0.25, 0.5, 0.9))) == [0, 0.5, 1, 1]
