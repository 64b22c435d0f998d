"""The earlier bundle that the pipeline may start from."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ocperception.core.games import Game
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema
from ocperception.data.sources.atari_play import Exploration
from ocperception.data.sources.footage import Footage
from ocperception.data.sources.kinds import FrameSource, open_footage
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.classifier import Classifier

_ORIGINAL_STACKS = 1000


@dataclass(frozen=True, kw_only=True)
class EarlierBundle:
    bundle: Bundle
    original: FrameSource
    """What it was made for."""
    agent: Policy | None
    """Plays half of the original's frames."""
    variant: dict[str, int]
    """The changed game's mode and difficulty."""

    def boxes_by_class(self) -> list[np.ndarray]:
        """The boxes that the old network finds in the original, without the offsets that fit them to RAM."""
        old = self.bundle
        unedited = Game(old.game, SlotSchema(dict.fromkeys(old.ridge.names, 1)), old.spec.playfield)
        classifier = Classifier(replace(old.ridge, offsets=np.zeros_like(old.ridge.offsets)), unedited)
        runtime = old.runtime()
        with closing(open_footage(self.original, self.agent, False, Exploration(search_steps=0))) as footage:
            check_frame_size(old, footage)
            samples = footage.samples("train", _ORIGINAL_STACKS, 0, {})
            found = [
                classifier.label(runtime.propose_one(old.shrink(stack[turn % len(stack)])))
                for turn, (stack, _) in enumerate(samples)
            ]
        return [np.concatenate([own.boxes[own.labels == name] for own in found]) for name in old.ridge.names]


def check_frame_size(bundle: Bundle, footage: Footage) -> None:
    if tuple(footage.frame_size) != (size := bundle.shrink.frame_size):
        raise ValueError(
            f"The bundle takes frames of {size}, but {footage.name} has {footage.frame_size}. Train it anew."
        )
