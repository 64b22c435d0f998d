"""The objects of `info` as plain arrays, for tools that store or convert it."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.core.detections import UNTRACKED, Detections


class ObjectArrays(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Makes `info["objects"]` a dict of numeric arrays of fixed shapes, with a row for each slot.

    Minari can record it, vector envs stack it, and `NumpyToTorch` gives it as tensors. Its keys are `present`,
    `classes` (places in `schema.class_names`), `boxes`, `motion`, `scores` and `track_ids`. An empty slot keeps its
    class, and has the track id -1 and zeros otherwise. ALE's `seeds` is left out, since only a seeded reset has it
    and Minari needs the same keys in every step.

    Args:
        env: One env with an object wrapper, or our `OCAtari`.

    Example:
        >>> from ocperception import make_env
        >>> objects = ObjectArrays(make_env("Boxing", source="ram")).reset(seed=0)[1]["objects"]
        >>> objects["present"].tolist(), objects["boxes"].shape
        ([True, True], (2, 4))
    """

    def __init__(self, env: gym.Env) -> None:
        if not isinstance(env, gym.Env) or not env.has_wrapper_attr("schema"):
            raise TypeError(
                f"ObjectArrays needs one env with an object wrapper, such as make_env('Pong'); got {env}. "
                "In a vector env, wrap each env."
            )
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        capacities = [kind.capacity for kind in env.get_wrapper_attr("schema").classes]
        self._classes = np.repeat(np.arange(len(capacities), dtype=np.int64), capacities)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        info = {key: value for key, value in info.items() if key != "seeds"}
        return observation, info | {"objects": self._arrays(info["objects"])}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info | {"objects": self._arrays(info["objects"])}

    def _arrays(self, objects: Detections) -> dict[str, np.ndarray]:
        def spread(column: np.ndarray, blank: int = 0) -> np.ndarray:
            rows = np.full((len(self._classes), *column.shape[1:]), blank, column.dtype)
            rows[objects.slots] = column
            return rows

        return {
            "present": spread(np.ones(len(objects), bool)),
            "classes": self._classes.copy(),
            "boxes": spread(objects.boxes),
            "motion": spread(objects.motion),
            "scores": spread(objects.scores),
            "track_ids": spread(objects.track_ids, UNTRACKED),
        }
