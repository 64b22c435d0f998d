"""Kept for saved SB3 models, which name their policy's class by this path. The code is in `dqn`."""

from ocperception.agents.dqn.dueling_dqn import DuelingDQN
from ocperception.agents.dqn.policy import DuelingHead, DuelingPolicy, DuelingQNetwork

__all__ = ["DuelingDQN", "DuelingHead", "DuelingPolicy", "DuelingQNetwork"]
