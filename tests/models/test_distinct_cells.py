import copy
from dataclasses import replace

import pytest
import torch
from support import TINY_MODEL

from ocperception.models.space.proposer import Proposer
from ocperception.models.space.voting import vote, vote_by_score


@pytest.mark.parametrize("batch_statistics", [True, False])
@pytest.mark.parametrize("size", [(32, 40), (27, 34)])
def test_distinct_cells_train_as_the_dense_layers_do(size, batch_statistics):
    torch.manual_seed(0)
    frames = torch.full((3, *size, 3), 90, dtype=torch.uint8)
    frames[:, :9, -7:] = torch.randint(256, (3, 9, 7, 3), dtype=torch.uint8)
    dense = Proposer(replace(TINY_MODEL, dilations=(1, 2)), size).train(batch_statistics)
    distinct = copy.deepcopy(dense)
    chosen = (torch.rand(3, len(dense.anchors)) < 0.3).nonzero().T

    logits, *features = dense(frames / 255)
    own_logits, posterior = distinct.propose(frames)
    expected, found = (logits, *dense.posterior(*features, *chosen)), (own_logits, *posterior(*chosen))
    for outputs in (expected, found):
        sum(output.sin().mean() for output in outputs).backward()

    close = {"atol": 1e-4, "rtol": 1e-3}
    torch.testing.assert_close(found, expected, **close)
    torch.testing.assert_close(distinct.state_dict(), dense.state_dict(), **close)
    torch.testing.assert_close(*([weight.grad for weight in own.parameters()] for own in (distinct, dense)), **close)


@pytest.mark.parametrize("count", [0, 300])
def test_training_votes_as_inference_does(count):
    torch.manual_seed(0)
    frames, corners = torch.randint(3, (count,)).sort().values, 20 * torch.rand(count, 2)
    boxes, scores = torch.cat([corners, corners + 3 + 4 * torch.rand(count, 2)], 1), torch.randint(1, 5, (count,)) / 4
    torch.testing.assert_close(vote_by_score(frames, boxes, scores), vote(frames, boxes, scores, scores + 1e-6))
