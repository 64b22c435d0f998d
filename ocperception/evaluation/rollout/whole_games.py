"""An ALE game's own episodes and score, from under wrappers that end episodes with a life or change rewards."""

from typing import Any

import ale_py
import gymnasium as gym

from ocperception.envs.atari.inspection import layers
from ocperception.envs.atari.tap import Listener
from ocperception.envs.foreign.ocatari import base_env


class ScoreTap(Listener):
    """Counts an env's games, and adds up the rewards of the latest."""

    score, games = 0.0, 0

    def step(self, action: Any) -> Any:
        outcome = super().step(action)
        self.score += float(outcome[1])
        return outcome

    def reset(self, **kwargs: Any) -> Any:
        self.score, self.games = 0.0, self.games + 1
        return super().reset(**kwargs)


class WholeGames:
    """Steps an env. Any other than ALE's is taken as it is."""

    def __init__(self, env: gym.Env) -> None:
        self._env, base = env, base_env(env)
        self._tap = ScoreTap.on(base) if isinstance(base, ale_py.AtariEnv) else None
        self.score = 0.0
        """Of the episode so far."""

    def reset(self, seed: int | None) -> tuple[Any, dict[str, Any]]:
        self.score = 0.0
        if self._tap is None:
            return self._env.reset(seed=seed)
        self._tell_wrappers("was_real_done", True)  # Otherwise an `EpisodicLifeEnv` goes on with the game before.
        games, outcome = self._tap.games, self._env.reset(seed=seed)
        if self._tap.games == games:
            raise ValueError(f"A wrapper of {self._env} keeps reset() from starting a new game. Leave it out.")
        return outcome

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        lives = self._tap and self._tap.env.ale.lives()
        observation, reward, terminated, truncated, info = self._env.step(action)
        self.score = self._tap.score if self._tap else self.score + float(reward)
        if terminated and self._tap and self._tap.env.ale.lives() < lives and not self._tap.env.ale.game_over():
            terminated = False
            self._tell_wrappers("needs_reset", False)  # SB3's `Monitor` would refuse the next step.
        return observation, float(reward), bool(terminated), bool(truncated), info

    def _tell_wrappers(self, flag: str, value: bool) -> None:
        for layer in layers(self._env):
            if flag in vars(layer):
                setattr(layer, flag, value)
