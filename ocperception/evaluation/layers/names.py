"""Layers carry no names, so those are checked against the RAM's objects."""

from typing import Any

from ocperception.core.games import Game
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.evaluation.detection.metrics import ClassTally, Tally
from ocperception.evaluation.layers.plays import Moment
from ocperception.evaluation.layers.tally import mean_over_kinds
from ocperception.games import find_game


class NameCheck:
    """Give it every moment, since some decoders depend on history.

    Args:
        spec: That of a bundle with the RAM's names.
    """

    def __init__(self, spec: Game) -> None:
        game = find_game(spec.name)
        self._decoder, self._game = RamDecoder(spec), game if spec.repaired else game.unrepaired()
        self._flickers = spec.flickers
        self._named, self._unnamed = ClassTally(), Tally()

    def add(self, moment: Moment) -> None:
        step = moment.step
        if step.is_first:
            self._decoder.reset(step.ram)
        if not moment.is_sample:
            self._decoder.advance(step.ram)
            return
        truth = self._decoder.decode(step.ram)
        if not self._flickers:
            truth = truth[self._game.drawn(step.screen, truth)]
        elif step.frames:
            truth = truth[sum(self._game.drawn(frame.rgb(), truth) for frame in step.frames) > 0]
        self._named.add(step.info["objects"], truth)
        self._unnamed.add(step.info["objects"], truth)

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
