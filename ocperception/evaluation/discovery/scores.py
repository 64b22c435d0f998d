"""Runs a model on labelled frames, and gives all of the paper's scores."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in
from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.metrics import Counts
from ocperception.evaluation.discovery import encodings, localization
from ocperception.games import find_game

_BATCH = 8
_CURVE_IOU = 0.5


@dataclass(frozen=True)
class FrameResult:
    """A frame's unnamed objects beside its true ones."""

    found: Detections
    truth: Detections
    ari: float | None = None


class Evaluator:
    """Runs a model on the last frame of each stack, or of `count` stacks."""

    def __init__(self, stacks: Stacks, count: int | None = None) -> None:
        if not len(stacks):
            raise ValueError(f"{stacks.folder} has no {stacks.split} frames; collect some")
        indices, labels = np.unique(np.linspace(0, len(stacks) - 1, count or len(stacks)).astype(int)), Labels(stacks)
        self._frames = np.stack([stacks[index][-1].copy() for index in indices])
        self._labels = [labels[index, STACK - 1] for index in indices]
        self._game = find_game(stacks.game).describe(stacks.frame_size)

    def __call__(self, model: Any, with_ari: bool = False) -> dict[str, list[FrameResult]]:
        """For the `relevant` objects, and for `all`, with the HUD. Optional classes count in neither."""
        results: dict[str, list[FrameResult]] = {"relevant": [], "all": []}
        for frame, labels, (found, segments) in zip(self._frames, self._labels, self._detect(model), strict=True):
            truth, relevant = labels.objects[labels.drawn], labels.relevant[labels.drawn]
            optional = np.isin(truth.labels, [kind.name for kind in self._game.optional])
            rows, columns = match_boxes(found.boxes, truth.boxes)
            found = found[~np.isin(np.arange(len(found)), rows[optional[columns]])]
            if with_ari and segments is None:
                segments = localization.segments_from_boxes(found.boxes, frame.shape[:2])
            parts = {
                "relevant": (found[centered_in(found.boxes, self._game.playfield)], truth[relevant & ~optional]),
                "all": (found, truth[~optional]),
            }
            for name, (own, true) in parts.items():
                ari = localization.foreground_ari(frame, true.boxes, segments) if with_ari else None  # type: ignore[arg-type]
                results[name].append(FrameResult(own, true, ari))
        return results

    @torch.no_grad()
    def _detect(self, model: Any) -> Iterator[tuple[Detections, np.ndarray | None]]:
        _, height, width, _ = self._frames.shape
        for frames in torch.from_numpy(self._frames).split(_BATCH):
            frames, winners, cell = frames.to(next(model.parameters()).device), None, int(model.cell_size)
            if model.anchors is not None and hasattr(model, "detect"):
                objects = model.detect(frames, (0, 0, width, height))
            else:
                objects = (output := model(frames, None)).objects
                winners = output.masks.max(dim=1).indices.cpu().numpy() if model.anchors is None else None
            owners, boxes, scores, codes = (
                part.cpu().numpy() for part in (objects.frames, objects.boxes, objects.scores, objects.encodings)
            )
            for index in range(len(frames)):
                own = owners == index
                found = Detections(boxes[own], ["Object"] * int(own.sum()), scores[own], encodings=codes[own])
                yield (
                    found,
                    None if winners is None else winners[index].repeat(cell, 0).repeat(cell, 1)[:height, :width],
                )


def detection_scores(results: Sequence[FrameResult]) -> dict[str, float]:
    """In percent."""
    matched = sum(len(match_boxes(own.found.boxes, own.truth.boxes)[0]) for own in results)
    counts = Counts(
        matched, sum(len(own.truth) for own in results) - matched, sum(len(own.found) for own in results) - matched
    )
    return {name: counts.scores()[name] or 0.0 for name in ("precision", "recall", "f_score")}


def _encoded(results: Sequence[FrameResult]) -> encodings.Encoded:
    labels = []
    for own in results:
        matches = dict(zip(*match_boxes(own.found.boxes, own.truth.boxes), strict=True))
        labels += [
            own.truth.labels[matches[row]] if row in matches else encodings.NO_OBJECT for row in range(len(own.found))
        ]
    codes = np.concatenate([own.found.encodings for own in results])
    return encodings.Encoded(normalize(codes) if len(codes) else codes, np.array(labels, str))


def score_model(model: Any, data: str | os.PathLike[str]) -> dict[str, dict[str, Any]]:
    """The paper's scores of a model in eval mode, in percent, for `relevant` and for `all` objects of the test split.

    The few-shot and cluster classifiers learn from the validation split.

    Args:
        model: A trained model, as for `train_model`.
        data: A data set's folder. Its validation and test splits need RAM labels.
    """
    known, tested = Evaluator(Stacks(data, "validation"))(model), Evaluator(Stacks(data, "test"))(model, with_ari=True)
    report: dict[str, dict[str, Any]] = {}
    for name, results in tested.items():
        found, truth = [own.found for own in results], [own.truth for own in results]
        examples, test = _encoded(known[name]), _encoded(results)
        shares: dict[str, Any] = {
            "ap": localization.average_precision(found, truth),
            "count_accuracy": np.mean([len(own.found) == len(own.truth) for own in results]),
            "ari": np.mean([own.ari for own in results if own.ari is not None] or [0]),
            "ami": encodings.clustering_ami(test),
            **{f"{shots}_shot": encodings.few_shot_accuracy(examples, test, shots) for shots in encodings.SHOTS},
            "cluster_accuracy": encodings.cluster_accuracy(examples, test),
        }
        report[name] = detection_scores(results) | {key: round(100 * float(share), 2) for key, share in shares.items()}
        report[name]["precisions"] = (100 * localization.precision_at_recalls(found, truth, _CURVE_IOU, 51)).tolist()
        report[name]["maps"] = encodings.encoding_maps(test)
    return report
