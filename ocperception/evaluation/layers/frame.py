"""One frame with the layers behind each of its pixels."""

from dataclasses import dataclass

import numpy as np

LAYERS = {"P0": 0x01, "M0": 0x02, "P1": 0x04, "M1": 0x08, "BL": 0x10, "PF": 0x20}
"""The bits of the two players, their missiles, the ball and the playfield."""
P0, M0, P1, M1, BL, PF = LAYERS.values()
SPRITE_LAYERS = P0 | M0 | P1 | M1 | BL
SCORE_MODE, PLAYFIELD_FIRST = 0x40, 0x80
BACKGROUND, PLAYFIELD, FIRST_PLAYER, SECOND_PLAYER = range(4)
WIDTH, _MAX_HEIGHT = 160, 300


def _top(layers: int, is_right: bool) -> tuple[int, int]:
    """The layer that the console shows, and the register that colours it."""
    players = [(P0, FIRST_PLAYER), (M0, FIRST_PLAYER), (P1, SECOND_PLAYER), (M1, SECOND_PLAYER)]
    if layers & PLAYFIELD_FIRST:
        order = [(BL, PLAYFIELD), (PF, PLAYFIELD), *players]
    elif layers & SCORE_MODE:  # Each half of the playfield takes a player's colour, and its rank.
        order = [*players, (BL, PLAYFIELD)]
        order.insert(4 if is_right else 2, (PF, SECOND_PLAYER if is_right else FIRST_PLAYER))
    else:
        order = [*players, (BL, PLAYFIELD), (PF, PLAYFIELD)]
    return next(((layer, register) for layer, register in order if layers & layer), (0, BACKGROUND))


_TOP_LAYER, _REGISTER = np.array([_top(own, right) for right in (False, True) for own in range(256)], np.uint8).T
_HALF = np.tile(np.repeat(np.array([0, 256], np.uint16), WIDTH // 2), _MAX_HEIGHT)
"""For each flat place, where its half of the screen begins in the two tables above."""


@dataclass(frozen=True)
class LayeredFrame:
    """All but the palette are of shape (height, 160).

    Args:
        palette: (256, 3), the RGB value of each index.
        shown: Each pixel's index in the palette.
        layers: The bits of the `LAYERS` that are lit, seen or not, and of the playfield's two modes.
        copies: A player's bit across the whole width of each of its copies, which keeps a sprite's parts together.
        colors: The four colour registers, a byte each.
    """

    palette: np.ndarray
    shown: np.ndarray
    layers: np.ndarray
    copies: np.ndarray
    colors: np.ndarray

    def rgb(self) -> np.ndarray:
        return self.palette.take(self.shown, axis=0)

    def mask(self, layer: str) -> np.ndarray:
        """Where one of `LAYERS` is lit, seen or not."""
        return self.layers & LAYERS[layer] > 0

    def colors_from_layers(self, places: np.ndarray | slice, without: int = 0) -> np.ndarray:
        """The palette indices that the layers give at flat `places`, if those in `without` were off."""
        registers = _REGISTER.take(_HALF[places] + (self.layers.ravel()[places] & (255 - without)))
        return (self.colors.ravel()[places] >> 8 * registers).astype(np.uint8)

    def top_layers(self, places: np.ndarray) -> np.ndarray:
        return _TOP_LAYER.take(_HALF[places] + self.layers.ravel()[places])
