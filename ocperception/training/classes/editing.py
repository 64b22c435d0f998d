"""Applies a class table to a bundle, without training."""

import os
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ocperception.evaluation.reports.bundle import REPORT, bundle_report
from ocperception.evaluation.reports.samples import FILE_NAME as SAMPLES
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path
from ocperception.formats.store import is_shipped
from ocperception.formats.upgrades.report import EARLIER_REPORT, keep_earlier_report
from ocperception.perception.bundle.bundle import Bundle, find_bundle, load_bundle
from ocperception.perception.bundle.grades import SCORES
from ocperception.runs.locks import is_output_locked, lock_output
from ocperception.training.classes.other_rows import other_rows
from ocperception.training.classes.splitting import parent_of, split_class, split_names, sprite_numbers, without_splits
from ocperception.training.classes.table import FILE_NAME, found_cells, read_table, write_table
from ocperception.training.pipeline.card import CARD, CARD_HEADING, write_card

Folder = str | os.PathLike[str]
_HEADINGS = {
    CARD: CARD_HEADING,
    REPORT: rb"<title>.* bundle</title>",
    FILE_NAME: rb"(?i)found\W+name\W+capacity",
}


def edit_classes(
    bundle: Folder, file: Folder | None = None, *, out: Folder | None = None, overwrite: bool = False
) -> Bundle:
    """Give a bundle the classes of `file`, by default its own `classes.csv`, in place or in the new folder `out`.

    The classifier keeps all that it found, so any edit can be undone by another.

    Args:
        bundle: A bundle's folder, or with `out`, a shipped game's name.
        file: Another class table than the folder's `classes.csv`, which is then rewritten to match.
        out: A new folder for the result. By default, the bundle is changed in place.
        overwrite: Replace files in the way. In place, the bundle's own card, report and table are not in the way.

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
    with ExitStack() as locks:
        if in_place or is_output_locked(folder):  # A folder that is only read may be read-only.
            locks.enter_context(lock_output(folder))
        edited = load_bundle(folder, device="cpu")
        samples = ReportSamples.load(edited, folder)
        check_output(target, _in_the_way(target, table, in_place), overwrite)
        if file is not None or table.exists():
            edited, samples = _with_splits(edited, samples, table)
            edited = replace(edited, spec=read_table(table, edited.spec, edited.ridge.names))
        if not in_place:
            locks.enter_context(lock_output(target))
        edited.save(target, overwrite=True)
        if not in_place and (folder / SCORES).is_file():  # They count only while the classes stay as they were.
            write_atomically(target / SCORES, (folder / SCORES).read_bytes())
        write_card(edited, target)
        if table.resolve() != (target / FILE_NAME).resolve() or not table.exists():
            can_split = samples is not None and not edited.has_ram_names
            write_atomically(target / FILE_NAME, write_table(edited.spec, edited.ridge.names, can_split))
        for name in () if in_place else (REPORT, EARLIER_REPORT, SAMPLES):  # They show the bundle that was there.
            (target / name).unlink(missing_ok=True)
        _rewrite_report(edited, samples, folder, target)
    return edited


def _in_the_way(target: Path, table: Path, in_place: bool) -> list[str]:
    """The files that an edit writes, but for the table that it reads and the bundle's own, known by their headings."""
    names = [] if in_place else ["bundle.json", SAMPLES, EARLIER_REPORT, SCORES]
    for name, heading in _HEADINGS.items():
        path = target / name
        is_own = in_place and path.is_file() and re.search(heading, path.read_bytes()[:1000])
        if not is_own and path.resolve() != table.resolve():
            names.append(name)
    return names


def _with_splits(bundle: Bundle, samples: ReportSamples | None, table: Path) -> tuple[Bundle, ReportSamples | None]:
    """The table's splits in place of any earlier ones."""
    whole, whole_samples = without_splits(bundle, samples)
    cells = dict(found_cells(table, [*whole.ridge.names, *other_rows(whole.spec)]))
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
    elif not keep_earlier_report(source / REPORT, target):
        return
    write_atomically(target / REPORT, bundle_report(bundle, samples).encode())
