"""`classes.csv`, in which the user renames, merges and ignores classes and sizes their slots."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ocperception.core.checks import check_choice
from ocperception.core.games import Game
from ocperception.core.schema import MAX_SLOTS, ObjectClass, SlotSchema
from ocperception.games import find_game
from ocperception.training.classes.other_rows import IGNORE, other_rows, with_row

FILE_NAME = "classes.csv"
MAX_BYTES = 100_000
ENCODING = "utf-8-sig"
"""With the mark by which a spreadsheet knows UTF-8. Reading does not need it."""
_SAVE_AS = 'Save it as UTF-8 text; in a spreadsheet, choose "CSV UTF-8".'
_COLUMNS = ("found", "name", "capacity", "hold", "role", "optional")
_LIMITS = {"capacity": (1, MAX_SLOTS), "hold": (0, 1000)}
_FORMULA = r"'*[=+\-@]"
"""A spreadsheet would run a cell that starts so. An apostrophe before it makes it text."""
_HELP = """\
# Edit this table and run: ocperception classes FOLDER
# Rename a class in the name column. Rows with one name merge and add up their capacities.
# The name ignore leaves a class out. The order of the rows is the order of the slots.
# The role (player, player_shot, shot or other) says how a class is tracked, whatever its name.
# An optional class (yes or no) is in the vector only where include= names it.
# The last rows give the playfield and the frames read a step, keep or ignore default features, and name gauges.
"""
_SPLIT_HELP = "# To split a class, add a row whose found cell names sprites from report.html, as in: sprites 3+17\n"


def write_table(spec: Game, found: Sequence[str], can_split: bool = False) -> bytes:
    """The table that gives `spec` again."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    targets = {name: spec.complete.renamed(name) for name in found}
    for kind in spec.complete.schema.classes:
        members = [name for name in found if targets[name] == kind.name]
        for index, name in enumerate(members):
            capacity = "" if index else kind.capacity
            optional = "yes" if kind in spec.optional else "no"
            writer.writerow([_as_text(name), _as_text(kind.name), capacity, kind.hold, kind.role, optional])
    writer.writerows([_as_text(name), IGNORE, 1, 0, "", ""] for name in found if targets[name] is None)
    writer.writerows([own, name, "", "", "", optional] for own, (name, optional) in other_rows(spec).items())
    return (_HELP + (_SPLIT_HELP if can_split else "") + text.getvalue()).encode(ENCODING)


