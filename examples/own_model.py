"""Puts another model under MOC: a plain segmentation net with one channel for each object.

ocperception collect Pong --out pong-data
python own_model.py pong-data
"""

from pathlib import Path

import torch
import tyro
from torch import nn

from ocperception.evaluation.discovery.scores import score_model
from ocperception.models.masks import output_from_masks
from ocperception.models.outputs import Guide, ModelOutput
from ocperception.training import TrainSettings
from ocperception.training.trainer import train_model


class Segmenter(nn.Module):
    anchors = None  # It locates objects by masks, not by boxes.
    cell_size = 4

    def __init__(self, channels: int = 8, width: int = 16) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(nn.Conv2d(3, width, 4, stride=4, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=1), nn.ReLU()),
        )
        self.masks, self.colors = nn.Conv2d(width, channels, 1), nn.Linear(width, 3)

    def forward(self, frames: torch.Tensor, guide: Guide | None) -> ModelOutput:
        _, height, width, _ = frames.shape
        images = nn.functional.pad(frames.permute(0, 3, 1, 2) / 255, (0, -width % 4, 0, -height % 4), "replicate")
        features = self.features(images)
        masks = self.masks(features).softmax(dim=1)
        encodings = torch.einsum("bkhw,bdhw->bkd", masks, features) / (masks.sum(dim=(2, 3))[..., None] + 1)
        painted = torch.einsum("bkhw,bkc->bchw", masks, self.colors(encodings))
        own_loss = nn.functional.mse_loss(painted, nn.functional.avg_pool2d(images, 4))
        return output_from_masks(masks, encodings, own_loss, self.cell_size)


def main(data: Path, /, steps: int = 600, out: Path = Path("runs/own-model")) -> None:
    torch.manual_seed(0)
    model = Segmenter()
    train_model(model, data, out, TrainSettings(steps=steps, pairs=1, learning_rate=0.02, pasted=0))
    scores = score_model(model, data)["relevant"]
    for name in ("f_score", "ari", "ami", "1_shot"):
        print(f"{name}: {scores[name]:.1f}")


if __name__ == "__main__":
    tyro.cli(main)
