"""What the extractors share."""

import gymnasium as gym

from ocperception.core.schema import SlotSchema

RANGES = (4.0, 16.0, 64.0)
"""Pixels. A saturating offset at each range lets a small network tell single pixels apart up close."""


def check_layout(extractor: str, space: gym.Space, schema: SlotSchema, needed: tuple[str, ...]) -> None:
    """Refuse a schema that lacks the `needed` features, or that does not describe `space`."""
    if not set(needed) <= set(schema.features):
        raise ValueError(f"{extractor} needs the features {needed}; got {schema.features}")
    if space.shape != (len(schema.feature_names),):
        raise ValueError(
            f"The schema has {len(schema.feature_names)} entries, but observations have shape {space.shape}. "
            "Pass the env's own schema."
        )
