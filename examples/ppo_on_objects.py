"""SB3's PPO on a game's perceived objects, through the plain SB3 API."""

from pathlib import Path

import gymnasium as gym
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.atari_wrappers import ClipRewardEnv
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.utils import LinearSchedule

from ocperception import MOCObjectWrapper
from ocperception.agents import RelativeFeatures, SetFeatures


def with_objects(env: gym.Env) -> gym.Env:
    return ClipRewardEnv(MOCObjectWrapper(env))  # SB3's Monitor lies beneath, and reports the game's own score.


def make_model(game: str, envs: int, seed: int, out: Path) -> PPO:
    env = make_vec_env(f"ALE/{game}-v5", envs, seed=seed, wrapper_class=with_objects, monitor_dir=str(out))
    schema = env.get_attr("schema")[0]
    # Optional, but offsets from the player make the task much easier.
    has_crowds = any(kind.capacity > 1 for kind in schema.classes)
    extractor, keywords = (SetFeatures, {}) if has_crowds else (RelativeFeatures, {"intercepts": True})
    features = {"features_extractor_class": extractor, "features_extractor_kwargs": {"schema": schema, **keywords}}
    return PPO(
        "MlpPolicy",
        env,
        learning_rate=LinearSchedule(2e-3, 0, 1),
        n_steps=256,
        batch_size=256,
        n_epochs=6,
        gamma=0.98,
        gae_lambda=0.9,
        ent_coef=0.005,
        policy_kwargs=features,
        seed=seed,
        device="cpu",
        verbose=1,
    )


def main(
    game: str = "Pong",
    steps: int = 600_000,
    envs: int = 8,
    episodes: int = 30,
    seed: int = 0,
    out: Path = Path("runs/ppo"),
) -> None:
    torch.set_num_threads(1)  # More threads slow a network this small down.
    model = make_model(game, envs, seed, out).learn(steps, log_interval=20)
    model.save(out / "ppo")

    held_out = make_vec_env(f"ALE/{game}-v5", min(envs, episodes), seed=1_000_000, wrapper_class=with_objects)
    mean, std = evaluate_policy(model, held_out, episodes)
    print(f"Return on pixels: {mean:.1f} (std {std:.1f}, {episodes} episodes)")


if __name__ == "__main__":
    tyro.cli(main)
