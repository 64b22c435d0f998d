"""Atari-OCTA data sets: collecting, storing and reading."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.data.collect import collect_dataset
    from ocperception.data.dataset import Stacks
    from ocperception.data.labels import FrameLabels, Labels

__all__ = ["FrameLabels", "Labels", "Stacks", "collect_dataset"]

# Imported on first use, so that the trainer can read frames without loading labels or envs.
__getattr__ = lazy_exports(
    __name__,
    {
        "FrameLabels": "ocperception.data.labels",
        "Labels": "ocperception.data.labels",
        "Stacks": "ocperception.data.dataset",
        "collect_dataset": "ocperception.data.collect",
    },
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
