"""The released path of `refactor.envs.falling_digit`."""

from ocperception.agents.refactor.envs.falling_digit import FallingDigit

__all__ = ["FallingDigit"]
