"""Temporary: import from `training.progress`."""

from ocperception.agents.training.progress import Progress

__all__ = ["Progress"]
