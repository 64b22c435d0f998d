"""Finds the colour that a class always wears, for the health signal. It needs no labels, and never finds an object."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ocperception.core.games import Game
from ocperception.motion.augment.repainting import scenery_colors
from ocperception.motion.blobs import pack
from ocperception.perception.bundle.classifier import Classifier, Ridge
from ocperception.perception.runtimes import Runtime

FRAMES = 600
_ALWAYS = 0.98
_OWN = 0.2
"""How much more of a box than of its frame a colour of the scenery must fill, to be the object's own too."""


def signature_colors(
    frames: np.ndarray, runtime: Runtime, ridge: Ridge, game: Game, constant: Sequence[str]
) -> dict[str, int]:
    """For each of the `constant` classes that has one slot and such a colour, by choice one that scenery lacks."""
    single = {kind.name for kind in game.schema.classes if kind.capacity == 1}
    worn = {name: Counter[int]() for name in constant if game.renamed(name) in single}
    classifier, sightings, scenery = Classifier(ridge, game), Counter[str](), set[int]()
    excess = defaultdict[tuple[str, int], float](float)
    for frame in frames:
        image, objects = pack(frame), classifier.label(runtime.propose_one(frame))
        scenery.update(scenery_colors(image, np.zeros(image.shape, bool)).tolist())
        for name, colors in worn.items():
            for x0, y0, x1, y1 in objects.boxes[objects.labels == game.renamed(name)].astype(int).tolist():
                box = image[y0:y1, x0:x1]
                for color in np.unique(box).tolist():
                    colors[color] += 1
                    excess[name, color] += (box == color).mean() - (image == color).mean()
                sightings[name] += 1
    signatures = {}
    for name, colors in worn.items():
        always = [color for color, count in colors.most_common() if count >= _ALWAYS * sightings[name]]
        own = [color for color in always if color not in scenery]
        if own := own or [color for color in always if excess[name, color] > _OWN * sightings[name]]:
            signatures[name] = own[0]
    return signatures
