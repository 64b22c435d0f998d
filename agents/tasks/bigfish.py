"""The released path of `refactor.envs.bigfish`."""

from ocperception.agents.refactor.envs.bigfish import BigFish

__all__ = ["BigFish"]
