"""The frames that a bundle is made from: a stored data set, or one that the run collects."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocperception.core.policy import Policy
from ocperception.core.shrink import Shrink
from ocperception.data.collect import SPLIT_SIZES, choose_shrink, store_footage
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels, has_labels
from ocperception.data.sources.footage import Footage
from ocperception.data.sources.kinds import FrameSource, identify, open_footage
from ocperception.data.sources.recordings import Recording
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.runs.run_folder import RunFolder


@dataclass(frozen=True)
class Splits:
    train: Stacks
    test: Stacks

    @classmethod
    def inside(cls, folder: Path) -> "Splits":
        return cls(train=Stacks(folder, "train"), test=Stacks(folder, "test"))


@dataclass(frozen=True, kw_only=True)
class StoredFrames:
    splits: Splits
    identity: dict[str, Any]
    """Tells a resumed run whether it has been given the same frames."""


@dataclass(frozen=True, kw_only=True)
class NewFrames:
    footage: Footage
    shrink: Shrink
    identity: dict[str, Any]


@contextmanager
def open_frames(
    game: FrameSource, *, data: Path | None, agent: Policy | None, ram: bool, shrink: int | None
) -> Iterator[StoredFrames | NewFrames]:
    """Check and identify the frames, without collecting any. The arguments are those of `train_bundle`."""
    if data is not None:
        if agent is not None or shrink is not None:
            raise ValueError(
                "agent and shrink apply only while frames are collected. Leave them out, or leave out data."
            )
        yield _stored_frames(game, data, ram)
        return
    with closing(open_footage(game, agent, None if ram else False)) as footage:
        chosen = choose_shrink(footage, shrink)
        identity = {
            "agent": agent is not None and Fingerprinted(True, getattr(agent, "fingerprint", None)),
            "game": identify(game, footage),
            "labels": footage.labelled,
            "shrink": chosen.factor,
            "recording": footage.full_fingerprint if isinstance(footage, Recording) else None,
        }
        yield NewFrames(footage=footage, shrink=chosen, identity=identity)


def _stored_frames(game: FrameSource, folder: Path, ram: bool) -> StoredFrames:
    """Refuse now what would otherwise fail after minutes of training."""
    splits = Splits.inside(folder)
    for stacks in (splits.train, splits.test):
        if isinstance(game, str) and is_ale_game(game) and stacks.game != resolve_game(game):
            raise ValueError(f"{folder} holds frames of {stacks.game}, not of {game}")
        if not len(stacks):
            raise ValueError(f"{folder} has no {stacks.split} stacks; collect it again with some")
        if ram and has_labels(stacks):
            Labels(stacks)
    content = Fingerprinted(str(folder.resolve()), splits.train.fingerprint)
    return StoredFrames(splits=splits, identity={"agent": False, "game": splits.train.game, "data": content})


def collect(frames: StoredFrames | NewFrames, run: RunFolder, seed: int, progress: bool) -> Splits:
    """New frames are stored in the run's folder, where a resumed run finds them."""
    if isinstance(frames, StoredFrames):
        return frames.splits
    folder = run.work / "data"
    if not folder.exists():
        store_footage(frames.footage, folder, SPLIT_SIZES["default"] | {"validation": 0}, seed, frames.shrink, progress)
    return Splits.inside(folder)
