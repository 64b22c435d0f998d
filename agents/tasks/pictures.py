"""Temporary: import from `refactor.envs.pictures`."""

from ocperception.agents.refactor.envs.pictures import make_backgrounds

__all__ = ["make_backgrounds"]
