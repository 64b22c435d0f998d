"""One stream of frames through the tuned path."""

import numpy as np

from ocperception.core.architecture import CELL, TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.core.kernel import kernel
from ocperception.perception.cpu.boxes import HeadMemory, choose, forget, update_boxes, update_local
from ocperception.perception.cpu.glimpses import GlimpseMemory, encode
from ocperception.perception.cpu.matmul import aligned_zeros, padded
from ocperception.perception.cpu.trunk import update_maps
from ocperception.perception.cpu.voting import vote
from ocperception.perception.cpu.weights import PackedWeights
from ocperception.perception.runtimes import Proposals


class Stream:
    """Keeps features, boxes and encodings of earlier frames, in fixed space. They never change a result."""

    def __init__(
        self,
        weights: PackedWeights,
        settings: SpaceSettings,
        frame_size: tuple[int, int],
        area: tuple[int, int, int, int],
    ) -> None:
        rows, columns = trunk_grid(frame_size)
        border = max(*settings.dilations, settings.window // 2)

        def feature_map(scale: int, channels: int) -> np.ndarray:
            return aligned_zeros((scale * rows + 2 * border, scale * columns + 2 * border, padded(channels)))

        maps = feature_map(2, settings.fine_channels), *(feature_map(1, settings.trunk_channels) for _ in weights.trunk)
        seen = np.zeros((rows * TRUNK_CELL, columns * TRUNK_CELL * 3), np.uint8)
        logits = np.zeros((rows, columns, settings.proposals_per_trunk_cell), np.float32)
        occupied = np.zeros((rows, columns), bool)
        row, column, inner_row, inner_column, anchor = np.indices(
            (rows, columns, 2, 2, len(settings.anchors)), np.int32
        )
        places = np.stack([2 * row + inner_row, 2 * column + inner_column, anchor], axis=-1).reshape(-1, 3)
        points = (places[:, 1::-1] + 0.5) * CELL
        eligible = ((points >= np.subtract(area[:2], CELL)) & (points <= np.add(area[2:], CELL))).all(axis=1)
        head = (
            aligned_zeros((2 * rows, 2 * columns, padded(settings.head_width))),
            np.zeros((2 * rows, 2 * columns), bool),
            np.zeros((len(places), 4), np.float32),
            np.zeros(len(places), bool),
        )
        # Plain tuples, since numba takes far longer to recognise named ones.
        self._arguments = (
            (weights.fine, weights.trunk, weights.presence, weights.local, weights.head, weights.encoder),
            (places, eligible, np.array(settings.anchors, np.float32), np.array(settings.dilations)),
            (border, settings.window, settings.glimpse, settings.max_proposals),
            (seen, maps, logits, occupied, head, tuple(GlimpseMemory.empty(settings.glimpse, settings.what_dim))),
        )
        self._is_new = True
        self._frame_shape = (*frame_size, 3)

    def propose(self, frame: np.ndarray) -> Proposals:
        if frame.shape != self._frame_shape or frame.dtype != np.uint8:  # The kernels do not check their indices.
            raise ValueError(f"Expected a uint8 frame of shape {self._frame_shape}; got {frame.dtype} {frame.shape}")
        if not frame.flags.carray:
            frame = np.array(frame, order="C")  # A strided or read-only array would have every kernel compiled again.
        found = _propose(frame, self._is_new, *self._arguments)
        self._is_new = False
        return found


@kernel
def _propose(frame: np.ndarray, is_new: bool, weights: tuple, layout: tuple, sizes: tuple, state: tuple) -> Proposals:
    fine_layer, trunk_layers, presence_layer, local_layer, head_layers, encoder_layers = weights
    places, eligible, anchors, dilations = layout
    border, window, glimpse, limit = sizes
    seen, maps, logits, occupied, head_arrays, glimpse_arrays = state
    pixels, head = frame.reshape(len(frame), -1), HeadMemory(*head_arrays)

    fine, trunk = update_maps(
        pixels, seen, is_new, maps, border, logits, occupied, fine_layer, trunk_layers, presence_layer, dilations
    )
    forget(head, fine, trunk, window, logits.shape[2])
    proposals = choose(logits.reshape(-1), occupied.reshape(-1), eligible, limit)
    update_local(head, proposals, places, maps[0], border, window, local_layer)
    update_boxes(head, proposals, places, maps[-1], border, anchors, head_layers)
    boxes, scores = vote(proposals, head.boxes, logits)
    return boxes, scores, encode(pixels, boxes, glimpse, encoder_layers, GlimpseMemory(*glimpse_arrays))
