"""How well boxes and masks fit the true objects. All scores are from 0 to 1."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ocperception.core.boxes import sizes
from ocperception.core.detections import Detections
from ocperception.motion.blobs import pack

IOU_THRESHOLDS = tuple(np.arange(1, 10) / 10)


def _overlaps(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    spans = np.minimum(found[:, None, 2:], truth[:, 2:]) - np.maximum(found[:, None, :2], truth[:, :2])
    shared = spans.clip(0).prod(axis=2, dtype=float)
    return shared / (sizes(found).prod(axis=1)[:, None] + sizes(truth).prod(axis=1) - shared).clip(1e-9)


def precision_at_recalls(
    found: Sequence[Detections], truth: Sequence[Detections], iou: float, points: int = 11
) -> np.ndarray:
    """The best precision at or above evenly spaced recalls. As in COCO, the surest box chooses its match first."""
    scores, hits = list[float](), list[bool]()
    for own, true in zip(found, truth, strict=True):
        own = own[np.argsort(-own.scores, kind="stable")]
        overlaps = _overlaps(own.boxes, true.boxes)[:, ::-1].copy()  # COCO gives a tie to the last.
        for row in overlaps:
            hits.append(bool(row.max(initial=0) >= iou))
            if hits[-1]:
                overlaps[:, row.argmax()] = 0
        scores += own.scores.tolist()
    right = np.array(hits, bool)[np.argsort(-np.array(scores), kind="stable")].cumsum()
    best = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
    recalls = right / max(sum(map(len, truth)), 1)
    return np.append(best, 0)[recalls.searchsorted(np.linspace(0, 1, points))]


def average_precision(found: Sequence[Detections], truth: Sequence[Detections]) -> float:
    return float(np.mean([precision_at_recalls(found, truth, iou) for iou in IOU_THRESHOLDS]))


def foreground_ari(frame: np.ndarray, boxes: np.ndarray, segments: np.ndarray) -> float | None:
    """The adjusted Rand index of `segments` (H, W) on the objects' pixels; None for fewer than two objects.

    RAM gives no masks, so an object's pixels are those of its box's commonest colour, other than that around it.
    """
    image, owners = pack(frame), np.full(frame.shape[:2], -1)
    for index, (x0, y0, x1, y1) in enumerate(boxes.astype(int).tolist()):
        inside, wider = image[y0:y1, x0:x1], image[max(y0 - 2, 0) : y1 + 2, max(x0 - 2, 0) : x1 + 2]
        surround = _commonest(np.concatenate([wider[0], wider[-1], wider[:, 0], wider[:, -1]]))
        if (inside != surround).any():
            owners[y0:y1, x0:x1][inside == _commonest(inside[inside != surround])] = index
    known = owners >= 0
    return float(adjusted_rand_score(owners[known], segments[known])) if len(np.unique(owners[known])) > 1 else None


def _commonest(colors: np.ndarray) -> int:
    values, counts = np.unique(colors, return_counts=True)
    return int(values[counts.argmax()])


def segments_from_boxes(boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    """Smaller boxes lie on top."""
    segments = np.full(frame_size, -1)
    for index in np.argsort(-sizes(boxes).prod(axis=1), kind="stable"):
        x0, y0, x1, y1 = boxes[index].clip(0).astype(int)
        segments[y0:y1, x0:x1] = index
    return segments
