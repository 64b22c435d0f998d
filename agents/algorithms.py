"""Every kind of agent, in one table. To add an algorithm, add an entry to `ALGORITHMS`.

Classes are named as `module:Class` and imported on first use, since they build on what reads this table.
"""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ocperception.agents.recipe import AgentRecipe
from ocperception.core.checks import check_choice
from ocperception.core.extras import needs
from ocperception.games import find_game


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    """How one kind of agent is trained and opened.

    Args:
        name: What `--algorithm` and `agent.json` call it.
        agent: Its subclass of `Agent`.
        trainer: Its `Trainer`; None if another command than `agent train` makes it.
        extra: The extra of this package that it needs.
        refinement: Changes to its recipe for a second run; None if it cannot go on from a trained agent.
    """

    name: str
    agent: str
    trainer: str | None = None
    extra: str = "agents"
    refinement: Mapping[str, Any] | None = None

    def load(self, path: str) -> Any:
        """Import one of its classes, or say which extra is missing."""
        with needs(self.extra, self.name):
            return pkgutil.resolve_name(path)


@dataclass(frozen=True, kw_only=True)
class SB3Algorithm(Algorithm):
    """One of SB3's kind, which needs no code of ours.

    Args:
        model: Its class. Only a subclass of `DQN` can have a `refinement`.
        recipe: Its default settings.
        policy: The name of its policy, among the class's `policy_aliases`.
        crowd_changes: Changes to the recipe for games with several objects of a class.
        study_changes: Changes to the recipe for the short tasks of `refactor`, which brings its own network.
    """

    agent: str = "ocperception.agents.sb3.agent:SB3Agent"
    trainer: str | None = "ocperception.agents.sb3.trainer:SB3Trainer"
    model: str
    recipe: AgentRecipe
    policy: str = "MlpPolicy"
    crowd_changes: Mapping[str, Any] = field(default_factory=dict)
    study_changes: Mapping[str, Any] = field(default_factory=dict)

    def model_class(self) -> Any:
        return self.load(self.model)


_Q_LEARNING = {
    "gamma": 0.98,
    "n_steps": 3,
    "batch_size": 256,
    "buffer_size": 1_000_000,
    "learning_starts": 10_000,
    "train_freq": 1,
    "target_update_interval": 4_000,
    "exploration_fraction": 0.1,
    "exploration_final_eps": 0.01,
}
_POLICY_GRADIENT = {"gamma": 0.98, "gae_lambda": 0.9, "n_steps": 128, "n_epochs": 4, "ent_coef": 0.01}

_CROWD_Q_LEARNING: dict[str, Any] = {
    "steps": 200_000,
    "options": {
        "gamma": 0.98,
        "n_steps": 6,
        "buffer_size": 200_000,
        "learning_starts": 5_000,
        "target_update_interval": 1_000,
        "exploration_fraction": 0.15,
    },
}
# A second run from a trained Dueling DQN. Discounting makes an agent take risks to score sooner; heavy penalties,
# counted in full, undo that. From the start they would keep it from finding its attacks.
_REFINEMENT: dict[str, Any] = {
    "steps": 700_000,
    "learning_rate": 3e-4,
    "penalty_weight": 2.5,
    "options": {
        "huber_delta": 10.0,
        "learning_starts": 150_000,  # Updates from a small buffer would undo what the agent knows.
        "random_start": False,
        "exploration_initial_eps": 0.03,
        "exploration_final_eps": 0.005,
        "exploration_fraction": 0.3,
    },
}
_STUDY: dict[str, Any] = {"learning_rate": 1e-3, "network": {"net_arch": []}}
_STUDY_Q_LEARNING = {
    "gamma": 0.9,
    "batch_size": 64,
    "buffer_size": 30_000,
    "learning_starts": 1_000,
    "gradient_steps": 2,
    "target_update_interval": 1_000,
    "exploration_fraction": 0.4,
    "exploration_final_eps": 0.05,
}

_ENTRIES = (
    Algorithm(
        name="set-q",
        agent="ocperception.agents.set_q.agent:SetQAgent",
        trainer="ocperception.agents.set_q.trainer:SetQTrainer",
    ),
    SB3Algorithm(
        name="dueling-dqn",
        model="ocperception.agents.dqn.dueling_dqn:DuelingDQN",
        recipe=AgentRecipe(
            steps=900_000,
            envs=16,
            learning_rate=8e-4,
            network={"net_arch": [128, 128], "intercepts": True},
            options={
                **_Q_LEARNING,
                "gamma": 0.99,
                "gradient_steps": 2,
                "target_update_interval": 2_000,
                "prioritized": True,
            },
        ),
        crowd_changes=_CROWD_Q_LEARNING,
        refinement=_REFINEMENT,
    ),
    SB3Algorithm(
        name="dqn",
        model="stable_baselines3:DQN",
        recipe=AgentRecipe(
            steps=500_000, envs=16, learning_rate=8e-4, network={"net_arch": [128, 128]}, options=_Q_LEARNING
        ),
        study_changes={**_STUDY, "options": _STUDY_Q_LEARNING},
    ),
    SB3Algorithm(
        name="ppo",
        model="stable_baselines3:PPO",
        recipe=AgentRecipe(
            steps=1_000_000,
            envs=16,
            learning_rate=2e-3,
            network={"net_arch": [64, 64], "intercepts": True},
            options={**_POLICY_GRADIENT, "batch_size": 256},
        ),
        study_changes={**_STUDY, "options": {"gamma": 0.9, "gae_lambda": 0.95, "n_steps": 64, "batch_size": 128}},
    ),
    SB3Algorithm(
        name="qr-dqn",
        model="sb3_contrib:QRDQN",
        extra="contrib",
        recipe=AgentRecipe(
            steps=150_000,
            envs=16,
            learning_rate=1e-3,
            network={"net_arch": [128, 128], "n_quantiles": 16},
            options={**_Q_LEARNING, "batch_size": 128},
        ),
    ),
    SB3Algorithm(
        name="recurrent-ppo",
        model="sb3_contrib:RecurrentPPO",
        extra="contrib",
        policy="MlpLstmPolicy",
        recipe=AgentRecipe(
            steps=150_000,
            envs=16,
            learning_rate=2e-3,
            network={"net_arch": [64], "lstm_hidden_size": 64},
            options={**_POLICY_GRADIENT, "n_steps": 64, "batch_size": 256},
        ),
    ),
    Algorithm(name="rules", agent="ocperception.agents.rules.agent:RuleAgent"),
    Algorithm(name="gnn", agent="ocperception.agents.refactor.student:Student", extra="gnn"),
)
ALGORITHMS = {entry.name: entry for entry in _ENTRIES}


def algorithm_named(name: str) -> Algorithm:
    """Any other name than a key of `ALGORITHMS` raises a `ValueError` that lists them."""
    check_choice("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]


def sb3_algorithm(name: str) -> SB3Algorithm:
    entry = algorithm_named(name)
    assert isinstance(entry, SB3Algorithm)
    return entry


def trainable() -> tuple[str, ...]:
    """The names that `train_agent` takes."""
    return tuple(name for name, entry in ALGORITHMS.items() if entry.trainer)


def default_algorithm(game: str, refines: bool = False) -> str:
    """The Dueling DQN where its recipe was tuned, and to refine one. Elsewhere set-q learns more in less time."""
    return "dueling-dqn" if refines or find_game(game).checked else "set-q"
