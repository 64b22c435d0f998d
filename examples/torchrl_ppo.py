"""TorchRL's PPO on perceived objects. Needs `pip install torchrl`."""

import gymnasium as gym
import torch
import tyro
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import Compose, GymWrapper, InitTracker, RewardSum, SerialEnv, TransformedEnv
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from ocperception import MOCObjectWrapper


def main(
    game: str = "Pong", steps: int = 2_000_000, num_envs: int = 8, rollout: int = 128, seed: int = 1
) -> ProbabilisticActor:
    def make_env() -> GymWrapper:
        return GymWrapper(MOCObjectWrapper(gym.make(f"ALE/{game}-v5")), categorical_action_encoding=True)

    torch.manual_seed(seed)
    envs = TransformedEnv(SerialEnv(num_envs, make_env), Compose(InitTracker(), RewardSum()))
    envs.set_seed(seed)
    inputs, actions = envs.observation_spec["observation"].shape[-1], envs.action_spec.space.n
    logits = TensorDictModule(MLP(inputs, actions, num_cells=[256, 256]), ["observation"], ["logits"])
    actor = ProbabilisticActor(
        logits, "logits", distribution_class=torch.distributions.Categorical, return_log_prob=True
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[256, 256]))
    add_advantages = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic, clip_epsilon=0.1, entropy_coeff=0.01, critic_coeff=0.5)
    optimizer = torch.optim.Adam(ppo.parameters(), 5e-4)

    collector = Collector(envs, actor, frames_per_batch=num_envs * rollout, total_frames=steps)
    for batch in collector:
        for episode_return in batch["next", "episode_reward"][batch["next", "done"]].tolist():
            print(f"Return {episode_return:.0f}")
        with torch.no_grad():
            batch = add_advantages(batch).reshape(-1)
        for _ in range(4):
            for rows in torch.randperm(len(batch)).chunk(4):
                losses = ppo(batch[rows])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                optimizer.step()
    collector.shutdown()
    return actor


if __name__ == "__main__":
    tyro.cli(main)
