"""A teacher that learns a grid game from its pixels and rewards, by DQN."""

from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from ocperception.agents.refactor.reinforcement import FEATURES, reinforce
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint

_CELL, _WIDTH = 4, 24
_DILATIONS = (1, 2, 4)


class PooledCNN(nn.Module):
    """From uint8 (B, H, W, 3) to (B, outputs). The maximum over all places makes what it learns in one hold in all."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, _WIDTH, _CELL, _CELL)
        self.context = nn.ModuleList(nn.Conv2d(_WIDTH, _WIDTH, 3, padding=gap, dilation=gap) for gap in _DILATIONS)
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, outputs))

    def forward(self, frames: Tensor) -> Tensor:
        cells = self.stem(frames.permute(0, 3, 1, 2).float().div_(64).sub_(2)).relu()
        for layer in self.context:
            cells = layer(cells).relu()
        return self.head(cells.amax(dim=(2, 3)))


def learn_teacher(
    make_env: Callable[[], gym.Env], steps: int, seed: int, checkpoint: Path, progress: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """Train a teacher, unless `checkpoint` holds it. It gives a frame's value of each action."""
    if not checkpoint.exists():
        with tqdm(total=steps, desc="Teacher", unit="step", mininterval=1, disable=not progress) as bar:
            trained = reinforce(
                make_env,
                to_arrays=np.asarray,
                to_inputs=torch.as_tensor,
                build=PooledCNN,
                algorithm="dqn",
                steps=steps,
                seed=seed,
                on_step=bar.update,
            )
        save_checkpoint(checkpoint, trained.state_dict())
    weights = load_checkpoint(checkpoint)
    network = nn.Sequential(
        PooledCNN(FEATURES), nn.ReLU(), nn.Sequential(nn.Linear(FEATURES, len(weights["2.0.bias"])))
    )
    network.load_state_dict(weights)
    return torch.no_grad()(lambda frame: network(torch.from_numpy(frame[None]))[0].numpy())
