"""Layers carry no names, so those are checked against the RAM's objects."""

from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.games import Game
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.metrics import ClassTally, Tally
from ocperception.evaluation.layers.matching import MARGIN
from ocperception.evaluation.layers.plays import Moment
from ocperception.evaluation.layers.tally import mean_over_kinds
from ocperception.games import find_game


class NameCheck:
    """Give it every moment, since some decoders depend on history.

    Args:
        spec: A bundle's twin. Other classes than its own do not count.
    """

    def __init__(self, spec: Game) -> None:
        game = find_game(spec.name)
        self._decoder, self._game = RamDecoder(spec), game if spec.repaired else game.unrepaired()
        self._flickers, self._classes = spec.flickers, spec.schema.class_names
        self._named, self._unnamed = ClassTally(), Tally()

    def add(self, moment: Moment) -> None:
        step = moment.step
        if step.is_first:
            self._decoder.reset(step.ram)
        if not moment.is_sample:
            self._decoder.advance(step.ram)
            return
        found, truth = step.info["objects"], self._decoder.decode(step.ram)
        found = found[np.isin(found.labels, self._classes)]
        screens = [frame.rgb() for frame in step.frames] if self._flickers and step.frames else [step.screen]
        counted = np.any([self._game.drawn(screen, truth) for screen in screens], axis=0)
        # The layers judge places. Here a box may be as far off as there, and RAM's undrawn objects may be reported.
        near = Detections(truth.boxes + MARGIN, truth.labels)
        counted[match_boxes(found.boxes, near.boxes, found.labels[:, None] == truth.labels)[1]] = True
        self._named.add(found, near[counted])
        self._unnamed.add(found, truth[counted])

    def summary(self) -> dict[str, Any]:
        scores, sightings = self._named.summary(), self._named.sightings
        named = scores["class_f_scores"]
        return {
            "class_f_score": mean_over_kinds((count, count * named[name] / 100) for name, count in sightings.items()),
            "weakest_class": scores["weakest_class"],
            "class_f_scores": named,
            "class_sightings": sightings,
            "overall": self._unnamed.overall.scores(),
        }
