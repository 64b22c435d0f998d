"""Notices sprites that a changed game draws only in the frames that its frame skip hides."""

import warnings
from collections import Counter

from ocperception.core.detections import Detections
from ocperception.core.warning import PerceptionWarning
from ocperception.envs.foreign.ocatari import FrameTap
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.tracking.flicker import join_frames

_EVERY = 8
"""Steps between two looks."""
_PATIENCE = 256
"""Steps for which a class must stay hidden. In an unchanged game, sprites take turns only while they share a row."""


class SkipAudit:
    """Now and then looks at the earlier frames of a step, and warns of a class that they keep showing more of."""

    def __init__(self, tap: FrameTap, bundle: Bundle) -> None:
        self._tap, self._bundle = tap, bundle
        self._steps, self._has_warned = 0, False
        self._hidden_for = Counter[str]()

    def __call__(self, tracked: Detections) -> None:
        self._steps += 1
        if self._has_warned or self._steps % _EVERY or not (frames := self._tap.skipped_frames):
            return
        hidden = set[str]()
        for frame in frames:
            joined = join_frames(self._bundle.perceive(frame[None])[0], tracked)
            hidden.update(joined.labels[len(tracked) :].tolist())
        for name in hidden | set(self._hidden_for):
            self._hidden_for[name] = max(0, self._hidden_for[name] + (_EVERY if name in hidden else -2 * _EVERY))
        if names := sorted(name for name, steps in self._hidden_for.items() if steps >= _PATIENCE):
            self._has_warned = True
            warnings.warn(self._warning(names), PerceptionWarning, stacklevel=4)

    def _warning(self, names: list[str]) -> str:
        return (
            f"The vector has long been missing objects of the class {' and '.join(names)}: this {self._bundle.game} "
            "draws them in turns, and their turns keep falling on frames that the frame skip hides. Make the env with "
            f"frameskip={self._tap.frame_skip + 1}, so that the turns shift from step to step."
        )
