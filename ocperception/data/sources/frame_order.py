"""The order of a recording's images, by the numbers in their names."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

from natsort import natsort_keygen, ns

_FIX = "Number the frames 1, 2, 3 and so on, in a folder of their own."


def in_time_order(paths: Iterable[Path]) -> list[Path]:
    """2 comes before 10, and 0.05 before 0.1. Names that can be read in two ways are refused.

    Example:
        >>> [path.name for path in in_time_order(map(Path, ["t0.15.png", "t0.1.png", "t0.05.png"]))]
        ['t0.05.png', 't0.1.png', 't0.15.png']
    """
    counted = sorted(sorted(paths), key=_AS_COUNTS)
    timed = sorted(counted, key=_AS_DECIMALS)
    counted_twins, timed_twins = _twins(counted, _AS_COUNTS), _twins(timed, _AS_DECIMALS)
    if timed_twins and counted_twins:
        raise ValueError(f"{timed_twins[0]} and {timed_twins[1].name} have the same number. Keep one image a frame.")
    if timed_twins:  # 1.1 and 1.10 are an episode and a step.
        return counted
    if counted_twins or timed == counted or _has_true_fractions(timed):
        return timed
    first, second = next(pair for pair in zip(counted, timed, strict=True) if pair[0] != pair[1])
    raise ValueError(f"Either {first} or {second.name} may come first: the numbers could be decimals or pairs. {_FIX}")


def _name(path: Path) -> str:
    """A note after the last number, as in `7 copy` or `7_mask`, does not make another frame."""
    stem = re.sub(r"(?<=\d)[\W_]\D*$", "", path.stem.lower()).replace(",", ".")
    return re.sub(r"(?<!\d)\.", "_", stem)


_AS_COUNTS, _AS_DECIMALS = natsort_keygen(_name), natsort_keygen(_name, ns.FLOAT | ns.NOEXP)


def _twins(paths: list[Path], key: Callable[[Path], object]) -> tuple[Path, Path] | None:
    return next((pair for pair in pairwise(paths) if key(pair[0]) == key(pair[1])), None)


def _has_true_fractions(paths: list[Path]) -> bool:
    """A count does not start with 0, unless it is padded, and then some end in 0."""
    fractions = [digits for path in paths for digits in re.findall(r"\d[.,](\d\d+)", path.stem)]
    return any(digits[0] == "0" for digits in fractions) and not any(digits[-1] == "0" for digits in fractions)
