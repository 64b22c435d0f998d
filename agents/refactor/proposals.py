"""The detector of a task: trained on its demonstrations without labels, and asked for graphs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ocperception.agents.refactor.backgrounds import BackgroundSwap
from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.recipes import Recipe
from ocperception.agents.refactor.tasks import Views
from ocperception.core.shrink import Shrink
from ocperception.data.collect import store_footage
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.footage import Sample
from ocperception.evaluation.matching import match_boxes
from ocperception.models.space.model import Space
from ocperception.motion.residual import Residual
from ocperception.training.run_folder import RunFolder
from ocperception.training.trainer import train_detector

_CHUNK = 64
_STACKS = 4096


@dataclass(frozen=True)
class Proposer:
    model: Space
    frame_size: tuple[int, int]
    patch: int
    threshold: float

    def __call__(self, views: Views, spare: int = 0) -> Graphs:
        parts = []
        for frames in torch.from_numpy(views.observations).split(_CHUNK):
            area = 0, 0, *self.frame_size[::-1]
            found = self.model.detect(frames.to(self.model.anchors.device), area, self.threshold, spare)
            owners, boxes = found.frames.cpu(), found.boxes.cpu()
            is_spare = torch.arange(len(owners)) >= len(owners) - spare * len(frames)
            # Spare proposals come in reading order, and the first few should be anywhere.
            order = torch.randperm(len(is_spare)) if spare else torch.arange(len(is_spare))
            parts.append(Graphs.cut(frames, owners[order], boxes[order], is_spare[order], self.patch))
        return Graphs.join(parts)


@dataclass(frozen=True)
class TrueBoxes:
    """A proposer that is always right: an upper bound."""

    patch: int

    def __call__(self, views: Views, spare: int = 0) -> Graphs:
        owners = torch.repeat_interleave(torch.tensor([len(own) for own in views.boxes]))
        frames, boxes = torch.from_numpy(views.observations), torch.from_numpy(np.concatenate(views.boxes))
        return Graphs.cut(frames, owners, boxes, torch.zeros(len(owners), dtype=torch.bool), self.patch)


def count_matches(graphs: Graphs, views: Views) -> np.ndarray:
    """Matched, true and proposed objects."""
    extent, counts = np.array(views.observations.shape[2:0:-1] * 2), np.zeros(3, int)
    for boxes, present, truth in zip(graphs.boxes.numpy(), graphs.present.numpy(), views.boxes, strict=True):
        counts += len(match_boxes(boxes[present] * extent, truth)[0]), len(truth), present.sum()
    return counts


class _Demonstrated:
    """Footage of frames that are already in memory. Stills become stacks in which nothing moves."""

    play, labelled = "demonstrations", False

    def __init__(self, name: str, frames: np.ndarray, stills: bool) -> None:
        self.name, self.frame_size, self._frames = name, (frames.shape[1], frames.shape[2]), frames
        self._times = np.arange(STACK) * (not stills)

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        for start in np.unique(np.linspace(0, len(self._frames) - STACK, count).astype(int)):
            yield self._frames[start + self._times], []

    def close(self) -> None:
        pass


def learn_proposer(
    name: str, frames: np.ndarray, stills: bool, recipe: Recipe, run: RunFolder, threads: int, progress: bool
) -> Proposer:
    assert recipe.detector is not None
    footage, folder = _Demonstrated(name, frames, stills), run.work / "data"
    if not folder.exists():
        store_footage(footage, folder, {"train": _STACKS}, 0, Shrink(footage.frame_size), False)
    swap = BackgroundSwap(frames.shape[1], recipe.swap_backgrounds) if recipe.swap_backgrounds else None
    model = train_detector(
        Stacks(folder, "train"),
        recipe.detector,
        run,
        motion_source=Residual() if stills else None,
        augment=None if swap is None else swap.in_scenes,
        threads=threads,
        progress=progress,
    )
    return Proposer(model, footage.frame_size, recipe.graph.patch, recipe.threshold)
