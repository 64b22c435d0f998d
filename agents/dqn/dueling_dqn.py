"""The concept-bottleneck agent: a dueling, double-Q, n-step DQN over the object vector."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv, ReplayBufferSamples
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from ocperception.agents.dqn.fast_network import FastNetwork
from ocperception.agents.dqn.policy import DuelingPolicy, runs_fast
from ocperception.agents.dqn.replay import PrioritizedReplay, take_transitions
from ocperception.core.checks import check_int, check_number
from ocperception.kernels.interrupts import interruptible

QFunction = Callable[[torch.Tensor], torch.Tensor]


class DuelingDQN(DQN):
    """SB3's `DQN` with a dueling head, double-Q targets and n-step returns.

    A time limit ends the sum of rewards, but keeps the last state's value. On the CPU, both passes run in numpy.

    Args:
        policy: "MlpPolicy", which has two hidden layers of 256 with layer norm, or a subclass of `DQNPolicy`.
        env: The env to learn in, or its id.
        *args: The further arguments of `DQN`, from `learning_rate` on.
        n_steps: The length of the returns.
        prioritized: Replay surprising transitions more often.
        huber_delta: Errors above it pull no harder than it, so rare large losses count in full only if it is raised.
        gap_weight: Lowers a target by this share of its action's regret, up to 1 (advantage learning), so that noise
            swaps close actions less often.
        random_start: If False, the policy, not chance, plays the steps before `learning_starts`, which suits weights
            that are already trained.
        **kwargs: The keywords of `DQN`.

    Example:
        >>> from ocperception import make_env
        >>> env = make_env("Pong", source="ram")
        >>> model = DuelingDQN("MlpPolicy", env, buffer_size=1000, prioritized=True, seed=0).learn(120)
        >>> action, _ = model.predict(env.reset(seed=0)[0], deterministic=True)
        >>> env.action_space.contains(action)
        True
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MlpPolicy": DuelingPolicy}
    _default_buffer = False

    def __init__(
        self,
        policy: str | type[DQNPolicy] = "MlpPolicy",
        env: GymEnv | str | None = None,
        *args: Any,
        n_steps: int = 3,
        prioritized: bool = False,
        huber_delta: float = 1.0,
        gap_weight: float = 0.0,
        random_start: bool = True,
        **kwargs: Any,
    ) -> None:
        if not isinstance(policy, str | type):
            raise TypeError(f'The policy comes first, as in DuelingDQN("MlpPolicy", env); got {type(policy).__name__}')
        if prioritized and kwargs.get("replay_buffer_class") is not None:
            raise ValueError("prioritized=True brings its own buffer; leave out replay_buffer_class")
        self.prioritized = prioritized
        self.huber_delta = huber_delta
        self.gap_weight = gap_weight
        self.random_start = random_start
        super().__init__(policy, env, *args, n_steps=n_steps, **kwargs)  # type: ignore[arg-type, misc]

    def _setup_model(self) -> None:
        # Here, so that the keywords of `load` are checked too.
        check_int("n_steps", self.n_steps, 1, 10_000)
        check_number("gap_weight", self.gap_weight, 0, 1)
        check_number("huber_delta", self.huber_delta, 1e-6, np.inf)
        if self.replay_buffer_class is None or self._default_buffer:
            # After `load`, SB3 would take its own earlier choice for the user's.
            self._default_buffer, self.replay_buffer_class = True, None
            for name in ("n_steps", "gamma"):
                self.replay_buffer_kwargs.pop(name, None)
            if self.optimize_memory_usage and self.n_steps > 1:
                raise ValueError("optimize_memory_usage=True needs n_steps=1")
        super()._setup_model()
        if self.prioritized:
            # Passed as `replay_buffer_class`, it would draw SB3's warning that `n_steps` is ignored.
            self.replay_buffer = PrioritizedReplay(
                self.buffer_size,
                self.observation_space,
                self.action_space,
                self.device,
                self.n_envs,
                self.optimize_memory_usage,
                n_steps=self.n_steps,
                gamma=self.gamma,
            )

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """As in SB3, but the model keeps its own `n_steps`, `gamma` and `prioritized`."""
        own = self.replay_buffer
        super().load_replay_buffer(path, truncate_last_traj)
        if self._default_buffer and own is not None and self.replay_buffer is not None:
            stored, self.replay_buffer = self.replay_buffer, own
            take_transitions(own, stored)

    def _sample_action(self, learning_starts: int, *args: Any, **kwargs: Any) -> tuple[np.ndarray, np.ndarray]:
        return super()._sample_action(learning_starts if self.random_start else 0, *args, **kwargs)

    @torch.no_grad()
    def td_target(
        self, batch: ReplayBufferSamples, networks: tuple[QFunction, QFunction] | None = None
    ) -> torch.Tensor:
        """The online network picks the next action and the target network values it. The result is (B, 1).

        The buffer has summed the rewards, cut them at an episode's end, and cleared `dones` after a time limit.
        `networks` are stand-ins for the online and the target network.
        """
        online, target = networks or (self.q_net, self.q_net_target)
        next_actions = online(batch.next_observations).argmax(dim=1, keepdim=True)
        next_values = target(batch.next_observations).gather(1, next_actions)
        discounts = self.gamma if batch.discounts is None else batch.discounts
        return batch.rewards + (1 - batch.dones) * discounts * next_values

    @interruptible
    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Learn from the replay buffer. `learn` calls it."""
        assert self.replay_buffer is not None
        self._update_learning_rate(self.policy.optimizer)
        fast = runs_fast(self.q_net)
        online: QFunction = FastNetwork(self.q_net) if fast else self.q_net
        target: QFunction = FastNetwork(self.q_net_target) if fast else self.q_net_target
        if not fast:
            self.policy.set_training_mode(True)
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size, env=self._vec_normalize_env)
            targets = self.td_target(batch, (online, target))
            all_values = online(batch.observations)
            values = all_values.gather(1, batch.actions.long())
            if self.gap_weight:
                regrets = (all_values.amax(dim=1, keepdim=True) - values).detach()
                targets = targets - self.gap_weight * regrets.clamp(max=1)
            errors = values.detach() - targets
            slopes = errors.clamp(-self.huber_delta, self.huber_delta) / batch_size  # Those of the mean Huber loss.
            if isinstance(self.replay_buffer, PrioritizedReplay):
                slopes *= self.replay_buffer.weights
                self.replay_buffer.reprioritize(errors.cpu().numpy())
            if isinstance(online, FastNetwork):
                online.backward(batch.actions.numpy()[:, 0], slopes.numpy()[:, 0], self.max_grad_norm)
            else:
                self.policy.optimizer.zero_grad()
                values.backward(slopes)
                nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", nn.functional.huber_loss(values, targets, delta=self.huber_delta).item())

    def predict(
        self,
        observation: np.ndarray | dict[str, np.ndarray],
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """Epsilon-greedy unless `deterministic`. Each env explores by itself; SB3's all explore at once."""
        actions, state = self.policy.predict(observation, state, episode_start, deterministic=True)
        if not deterministic:
            # SB3 seeds and uses numpy's global generator.
            explores = np.random.random(actions.shape) < self.exploration_rate  # noqa: NPY002
            guesses = np.random.randint(self.policy.q_net.action_space.n, size=actions.shape)  # noqa: NPY002
            actions = np.where(explores, guesses, actions)
        return actions, state