def found_cells(path: Path, found: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The line and the text of each cell in the `found` column that names none of `found`."""
    known = {_key(name) for name in found}
    for line, row in _rows(path):
        if _key(row["found"]) not in known:
            known.add(_key(row["found"]))
            yield line, row["found"]


def read_table(path: Path, spec: Game, found: Sequence[str]) -> Game:
    """`spec` with the classes that the file asks for."""
    by_key, others = ({_key(name): name for name in names} for names in (found, other_rows(spec)))
    holds: dict[str | None, int] = {kind.name: kind.hold for kind in spec.complete.schema.classes}
    roles: dict[str | None, Any] = {kind.name: kind.role for kind in spec.complete.schema.classes}
    capacities: dict[str | None, int] = {kind.name: kind.capacity for kind in spec.complete.schema.classes}
    renames: dict[str, str | None] = {}
    classes: dict[str, ObjectClass] = {}
    offered, usual = find_game(spec.name).optional_classes, set[str]()
    for line, row in _rows(path):
        try:
            check_choice("optional", optional := row["optional"].casefold(), ("", "yes", "no"))
            name = by_key.get(_key(row["found"]))
            if name is None and (other := others.get(_key(row["found"]))):
                spec = with_row(spec, other, row["name"], optional == "yes")
                continue
            if name is None:
                raise ValueError(f"the bundle found no class {row['found']!r}; it has {', '.join(found)}")
            if name in renames:
                raise ValueError(f"{name} has a row already; remove one of the two")
            if (key := _key(row["name"] or name)) in (IGNORE, "ignored"):
                renames[name] = None
                continue
            earlier = classes.get(key)
            capacity = 0 if earlier else capacities.get(spec.complete.renamed(name), 0)
            capacity = _number(row, "capacity") if row["capacity"] or not (earlier or capacity) else capacity
            hold = _number(row, "hold") if row["hold"] else holds.get(spec.complete.renamed(name), 0)
            role: Any = row["role"].casefold() or roles.get(spec.complete.renamed(name))
            classes[key] = (
                ObjectClass(row["name"] or name, capacity, hold, role)
                if earlier is None
                else replace(earlier, capacity=earlier.capacity + capacity, hold=max(earlier.hold, hold))
            )
            renames[name] = classes[key].name
            usual |= set() if optional == "yes" or (not optional and name in offered) else {classes[key].name}
            SlotSchema(classes.values())  # Its errors belong to this line.
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    clusters = {name: cluster for name in found if (cluster := re.sub(r"_\d+$", "", name)) in renames}
    renames = {name: renames[cluster] for name, cluster in clusters.items()} | renames  # Looks without a row follow.
    if missing := [name for name in found if name not in renames]:
        raise ValueError(f"{path} has no row for {', '.join(missing)}. To leave a class out, name it {IGNORE}.")
    if not (kept := [kind for kind in classes.values() if kind.name in usual]):
        raise ValueError(f"{path} ignores every class. Keep at least one.")
    return replace(
        spec,
        schema=spec.schema.with_classes(kept),
        optional=tuple(kind for kind in classes.values() if kind not in kept),
        renames={name: new for name, new in renames.items() if new != name},
    )


def _as_text(name: str) -> str:
    return f"'{name}" if re.match(_FORMULA, name) else name


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _key(name: str) -> str:
    return _tidy(name).casefold().replace(" ", "")


def _number(row: dict[str, str], column: str) -> int:
    low, high = _LIMITS[column]
    whole, _, fraction = row[column].replace(",", ".").partition(".")
    if not (whole.isdecimal() and fraction in ("", "0", "00") and len(whole) < 9 and low <= int(whole) <= high):
        raise ValueError(f"{column} must be a whole number from {low} to {high:,}; got {row[column]!r}")
    return int(whole)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its line number. Whatever stands above the header is a title or a comment."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path} has {size:,} bytes; the limit is {MAX_BYTES:,}")
    try:
        lines = path.read_text(encoding=ENCODING).split("\n")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {number}: this is not UTF-8. {_SAVE_AS}") from None
    for start, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = [_key(cell) for cell in _cells(line, delimiter)]
            if set(_COLUMNS[:3]) <= set(header):
                # Other columns are the user's notes, unless they look like a slip.
                if unknown := [name for name in header if name not in _COLUMNS and get_close_matches(name, _COLUMNS)]:
                    raise ValueError(
                        f"{path}, line {start + 1}: no column is called {unknown[0]!r}; use {', '.join(_COLUMNS)}"
                    )
                yield from _body(path, lines, start + 1, header, delimiter)
                return
    raise ValueError(f"{path} has no header line, such as {','.join(_COLUMNS)}. {_SAVE_AS}")


def _body(
    path: Path, lines: list[str], skipped: int, header: list[str], delimiter: str
) -> Iterator[tuple[int, dict[str, str]]]:
    text = ("\n" if line.lstrip().startswith("#") else line + "\n" for line in lines[skipped:])
    reader, number = csv.reader(text, delimiter=delimiter, skipinitialspace=True), skipped + 1
    for raw in reader:
        cells = [re.sub(f"^'(?={_FORMULA})", "", _tidy(cell)) for cell in raw]
        if any(cells[len(header) :]):
            raise ValueError(f"{path}, line {number}: too many cells; quote a name with {delimiter!r} in it")
        if broken := [
            name for name, cell in zip(header, raw, strict=False) if name in _COLUMNS and "\n" in cell.strip()
        ]:
            raise ValueError(
                f"{path}, line {number}: the {broken[0]} cell has a line break. Put it on one line, or close its quote."
            )
        if unprintable := [cell for cell in cells if re.search(r"[\x00-\x1f\x7f-\x9f]", cell)]:
            raise ValueError(f"{path}, line {number}: {unprintable[0]!r} has a control character. Type it again.")
        if any(cells) and not cells[0].startswith("#"):
            yield number, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))
        number = skipped + reader.line_num + 1


def _cells(line: str, delimiter: str) -> list[str]:
    return [_tidy(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
