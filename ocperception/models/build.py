"""The model that some settings describe."""

from ocperception.core.architecture import ModelSettings, SpaceSettings
from ocperception.models.slot_attention.model import SlotAttention
from ocperception.models.space.model import Space


def build_model(settings: ModelSettings, frame_size: tuple[int, int]) -> Space | SlotAttention:
    return Space(settings, frame_size) if isinstance(settings, SpaceSettings) else SlotAttention(settings, frame_size)
