"""The envs in which an agent trains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor

from ocperception.agents.agent.mirror import Mirror, MirroredEnv
from ocperception.agents.concepts.rewards import ObjectReward, ObjectRewardWrapper
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3.rewards import TrainingRewards
from ocperception.envs.make import ObjectSource, make_env
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.envs.wrappers.bundle_choice import NO_BUNDLE
from ocperception.envs.wrappers.twin_choice import has_twin
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.formats.store import shipped
from ocperception.perception.bundle.bundle import load_bundle


def default_source(game: str, bundle: str | None) -> ObjectSource:
    """RAM, unless only pixels can fill the bundle's slots."""
    has_bundle = bundle is not None or game in shipped("bundle")
    return "pixels" if has_bundle and not has_twin(game, bundle) else "ram"


@dataclass(frozen=True, kw_only=True)
class EnvSettings:
    """The game as an agent will see it. The fields are those of `train_agent`."""

    game: str
    source: ObjectSource
    bundle: str | None
    features: Sequence[str] | None
    frame_skip: int

    def make(self, **noise: Any) -> BaseObjectWrapper:
        """The plain env, with the game's own actions and rewards."""
        return make_env(
            self.game,
            source=self.source,
            bundle=self.bundle,
            device="cpu",
            features=self.features,
            frameskip=self.frame_skip,
            **noise,
        )

    def bundle_input(self) -> Fingerprinted:
        """The bundle in use, as a resumed run knows it."""
        used = self.bundle or (f"ALE/{self.game}-v5" if self.source == "pixels" else None)
        return Fingerprinted(
            self.bundle, None if used in (None, NO_BUNDLE) else load_bundle(used, device="cpu").fingerprint
        )

    def make_for_training(
        self, recipe: AgentRecipe, actions_used: np.ndarray, mirror: Mirror | None, reward: ObjectReward | None = None
    ) -> gym.Env:
        """The env with the recipe's noise and rewards, in which action `i` is the game's `actions_used[i]`."""
        noise = {"position_noise": recipe.position_noise, "dropout": recipe.dropout, "occlusion": recipe.occlusion}
        plain = self.make(**noise) if self.source == "ram" else self.make()
        env: gym.Env = Monitor(plain)
        if mirror is not None:
            env = MirroredEnv(env, mirror, plain.schema)
        env = gym.wrappers.TransformAction(env, actions_used.__getitem__, gym.spaces.Discrete(len(actions_used)))
        env = TrainingRewards(env, recipe)
        return env if reward is None else ObjectRewardWrapper(env, reward)
