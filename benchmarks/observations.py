"""PPO through the plain SB3 API, from tokens or from planes, against random play on held-out seeds."""

import time
from typing import Any, Literal

import numpy as np
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from ocperception import make_env
from ocperception.agents import TokenFeatures
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, summarize


class Sampling:
    """The policy as PPO trains it: its actions are drawn, not the likeliest."""

    def __init__(self, model: PPO) -> None:
        self._model = model
        self.counts = np.zeros(model.action_space.n)

    def predict(self, observation: np.ndarray, *args: Any, **kwargs: Any) -> Any:
        action, _ = self._model.predict(observation, deterministic=False)
        self.counts[action] += 1
        return action, None


class Blind:
    """Takes each action as often as a policy has, without looking. Some games reward a bias alone."""

    def __init__(self, policy: Sampling) -> None:
        self._counts, self._rng = policy.counts, np.random.default_rng(0)

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        return self._rng.choice(len(self._counts), p=self._counts / self._counts.sum()), None


def main(
    game: str,
    observation: str,
    /,
    steps: int = 150_000,
    source: Literal["pixels", "ram"] = "pixels",
    include: tuple[str, ...] = (),
    learning_rate: float = 1e-3,
    episodes: int = 20,
    seed: int = 0,
) -> None:
    torch.set_num_threads(1)
    options = {"game": game, "observation": observation, "source": source, "include": include}
    envs = VecNormalize(make_vec_env(lambda: make_env(**options), 8, seed=seed), norm_obs=False, gamma=0.95)
    tokens = observation == "tokens"
    model = PPO(
        "MlpPolicy" if tokens else "CnnPolicy",
        envs,
        learning_rate=LinearSchedule(learning_rate, 0, 1),
        n_steps=64,
        batch_size=128,
        n_epochs=3,
        gamma=0.95,
        gae_lambda=0.9,
        ent_coef=0.01,
        policy_kwargs={"features_extractor_class": TokenFeatures} if tokens else {},
        seed=seed,
        device="cpu",
        verbose=1,
    )
    model.learn(steps, log_interval=10)
    print(f"Trained in {time.process_time() / 60:.1f} CPU minutes")
    env, trained = make_env(**options), Sampling(model)
    for name, policy in (("PPO", trained), ("Blind", Blind(trained)), ("Random", None)):
        result = summarize([play_episode(env, policy, HELD_OUT_SEED + episode) for episode in range(episodes)])
        print(name, {key: result[key] for key in ("mean", "std", "ci95", "cut_short")})


if __name__ == "__main__":
    tyro.cli(main)
