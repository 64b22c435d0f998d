"""SB3's PPO on Pong's perceived objects, through the plain SB3 API."""

from pathlib import Path

import torch
import tyro
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.utils import LinearSchedule

from ocperception import MOCObjectWrapper
from ocperception.agents import RelativeFeatures


def main(steps: int = 600_000, envs: int = 8, episodes: int = 30, seed: int = 0, out: Path = Path("runs/ppo")) -> None:
    torch.set_num_threads(1)  # More threads slow a network this small down.
    env = make_vec_env("ALE/Pong-v5", envs, seed=seed, wrapper_class=MOCObjectWrapper, monitor_dir=str(out))
    # Optional, but offsets and intercepts make the task much easier.
    features = {
        "features_extractor_class": RelativeFeatures,
        "features_extractor_kwargs": {"schema": env.get_attr("schema")[0], "intercepts": True},
    }
    model = PPO(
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
    model.learn(steps, log_interval=20).save(out / "ppo")

    played = load_results(str(out))
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(played.l.cumsum(), played.r, ".", alpha=0.3, label="episode")
    axes.plot(played.l.cumsum(), played.r.rolling(20, min_periods=1).mean(), label="mean of 20")
    axes.set(xlabel="Steps in finished episodes", ylabel="Return", title="PPO on perceived Pong objects")
    axes.legend()
    figure.savefig(out / "curve.png", dpi=110)

    held_out = make_vec_env("ALE/Pong-v5", min(envs, episodes), seed=1_000_000, wrapper_class=MOCObjectWrapper)
    mean, std = evaluate_policy(model, held_out, episodes)
    print(f"Return on pixels: {mean:.1f} (std {std:.1f}, {episodes} episodes)")


if __name__ == "__main__":
    tyro.cli(main)
