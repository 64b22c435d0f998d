"""How full each gauge is."""

from collections.abc import Sequence

import numpy as np

from ocperception.core.readings import Gauge
from ocperception.kernels.compiling import step_kernel
from ocperception.perception.readings.pixels import color_at


def probe_table(gauges: Sequence[Gauge]) -> np.ndarray:
    """A row a probe: its gauge, that gauge's number of probes, its row, its column, and the empty colours or -1."""
    most = max(len(gauge.empty) for gauge in gauges)
    return np.array(
        [
            [index, len(gauge.rows), row, column, *gauge.empty, *[-1] * (most - len(gauge.empty))]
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
        color, is_filled = color_at(frame, probes[probe, 2], probes[probe, 3]), True
        for entry in range(4, probes.shape[1]):
            is_filled &= color != probes[probe, entry]
        filled += is_filled
        readings[probes[probe, 0]] = filled / probes[probe, 1]
