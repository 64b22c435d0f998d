"""Agents that play from object vectors. They need the agents extra."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports
from ocperception.formats.upgrades.agent import register_moved_modules

if TYPE_CHECKING:
    from ocperception.agents.agent.agent import Agent
    from ocperception.agents.agent.loading import load_agent
    from ocperception.agents.concepts.decision import explain_decision
    from ocperception.agents.concepts.explanation import explain_agent
    from ocperception.agents.concepts.interventions import InterventionWrapper
    from ocperception.agents.concepts.names import input_names
    from ocperception.agents.concepts.rewards import ObjectRewardWrapper
    from ocperception.agents.dqn.dueling_dqn import DuelingDQN
    from ocperception.agents.features import RelativeFeatures, SetFeatures, TokenFeatures
    from ocperception.agents.learning.learn import learn
    from ocperception.agents.learning.scoring import evaluate_learned
    from ocperception.agents.rules.distill import distill_agent
    from ocperception.agents.set_q.settings import LearnSettings
    from ocperception.agents.training.train import train_agent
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
    "evaluate_transfer": "transfer",
    "explain_agent": "concepts.explanation",
    "explain_decision": "concepts.decision",
    "input_names": "concepts.names",
    "learn": "learning.learn",
    "load_agent": "agent.loading",
    "train_agent": "training.train",
}
__getattr__ = lazy_exports(__name__, {name: f"{__name__}.{home}" for name, home in _HOMES.items()}, "agents")
register_moved_modules(__name__)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
