"""The source for filled shapes with smoothed edges, as pygame and MiniGrid draw them.

Such shapes turn, so they never recur pixel for pixel, and their scenery may be new in each episode. But they keep their
hue, and no large area has their colours.
"""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
from matplotlib.colors import rgb_to_hsv
from scipy import ndimage
from scipy.spatial.distance import cdist

from ocperception.core.boxes import centers
from ocperception.motion.blobs import CLEAR, Blob, cut_blobs, pack, unpack
from ocperception.motion.scenery.backgrounds import mode_image
from ocperception.motion.scenery.islands import MAX_COPIES
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_MAX_FILLS, _MAX_EDGES, _MIN_BLENDED = 32, 0.2, 0.5
"""Of a frame: the colours that fill areas, the share of other pixels, and of those that blend their neighbours."""
BACKDROP_SHARE = 0.08
"""Of a frame. A colour that now and then covers more is the scenery's."""
_MIN_FILLED = 0.15
"""Squares for each pixel of a colour."""
_HUES, _GREY, _LEAST_CHROMA = 12, 13, 24
_USUALLY = 0.9
_LIMB_GAP = 8
"""Pixels between the pieces of one body."""
_SAME_KIND, _LEAST_COPIES = 0.5, 3
"""The distance between the `_build`s of one kind's objects, and how many of those a sample must show."""


def has_smooth_shapes(frames: np.ndarray) -> bool:
    """Pixel art has no blended edges, and video or textures have more colours."""
    verdicts = []
    for frame in frames:
        fills = np.unique(_squares(image := pack(frame)))
        y, x = np.argwhere(~np.isin(image[1:-1, 1:-1], fills)).T + 1
        across, down = (frame[y, x + side] for side in (-1, 0, 1)), (frame[y + side, x] for side in (-1, 0, 1))
        is_flat = len(fills) <= _MAX_FILLS and 0 < len(y) <= _MAX_EDGES * image.size
        verdicts.append(is_flat and (_is_blend(*across) | _is_blend(*down)).mean() >= _MIN_BLENDED)
    return bool(np.mean(verdicts) > 0.5)


def _squares(image: np.ndarray) -> np.ndarray:
    """The colour of each square of four like pixels."""
    own = image[1:, 1:]
    return own[(own == image[:-1, 1:]) & (own == image[1:, :-1]) & (own == image[:-1, :-1])]


def _fill_colors(images: np.ndarray, scenery: list[int]) -> np.ndarray:
    """Those that usually fill areas. Sparks and smoothed edges make a square only where they happen to meet."""
    squares, pixels = Counter[int](), Counter[int]()
    for image in images:
        for counts, colors in ((squares, _squares(image)), (pixels, image)):
            counts.update(colors[np.isin(colors, scenery, invert=True, kind="sort")].tolist())
    return np.array(sorted(own for own in squares if squares[own] >= _MIN_FILLED * pixels[own]), np.int32)


def _is_blend(first: np.ndarray, middle: np.ndarray, last: np.ndarray) -> np.ndarray:
    pairs = (first, middle), (middle, last), (first, last)
    before, after, whole = (np.linalg.norm(one.astype(float) - other, axis=1) for one, other in pairs)
    return (before > 0) & (after > 0) & (before + after < whole + 1)


