"""Proposers, which turn observations into graphs, and the training of a task's detector without labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ocperception.agents.features.egocentric import EgocentricView
from ocperception.agents.refactor.backgrounds import BackgroundSwap
from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.core.schema import SlotSchema
from ocperception.core.shrink import Shrink
from ocperception.data.collect import store_footage
from ocperception.data.dataset import NO_ACTION, STACK, Stacks
from ocperception.data.sources.footage import Sample
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.models.space.model import Space
from ocperception.motion.sources.residual import Residual
from ocperception.perception.encoders.vector import VectorEncoder
from ocperception.runs.run_folder import RunFolder
from ocperception.training.trainer.fitting import train_detector
from ocperception.training.trainer.options import RunOptions

_CHUNK = 64
_STACKS = 4096


@dataclass(frozen=True)
class DetectorProposer:
    """Frames as graphs, by a learned detector. A call's `spare` asks for that many low-confidence proposals a frame.

    Args:
        patch: Samples a side of an object's patch.
        threshold: The presence from which a proposal counts.
        max_overlap: The share of the smaller of two proposals that they may have in common, before the less sure goes.
    """

    model: Space
    frame_size: tuple[int, int]
    patch: int
    threshold: float
    max_overlap: float = 1.0

    def __call__(self, observations: Observations, spare: int = 0) -> Graphs:
        parts = []
        for frames in torch.from_numpy(observations.arrays).split(_CHUNK):
            area = 0, 0, *self.frame_size[::-1]
            found = self.model.detect(frames.to(self.model.anchors.device), area, self.threshold, spare)
            owners, boxes = found.frames.cpu(), found.boxes.cpu()
            is_spare = torch.arange(len(owners)) >= len(owners) - spare * len(frames)
            # Spare proposals come in reading order, and the first few should be anywhere.
            order = torch.randperm(len(is_spare)) if spare else torch.arange(len(is_spare))
            if self.max_overlap < 1:
                sure = ~is_spare
                is_kept = torch.ones_like(sure)
                is_kept[sure] = ~_overlapped(owners[sure], boxes[sure], found.scores.cpu()[sure], self.max_overlap)
                order = order[is_kept[order]]
            parts.append(Graphs.cut(frames, owners[order], boxes[order], is_spare[order], self.patch))
        return Graphs.join(parts)


def _overlapped(owners: Tensor, boxes: Tensor, scores: Tensor, limit: float) -> Tensor:
    """Which boxes share more than `limit` of the smaller one's area with a surer box of their frame."""
    own, surer = ((owners[:, None] == owners) & (scores[:, None] < scores)).nonzero().T
    low, high = boxes.chunk(2, dim=1)
    shared = (high[own].minimum(high[surer]) - low[own].maximum(low[surer])).relu().prod(dim=1)
    areas = (high - low).prod(dim=1)
    return torch.isin(torch.arange(len(boxes)), own[shared > limit * areas[own].minimum(areas[surer])])


@dataclass(frozen=True)
class TrueBoxProposer:
    """A proposer that is always right: an upper bound."""

    patch: int

    def __call__(self, observations: Observations, spare: int = 0) -> Graphs:
        owners = torch.repeat_interleave(torch.tensor([len(own) for own in observations.boxes]))
        frames, boxes = torch.from_numpy(observations.arrays), torch.from_numpy(np.concatenate(observations.boxes))
        return Graphs.cut(frames, owners, boxes, torch.zeros(len(owners), dtype=torch.bool), self.patch)


@dataclass(frozen=True)
class SlotProposer:
    """Vectors as graphs. An object appears as its class and motion, so the order of a class's slots does not matter.

    `by_role` is as for `EgocentricView`, whose order puts the player at the centre of a star of edges.
    """

    schema: SlotSchema
    by_role: bool = True

    @cached_property
    def _layout(self) -> tuple[VectorEncoder, EgocentricView]:
        return VectorEncoder(self.schema), EgocentricView(self.schema, self.by_role)

    def __call__(self, observations: Observations, spare: int = 0) -> Graphs:
        encoder, view = self._layout
        slots = {
            name: own[:, view.slots] for name, own in encoder.split(observations.arrays.astype(np.float32)).items()
        }
        present = torch.from_numpy(slots["present"] > 0)
        centers = torch.from_numpy(np.stack([slots["x"], slots["y"]], axis=2))
        points = (centers + 1) / 2  # Boxes are shares of the frame, where the vector runs from -1 to 1.
        motion = torch.from_numpy(np.stack([slots["dx"], slots["dy"]], axis=2))
        capacities = torch.tensor([kind.capacity for kind in view.classes])
        classes = torch.eye(len(capacities)).repeat_interleave(capacities, dim=0).expand(len(present), -1, -1)
        appearances = torch.cat(
            [classes, motion.tanh(), (8 * motion).tanh(), (motion == 0).all(dim=2, keepdim=True)], dim=2
        )
        return Graphs(appearances, points.repeat(1, 1, 2), present, torch.zeros_like(present))


def count_matches(graphs: Graphs, observations: Observations) -> np.ndarray:
    """Matched, true and proposed objects."""
    extent, counts = np.array(observations.arrays.shape[2:0:-1] * 2), np.zeros(3, int)
    for boxes, present, truth in zip(graphs.boxes.numpy(), graphs.present.numpy(), observations.boxes, strict=True):
        counts += len(match_boxes(boxes[present] * extent, truth)[0]), len(truth), present.sum()
    return counts


class _FramesInMemory:
    """Footage of frames that are already in memory. Stills become stacks in which nothing moves."""

    play, labelled = "demonstrations", False
    random_action = NO_ACTION

    def __init__(self, name: str, frames: np.ndarray, stills: bool) -> None:
        self.name, self.frame_size, self._frames = name, (frames.shape[1], frames.shape[2]), frames
        self._times = np.arange(STACK) * (not stills)

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        for start in np.unique(np.linspace(0, len(self._frames) - STACK, count).astype(int)):
            yield self._frames[start + self._times], []

    def close(self) -> None:
        pass


def learn_proposer(
    name: str, frames: np.ndarray, stills: bool, recipe: StudyRecipe, run: RunFolder, threads: int, progress: bool
) -> DetectorProposer:
    """Train a detector on frames in the order of play, or on unrelated `stills`. It resumes from `run`."""
    assert recipe.detector is not None
    footage, folder = _FramesInMemory(name, frames, stills), run.work / "data"
    if not folder.exists():
        store_footage(footage, folder, {"train": _STACKS}, 0, Shrink(footage.frame_size), False)
    swap = BackgroundSwap(frames.shape[1], recipe.swap_backgrounds) if recipe.swap_backgrounds else None
    model = train_detector(
        Stacks(folder, "train"),
        recipe.detector,
        run,
        RunOptions(device="cpu", threads=threads, progress=progress),
        motion_source=Residual() if stills and recipe.detector.scheme != "base" else None,
        augment=None if swap is None else swap.in_examples,
    )
    return DetectorProposer(model, footage.frame_size, recipe.graph.patch, recipe.threshold, recipe.max_overlap)
