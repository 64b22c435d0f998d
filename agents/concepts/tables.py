"""Tables in which a concept's name can be copied from a terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ocperception.evaluation.tables import table

_STAND_IN = "\0"


def concept_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """As `table`, but an underscore inside a word, which Markdown leaves alone too, gets no backslash."""
    masked = ([re.sub(r"(?<=[^\W_])_(?=[^\W_])", _STAND_IN, str(cell)) for cell in row] for row in rows)
    return table(header, masked).replace(_STAND_IN, "_")
