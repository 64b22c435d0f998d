"""Agents that play from object vectors."""

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.concepts.decision import explain_decision
from ocperception.agents.concepts.explanation import explain_agent
from ocperception.agents.concepts.interventions import InterventionWrapper
from ocperception.agents.concepts.reader import input_names
from ocperception.agents.concepts.rewards import ObjectRewardWrapper
from ocperception.agents.dqn.dueling_dqn import DuelingDQN
from ocperception.agents.features import RelativeFeatures, SetFeatures, TokenFeatures
from ocperception.agents.learning.learn import learn
from ocperception.agents.learning.scoring import evaluate_learned
from ocperception.agents.rules.distill import distill_agent
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.agents.train import train_agent
from ocperception.agents.transfer import evaluate_transfer

__all__ = [
    "Agent",
    "DuelingDQN",
    "InterventionWrapper",
    "LearnSettings",
    "ObjectRewardWrapper",
    "RelativeFeatures",
    "SetFeatures",
    "TokenFeatures",
    "distill_agent",
    "evaluate_learned",
    "evaluate_transfer",
    "explain_agent",
    "explain_decision",
    "input_names",
    "learn",
    "load_agent",
    "train_agent",
]
