"""Takes a step's last frames from ALE at less cost than its one RGB frame, for a caller who keeps none of them."""

from functools import partial
from typing import Any

import numpy as np

from ocperception.perception.cpu.canvas import Canvas, paint


class Painter:
    """Stands in for the emulator during a step. Each step paints over `frames`, of which `frame` is the last.

    Args:
        env: ALE's own env, with a fixed frame skip of at least `count`.
        count: Frames of each step.
    """

    def __init__(self, env: Any, count: int) -> None:
        self.ale = ale = env.ale
        vars(self).update({name: getattr(ale, name) for name in dir(ale) if not hasattr(self, name)})
        self.count, self.frame_skip = count, env._frameskip
        self._canvas = canvas = Canvas(count, ale.getScreen(), ale.getScreenRGB())
        self.frames, self.stamps, self.frame = canvas.frames, canvas.stamps, canvas.frames[-1]
        self._take_screen, self._paint = partial(ale.getScreen, canvas.screen), partial(paint, canvas.address)
        self._next = count - self.frame_skip
        """The next screen's place in `frames`. Those before its start are not wanted."""
        if count > 1:
            self.act = self._act

    def _act(self, *action: Any) -> float:
        reward, place = self.ale.act(*action), self._next
        self._next = place + 1
        if 0 <= place < self.count - 1:
            self._take_screen()
            if self._paint(place):
                self._canvas.learn(place, self.ale.getScreenRGB())
        return reward

    def getScreenRGB(self) -> np.ndarray:
        self._take_screen()
        if self._paint(self.count - 1):
            self._canvas.learn(self.count - 1, self.ale.getScreenRGB())
        self._next = self.count - self.frame_skip
        return self.frame
