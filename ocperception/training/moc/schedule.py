"""How the weights of MOC change during training."""

from torch import Tensor


def guidance_weight(progress: float, guided_share: float) -> float:
    """Falls linearly from 1 to 0 over the first `guided_share` of training."""
    return max(0.0, 1 - progress / guided_share) if guided_share else 0.0


def linear_alignment(progress: float) -> float:
    """The schedule of models with masks: from 0 to 1 over the first half of training."""
    return min(1.0, 2 * progress)


def alignment(boxes: Tensor, motion_boxes: Tensor, mismatch_tolerance: float, count_tolerance: float) -> float:
    """Equations 24 and 25 for one frame, with boxes in units of its size: 1 when the model agrees with motion."""
    if len(motion_boxes) and not len(boxes):  # They would give 1, and a model that starts blind would stay so.
        return 0.0
    mismatch = 0.0
    if len(boxes) and len(motion_boxes):
        mismatch = float((boxes[:, None] - motion_boxes).square().mean(dim=2).min(dim=1).values.sum())
    surplus = len(boxes) - len(motion_boxes) * count_tolerance
    return 2.0 ** -(max(mismatch - mismatch_tolerance, 0.0) + max(surplus, 0.0))
