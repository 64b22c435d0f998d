"""One stream of frames through the tuned path."""

import numpy as np

from ocperception.core.architecture import CELL, TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.perception.cpu.heads import encode, locate
from ocperception.perception.cpu.trunk import update_maps
from ocperception.perception.cpu.weights import PackedWeights
from ocperception.perception.detector import Proposals


class CpuRuntime:
    """Keeps the last frame's feature maps, of fixed size. They change the speed and never the result."""

    def __init__(
        self,
        weights: PackedWeights,
        settings: SpaceSettings,
        frame_size: tuple[int, int],
        area: tuple[int, int, int, int],
    ) -> None:
        rows, columns = trunk_grid(frame_size)
        self._weights, self._settings = weights, settings
        self._border = max(*settings.dilations, settings.window // 2)
        self._dilations = np.array(settings.dilations)
        self._anchors = np.array(settings.anchors, np.float32)

        def feature_map(scale: int, channels: int) -> np.ndarray:
            return np.zeros((scale * rows + 2 * self._border, scale * columns + 2 * self._border, channels), np.float32)

        self._maps = (
            feature_map(2, settings.fine_channels),
            *(feature_map(1, settings.trunk_channels) for _ in weights.trunk),
        )
        self._seen = np.zeros((rows * TRUNK_CELL, columns * TRUNK_CELL * 3), np.uint8)
        self._logits = np.zeros((rows, columns, settings.proposals_per_trunk_cell), np.float32)
        row, column, inner_row, inner_column, _ = np.indices((rows, columns, 2, 2, len(settings.anchors)))
        points = (np.stack([2 * column + inner_column, 2 * row + inner_row], axis=-1).reshape(-1, 2) + 0.5) * CELL
        self._eligible = ((points >= np.subtract(area[:2], CELL)) & (points <= np.add(area[2:], CELL))).all(axis=1)
        self._is_current = False
        self._frame_shape = (*frame_size, 3)

    def propose(self, frames: np.ndarray) -> list[Proposals]:
        return [self.propose_one(frame) for frame in frames]

    def propose_one(self, frame: np.ndarray) -> Proposals:
        if frame.shape != self._frame_shape or frame.dtype != np.uint8:  # The kernels do not check their indices.
            raise ValueError(f"Expected a uint8 frame of shape {self._frame_shape}; got {frame.dtype} {frame.shape}")
        weights, settings, maps = self._weights, self._settings, self._maps
        pixels = np.ascontiguousarray(frame).reshape(len(frame), -1)
        if not pixels.flags.writeable:
            pixels = pixels.copy()  # A read-only array would have every kernel compiled again.
        update_maps(
            pixels,
            self._seen,
            not self._is_current,
            maps,
            self._border,
            self._logits,
            weights.fine,
            weights.trunk,
            weights.presence,
            self._dilations,
        )
        self._is_current = True
        boxes, scores = locate(
            self._logits,
            self._eligible,
            settings.max_proposals,
            maps[0],
            maps[-1],
            self._border,
            settings.window,
            self._anchors,
            weights.head,
        )
        return boxes, scores, encode(pixels, boxes, settings.glimpse, weights.encoder, settings.what_dim)
