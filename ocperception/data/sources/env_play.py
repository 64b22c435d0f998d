"""Footage of any Gymnasium env that shows RGB frames, as its observations or through `render`."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.policy import Policy
from ocperception.data.dataset import NO_ACTION, STACK
from ocperception.data.sources.footage import Sample
from ocperception.data.sources.play import GAPS, Play, check_agent, frame_actions, frame_skip_of
from ocperception.envs.atari.inspection import AtariSetup, check_frames, check_single_env
from ocperception.envs.foreign.ocatari import base_env, keep_variant, ocatari_of
from ocperception.envs.foreign.registered import gives_frames

_LONGEST_HOLDS = (1, 8, 64)
"""Steps for which an episode may hold a random action. Jitter alone would keep many players near their start."""


class EnvPlay(Play):
    """Play in an env, where a stack is four consecutive steps. If it is `owned`, `close` closes the env."""

    labelled = False

    def __init__(self, env: gym.Env, agent: Policy | None, owned: bool) -> None:
        super().__init__(agent)
        check_single_env(env)
        setup = AtariSetup.of(env)
        self.name = setup.game if setup else env.spec.id if env.spec else type(env.unwrapped).__name__
        keep_variant(env)
        if ocatari_of(env) is not None:
            check_frames(env, base_env(env).ale.getScreenDims())
        if not gives_frames(env):
            raise ValueError(
                f"{self.name} gives {env.observation_space.dtype} observations of shape {env.observation_space.shape}, "
                "not uint8 RGB frames (H, W, 3). If it can draw itself, make it with render_mode='rgb_array' and wrap "
                "it in gymnasium.wrappers.AddRenderObservation."
            )
        if agent is not None and setup is None:
            raise ValueError("An agent plays from RAM, so only in ALE games. Record its play and train on the frames.")
        self._frames_a_step = setup.frame_skip if setup and isinstance(setup.frame_skip, int) else DEFAULT_FRAME_SKIP
        if agent is not None and frame_skip_of(agent) % self._frames_a_step:
            raise ValueError(
                f"The agent acts every {frame_skip_of(agent)} frames, but a step of this env has "
                f"{self._frames_a_step}. Make the env with frameskip={frame_skip_of(agent)}."
            )
        self._env, self._owned = env, owned
        self._repeats = DEFAULT_FRAME_SKIP if setup and setup.frame_skip == 1 else 1
        height, width, _ = env.observation_space.shape  # type: ignore[misc]
        self.frame_size = height, width
        check_agent(self.name, self.frame_size, agent)

    def close(self) -> None:
        if self._owned:
            self._env.close()

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        gaps = np.random.default_rng([seed, 1])
        frames = itertools.islice(self._frames(seed, policy), STACK + (steps - 1) * self._repeats)
        while moments := list(itertools.islice(frames, STACK)):
            stack, actions = map(list, zip(*moments, strict=True))
            is_held = policy is None and len(stack) == STACK and isinstance(self._env.action_space, gym.spaces.Discrete)
            is_held = is_held and len(set(actions[1:])) == 1
            self.random_action = int(actions[1] - self._env.action_space.start) if is_held else NO_ACTION  # type: ignore[attr-defined]
            yield np.stack(stack + stack[-1:] * (STACK - len(stack))), []
            for _ in itertools.islice(frames, int(gaps.integers(*GAPS) - 1) * self._repeats):
                pass

    def _frames(self, seed: int, policy: Policy | None) -> Iterator[tuple[np.ndarray, Any]]:
        """Each with the action that led to it."""
        yield np.array(self._env.reset(seed=seed)[0]), None  # Some envs draw into one buffer.
        for action in self._random_actions(seed) if policy is None else self._chosen_actions(seed, policy):
            frame, _, terminated, truncated, _ = self._env.step(action)
            yield np.array(frame), action
            if terminated or truncated:
                return

    def _random_actions(self, seed: int) -> Iterator[Any]:
        rng, space = np.random.default_rng(seed), copy.deepcopy(self._env.action_space)
        space.seed(seed)
        longest = rng.choice(_LONGEST_HOLDS)
        while True:
            yield from [space.sample()] * int(rng.integers(1, longest + 1)) * self._repeats

    def _chosen_actions(self, seed: int, policy: Policy) -> Iterator[int]:
        base = base_env(self._env)
        actions = frame_actions(self.name, base.ale, policy, base.action_space.n, seed)
        return itertools.islice(actions, 0, None, self._frames_a_step)
