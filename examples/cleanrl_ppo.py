"""PPO in one file, in CleanRL's style, on ALE's native vector env or with the usual Atari wrappers."""

import gymnasium as gym
import numpy as np
import torch
import tyro
from stable_baselines3.common import atari_wrappers as atari
from torch import nn
from torch.distributions import Categorical

from ocperception import MOCObjectWrapper, MOCVectorWrapper

GAMMA, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT, EPOCHS, MINIBATCHES = 0.99, 0.95, 0.1, 0.01, 4, 4
SAME_STEP = gym.vector.AutoresetMode.SAME_STEP


def make_native_envs(game: str, observation: str, num_envs: int) -> gym.vector.VectorEnv:
    whole_frames = {"img_height": 210, "img_width": 160, "grayscale": False, "stack_num": 1, "maxpool": False}
    envs = gym.make_vec(f"ALE/{game}-v5", num_envs, reward_clipping=False, autoreset_mode=SAME_STEP, **whole_frames)
    return MOCVectorWrapper(envs, observation=observation)


def make_env(game: str, observation: str) -> gym.Env:
    env = gym.make(f"{game}NoFrameskip-v4")
    env = atari.MaxAndSkipEnv(atari.NoopResetEnv(env, noop_max=30), skip=4)
    if "FIRE" in env.unwrapped.get_action_meanings():
        env = atari.FireResetEnv(env)
    env = MOCObjectWrapper(env, observation=observation)  # In place of ResizeObservation and GrayscaleObservation.
    return gym.wrappers.FrameStackObservation(env, 4)


def make_network(space: gym.spaces.Box, actions: int) -> nn.Module:
    """It gives a logit for each action, and then the value."""
    if space.dtype == np.uint8:  # Planes take the usual CNN, with a channel for each step and class.
        body = [nn.Flatten(1, -3), nn.LazyConv2d(32, 8, 4), nn.ReLU()]
        body += [nn.Conv2d(32, 64, 4, 2), nn.ReLU(), nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten(), nn.LazyLinear(256)]
    else:
        body = [nn.Flatten(), nn.LazyLinear(256), nn.ReLU(), nn.Linear(256, 256)]
    return nn.Sequential(*body, nn.ReLU(), nn.Linear(256, actions + 1))


def train(envs: gym.vector.VectorEnv, steps: int, rollout: int, learning_rate: float, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    num_envs, returns = envs.num_envs, np.zeros(envs.num_envs)
    network = make_network(envs.single_observation_space, envs.single_action_space.n)

    def judge(observations: torch.Tensor) -> tuple[Categorical, torch.Tensor]:
        outputs = network(observations / 255 if observations.dtype == torch.uint8 else observations)
        return Categorical(logits=outputs[:, :-1]), outputs[:, -1]

    latest = torch.from_numpy(envs.reset(seed=seed)[0])
    judge(latest)  # Gives the lazy layers their sizes.
    optimizer = torch.optim.Adam(network.parameters(), learning_rate, eps=1e-5)
    for played in range(0, steps, rollout * num_envs):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - played / steps)
        records = []
        with torch.no_grad():
            for _ in range(rollout):
                policy, value = judge(latest)
                action = policy.sample()
                following, reward, terminated, truncated, _ = envs.step(action.numpy())
                goes_on = torch.from_numpy(~(terminated | truncated))
                records.append((latest, action, policy.log_prob(action), value, torch.tensor(reward).sign(), goes_on))
                latest = torch.from_numpy(following)
                returns += reward
                for index in np.flatnonzero(terminated | truncated):
                    print(f"Step {played}: return {returns[index]:.0f}")
                    returns[index] = 0
            seen, actions, log_probs, values, rewards, goes_on = map(torch.stack, zip(*records, strict=True))
            advantages, advantage, next_value = torch.zeros_like(values), 0, judge(latest)[1]
            for time in reversed(range(rollout)):
                ahead = GAMMA * goes_on[time] * (next_value + GAE_LAMBDA * advantage)
                advantages[time] = advantage = rewards[time] + ahead - values[time]
                next_value = values[time]

        batch = [part.flatten(0, 1) for part in (seen, actions, log_probs, advantages, advantages + values)]
        for _ in range(EPOCHS):
            for rows in torch.randperm(rollout * num_envs).chunk(MINIBATCHES):
                observations, action, old_log_prob, advantage, target = (part[rows] for part in batch)
                policy, value = judge(observations)
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                ratio = (policy.log_prob(action) - old_log_prob).exp()
                gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                loss = (0.25 * (value - target) ** 2 - gain - ENTROPY_WEIGHT * policy.entropy()).mean()
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimizer.step()
    envs.close()
    return network


def main(
    game: str = "Pong",
    native: bool = True,
    observation: str = "vector",
    steps: int = 2_000_000,
    num_envs: int = 8,
    rollout: int = 128,
    learning_rate: float = 5e-4,
    seed: int = 1,
) -> nn.Module:
    """A game that flickers needs --no-native, and so do planes, which show motion only in its stack of four steps."""
    if native:
        envs = make_native_envs(game, observation, num_envs)
    else:
        envs = gym.vector.SyncVectorEnv([lambda: make_env(game, observation)] * num_envs, autoreset_mode=SAME_STEP)
    return train(envs, steps, rollout, learning_rate, seed)


if __name__ == "__main__":
    tyro.cli(main)
