"""The order of a recording's images, by the numbers in their names."""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

_WHOLE, _DECIMAL = r"(\d+)", r"(\d+(?:[.,]\d+)?)"
_FIX = "Number the frames 1, 2, 3 and so on, in a folder of their own."


def in_time_order(paths: Iterable[Path]) -> list[Path]:
    """2 comes before 10, and 0.05 before 0.1. Names that can be read in two ways are refused.

    Args:
        paths: The images.

    Example:
        >>> [path.name for path in in_time_order(map(Path, ["t0.15.png", "t0.1.png", "t0.05.png"]))]
        ['t0.05.png', 't0.1.png', 't0.15.png']
    """
    counted = sorted(paths, key=lambda path: (_key(path, _WHOLE), path))
    timed = sorted(counted, key=lambda path: _key(path, _DECIMAL))
    counted_twins, timed_twins = _twins(counted, _WHOLE), _twins(timed, _DECIMAL)
    if timed_twins and counted_twins:
        raise ValueError(f"{timed_twins[0]} and {timed_twins[1].name} have the same number. Keep one image a frame.")
    if timed_twins:  # 1.1 and 1.10 are an episode and a step.
        return counted
    if counted_twins or timed == counted or _has_true_fractions(timed):
        return timed
    first, second = next(pair for pair in zip(counted, timed, strict=True) if pair[0] != pair[1])
    raise ValueError(f"Either {first} or {second.name} may come first: the numbers could be decimals or pairs. {_FIX}")


def _key(path: Path, number: str) -> list[str | Decimal]:
    """A note after the last number, as in `7 copy` or `7_mask`, does not make another frame."""
    parts = re.split(number, re.sub(r"(?<=\d)[\W_]\D*$", "", path.stem.lower()))
    return [Decimal(part.replace(",", ".")) if index % 2 else part for index, part in enumerate(parts)]


def _twins(paths: list[Path], number: str) -> tuple[Path, Path] | None:
    return next((pair for pair in pairwise(paths) if _key(pair[0], number) == _key(pair[1], number)), None)


def _has_true_fractions(paths: list[Path]) -> bool:
    """A count does not start with 0, unless it is padded, and then some end in 0."""
    fractions = [digits for path in paths for digits in re.findall(r"\d[.,](\d\d+)", path.stem)]
    return any(digits[0] == "0" for digits in fractions) and not any(digits[-1] == "0" for digits in fractions)
