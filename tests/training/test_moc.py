"""Each term against a case worked out from the paper's equations."""

import math

import numpy as np
import pytest
import torch
from support import TINY_MODEL, TOY_SIZE
from torch import tensor

from ocperception.models.outputs import ModelOutput, Objects
from ocperception.models.space.model import Space
from ocperception.motion.targets import TrainingExample
from ocperception.training.moc import losses
from ocperception.training.moc.assignment import Assigner
from ocperception.training.moc.objective import MOCObjective, MOCSettings
from ocperception.training.moc.schedule import alignment, guidance_weight


def example(*boxes, size=TOY_SIZE, unclear=()):
    return TrainingExample(
        np.zeros((*size, 3), np.uint8), np.zeros(size, bool), list(boxes), [-1] * len(boxes), list(unclear)
    )


def test_alpha_loss():
    assert losses.alpha_loss(tensor([[0.5, 0.0], [1.0, 0.2]]), tensor([[1.0, 0], [1, 0]])) == pytest.approx(0.25 + 0.04)


def test_presence_loss():
    assert losses.presence_loss(tensor([0.9, 0.3]), tensor([1.0, 0])) == pytest.approx(0.01 + 0.09)
    assert losses.focal_presence_loss(tensor([0.0, math.log(3)]), tensor([1.0, 0])) == pytest.approx(
        0.5 * math.log(2) + 0.75 * math.log(4)
    )


def test_where_loss_counts_a_cell_once_for_each_side_that_sees_it():
    errors = tensor([[0.1, 0, 0, 0], [0, 0.2, 0, 0], [0, 0, 0.3, 0], [9.0, 9, 9, 9]])
    loss = losses.where_loss(errors, torch.zeros(4, 4), tensor([0.9, 0.9, 0.1, 0.1]), tensor([1.0, 0, 1, 0]))
    assert loss == pytest.approx(2 * 0.01 + 0.04 + 0.09)


def test_continuity_loss_and_its_3x3_form():
    # Object 0's nearest successor is also its most similar. Object 1's nearest is not, until only neighbours count.
    similarities = losses.cosine_similarities(tensor([[1.0, 0], [0, 2]]), tensor([[4.0, 3], [-12, 5]]))
    torch.testing.assert_close(similarities, tensor([[0.8, -12 / 13], [0.6, 5 / 13]]))
    cells, next_cells = tensor([[0.0, 0], [5, 5]]), tensor([[1.0, 1], [5, 6]])

    def loss(considered):
        matches = losses.continuity_matches(similarities, torch.cdist(cells, next_cells), considered)
        return losses.continuity_loss(similarities, matches, considered, beta=5).item()

    assert loss(torch.ones(2, 2, dtype=bool)) == pytest.approx(-5 * 0.8 - 12 / 13 + 0.6 + 5 / 13)
    assert loss(losses.neighbours(cells, next_cells)) == pytest.approx(-5 * 0.8 - 5 * 5 / 13)
    assert loss(torch.zeros(2, 2, dtype=bool)) == 0


def test_balanced_continuity_loss():
    same = torch.eye(2, dtype=bool)
    loss = losses.balanced_continuity_loss(tensor([[0.8, -0.9], [0.6, 0.4]]), same, ~same, beta=2)
    assert loss == pytest.approx(2 * (0.2 + 0.6) / 2 + 0.36 / 2)


def test_alignment_schedule():
    motion = tensor([[0.0, 0, 0.2, 0.2]])
    assert alignment(motion, motion, 0.1, 1.25) == 1 and alignment(motion[:0], motion, 0.1, 1.25) == 0
    # The second box is off by 0.6 on every edge: (0.36 - 0.1) for the mismatch and (2 - 1.25) for the surplus.
    assert alignment(torch.cat([motion, motion + 0.6]), motion, 0.1, 1.25) == pytest.approx(2 ** -(0.26 + 0.75))


def test_guidance_fades_and_replaces_the_latents_at_first():
    assert [guidance_weight(progress, 0.6) for progress in (0, 0.3, 0.9)] == [1, 0.5, 0]
    model = Space(TINY_MODEL, TOY_SIZE)
    frames, assign = torch.zeros(1, *TOY_SIZE, 3, dtype=torch.uint8), Assigner(model.anchors, model.cell_size)
    assert model(frames, assign([example((10, 20, 15, 30))], 1.0)).objects.boxes.tolist() == [[10, 20, 15, 30]]
    assert model(frames, assign([example((10, 20, 15, 30))], 0.0)).objects.boxes.tolist() == []


def test_a_ball_on_a_paddle_gets_its_own_proposals_and_unclear_areas_teach_nothing():
    model = Space(TINY_MODEL, TOY_SIZE)
    ball, paddle = [20, 20, 22, 24], [19, 14, 23, 30]
    guide = Assigner(model.anchors, model.cell_size)([example(ball, paddle, unclear=[(50, 50, 54, 54)])], 0.0)
    assert sorted(guide.boxes[guide.presence > 0].tolist()) == [paddle] * 2 + [ball] * 2
    assert not guide.certain[0, ((model.anchors[:, :2] + model.anchors[:, 2:]) / 2 - 52).abs().amax(1) < 4].any()


class OneProposal:
    """Not SPACE: MOC needs only the typed output."""

    anchors, cell_size = tensor([[0.0, 0, 4, 4]]), 4.0

    def __call__(self, frames, guide):
        boxes = tensor([[1.0, 0, 4, 4]] * 2)
        objects = Objects(tensor([0, 1]), tensor([0, 0]), boxes, torch.ones(2), tensor([[1.0, 0], [3, 4]]))
        return ModelOutput(
            torch.full((2, 1), math.log(4)), boxes[:, None], objects, torch.full((2, 4, 4), 0.5), tensor(7.0)
        )


@pytest.mark.parametrize("scheme", ["base", "motion", "moc"])
def test_the_whole_loss_is_equation_4(scheme):
    settings = MOCSettings(
        form="paper",
        alpha_weight=100,
        presence_weight=1000,
        where_weight=10000,
        continuity_weight=10,
        beta=5,
        max_alignment=0.25,
    )
    loss = MOCObjective(OneProposal(), settings, scheme)([example((0, 0, 4, 4), size=(4, 4))] * 2, 0.0)["loss"]
    pixels = 32
    motion = (100 * pixels * 0.25 + 1000 * 2 * 0.2**2 + 10000 * 2 * 2 * 0.25**2) / pixels
    expected = {"base": 7, "motion": 7 + 0.75 * motion, "moc": 7 + 0.75 * motion + 0.25 * 10 * (-5 * 0.6) / pixels}
    assert loss.item() == pytest.approx(expected[scheme])
