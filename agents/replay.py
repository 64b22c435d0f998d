"""Kept for saved replay buffers, which name their class by this path. The code is in `dqn`."""

from ocperception.agents.dqn.replay import PrioritizedReplay

__all__ = ["PrioritizedReplay"]
