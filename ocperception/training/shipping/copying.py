"""Copies a trained bundle to where bundles are shipped from."""

import filecmp
from pathlib import Path

from ocperception.formats.files import read_manifest, write_atomically
from ocperception.formats.outputs import check_output
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.perception.bundle.small import MAX_BYTES
from ocperception.perception.bundle.storage import FORMAT_VERSION, MANIFEST
from ocperception.training.classes.table import FILE_NAME
from ocperception.training.pipeline.card import CARD


def stored_bytes(folder: Path) -> int:
    weights = read_manifest(folder / MANIFEST, FORMAT_VERSION)["weights"]["file"]
    return sum((folder / name).stat().st_size for name in (MANIFEST, weights))


def ship(folder: Path, target: Path, overwrite: bool) -> None:
    """The bundle, its card and its class table. Other files in `target` stay."""
    if (size := stored_bytes(folder)) > MAX_BYTES:
        raise ValueError(
            f"It has {size:,} bytes, and a shipped bundle at most {MAX_BYTES:,}, so it was not copied. Use it from "
            "its folder."
        )
    manifest = read_manifest(folder / MANIFEST, FORMAT_VERSION)
    names = MANIFEST, CARD, FILE_NAME
    if not all((target / name).is_file() and filecmp.cmp(folder / name, target / name, False) for name in names):
        check_output(target, names, overwrite)
    write_with_weights(target, "bundle", manifest, read_weights(folder, manifest), overwrite=True)
    for name in (CARD, FILE_NAME):
        write_atomically(target / name, (folder / name).read_bytes())
