"""Keeps some of a bundle's classes. It comes after the health signal, which so judges the frames alone."""

from collections.abc import Sequence

import numpy as np

from ocperception.kernels.compiling import step_kernel
from ocperception.perception.tables import KIND, ObjectTable


class ClassSelection:
    """From objects of the classes `reported` to those of the classes `kept`."""

    def __init__(self, reported: Sequence[str], kept: Sequence[str]) -> None:
        self._names = tuple(kept)
        self._places = np.array([kept.index(name) if name in kept else -1 for name in reported], np.int64)

    @classmethod
    def needed_for(cls, reported: Sequence[str], kept: Sequence[str]) -> "ClassSelection | None":
        return None if reported == kept else cls(reported, kept)

    def __call__(self, found: ObjectTable) -> ObjectTable:
        """It takes over the table's arrays."""
        _select(self._places, found.rows, found.spans)
        return ObjectTable(found.rows, found.spans, self._names)


@step_kernel
def _select(places: np.ndarray, rows: np.ndarray, spans: np.ndarray) -> None:
    for frame in range(len(spans)):
        end = spans[frame, 0]
        for index in range(end, spans[frame, 1]):
            place = places[int(rows[index, KIND])]
            if place >= 0:
                for column in range(rows.shape[1]):
                    rows[end, column] = rows[index, column]
                rows[end, KIND] = place
                end += 1
        spans[frame, 1] = end
