"""What was done with the joystick lately. Many games answer to a change of it, which no frame shows."""

from collections.abc import Sequence

import numpy as np

from ocperception.core.schema import BUTTONS, CONTROL_NAMES, SlotSchema

_FADING = 0.2
"""The share of `lately` that each step replaces."""


class Controls:
    """For `count` envs whose actions have these `meanings`, such as UPFIRE."""

    def __init__(self, schema: SlotSchema, meanings: Sequence[str], count: int = 1) -> None:
        self._pressed = np.array([[own.upper() in name for own in BUTTONS] for name in meanings], np.float32)
        first = schema.reading_names.index(CONTROL_NAMES[0])
        self._entries = slice(first, first + len(CONTROL_NAMES))
        self._memory = np.zeros((count, 3, len(BUTTONS)), np.float32)

    def press(self, actions: int | Sequence[int] | np.ndarray) -> None:
        """One step's, for each env."""
        last, earlier, lately = self._memory.swapaxes(0, 1)
        earlier[:], last[:] = last, self._pressed[np.ravel(actions)]
        lately += _FADING * (last - lately)

    def release(self, env: int = 0) -> None:
        """An episode starts."""
        self._memory[env] = 0

    def write(self, readings: np.ndarray | None, env: int = 0) -> None:
        assert readings is not None
        readings[self._entries] = self._memory[env].ravel()
