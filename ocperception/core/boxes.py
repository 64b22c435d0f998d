"""Geometry of `x0, y0, x1, y1` boxes."""

import numpy as np


def centers(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def center_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(len(first), len(second)) distances in pixels."""
    return np.linalg.norm(centers(first)[:, None] - centers(second)[None], axis=-1)


def center_divergence(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(len(found), len(truth)) centre distances in units of the true box's diagonal."""
    return center_distances(found, truth) / np.maximum(np.linalg.norm(sizes(truth), axis=-1), 1e-6)


def centered_in(boxes: np.ndarray, area: tuple[int, int, int, int]) -> np.ndarray:
    """A mask of the boxes whose centre lies in `area`."""
    points = centers(boxes)
    return ((points >= area[:2]) & (points <= area[2:])).all(axis=-1)


def inside_larger(boxes: np.ndarray) -> np.ndarray:
    """Whether each box's centre lies in a larger one of `boxes`."""
    points, areas = centers(boxes)[:, None], sizes(boxes).prod(axis=1)
    within = ((boxes[:, :2] <= points) & (points <= boxes[:, 2:])).all(axis=2)
    return (within & (areas[:, None] < areas)).any(axis=1)
