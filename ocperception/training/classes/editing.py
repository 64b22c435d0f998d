"""Applies a class table to a bundle, without training."""

import os
from dataclasses import replace
from pathlib import Path

from ocperception.core.files import write_atomically
from ocperception.core.store import is_shipped
from ocperception.perception.bundle import Bundle, find_bundle, load_bundle
from ocperception.training.card import write_card
from ocperception.training.classes.table import FILE_NAME, read_table, write_table

Folder = str | os.PathLike[str]


def edit_classes(bundle: Folder, file: Folder | None = None, *, out: Folder | None = None) -> Bundle:
    """Give a bundle the classes of `file`, by default its own `classes.csv`, in place or in the new folder `out`.

    The classifier keeps all that it found, so any edit can be undone by another.
    """
    folder = find_bundle(bundle)
    target, table = Path(out or folder), Path(file or folder / FILE_NAME)
    if is_shipped(target):
        raise ValueError(f"{bundle} is a shipped bundle. Pass --out DIR, and edit that copy.")
    if target.resolve() != folder.resolve() and (target / "bundle.json").exists():
        raise FileExistsError(f"{target} already holds a bundle. Choose another folder.")
    edited = load_bundle(folder, device="cpu")
    if file is not None or table.exists():
        edited = replace(edited, spec=read_table(table, edited.spec, edited.ridge.names))
    edited.save(target, overwrite=True)
    write_card(edited, target)
    if table.resolve() != (target / FILE_NAME).resolve() or not table.exists():
        write_atomically(target / FILE_NAME, write_table(edited.spec, edited.ridge.names).encode())
    return edited
