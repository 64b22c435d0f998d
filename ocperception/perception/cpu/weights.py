"""A bundle's tensors, folded and laid out for the kernels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ocperception.core.architecture import BATCH_NORM_EPS, SpaceSettings
from ocperception.perception.cpu.matmul import pack_layer


@dataclass(frozen=True, eq=False)
class PackedWeights:
    convolutions: tuple[np.ndarray, ...]
    """The fine layer, then the trunk."""
    presence: np.ndarray
    local: np.ndarray
    """The part of the where head's first layer that reads fine features."""
    head: tuple[np.ndarray, ...]
    encoder: tuple[np.ndarray, ...]


def pack_weights(tensors: Mapping[str, np.ndarray], settings: SpaceSettings) -> PackedWeights:
    """Checks every shape, since the kernels do not check their indices."""

    def take(name: str, *shape: int) -> np.ndarray:
        tensor = tensors[name]
        if tensor.shape != shape or not np.isfinite(tensor).all():
            raise ValueError(f"{name} must be finite with shape {shape} for these settings; it has {tensor.shape}")
        return tensor.astype(np.float64)

    def convolution(name: str, inputs: int, outputs: int, size: int, input_scale: float = 1.0) -> np.ndarray:
        gain = take(f"{name}.norm.weight", outputs) / np.sqrt(
            take(f"{name}.norm.running_var", outputs) + BATCH_NORM_EPS
        )
        bias = take(f"{name}.norm.bias", outputs) - gain * take(f"{name}.norm.running_mean", outputs)
        weight = take(f"{name}.conv.weight", outputs, inputs, size, size).transpose(0, 2, 3, 1).reshape(outputs, -1)
        return pack_layer(weight * gain[:, None] * input_scale, bias)

    def dense(name: str, inputs: int, outputs: int, kept: int | None = None) -> np.ndarray:
        return pack_layer(take(f"{name}.weight", outputs, inputs)[:kept], take(f"{name}.bias", outputs)[:kept])

    def mlp(name: str, inputs: int, width: int, outputs: int, kept: int) -> tuple[np.ndarray, ...]:
        """Inference keeps the means and drops the spreads."""
        return (
            dense(f"{name}.0", inputs, width),
            dense(f"{name}.2", width, width),
            dense(f"{name}.4", width, outputs, kept),
        )

    fine, trunk, what = settings.fine_channels, settings.trunk_channels, settings.what_dim
    _, *later = mlp("proposer.head", settings.head_inputs, settings.head_width, 10, kept=4)
    local, rest = np.split(tensors["proposer.head.0.weight"], [settings.window**2 * fine], axis=1)
    bias = tensors["proposer.head.0.bias"]
    return PackedWeights(
        convolutions=(
            convolution("proposer.fine", 3, fine, 4, input_scale=1 / 255),
            convolution("proposer.trunk.0", fine, trunk, 4),
            *(convolution(f"proposer.trunk.{depth + 1}", trunk, trunk, 3) for depth in range(len(settings.dilations))),
        ),
        presence=dense("proposer.presence", trunk, settings.proposals_per_trunk_cell),
        local=pack_layer(local, bias),
        head=(pack_layer(rest, np.zeros_like(bias)), *later),
        encoder=mlp("coder.encoder", settings.encoder_inputs, settings.coder_width, 2 * what, kept=what),
    )
