"""PettingZoo's Atari games, perceived once a step for all players."""

from collections import deque
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from ocperception.core.checks import check_int
from ocperception.envs.atari.inspection import AtariSetup, resolve_game
from ocperception.envs.wrappers.bundle_choice import BundleName
from ocperception.envs.wrappers.vector_perception import VectorPerception
from ocperception.perception.tables import ONLY_ENV


class _Screens:
    """The last frames, as `VectorPerception` asks for those of a vector env."""

    knows_frame_skip = True

    def __init__(self, setup: AtariSetup) -> None:
        self.setup, self.latest = setup, deque[np.ndarray]()

    def listen(self, count: int) -> None:
        self.latest = deque(maxlen=count)

    def behind(self, *_: Any) -> np.ndarray:
        return np.array([self.latest])


class MOCParallelWrapper(BaseParallelWrapper):
    """What `wrap_parallel_env` gives. It skips frames itself, since sprites that take turns show in those between."""

    def __init__(self, env: Any, bundle: BundleName, frame_skip: int, **options: Any) -> None:
        if not isinstance(env, ParallelEnv) or not hasattr(env.unwrapped, "rom_path"):
            raise TypeError(f"Expected an Atari game, as from pettingzoo.make('parallel', 'atari/pong-v3'); got {env}")
        super().__init__(env)
        self._frame_skip = check_int("frame_skip", frame_skip, 1, 100)
        space = env.observation_space(env.possible_agents[0])
        if space != gym.spaces.Box(0, 255, (*env.unwrapped.ale.getScreenDims()[::-1], 3), np.uint8):
            raise ValueError(f"Expected whole RGB frames, without grey-scaling, resizing or stacking; got {space}")
        setup = AtariSetup(resolve_game(Path(env.unwrapped.rom_path).stem), frame_skip, None, None)
        screens: Any = _Screens(setup)
        self._screens = screens
        self._perception = VectorPerception(screens, space, gym.Space(), 1, bundle, threads=1, **options)
        self.bundle, self.schema = self._perception.bundle, self._perception.schema
        self.observation_spaces = dict.fromkeys(env.possible_agents, self._perception.encoder.space)

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        frames, infos = self.env.reset(seed=seed, options=options)
        self._screens.latest.extend([next(iter(frames.values()))] * self._screens.latest.maxlen)
        self._perception.clear_health([] if seed is None else [0])
        return self._observe(infos, is_first=True)

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if not self.agents:
            raise gym.error.ResetNeeded("The game is over. Call reset() first.")
        rewards = dict.fromkeys(self.agents, 0.0)
        terminated, truncated, infos = (dict[str, Any]() for _ in range(3))
        for _ in range(self._frame_skip):  # A player may be out before the others.
            frames, own, *rest = self.env.step({agent: actions[agent] for agent in self.agents})
            self._screens.latest.append(next(iter(frames.values())))
            rewards |= {agent: rewards[agent] + float(reward) for agent, reward in own.items()}
            for whole, part in zip((terminated, truncated, infos), rest, strict=True):
                whole.update(part)
            if not self.agents:
                break
        observations, infos = self._observe(infos, is_first=False)
        return observations, rewards, terminated, truncated, infos

    def _observe(self, infos: dict[str, dict], is_first: bool) -> tuple[dict, dict]:
        batch = self._perception.observe(ONLY_ENV, self._screens.latest[-1][None], np.array([is_first]))
        observations = {agent: batch.observations[0].copy() for agent in infos}
        return observations, {agent: info | batch.infos()[0] for agent, info in infos.items()}
