"""An earlier bundle's readings, in the colours of a changed game."""

import warnings
from dataclasses import replace

import numpy as np

from ocperception.core.readings import Gauge, Readings
from ocperception.motion.blobs import pack

_REACH = 3
"""Pixels between the probes of what is one gauge."""


def refitted(old: Readings, new: Readings, frames: np.ndarray) -> Readings:
    """What goes by colours, as it was found anew and under its old name. Facing and scrolling do not."""
    gauges = tuple(_refitted(gauge, new, frames) for gauge in old.gauges)
    states = {name: new.states.get(name, own) for name, own in old.states.items()}
    turning = {name: (new.turning.get(name, own)[0], *own[1:]) for name, own in old.turning.items()}
    return replace(old, gauges=gauges, states=states, turning=turning)


def _refitted(gauge: Gauge, new: Readings, frames: np.ndarray) -> Gauge:
    if any((pack(frame)[gauge.rows, gauge.columns] == gauge.color).any() for frame in frames):
        return gauge
    for other in new.gauges:
        apart = np.hypot(np.subtract.outer(gauge.rows, other.rows), np.subtract.outer(gauge.columns, other.columns))
        if apart.min() <= _REACH:
            return replace(other, found=gauge.found, name=gauge.name)
    if gauge.name:
        warnings.warn(
            f"The gauge {gauge.name} was not found in the changed game, so its entry will not change. Adapt again on "
            "play in which it does, or ignore it in classes.csv.",
            stacklevel=1,
        )
    return gauge
