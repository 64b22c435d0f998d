"""A bundle's tensors, folded and laid out for the kernels."""

from collections.abc import Mapping

import numpy as np

from ocperception.core.architecture import BATCH_NORM_EPS, SpaceSettings
from ocperception.kernels.block import Block, FloatRows
from ocperception.perception.cpu.matmul import Layer, pack_layer
from ocperception.perception.cpu.vectors import padded


class Convolution(Block):
    """It is split in two, since far fewer inputs are new than outputs."""

    spread: Layer
    """From one input cell to what it adds to its readers, tap after tap."""
    bias: FloatRows
    """(1, outputs), which the sum of the taps starts from."""


class PackedWeights(Block):
    fine: Layer
    trunk: tuple[Convolution, ...]
    presence: Layer
    window: tuple[Layer, ...]
    """The part of the where head's first layer that reads fine features, by tap."""
    kinds: FloatRows
    """What each of a cell's proposals adds to that layer. `head` starts with its part for the trunk."""
    head: tuple[Layer, ...]
    encoder: tuple[Layer, ...]


def pack_weights(tensors: Mapping[str, np.ndarray], settings: SpaceSettings) -> PackedWeights:
    """Checks every shape, since the kernels do not check their indices."""

    def take(name: str, *shape: int) -> np.ndarray:
        tensor = tensors[name]
        if tensor.shape != shape or not np.isfinite(tensor).all():
            raise ValueError(f"{name} must be finite with shape {shape} for these settings; it has {tensor.shape}")
        return tensor.astype(np.float64)

    def folded(name: str, inputs: int, outputs: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """(outputs, taps, inputs) and the bias, with the batch norm in them."""
        gain = take(f"{name}.norm.weight", outputs) / np.sqrt(
            take(f"{name}.norm.running_var", outputs) + BATCH_NORM_EPS
        )
        bias = take(f"{name}.norm.bias", outputs) - gain * take(f"{name}.norm.running_mean", outputs)
        weight = take(f"{name}.conv.weight", outputs, inputs, size, size).reshape(outputs, inputs, -1)
        return weight.swapaxes(1, 2) * gain[:, None, None], bias

    def convolution(depth: int) -> Convolution:
        weight, bias = folded(f"proposer.trunk.{depth}", trunk if depth else fine, trunk, 3 if depth else 4)
        by_tap = np.pad(weight.swapaxes(0, 1), ((0, 0), (0, padded(trunk) - trunk), (0, 0)))
        start = np.pad(bias, (0, padded(trunk) - trunk))[None]
        return Convolution(spread=pack_layer(np.vstack(list(by_tap))), bias=start)

    def dense(name: str, inputs: int, outputs: int, kept: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Inference keeps the means and drops the spreads."""
        return take(f"{name}.weight", outputs, inputs)[:kept], take(f"{name}.bias", outputs)[:kept]

    fine, trunk, what = settings.fine_channels, settings.trunk_channels, settings.what_dim
    head, coder, taps = settings.head_width, settings.coder_width, settings.window**2
    pixels, pixel_bias = folded("proposer.fine", 3, fine, 4)
    first, first_bias = dense("proposer.head.0", settings.head_inputs, head)
    local, features, kinds = np.split(first, [taps * fine, taps * fine + trunk], axis=1)
    return PackedWeights(
        fine=pack_layer(pixels.reshape(fine, -1) / 255, pixel_bias, relu=True),
        trunk=tuple(map(convolution, range(len(settings.dilations) + 1))),
        presence=pack_layer(*dense("proposer.presence", trunk, settings.proposals_per_trunk_cell), narrow=True),
        window=tuple(map(pack_layer, np.split(local, taps, axis=1))),
        kinds=pack_layer(kinds).weights,
        head=(
            pack_layer(features, first_bias),
            pack_layer(*dense("proposer.head.2", head, head), relu=True),
            pack_layer(*dense("proposer.head.4", head, 10, kept=4), narrow=True),
        ),
        encoder=(
            pack_layer(*dense("coder.encoder.0", settings.encoder_inputs, coder), relu=True),
            pack_layer(*dense("coder.encoder.2", coder, coder), relu=True),
            pack_layer(*dense("coder.encoder.4", coder, 2 * what, kept=what)),
        ),
    )
