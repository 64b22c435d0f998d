"""Tables that read well both in a terminal and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import Any


def as_text(value: Any) -> str:
    """`value` on one line, with nothing that Markdown would take for markup. An underscore inside a word is none."""
    return re.sub(r"([\\|`*<>\[\]&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(value).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], decimals: int = 2) -> str:
    def cell(value: Any) -> str:
        return "-" if value is None else f"{value:.{decimals}f}" if isinstance(value, float) else as_text(value)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def with_interval(value: float | None, interval: Sequence[float] | None, decimals: int) -> str | None:
    """A figure for a table's cell.

    >>> with_interval(1234.5, [1200, 1269], 0)
    '1,234 (1,200 to 1,269)'
    """
    span = f" ({interval[0]:,.{decimals}f} to {interval[1]:,.{decimals}f})" if interval else ""
    return None if value is None else f"{value:,.{decimals}f}{span}"
