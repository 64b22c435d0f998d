"""A bias, layer normalisation and a ReLU in one pass, forwards and backwards."""

import numpy as np

from ocperception.kernels.compiling import reordering_kernel

_NORM_EPS = np.float32(1e-5)


@reordering_kernel
def norm_and_relu(
    rows: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Normalises `rows` in place. Returns the activations, and the factor that each row was scaled by."""
    activations, scales = np.empty_like(rows), np.empty(len(rows), np.float32)
    width = np.float32(len(bias))
    for index in range(len(rows)):
        mean = variance = np.float32(0)
        for unit in range(len(bias)):
            rows[index, unit] += bias[unit]
            mean += rows[index, unit]
        mean /= width
        for unit in range(len(bias)):
            variance += (rows[index, unit] - mean) * (rows[index, unit] - mean)
        scales[index] = scale = np.float32(1) / np.sqrt(variance / width + _NORM_EPS)
        for unit in range(len(bias)):
            rows[index, unit] = normed = (rows[index, unit] - mean) * scale
            activations[index, unit] = max(normed * gain[unit] + shift[unit], np.float32(0))
    return activations, scales


@reordering_kernel
def back_through_norm(
    error: np.ndarray, activations: np.ndarray, normed: np.ndarray, scales: np.ndarray, gain: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Carries `error` back in place. Returns the gradients of the linear bias, the gain and the shift."""
    of_bias, of_gain, of_shift = np.zeros_like(gain), np.zeros_like(gain), np.zeros_like(gain)
    width = np.float32(len(gain))
    for index in range(len(error)):
        for unit in range(len(gain)):
            error[index, unit] *= np.float32(activations[index, unit] > 0)
        for unit in range(len(gain)):
            of_shift[unit] += error[index, unit]
            of_gain[unit] += error[index, unit] * normed[index, unit]
        mean = along = np.float32(0)
        for unit in range(len(gain)):
            mean += error[index, unit] * gain[unit]
            along += error[index, unit] * gain[unit] * normed[index, unit]
        mean, along, scale = mean / width, along / width, scales[index]
        for unit in range(len(gain)):
            error[index, unit] = scale * (error[index, unit] * gain[unit] - mean - normed[index, unit] * along)
            of_bias[unit] += error[index, unit]
    return of_bias, of_gain, of_shift
