"""How full each gauge is."""

from collections.abc import Sequence

import numpy as np

from ocperception.core.readings import Gauge
from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import step_kernel


def probe_table(gauges: Sequence[Gauge]) -> np.ndarray:
    """For each probe: its gauge, that one's number of probes, its row, column and colour, and if that is filled."""
    return np.array(
        [
            [index, len(gauge.rows), row, column, gauge.color, gauge.marks == "filled"]
            for index, gauge in enumerate(gauges)
            for row, column in zip(gauge.rows, gauge.columns, strict=True)
        ],
        np.int64,
    )


@step_kernel
def read_gauges(frame: np.ndarray, probes: np.ndarray, readings: np.ndarray) -> None:
    filled = 0
    for probe in range(len(probes)):
        if probe and probes[probe, 0] != probes[probe - 1, 0]:
            filled = 0
        filled += (color_at(frame, probes[probe, 2], probes[probe, 3]) == probes[probe, 4]) == probes[probe, 5]
        readings[probes[probe, 0]] = filled / probes[probe, 1]
