"""The algorithms that `train_agent` offers. To add one, add an entry to `ALGORITHMS`."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm

from ocperception.agents.recipe import AgentRecipe
from ocperception.core.checks import check_choice
from ocperception.core.extras import require_extra


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    """All that training, saving and loading need to know about one SB3 algorithm.

    Args:
        name: What `--algorithm` and `agent.json` call it.
        class_path: Its class, as `module:Class`. It is imported on first use.
        recipe: Its default settings.
        policy: The name of its policy, among the class's `policy_aliases`.
        extra: The extra of this package that installs the class, if it needs one.
        crowd_changes: Changes to the recipe for games with several objects of a class.
        refinement: Changes to the recipe for a second run, or None if there is none. Only for a subclass of `DQN`.
        has_action_values: Whether its network gives one value an action.
    """

    name: str
    class_path: str
    recipe: AgentRecipe
    policy: str = "MlpPolicy"
    extra: str | None = None
    crowd_changes: Mapping[str, Any] = field(default_factory=dict)
    refinement: Mapping[str, Any] | None = None
    has_action_values: bool = False

    def model_class(self) -> type[BaseAlgorithm]:
        """Import the class, or say which extra is missing."""
        if self.extra is not None:
            require_extra(self.class_path.partition(":")[0], self.extra, self.name)
        return pkgutil.resolve_name(self.class_path)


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

_ENTRIES = (
    Algorithm(
        name="dueling-dqn",
        class_path="ocperception.agents.dqn.dueling_dqn:DuelingDQN",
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
        has_action_values=True,
    ),
    Algorithm(
        name="ppo",
        class_path="stable_baselines3:PPO",
        recipe=AgentRecipe(
            steps=1_000_000,
            envs=16,
            learning_rate=2e-3,
            network={"net_arch": [64, 64], "intercepts": True},
            options={**_POLICY_GRADIENT, "batch_size": 256},
        ),
    ),
    Algorithm(
        name="qr-dqn",
        class_path="sb3_contrib:QRDQN",
        extra="contrib",
        recipe=AgentRecipe(
            steps=150_000,
            envs=16,
            learning_rate=1e-3,
            network={"net_arch": [128, 128], "n_quantiles": 16},
            options={**_Q_LEARNING, "batch_size": 128},
        ),
    ),
    Algorithm(
        name="recurrent-ppo",
        class_path="sb3_contrib:RecurrentPPO",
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
)
ALGORITHMS = {entry.name: entry for entry in _ENTRIES}


def algorithm_named(name: str) -> Algorithm:
    """The entry of an algorithm.

    Args:
        name: A key of `ALGORITHMS`. Any other raises a `ValueError` that lists them.
    """
    check_choice("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]
