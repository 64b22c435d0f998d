"""A small game of smoothed shapes: a sledge on a rail, with a long mast that turns, a flag, and new hills each time."""

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

from ocperception import Detections

ENV_ID = "Turning/Sledge-v0"
SIZE, _FINE = (96, 96), 3
_COLORS = {"Sledge": (0, 0, 0), "Mast": (200, 150, 100), "Flag": (0, 160, 0)}


class Sledge(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Box(-100, 100, (2,))

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.angle, self._steps = self.np_random.uniform(40, 56), self.np_random.uniform(-0.3, 0.3), 0
        self._hills = [(x, self.np_random.uniform(76, 88)) for x in range(0, 97, 24)]
        return np.float32([self.x, self.angle]), {}

    def step(self, action):
        self.x, self._steps = np.clip(self.x + 2 * action - 1, 36, 60), self._steps + 1
        self.angle -= 0.02 * np.sign(self.x - 48)
        return np.float32([self.x, self.angle]), 1.0, abs(self.angle) > 0.4, self._steps == 30, {}

    def shapes(self):
        turn = [[np.cos(self.angle), np.sin(self.angle)], [-np.sin(self.angle), np.cos(self.angle)]]
        return {
            "Sledge": np.add([(-10, -5), (10, -5), (10, 5), (-10, 5)], (self.x, 62)),
            "Mast": np.array([(-2.5, 0), (2.5, 0), (2.5, -50), (-2.5, -50)]) @ turn + (self.x, 59),
            "Flag": np.array([(4, 30), (16, 35), (4, 40)]),
        }

    def render(self):
        picture = Image.new("RGB", (_FINE * SIZE[1], _FINE * SIZE[0]), "white")
        draw = ImageDraw.Draw(picture)
        draw.polygon((_FINE * np.ravel([*self._hills, (96, 96), (0, 96)])).tolist(), (90, 90, 160))
        draw.rectangle((0, 62 * _FINE, picture.width, 63 * _FINE - 1), "black")
        for name, corners in self.shapes().items():
            draw.polygon((_FINE * corners).ravel().tolist(), _COLORS[name])
        return np.array(picture.reduce(_FINE))


def truth(env):
    shapes = env.shapes()
    return Detections([[*own.min(axis=0), *own.max(axis=0)] for own in shapes.values()], list(shapes))


gym.register(ENV_ID, Sledge)
