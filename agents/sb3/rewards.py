"""The rewards that a recipe trains on. Reported returns are always the game's own."""

from typing import Any, SupportsFloat

import gymnasium as gym

from ocperception.agents.recipe import AgentRecipe
from ocperception.core.detections import Detections


class TrainingRewards(gym.Wrapper):
    """Scales, clips and adds to the game's rewards.

    It also drops the infos that training does not read, since vector envs copy them on every step.
    """

    def __init__(self, env: gym.Env, recipe: AgentRecipe) -> None:
        super().__init__(env)
        self._recipe = recipe
        self._lives = 0
        self._pending: dict[int, float] = {}
        """By track, the reward that is due if the object goes now."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._lives, self._pending = info.get("lives", 0), {}
        return observation, {}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, points, terminated, truncated, info = self.env.step(action)
        recipe = self._recipe
        reward = float(points) / recipe.reward_unit
        if reward < 0:
            reward *= recipe.penalty_weight
        reward = min(max(reward, -recipe.max_reward), recipe.max_reward)
        reward -= recipe.life_penalty * (info.get("lives", 0) < self._lives)
        reward += self._departures(info["objects"]) if recipe.departures else 0.0
        self._lives = info.get("lives", 0)
        return observation, reward, terminated, truncated, {"episode": info["episode"]} if "episode" in info else {}

    def _departures(self, objects: Detections) -> float:
        tracks = objects.track_ids.tolist()
        due = sum(reward for track, reward in self._pending.items() if track not in tracks)
        self._pending = {
            track: reward
            for track, label, (_, y) in zip(tracks, objects.labels.tolist(), objects.centers.tolist(), strict=True)
            for name, top, bottom, reward in self._recipe.departures
            if label == name and top <= y < bottom
        }
        return due
