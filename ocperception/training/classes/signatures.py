"""Finds the colour that a class always wears, for the health signal. It needs no labels, and never finds an object."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ocperception.core.games import Game
from ocperception.motion.regions import pack
from ocperception.motion.repainting import scenery_colors
from ocperception.perception.classifier import Classifier, Ridge
from ocperception.perception.runtimes import Runtime

FRAMES = 600
_ALWAYS = 0.98


def signature_colors(
    frames: np.ndarray, runtime: Runtime, ridge: Ridge, game: Game, constant: Sequence[str]
) -> dict[str, int]:
    """For each of the `constant` classes that has one slot and such a colour. The scenery's colours do not count."""
    single = {kind.name for kind in game.schema.classes if kind.capacity == 1}
    worn = {name: Counter[int]() for name in constant if game.renamed(name) in single}
    classifier, sightings, scenery = Classifier(ridge, game), Counter[str](), set[int]()
    for frame in frames:
        image, objects = pack(frame), classifier.label(runtime.propose_one(frame))
        scenery.update(scenery_colors(image, np.zeros(image.shape, bool)).tolist())
        for name, colors in worn.items():
            for x0, y0, x1, y1 in objects.boxes[objects.labels == game.renamed(name)].astype(int).tolist():
                colors.update(np.unique(image[y0:y1, x0:x1]).tolist())
                sightings[name] += 1
    return {
        name: color
        for name, colors in worn.items()
        for color, count in reversed(colors.most_common())
        if count >= _ALWAYS * sightings[name] and color not in scenery
    }
