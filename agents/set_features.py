"""Kept for saved SB3 models, which name their extractor's class by this path. The code is in `features`."""

from ocperception.agents.features.sets import SetFeatures

__all__ = ["SetFeatures"]
