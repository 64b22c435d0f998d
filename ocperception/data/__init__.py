"""Atari-OCTA data sets: collecting, storing and reading."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.data.collect import collect_dataset as collect_dataset
    from ocperception.data.dataset import Stacks as Stacks
    from ocperception.data.labels import FrameLabels as FrameLabels
    from ocperception.data.labels import Labels as Labels


# Imported on first use, so that the trainer can read frames without loading labels or envs.
_HOMES = {"FrameLabels": "labels", "Labels": "labels", "Stacks": "dataset", "collect_dataset": "collect"}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES)
