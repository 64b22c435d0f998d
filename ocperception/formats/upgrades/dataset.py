"""Data sets of earlier releases."""

from typing import Any


def upgrade_dataset(manifest: dict[str, Any]) -> dict[str, Any]:
    """The first ones were never shrunk, and no search reached later levels."""
    return {"shrink": {"frame_size": tuple(manifest["frame_size"])}, **manifest} | {
        "splits": {name: {"search_steps": 0, **split} for name, split in manifest["splits"].items()}
    }
