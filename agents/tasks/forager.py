"""The released path of `refactor.envs.forager`."""

from ocperception.agents.refactor.envs.forager import Forager

__all__ = ["Forager"]
