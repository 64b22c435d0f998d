"""From frames to a bundle. Start reading at pipeline/stages.py, which calls each stage in turn."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.training.classes.editing import edit_classes as edit_classes
    from ocperception.training.pipeline.adapt import adapt_bundle as adapt_bundle
    from ocperception.training.pipeline.train import train_bundle as train_bundle
    from ocperception.training.presets import settings_for as settings_for
    from ocperception.training.settings import TrainSettings as TrainSettings


# Imported on first use, so that editing classes does not wait for torch.
_HOMES = {
    "TrainSettings": "settings",
    "adapt_bundle": "pipeline.adapt",
    "edit_classes": "classes.editing",
    "settings_for": "presets",
    "train_bundle": "pipeline.train",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES)
