"""The PPO of cleanrl_ppo.py on EnvPool. Needs `pip install envpool`."""

import envpool
import tyro
from cleanrl_ppo import train
from torch import nn

from ocperception import MOCVectorWrapper


def main(game: str = "Pong", steps: int = 2_000_000, num_envs: int = 8, rollout: int = 128, seed: int = 1) -> nn.Module:
    whole_frames = {"img_height": 210, "img_width": 160, "gray_scale": False, "stack_num": 1}
    pool = envpool.make(f"{game}-v5", env_type="gymnasium", num_envs=num_envs, seed=seed, **whole_frames)
    return train(MOCVectorWrapper(pool), steps, rollout, learning_rate=5e-4, seed=seed)


if __name__ == "__main__":
    tyro.cli(main)
