"""Agents that play from object vectors."""

from ocperception.agents.agent import Agent
from ocperception.agents.dqn.dueling_dqn import DuelingDQN
from ocperception.agents.features import RelativeFeatures, SetFeatures, TokenFeatures
from ocperception.agents.saved import load_agent
from ocperception.agents.training import train_agent
from ocperception.agents.transfer import evaluate_transfer

__all__ = [
    "Agent",
    "DuelingDQN",
    "RelativeFeatures",
    "SetFeatures",
    "TokenFeatures",
    "evaluate_transfer",
    "load_agent",
    "train_agent",
]
