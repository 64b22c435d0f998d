"""Agents that play from object vectors. They need the agents extra."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports
from ocperception.formats.upgrades.agent import register_moved_modules

if TYPE_CHECKING:
    from ocperception.agents.agent.agent import Agent as Agent
    from ocperception.agents.agent.loading import load_agent as load_agent
    from ocperception.agents.concepts.decision import explain_decision as explain_decision
    from ocperception.agents.concepts.explanation import explain_agent as explain_agent
    from ocperception.agents.concepts.interventions import InterventionWrapper as InterventionWrapper
    from ocperception.agents.concepts.names import input_names as input_names
    from ocperception.agents.concepts.rewards import ObjectRewardWrapper as ObjectRewardWrapper
    from ocperception.agents.dqn.dueling_dqn import DuelingDQN as DuelingDQN
    from ocperception.agents.features import RelativeFeatures as RelativeFeatures
    from ocperception.agents.features import SetFeatures as SetFeatures
    from ocperception.agents.features import TokenFeatures as TokenFeatures
    from ocperception.agents.learning.learn import learn as learn
    from ocperception.agents.learning.scoring import evaluate_learned as evaluate_learned
    from ocperception.agents.rules.distill import distill_agent as distill_agent
    from ocperception.agents.set_q.settings import LearnSettings as LearnSettings
    from ocperception.agents.training.train import train_agent as train_agent
    from ocperception.agents.transfer.evaluation import evaluate_transfer as evaluate_transfer

_HOMES = {
    "Agent": "agent.agent",
    "DuelingDQN": "dqn.dueling_dqn",
    "InterventionWrapper": "concepts.interventions",
    "LearnSettings": "set_q.settings",
    "ObjectRewardWrapper": "concepts.rewards",
    "RelativeFeatures": "features",
    "SetFeatures": "features",
    "TokenFeatures": "features",
    "distill_agent": "rules.distill",
    "evaluate_learned": "learning.scoring",
    "evaluate_transfer": "transfer.evaluation",
    "explain_agent": "concepts.explanation",
    "explain_decision": "concepts.decision",
    "input_names": "concepts.names",
    "learn": "learning.learn",
    "load_agent": "agent.loading",
    "train_agent": "training.train",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES, "agents")
register_moved_modules(__name__)
