"""A small game that is not Atari: a blue bar to steer, two red squares, and a counter at the top."""

import gymnasium as gym
import numpy as np

ENV_ID = "ToyGame-v0"
SIZE = (64, 72)
_SIZES = np.array([(5, 10), (4, 4), (4, 4)])
_LOW, _HIGH = np.array([2, 14]), np.array([64, 52])


class ToyGame(gym.Env):
    action_space = gym.spaces.Discrete(4)

    def __init__(self, colors=((70, 70, 70), (60, 120, 250), (250, 60, 60)), zoom=1):
        self._colors, self._zoom = colors, zoom
        self.observation_space = gym.spaces.Box(0, 255, (zoom * SIZE[0], zoom * SIZE[1], 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._corners = self.np_random.integers(_LOW, _HIGH, (3, 2))
        self._speeds, self._steps = self.np_random.choice([-1, 1], (3, 2)), 0
        return self._draw()

    def step(self, action):
        self._speeds[0] = ((1, 0), (-1, 0), (0, 1), (0, -1))[action]
        moved = self._corners + self._speeds
        self._corners = moved.clip(_LOW, _HIGH)
        self._speeds[moved != self._corners] *= -1
        self._steps += 1
        frame, info = self._draw()
        return frame, 0.0, self._steps == 90, False, info

    def _draw(self):
        frame = np.full((*SIZE, 3), self._colors[0], np.uint8)
        frame[2:7, 30 : 32 + self._steps // 15] = 230
        boxes = np.hstack([self._corners, self._corners + _SIZES])
        for index, (x0, y0, x1, y1) in enumerate(boxes):
            frame[y0:y1, x0:x1] = self._colors[min(index, 1) + 1]
        return frame.repeat(self._zoom, 0).repeat(self._zoom, 1), {"true_boxes": boxes * self._zoom}


gym.register(ENV_ID, ToyGame)


def recording(count):
    env, rng, frames = ToyGame(), np.random.default_rng(0), []
    for step in range(count):
        frames.append((env.step(rng.integers(4)) if step % 90 else env.reset(seed=step))[0])
    return np.array(frames)
