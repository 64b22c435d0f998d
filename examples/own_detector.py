"""Your own detector behind the library's tracker and slots. This one finds Pong's objects by colour."""

import gymnasium as gym
import numpy as np
import tyro

from ocperception import Detections, ObjectWrapper, SlotSchema

COLORS = {"Player": (92, 186, 92), "Ball": (236, 236, 236), "Enemy": (213, 130, 74)}
TOP, BOTTOM = 34, 194


def detect(frame: np.ndarray) -> Detections:
    boxes, labels = [], []
    for name, color in COLORS.items():
        rows, columns = np.nonzero((frame[TOP:BOTTOM] == color).all(axis=2))
        if len(rows):
            boxes.append((columns.min(), TOP + rows.min(), columns.max() + 1, TOP + rows.max() + 1))
            labels.append(name)
    return Detections(boxes, labels)


def main(steps: int = 30) -> None:
    env = ObjectWrapper(gym.make("ALE/Pong-v5"), detect, SlotSchema(dict.fromkeys(COLORS, 1), frame_size=(210, 160)))
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        observation, *_ = env.step(0)
    for name, value in zip(env.schema.feature_names, observation, strict=True):
        print(f"{name} = {value:.2f}")


if __name__ == "__main__":
    tyro.cli(main)
