"""Agents that play from object vectors."""

from ocperception.agents.dueling_dqn import DuelingDQN
from ocperception.agents.features import RelativeFeatures
from ocperception.agents.saved import load_agent
from ocperception.agents.set_features import SetFeatures
from ocperception.agents.training import train_agent
from ocperception.agents.transfer import evaluate_transfer

__all__ = ["DuelingDQN", "RelativeFeatures", "SetFeatures", "evaluate_transfer", "load_agent", "train_agent"]
