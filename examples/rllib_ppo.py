"""RLlib's PPO on perceived objects. Needs `pip install "ray[rllib]"`."""

import gymnasium as gym
import tyro
from ray.rllib.algorithms.ppo import PPOConfig
from ray.tune import register_env

from ocperception import MOCObjectWrapper


def main(game: str = "Pong", steps: int = 2_000_000, runners: int = 4, batch: int = 1024, seed: int = 1) -> dict:
    register_env("objects", lambda config: MOCObjectWrapper(gym.make(f"ALE/{game}-v5")))
    algorithm = (
        PPOConfig()
        .environment("objects", clip_rewards=True)
        .env_runners(num_env_runners=runners)
        .training(train_batch_size_per_learner=batch, minibatch_size=batch // 4, num_epochs=4, lr=5e-4, lambda_=0.95)
        .debugging(seed=seed)
        .build_algo()
    )
    for played in range(batch, steps + batch, batch):
        result = algorithm.train()
        print(f"Step {played}: return {result['env_runners'].get('episode_return_mean', float('nan')):.1f}")
    algorithm.stop()
    return result


if __name__ == "__main__":
    tyro.cli(main)
