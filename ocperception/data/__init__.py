"""Atari-OCTA data sets: collecting, storing and reading."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ocperception.data.collect import collect_dataset
    from ocperception.data.dataset import Stacks
    from ocperception.data.labels import FrameLabels, Labels

__all__ = ["FrameLabels", "Labels", "Stacks", "collect_dataset"]

# Imported on first use, so that the trainer can read frames without loading labels or envs.
_HOMES = {"FrameLabels": "labels", "Labels": "labels", "Stacks": "dataset", "collect_dataset": "collect"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
