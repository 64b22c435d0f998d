"""Layers carry no names, so those are checked against the RAM's objects."""

from typing import Any

from ocperception.core.games import Game
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.evaluation.detection.metrics import ClassTally, Tally
from ocperception.evaluation.layers.plays import Moment
from ocperception.games import find_game


class NameCheck:
    """Give it every moment, since some decoders depend on history.

    Args:
        spec: That of a bundle with the RAM's names.
    """

    def __init__(self, spec: Game) -> None:
        self._decoder, self._game = RamDecoder(spec), find_game(spec.name).source_of(spec)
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
        scores = self._named.summary()
        kept = {name: scores[name] for name in ("class_f_score", "weakest_class", "class_f_scores")}
        return kept | {"overall": self._unnamed.overall.scores()}
