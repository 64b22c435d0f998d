"""Random starts for an ALE game without sticky actions, which would otherwise play the same for every seed."""

from typing import Any

import gymnasium as gym

from ocperception.envs.foreign.ocatari import base_env


class NoopReset(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Starts each episode with 1 to `most` idle frames. SB3's counts steps, so it needs an env of single frames."""

    def __init__(self, env: gym.Env, most: int) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, most=most)
        gym.Wrapper.__init__(self, env)
        self._most = most

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        frame, info = self.env.reset(seed=seed, options=options)
        base = base_env(self.env)
        if base.get_action_meanings()[0] != "NOOP":
            return frame, info
        frame_skip, base._frameskip = base._frameskip, 1
        try:
            for _ in range(base.np_random.integers(1, self._most + 1)):
                frame, *_, latest = base.step(0)
        finally:
            base._frameskip = frame_skip
        return frame, info | latest
