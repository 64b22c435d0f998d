"""A stand-in for motion in still pictures: what a background autoencoder fails to reconstruct."""

import numpy as np
import torch
from scipy import ndimage

from ocperception.core.architecture import SpaceSettings
from ocperception.models.space.background import AutoencoderBackground

_STEPS, _BATCH = 2000, 16
_MIN_ERROR = 0.3
"""Summed over the colour differences, which the shading of a photo changes little."""
_MIN_AREA = 24


class Residual:
    sample_size = 3000

    def fit(self, frames: np.ndarray) -> None:
        self._model = AutoencoderBackground(SpaceSettings(background_dim=4), (frames.shape[1], frames.shape[2]))
        optimizer = torch.optim.Adam(self._model.parameters(), 3e-3)
        for _ in range(_STEPS):
            optimizer.zero_grad()
            # The root of the error lets the autoencoder give up on small things that are far off.
            errors = self._errors(frames[torch.randint(len(frames), (_BATCH,))])
            (errors.abs().sum(dim=3) + 0.02).sqrt().mean().backward()
            optimizer.step()

    def _errors(self, frames: np.ndarray) -> torch.Tensor:
        images = torch.from_numpy(frames) / 255
        return images - self._model(images).colors[:, 0]

    @torch.no_grad()
    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        errors = self._errors(stack[time, None])[0].numpy()
        large = np.abs(errors - errors.mean(axis=2, keepdims=True)).sum(axis=2) > _MIN_ERROR
        specks, _ = ndimage.label(large, np.ones((3, 3)))
        return large & (np.bincount(specks.ravel()) >= _MIN_AREA)[specks]
