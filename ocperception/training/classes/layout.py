"""What a survey says about a game without labels: its playfield, its flicker, and the slots that it needs."""

import string

import numpy as np

from ocperception.core.boxes import centers, sizes
from ocperception.core.schema import MAX_SLOTS, ObjectClass
from ocperception.training.classes.survey import Survey

_SAME_LOOK_COSINE = 0.98
_MIN_MOVES = 4
_MIN_FLICKER = 0.2
_MIN_FLICKERS = 20
_MIN_FRAMES = 3
"""A count that fewer frames reach is a slip of the detector."""
_MAX_HUD_SHARE = 0.3


def find_playfield(survey: Survey, frame_size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The frame without the bands, at its top and bottom, in which things change but nothing travels.

    The cut follows the HUD's edge, not the furthest traveller, since better play may go further. The sides are left
    alone: paddles and bats move little and stay there.
    """
    height, width = frame_size
    moving = survey.boxes[_travelling(survey)]
    covered = np.zeros(height + 1, int)
    np.add.at(covered, centers(moving)[:, 1].clip(0, height).astype(int), 1)
    if covered.sum() < 2 * _MIN_MOVES:
        return 0, 0, width, height
    ends = np.cumsum(covered).searchsorted([_MIN_MOVES, covered.sum() - _MIN_MOVES + 1])
    middles = centers(moving)[:, 1].astype(int)
    moving = moving[(middles >= ends[0]) & (middles <= ends[1])]
    above = survey.boxes[survey.boxes[:, 3] <= min(moving[:, 1].min() + 1, _MAX_HUD_SHARE * height)]
    below = survey.boxes[survey.boxes[:, 1] >= max(moving[:, 3].max() - 1, (1 - _MAX_HUD_SHARE) * height)]
    top = np.percentile(above[:, 3], 99) if len(above) >= _MIN_FRAMES else 0
    bottom = np.percentile(below[:, 1], 1) if len(below) >= _MIN_FRAMES else height
    return 0, int(np.clip(top, 0, height)), width, int(np.clip(bottom, 0, height))


def _travelling(survey: Survey) -> np.ndarray:
    """The rows whose object shifts without changing its look. A digit changes its look, and a gauge its size."""
    rows, later = survey.links(2)
    rows, later = rows[later >= 0], later[later >= 0]
    before, after = survey.boxes[rows], survey.boxes[later]
    shifted = (sizes(before) == sizes(after)).all(axis=1) & (before != after).any(axis=1)
    rows, later = rows[shifted], later[shifted]
    cosines = (survey.encodings[survey.looks[rows]] * survey.encodings[survey.looks[later]]).sum(axis=1)
    return rows[cosines >= _SAME_LOOK_COSINE]


def flickering(survey: Survey, kinds: np.ndarray) -> np.ndarray:
    """For each class of the looks' `kinds`, whether its objects often miss one frame and are back in the next."""
    (next_rows, following), (rows, later) = survey.links(1), survey.links(2)
    own = kinds[survey.looks[rows]]
    returning = (later >= 0) & (own >= 0)
    skipped = following[next_rows.searchsorted(rows)] < 0
    skips, totals = (np.bincount(own[chosen], minlength=kinds.max() + 1) for chosen in (returning & skipped, returning))
    return skips >= np.maximum(_MIN_FLICKERS, _MIN_FLICKER * totals)


def size_slots(survey: Survey, kinds: np.ndarray) -> list[ObjectClass]:
    """Room for the most objects of each class that were seen at once, or in two frames if the class flickers."""
    classes = []
    for kind, flickers in enumerate(flickering(survey, kinds).tolist()):
        frames = survey.frames[kinds[survey.looks] == kind]
        counts = np.sort(np.unique(frames // 2 if flickers else frames, return_counts=True)[1])
        most = counts[max(-len(counts), -max(_MIN_FRAMES, survey.frame_count // 1000))]
        classes.append((f"Object{string.ascii_uppercase[kind]}", int(most), int(flickers)))
    share = min(1.0, (MAX_SLOTS - len(classes)) / sum(most for _, most, _ in classes))
    return [ObjectClass(name, max(1, int(most * share)), hold) for name, most, hold in classes]
