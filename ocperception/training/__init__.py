"""From frames to a bundle. Start reading at pipeline/stages.py, which calls each stage in turn."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.training.classes.editing import edit_classes
    from ocperception.training.pipeline.adapt import adapt_bundle
    from ocperception.training.pipeline.train import train_bundle
    from ocperception.training.presets import settings_for
    from ocperception.training.settings import TrainSettings

__all__ = ["TrainSettings", "adapt_bundle", "edit_classes", "settings_for", "train_bundle"]

# Imported on first use, so that editing classes does not wait for torch.
__getattr__ = lazy_exports(
    __name__,
    {
        "TrainSettings": "ocperception.training.settings",
        "adapt_bundle": "ocperception.training.pipeline.adapt",
        "edit_classes": "ocperception.training.classes.editing",
        "settings_for": "ocperception.training.presets",
        "train_bundle": "ocperception.training.pipeline.train",
    },
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
