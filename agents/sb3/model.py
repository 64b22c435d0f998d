"""The SB3 model that a recipe describes."""

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from ocperception.agents.algorithms import sb3_algorithm
from ocperception.agents.features.vec_env import VecFeatures
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3.networks import policy_keywords
from ocperception.core.schema import SlotSchema


def build_model(
    algorithm: str, recipe: AgentRecipe, env: VecEnv, schema: SlotSchema, seed: int, device: str
) -> BaseAlgorithm:
    """A model whose policy lacks the features extractor, which runs in its env. The weights are the same."""
    entry = sb3_algorithm(algorithm)
    keywords = policy_keywords(recipe.network, schema)
    extractor: BaseFeaturesExtractor = keywords.pop("features_extractor_class")(
        env.observation_space, **keywords.pop("features_extractor_kwargs")
    )
    optimizer = {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    return entry.model_class()(
        entry.policy,
        VecFeatures(env, extractor),
        learning_rate=LinearSchedule(recipe.learning_rate, 0.0, 1.0),
        policy_kwargs=keywords | optimizer,
        seed=seed,
        device=device,
        **recipe.options,
    )
