"""Where objects are as seen from the player. Every network and rule takes its offsets from here."""

from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.schema import APPEARANCE, FEATURES, SlotSchema

COLUMNS = (*FEATURES, *APPEARANCE)
PRESENT, X, Y, DX, DY, W, H = range(len(FEATURES))
PLACE, MOTION = slice(X, Y + 1), slice(DX, DY + 1)
RANGES = (4.0, 16.0, 64.0)
"""Pixels. A saturating offset at each range lets a small network tell single pixels apart up close."""


class EgocentricView:
    """Turns vectors into tables in pixels, with a row for each of `slot_names` and the player's first.

    Args:
        schema: That of the vectors. Without a class in the player's role, the first slot stands in.
        by_role: If False, the first slot is the player's whatever the roles say.
        centred: Count places from the frame's centre, not from its top left corner.
        zoom: The frame's pixels to one of the table's.

    Example:
        >>> view = EgocentricView(SlotSchema({"Ball": 1, "Player": 1}, features=("x",)))
        >>> view.slot_names, offsets(view.table(np.array([[0.5, 0.0]])))[0, :, 0].tolist()
        (('Player', 'Ball'), [0.0, 40.0])
    """

    def __init__(self, schema: SlotSchema, by_role: bool = True, *, centred: bool = False, zoom: int = 1) -> None:
        player = (by_role and schema.player_slot) or 0
        self.slots = np.argsort(np.arange(len(schema.slot_names)) != player, kind="stable")
        self.slot_names = tuple(schema.slot_names[slot] for slot in self.slots)
        self.classes = sorted(schema.classes, key=lambda kind: bool(player) and kind.name != self.slot_names[0])
        self._entries = np.arange(schema.slot_entries).reshape(len(self.slots), -1)[self.slots]
        scale, shift = schema.encoding().T[:2]
        units = 1 / (scale * np.where(np.isin(schema.features, FEATURES[1:]), zoom, 1))
        # From the centre, a unit is exactly half a side. Stored networks break ties by these very digits.
        self._shift, units = (0 * shift, units.round(3)) if centred else (shift, units)
        self._to_pixels = (np.equal.outer(schema.features, COLUMNS) * units[:, None]).astype(np.float32)

    def table(self, vectors: np.ndarray) -> np.ndarray:
        """(batch, slots, `COLUMNS`) from (batch, entries). A feature that the vector lacks is zero."""
        return (vectors.take(self._entries, axis=1).astype(np.float32, copy=False) - self._shift) @ self._to_pixels


def offsets(table: np.ndarray, origin: np.ndarray | None = None) -> np.ndarray:
    """(batch, slots, 2) pixels right of and below the player, or each `origin` (batch, 2)."""
    return table[..., PLACE] - (table[:, :1, PLACE] if origin is None else origin[:, None])


def distances(offsets: np.ndarray, present: np.ndarray, vertical_weight: float = 0.5) -> np.ndarray:
    """For ranking by nearness. What is above or below the player counts as nearer: it can be shot, or shoot."""
    sizes = np.abs(offsets, dtype=float)
    return np.where(present, sizes[..., 0] + vertical_weight * sizes[..., 1], np.inf)


def intercept(offset: Any, speed: Any, offset_across: Any, speed_across: Any) -> tuple[Any, Any, Any]:
    """Whether a straight course draws level with the player, after how many steps, and the offset across by then.

    It takes arrays or tensors. What does not approach has 0 steps.

    >>> [float(own) for own in intercept(offset=-20, speed=4, offset_across=-10, speed_across=3)]
    [1.0, 5.0, 5.0]
    """
    approaches = offset * speed < 0
    steps = -offset / (speed + (speed == 0)) * approaches
    return approaches, steps, offset_across + steps * speed_across


def check_layout(extractor: str, space: gym.Space, schema: SlotSchema, needed: tuple[str, ...]) -> None:
    """Refuse a schema that lacks the `needed` features, or that does not describe `space`."""
    if not set(needed) <= set(schema.features):
        raise ValueError(f"{extractor} needs the features {needed}; got {schema.features}")
    if space.shape != (len(schema.feature_names),):
        raise ValueError(
            f"The schema has {len(schema.feature_names)} entries, but observations have shape {space.shape}. "
            f"Pass the env's own schema. {extractor} takes no stacks."
        )
    if not isinstance(space, gym.spaces.Box) or not np.allclose((space.low, space.high), schema.bounds()):
        raise ValueError(
            f"The observations have other bounds than the schema's, so {extractor} would misread them. "
            "Pass the env's own schema, and leave out wrappers that normalise or rescale."
        )
