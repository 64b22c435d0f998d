"""SB3 features extractors over the object vector. Saved SB3 models name `RelativeFeatures` by this path."""

from ocperception.agents.features.relative import RelativeFeatures
from ocperception.agents.features.sets import SetFeatures
from ocperception.agents.features.tokens import TokenFeatures

__all__ = ["RelativeFeatures", "SetFeatures", "TokenFeatures"]
