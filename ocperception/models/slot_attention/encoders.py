"""From images (B, 3, H, W) to one feature vector for each 4x4 pixels. H and W are multiples of 8."""

from torch import Tensor, nn
from torch.nn.functional import interpolate

from ocperception.core.architecture import CELL
from ocperception.models.layers import ConvBlock


class NarrowEncoder(nn.Module):
    """Each cell's own pixels, plus their surroundings from a coarser grid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.fine = ConvBlock(3, width, CELL, stride=CELL)
        self.context = nn.Sequential(
            ConvBlock(width, width, 4, stride=2, padding=1), ConvBlock(width, width, 3, padding=2, dilation=2)
        )

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images)
        return fine + interpolate(self.context(fine), scale_factor=2)


class _ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            ConvBlock(inputs, outputs, 3, padding=1),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut: nn.Module = nn.Identity()
        if inputs != outputs:
            self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        return (self.main(features) + self.shortcut(features)).relu()


def resnet18(width: int) -> nn.Module:
    """Only its stem has strides, since masks need a fine grid."""
    channels = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    return nn.Sequential(
        ConvBlock(3, 64, 7, stride=2, padding=3),
        nn.MaxPool2d(3, 2, 1),
        *map(_ResidualBlock, channels, channels[1:]),
        nn.Conv2d(512, width, 1),
    )


ENCODERS = {"narrow": NarrowEncoder, "resnet18": resnet18}
