"""The sizes of the models, and the fixed rules that torch and the tuned CPU path both follow."""

from dataclasses import dataclass
from typing import Literal

from ocperception.core.checks import check_choice, check_int, check_number

CELL = 4
"""Pixels a side of one presence cell."""
TRUNK_CELL = 2 * CELL
"""Pixels a side of one cell of the deeper layers. Frames are padded to a multiple of it."""
SAME_OBJECT_IOU = 0.5
"""Boxes that overlap more than this, once widened by a pixel, are votes for one object."""
MAX_LOG_SCALE = 3.0
MOST_PROPOSALS = 2048
BATCH_NORM_EPS = 1e-5


@dataclass(frozen=True, kw_only=True)
class SpaceSettings:
    """The size of SPACE. The defaults are the compact model."""

    pixel_channels: int = 0
    """Features of each pixel's own colour, which help on cluttered backgrounds. With any, it runs in eager torch."""
    fine_channels: int = 16
    """Features per 4x4 cell."""
    trunk_channels: int = 32
    """Features per 8x8 cell."""
    dilations: tuple[int, ...] = (1, 2)
    """One 3x3 convolution for each."""
    anchors: tuple[tuple[float, float], ...] = ((3.0, 4.0), (10.0, 16.0))
    """Widths and heights. A cell proposes one object per anchor, so a ball and a paddle can share it."""
    window: int = 5
    """Cells a side that the where head reads around a proposal."""
    head_width: int = 96
    """Hidden units of the where head."""
    glimpse: int = 12
    """Samples a side of an object's glimpse."""
    coder_width: int = 96
    """Hidden units of the glimpse encoder and decoder."""
    what_dim: int = 32
    """Length of an encoding."""
    background: Literal["still", "autoencoder", "framed", "mixture"] = "still"
    """A learned picture; an autoencoder, for backgrounds that vary; the first over the second; or SPACE's mixture."""
    background_components: int = 3
    """Of the mixture."""
    background_dim: int = 8
    """Length of the background's latent."""
    max_proposals: int = 1024
    """Most cells of a frame that get a box; the most confident are kept."""

    def __post_init__(self) -> None:
        for name in ("fine_channels", "trunk_channels", "head_width", "coder_width", "what_dim", "background_dim"):
            check_int(name, getattr(self, name), 1, 512)
        check_choice("background", self.background, ("still", "autoencoder", "framed", "mixture"))
        check_int("background_components", self.background_components, 1, 16)
        check_int("pixel_channels", self.pixel_channels, 0, 64)
        check_int("glimpse", self.glimpse, 2, 64)
        check_int("max_proposals", self.max_proposals, 1, MOST_PROPOSALS)
        if check_int("window", self.window, 1, 15) % 2 == 0:
            raise ValueError(f"window must be odd; got {self.window}")
        check_int("the number of dilations", len(self.dilations), 1, 16)
        check_int("the number of anchors", len(self.anchors), 1, 8)
        dilations = tuple(check_int("a dilation", dilation, 1, 16) for dilation in self.dilations)
        anchors = tuple(
            (check_number("an anchor's width", w, 1, 256), check_number("an anchor's height", h, 1, 256))
            for w, h in self.anchors
        )
        self.__dict__.update(dilations=dilations, anchors=anchors)

    @property
    def proposals_per_trunk_cell(self) -> int:
        return 4 * len(self.anchors)

    @property
    def head_inputs(self) -> int:
        return self.window**2 * self.fine_channels + self.trunk_channels + self.proposals_per_trunk_cell

    @property
    def encoder_inputs(self) -> int:
        return self.glimpse**2 * 3 + 2


@dataclass(frozen=True, kw_only=True)
class SlotSettings:
    """The size of Slot Attention."""

    count: int = 20
    """Slots: one for each object of a frame, and one for the background."""
    encoder: Literal["narrow", "resnet18"] = "narrow"
    """The paper's resnet18 needs a GPU."""
    width: int = 32
    """Length of a slot."""
    iterations: int = 3
    """Rounds of attention."""
    reconstructed_frames: int = 1
    """Frames of each batch that are decoded."""

    def __post_init__(self) -> None:
        check_choice("encoder", self.encoder, ("narrow", "resnet18"))
        for name, most in (("count", 256), ("width", 512), ("iterations", 16), ("reconstructed_frames", 512)):
            check_int(name, getattr(self, name), 1, most)

    @property
    def what_dim(self) -> int:
        return self.width


ModelSettings = SpaceSettings | SlotSettings
ARCHITECTURES: dict[str, type[ModelSettings]] = {"space": SpaceSettings, "slot-attention": SlotSettings}


def trunk_grid(frame_size: tuple[int, int]) -> tuple[int, int]:
    """Rows and columns of trunk cells. The presence grid has twice as many of each."""
    return -(-frame_size[0] // TRUNK_CELL), -(-frame_size[1] // TRUNK_CELL)
