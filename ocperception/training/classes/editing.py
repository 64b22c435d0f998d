"""Applies a class table to a bundle, without training."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ocperception.evaluation.reports.bundle import EARLIER_REPORT, REPORT, bundle_report
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.formats.files import write_atomically
from ocperception.formats.paths import user_path
from ocperception.formats.store import is_shipped
from ocperception.perception.bundle.bundle import Bundle, find_bundle, load_bundle
from ocperception.runs.locks import has_lock
from ocperception.runs.run_folder import lock_output
from ocperception.training.card import write_card
from ocperception.training.classes.splitting import parent_of, split_class, split_names, sprite_numbers, without_splits
from ocperception.training.classes.table import FILE_NAME, found_cells, read_table, write_table

Folder = str | os.PathLike[str]


def edit_classes(bundle: Folder, file: Folder | None = None, *, out: Folder | None = None) -> Bundle:
    """Give a bundle the classes of `file`, by default its own `classes.csv`, in place or in the new folder `out`.

    The classifier keeps all that it found, so any edit can be undone by another.

    Args:
        bundle: A bundle's folder, or with `out`, a shipped game's name.
        file: Another class table than the folder's `classes.csv`, which is then rewritten to match.
        out: A new folder for the result. By default, the bundle is changed in place.

    Returns:
        The edited bundle.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     table = Path(folder, "mine.csv")
        ...     _ = table.write_text("found,name,capacity\\nBall,Puck,1\\nPlayer,Bat,1\\nEnemy,ignore,")
        ...     edit_classes("Pong", table, out=Path(folder, "edited")).schema.class_names
        ('Puck', 'Bat')
    """
    folder = find_bundle(bundle)
    target, table = user_path(out or folder), user_path(file or folder / FILE_NAME)
    if is_shipped(target):
        raise ValueError(f"{bundle} is a shipped bundle. Pass --out DIR, and edit that copy.")
    in_place = target.resolve() == folder.resolve()
    if not in_place and (target / "bundle.json").exists():
        raise FileExistsError(f"{target} already holds a bundle. Choose another folder.")
    with ExitStack() as locks:
        if in_place or has_lock(folder, "bundle"):  # A folder that is only read may be read-only.
            locks.enter_context(lock_output(folder, "bundle"))
        edited = load_bundle(folder, device="cpu")
        samples = ReportSamples.load(edited, folder)
        if file is not None or table.exists():
            edited, samples = _with_splits(edited, samples, table)
            edited = replace(edited, spec=read_table(table, edited.spec, edited.ridge.names))
        if not in_place:
            locks.enter_context(lock_output(target, "bundle"))
        edited.save(target, overwrite=True)
        write_card(edited, target)
        if table.resolve() != (target / FILE_NAME).resolve() or not table.exists():
            write_atomically(target / FILE_NAME, write_table(edited.spec, edited.ridge.names).encode())
        _rewrite_report(edited, samples, folder, target)
    return edited


def _with_splits(bundle: Bundle, samples: ReportSamples | None, table: Path) -> tuple[Bundle, ReportSamples | None]:
    """The table's splits in place of any earlier ones."""
    whole, whole_samples = without_splits(bundle, samples)
    cells = dict(found_cells(table, whole.ridge.names))
    if set(cells.values()) == set(split_names(bundle)):
        return bundle, samples
    families: dict[int, dict[str, list[int]]] = {}
    lines: dict[int, int] = {}
    try:
        for line, cell in cells.items():
            if numbers := sprite_numbers(cell):
                parent = parent_of(whole, whole_samples, numbers)
                families.setdefault(parent, {})[cell], lines[parent] = numbers, line
        for parent, parts in families.items():
            line = lines[parent]
            assert whole_samples is not None
            whole, whole_samples = split_class(whole, whole_samples, parent, parts)
    except ValueError as error:
        raise ValueError(f"{table}, line {line}: {error}") from None
    return whole, whole_samples


def _rewrite_report(bundle: Bundle, samples: ReportSamples | None, source: Path, target: Path) -> None:
    if samples is not None:
        samples.save(bundle, target)
    elif earlier := [path for name in (EARLIER_REPORT, REPORT) if (path := source / name).exists()]:
        write_atomically(target / EARLIER_REPORT, earlier[0].read_bytes())  # Its pictures cannot be drawn again.
    else:
        return
    write_atomically(target / REPORT, bundle_report(bundle, samples).encode())