class Shapes:
    """Each patch of one hue that is not scenery is an object, whether or not it moves, and whatever it touches."""

    def __init__(self, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> None:
        self._settings, self._reach = settings, (settings.join_columns, settings.join_rows)

    def fit(self, frames: np.ndarray) -> None:
        images = np.stack([pack(frame) for frame in frames])
        large = Counter[int]()
        for image in images:
            colors, counts = np.unique(image[::3, ::3], return_counts=True)
            large.update(colors[counts > BACKDROP_SHARE * counts.sum()].tolist())
        scenery = [color for color, count in large.items() if count > len(images) / 50]
        self._colors = _fill_colors(images, scenery)
        rgb = unpack(self._colors)
        hues = 1 + np.rint(rgb_to_hsv(rgb / 255)[:, 0] * _HUES) % _HUES
        self._hues = np.where(np.ptp(rgb, axis=1) < _LEAST_CHROMA, _GREY, hues).astype(np.uint8)
        self._fixed = self._fixed_scenery(mode_image(images, np.isin(images, scenery)))
        few = images[::3]
        for part, whole in _attached_hues([cut_blobs(image, self._layers(image), *self._reach) for image in few]):
            self._hues[self._hues == part] = whole
        pieces = (cut_blobs(image, self._layers(image), _LIMB_GAP, _LIMB_GAP) for image in few)
        seen = Counter((hue, count == 1) for own in pieces for hue, count in Counter(one.layer for one in own).items())
        self._lone = [hue for hue, _ in seen if seen[hue, True] > _USUALLY * (seen[hue, True] + seen[hue, False])]
        """The hues of which a frame has only one object, which may then have gaps."""
        builds = defaultdict[int, list[np.ndarray]](list)
        for image in images:
            for blob in self._blobs(image, self._layers(image)):
                builds[blob.layer].append(_build(blob))
        self._kinds = {hue: _usual_builds(np.array(own)) for hue, own in builds.items() if hue not in self._lone}

    def _fixed_scenery(self, background: np.ndarray) -> np.ndarray:
        """The long lines, large areas and patterns that never change, and `CLEAR` elsewhere."""
        drawn, fixed = np.isin(background, self._colors), np.full_like(background, CLEAR)
        thick = ndimage.binary_opening(drawn, np.ones((3, 3)))  # A cart may never leave a part of its rail.
        blobs = [*cut_blobs(background, thick), *cut_blobs(background, drawn & ~thick)]
        copies = Counter(blob.key for blob in blobs)
        for blob in blobs:
            if max(blob.colors.shape) > self._settings.max_still_side or copies[blob.key] > MAX_COPIES:
                x0, y0, x1, y1 = blob.box
                np.copyto(fixed[y0:y1, x0:x1], blob.colors, where=blob.colors != CLEAR)
        return fixed

    def _layers(self, image: np.ndarray) -> np.ndarray:
        layers, drawn = np.zeros(image.shape, np.uint8), np.isin(image, self._colors, kind="sort")
        drawn &= image != self._fixed
        layers[drawn] = self._hues[self._colors.searchsorted(image[drawn])]
        return layers

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        return self._layers(pack(stack[time])) > 0

    def _blobs(self, image: np.ndarray, layers: np.ndarray) -> list[Blob]:
        lone = layers * np.isin(np.arange(_GREY + 1), self._lone)[layers]
        blobs = cut_blobs(image, lone, _LIMB_GAP, _LIMB_GAP) + cut_blobs(image, layers - lone, *self._reach)
        return [blob for blob in blobs if not any(_is_detail(blob, other) for other in blobs if other is not blob)]

    def objects(self, frame: np.ndarray) -> tuple[np.ndarray, list[tuple[Blob, int]]]:
        """The mask, and each object with the number of its kind. Those of a kind share their hue and their build."""
        layers, found = self._layers(image := pack(frame)), []
        for blob in self._blobs(image, layers):
            usual = self._kinds.get(blob.layer)
            kind = 0 if usual is None else int(np.linalg.norm(usual - _build(blob), axis=1).argmin())
            found.append((blob, blob.layer + (_GREY + 1) * kind))
        return layers > 0, found


def _is_detail(blob: Blob, other: Blob) -> bool:
    """As a knob is of its door."""
    (x0, y0, x1, y1), (left, top, right, bottom) = blob.box, other.box
    return blob.layer == other.layer and left < x0 and top < y0 and x1 < right and y1 < bottom


def _build(blob: Blob) -> np.ndarray:
    """The logarithms of its area and of its spreads along and across, none of which changes as it turns."""
    points = np.argwhere(blob.colors != CLEAR)
    return np.log([len(points), *(np.linalg.eigvalsh(np.cov(points.T, bias=True)) + 1)]) / 2


def _usual_builds(builds: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(builds.round(1), axis=0, return_counts=True)
    distances, chosen = cdist(distinct, distinct), list[int]()
    while not chosen or ((distances < _SAME_KIND / 2) @ counts).max() >= _LEAST_COPIES:
        chosen.append(((distances < _SAME_KIND / 2) @ counts).argmax())
        counts[distances[chosen[-1]] < _SAME_KIND] = 0
    return distinct[chosen]


def _attached_hues(frames: list[list[Blob]]) -> list[tuple[int, int]]:
    """Each hue that is a part of a larger one's objects: it lies within their box, or touches it in a fixed place."""
    seen, areas = Counter[int](), Counter[int]()
    touches = defaultdict[tuple[int, int], dict[tuple[int, int], np.ndarray]](dict)
    for index, blobs in enumerate(frames):
        for blob in blobs:
            seen[blob.layer] += 1
            areas[blob.layer] += int((blob.colors != CLEAR).sum())
        boxes = np.reshape([blob.box for blob in blobs], (-1, 4))
        middles, halves = centers(boxes), (boxes[:, 2:] - boxes[:, :2]) / 2
        for part, whole in permutations(range(len(blobs)), 2):
            offset = middles[part] - middles[whole]
            if (np.abs(offset) <= halves[part] + halves[whole] + 1).all():
                is_within = (np.abs(offset) <= halves[whole]).all()
                touches[blobs[part].layer, blobs[whole].layer][index, part] = np.append(offset, is_within)
    attached = []
    for (part, whole), own in touches.items():
        rows = np.array([*own.values()])
        is_fixed = rows[:, 2].mean() > _USUALLY or rows[:, :2].std(axis=0).max() < 1
        if areas[part] < areas[whole] and len(rows) > _USUALLY * seen[part] and is_fixed:
            attached.append((part, whole))
    return sorted(attached, key=lambda pair: (areas[pair[0]], -areas[pair[1]]))
