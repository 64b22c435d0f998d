"""Settings for each algorithm, and the SB3 objects that they make."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from ocperception.agents.dueling_dqn import DuelingDQN
from ocperception.agents.feature_env import VecFeatures
from ocperception.agents.features import RelativeFeatures
from ocperception.agents.set_features import SetFeatures
from ocperception.core.checks import check_choice, require_extra
from ocperception.core.schema import SlotSchema

Algorithm = Literal["dueling-dqn", "ppo", "qr-dqn", "recurrent-ppo"]
FEATURE_OPTIONS = ("intercepts", "waves", "aim")
"""The switches of `RelativeFeatures` and `SetFeatures`."""


@dataclass(frozen=True)
class Recipe:
    steps: int
    envs: int
    learning_rate: float
    """At the start; it falls linearly to zero."""
    network: dict[str, Any]
    """JSON values: the policy's sizes, and `FEATURE_OPTIONS` or the `nearest` of `SetFeatures`."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords for the algorithm's constructor."""
    penalty_weight: float = 1.0
    """Multiplies negative rewards during training. Reported returns are the game's own."""
    reward_unit: float = 1.0
    """Game points that count as 1."""
    max_reward: float = 100.0
    """In those units."""
    life_penalty: float = 0.0
    """For a lost life, in those units."""
    departures: tuple[tuple[str, float, float, float], ...] = ()
    """`class, top, bottom, reward`, in those units: for each such object that was last seen between those rows."""
    position_noise: float = 0.0
    dropout: float = 0.0
    occlusion: float = 0.0
    """These three go to `RAMObjectWrapper`."""
    always_fire: bool = False
    """Use only the actions that press the button."""
    mirror_row: float | None = None
    """See `Mirror`."""

    def changed(self, changes: dict[str, Any]) -> "Recipe":
        return replace(self, **{**changes, "options": self.options | changes.get("options", {})})

    def sized(self, steps: int, envs: int) -> "Recipe":
        if "learning_starts" in self.options:  # A short run must not end before it has learned anything.
            options = {"learning_starts": min(self.options["learning_starts"], steps // 4)}
        else:
            options = {"batch_size": min(self.options["batch_size"], self.options["n_steps"] * envs)}
        return self.changed({"steps": steps, "envs": envs, "options": options})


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

_RECIPES: dict[str, Recipe] = {
    "dueling-dqn": Recipe(
        900_000,
        16,
        8e-4,
        {"net_arch": [128, 128], "intercepts": True},
        {**_Q_LEARNING, "gamma": 0.99, "gradient_steps": 2, "target_update_interval": 2_000, "prioritized": True},
    ),
    "qr-dqn": Recipe(
        150_000, 16, 1e-3, {"net_arch": [128, 128], "n_quantiles": 16}, {**_Q_LEARNING, "batch_size": 128}
    ),
    "ppo": Recipe(
        1_000_000, 16, 2e-3, {"net_arch": [64, 64], "intercepts": True}, {**_POLICY_GRADIENT, "batch_size": 256}
    ),
    "recurrent-ppo": Recipe(
        150_000,
        16,
        2e-3,
        {"net_arch": [64], "lstm_hidden_size": 64},
        {**_POLICY_GRADIENT, "n_steps": 64, "batch_size": 256},
    ),
}
# For games with several objects of a class, whose points are large and come often.
_CROWD_REWARDS: dict[str, Any] = {"max_reward": 1.0, "life_penalty": 2.0}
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
_GAME_CHANGES: dict[tuple[str, str], dict[str, Any]] = {
    ("dueling-dqn", "AirRaid"): {"always_fire": True},
    # The game ends with the last bullet, but the vector does not say how many are left. So misses cost, as does a
    # duck that lands and eats bullets, and every hit pays, since spare bullets and flying ducks give no points.
    ("dueling-dqn", "Carnival"): {
        "network": {"net_arch": [128, 128], "nearest": 1, "aim": True},
        "reward_unit": 200.0,
        "departures": (("PlayerMissile", 0, 59, -0.6), ("PlayerMissile", 59, 180, 1.0), ("FlyingDuck", 165, 214, -4.0)),
        "options": {"gamma": 0.97, "n_steps": 8, "exploration_final_eps": 0.02},
    },
    ("dueling-dqn", "MsPacman"): {"reward_unit": 10.0, "max_reward": 5.0, "life_penalty": 5.0},
    # The detector loses the missile where it touches something, and sprites that the screen's edge cuts.
    ("dueling-dqn", "Riverraid"): {"steps": 300_000, "always_fire": True, "dropout": 0.05, "occlusion": 0.5},
    ("dueling-dqn", "SpaceInvaders"): {"always_fire": True},
    # Without the button, the agent learns that it cannot lose if it never serves. On pixels, players hide the ball.
    ("dueling-dqn", "Tennis"): {
        "steps": 200_000,
        "always_fire": True,
        "occlusion": 0.5,
        "options": {"n_steps": 6, "exploration_fraction": 0.2},
    },
    # A knockout ends the bout at 100 points however long it takes, so only punches taken lower the score.
    # The boxers' arms are not in the vector, so targets are noisy: replay them evenly.
    ("dueling-dqn", "Boxing"): {
        "steps": 400_000,
        "learning_rate": 1e-3,
        "network": {"net_arch": [128, 128], "waves": True},
        "penalty_weight": 1.5,
        "mirror_row": 106.0,
        "options": {
            "gamma": 0.98,
            "n_steps": 4,
            "prioritized": False,
            "gap_weight": 0.7,
            "huber_delta": 10.0,
            "learning_starts": 5_000,
            "train_freq": 4,
            "gradient_steps": 12,
            "target_update_interval": 1_000,
        },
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
_REFINEMENT_CHANGES: dict[str, dict[str, Any]] = {
    # By now the agent keeps its opponent on the ropes, and what is left to learn is the rare slip that frees him.
    # The shipped agent is refined twice.
    "Boxing": {
        "steps": 600_000,
        "learning_rate": 6e-4,
        "penalty_weight": 3.0,
        "options": {
            "prioritized": True,
            "learning_starts": 40_000,
            "gradient_steps": 8,
            "target_update_interval": 1_500,
        },
    },
}


def recipe_for(algorithm: str, game: str, schema: SlotSchema, refine: bool = False) -> Recipe:
    algorithm_class(algorithm)
    recipe = _RECIPES[algorithm]
    if any(kind.capacity > 1 for kind in schema.classes):
        recipe = recipe.changed(_CROWD_REWARDS).changed(_CROWD_Q_LEARNING if algorithm == "dueling-dqn" else {})
        recipe = replace(recipe, network={**_sizes(recipe.network), "nearest": 3})
    recipe = recipe.changed(_GAME_CHANGES.get((algorithm, game), {}))
    if "nearest" in recipe.network and (schema.classes[0].capacity > 1 or "present" not in schema.features):
        recipe = replace(recipe, network=_RECIPES[algorithm].network)  # `SetFeatures` cannot read such a vector.
    if not {"present", "y", "dy"} <= set(schema.features) or len(schema.slot_names) < 2:
        recipe = replace(recipe, mirror_row=None)
    return recipe.changed(_REFINEMENT).changed(_REFINEMENT_CHANGES.get(game, {})) if refine else recipe


def algorithm_class(algorithm: str) -> type[BaseAlgorithm]:
    check_choice("algorithm", algorithm, _RECIPES)
    if algorithm in ("dueling-dqn", "ppo"):
        return PPO if algorithm == "ppo" else DuelingDQN
    require_extra("sb3_contrib", "contrib", algorithm)
    from sb3_contrib import QRDQN, RecurrentPPO

    return QRDQN if algorithm == "qr-dqn" else RecurrentPPO


def policy_name(algorithm: str) -> str:
    return "MlpLstmPolicy" if algorithm == "recurrent-ppo" else "MlpPolicy"


def _sizes(network: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in network.items() if name not in (*FEATURE_OPTIONS, "nearest")}


def policy_keywords(network: dict[str, Any], schema: SlotSchema) -> dict[str, Any]:
    sizes = _sizes(network)
    if "nearest" in network:
        options = {"schema": schema, "nearest": network["nearest"], "aim": bool(network.get("aim"))}
        return {**sizes, "features_extractor_class": SetFeatures, "features_extractor_kwargs": options}
    extractor = {"schema": schema, **{name: bool(network.get(name)) for name in ("intercepts", "waves")}}
    if not {"dx", "dy"} <= set(schema.features):
        extractor["intercepts"] = False
    return {**sizes, "features_extractor_class": RelativeFeatures, "features_extractor_kwargs": extractor}


def build_model(
    algorithm: str, recipe: Recipe, env: VecEnv, schema: SlotSchema, seed: int, device: str
) -> BaseAlgorithm:
    """A model whose policy lacks the features extractor, which runs in its env. The weights are the same."""
    keywords = policy_keywords(recipe.network, schema)
    extractor: BaseFeaturesExtractor = keywords.pop("features_extractor_class")(
        env.observation_space, **keywords.pop("features_extractor_kwargs")
    )
    optimizer = {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    return algorithm_class(algorithm)(
        policy_name(algorithm),
        VecFeatures(env, extractor),
        learning_rate=LinearSchedule(recipe.learning_rate, 0.0, 1.0),
        policy_kwargs=keywords | optimizer,
        seed=seed,
        device=device,
        **recipe.options,
    )
