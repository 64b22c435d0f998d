"""Train on RAM objects, then play from pixels with the same weights."""

import torch
import tyro
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from ocperception import make_env
from ocperception.agents import DuelingDQN, RelativeFeatures


def main(game: str = "Boxing", steps: int = 100_000, episodes: int = 5, max_steps: int = 10_000) -> None:
    torch.set_num_threads(1)  # More threads slow a network this small down.
    env = make_env(game, source="ram")
    network = {
        "net_arch": [128, 128],
        "features_extractor_class": RelativeFeatures,
        "features_extractor_kwargs": {"schema": env.schema},
    }
    model = DuelingDQN(
        "MlpPolicy",
        env,
        learning_rate=5e-4,
        batch_size=128,
        train_freq=8,
        target_update_interval=2_000,
        policy_kwargs=network,
        seed=0,
    )
    model.learn(steps)

    for source in ("ram", "pixels"):
        game_env = Monitor(make_env(game, source=source, max_episode_steps=max_steps))
        game_env.reset(seed=1_000_000)
        mean, std = evaluate_policy(model, game_env, episodes)
        print(f"Return on {source}: {mean:.1f} (std {std:.1f}, {episodes} episodes)")


if __name__ == "__main__":
    tyro.cli(main)
