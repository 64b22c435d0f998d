"""Vector envs whose emulators are out of reach: ALE's native one, EnvPool's, and any that we do not know."""

from typing import Any

import ale_py
import numpy as np

from ocperception.envs.atari.frames import FramesUnavailable
from ocperception.envs.atari.inspection import AtariSetup, warn_once


class SealedEnvs:
    """Like `Workers`, but all that it has is the observations and what the env says of itself.

    Args:
        base: The vector env under all wrappers.
    """

    knows_frame_skip = True

    def __init__(self, base: Any) -> None:
        self.setup: AtariSetup | None = None
        self._is_native, spec = isinstance(base, ale_py.AtariVectorEnv), getattr(base, "spec", None)
        config: Any = getattr(spec, "config", None)
        self._pools = False
        if self._is_native:
            if spec is None:
                raise ValueError(
                    "An AtariVectorEnv hides its game, its frame skip and whether it max-pools. Make the same env with "
                    "gym.make_vec('ALE/Pong-v5', num_envs, ...), which takes the same keywords and records them."
                )
            options = {name: spec.kwargs[name] for name in ("game", "frameskip") if name in spec.kwargs}
            self.setup, self._pools = AtariSetup.of(ale_py.AtariEnv(**options)), spec.kwargs.get("maxpool", True)
        elif hasattr(config, "task") and hasattr(config, "gray_scale"):  # EnvPool's Atari.
            mode, difficulty = (max(getattr(config, name, 0), 0) or None for name in ("mode", "difficulty"))
            self.setup = AtariSetup.of(ale_py.AtariEnv(config.task, mode, difficulty, frameskip=config.frame_skip))
            self._pools = True
        if getattr(config or base, "batch_size", base.num_envs) != base.num_envs:
            raise ValueError("Each step must return every env: leave out batch_size")

    def listen(self, count: int) -> None:
        """Refuse what needs more than the observations."""
        if self.setup and count > 1:
            raise FramesUnavailable(
                f"{self.setup.game} draws its objects in turns, and this vector env hides the frames in between. "
                f"Use gym.make_vec('ALE/{self.setup.game}-v5', num_envs, vectorization_mode='async'), or SB3's "
                "make_vec_env."
            )
        if self.setup is None or self.setup.frame_skip == 1:
            return
        if self._pools and self._is_native:
            raise FramesUnavailable(
                "ALE's native vector env max-pools its frames, which doubles moving sprites. Make it with "
                "maxpool=False, which changes the pictures but not the game."
            )
        if self._pools:
            warn_once(
                [
                    "EnvPool always max-pools, so a moving object's box covers its last two places. For exact boxes, "
                    "use ALE's native vector env with maxpool=False."
                ]
            )

    def fetch(self) -> None:
        """There is nothing to fetch."""

    def behind(self, envs: np.ndarray, observations: np.ndarray, are_first: np.ndarray) -> np.ndarray:
        return observations[:, None]
