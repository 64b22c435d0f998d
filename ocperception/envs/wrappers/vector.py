"""Object vectors for a Gymnasium vector env, in one pass for all its envs."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.atari.workers import Workers
from ocperception.envs.foreign.array_conversion import let_objects_pass
from ocperception.envs.foreign.sealed import SealedEnvs
from ocperception.envs.wrappers.bundle_choice import BundleName
from ocperception.envs.wrappers.class_choice import Classes
from ocperception.envs.wrappers.vector_perception import VectorPerception
from ocperception.kernels.interrupts import interruptible

let_objects_pass()

_INFO_BLANKS = {"objects": None, "objects_overflow": 0, "objects_health": 0.0}
_FINAL_KEYS = ("final_obs", "_final_obs")


def _check_order(env: gym.vector.VectorEnv) -> None:
    while isinstance(env, gym.vector.VectorWrapper):
        if isinstance(env, gym.wrappers.vector.DictInfoToList):
            raise ValueError(
                "DictInfoToList has to be the outermost wrapper. Change the order to "
                "DictInfoToList(MOCVectorWrapper(envs))."
            )
        env = env.env


class MOCVectorWrapper(gym.vector.VectorWrapper):
    """`MOCObjectWrapper` for a whole Gymnasium vector env, in any autoreset mode.

    Args:
        env: A vector env with the game's own RGB frames.
        bundle: A shipped game's name or a bundle's folder; by default the envs' game.
        device: Where the detector runs, as for `MOCObjectWrapper`. "auto" moves large batches to a GPU if that
            proves faster.
        classes: Those that get slots: "all"; "ram", the RAM twin's; "shared", those of them that pixels find too; or a
            sequence of names or `ObjectClass`es.
        features: The entries of each slot, and those of the whole frame; by default the bundle's.
        slot_order: "position" or "arrival", as in `SlotSchema`; by default the bundle's.
        include: Optional classes to add after the default ones.
        observation: The form of the observations: "vector", "tokens", or "planes" (84x84, or as in "planes:42x42").
        threads: That run the network on the CPU; the results are the same for any number. By default, one for each
            core that the process may use, up to `OMP_NUM_THREADS` and the number of envs.

    Example:
        >>> envs = MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 2, vectorization_mode="sync"))
        >>> envs.reset(seed=0)[0].shape
        (2, 15)
    """

    def __init__(
        self,
        env: gym.vector.VectorEnv,
        bundle: BundleName = None,
        *,
        device: str = "auto",
        classes: Classes = "all",
        features: Sequence[str] | None = None,
        slot_order: SlotOrder | None = None,
        include: Sequence[str] = (),
        observation: str = "vector",
        threads: int | None = None,
    ) -> None:
        if not isinstance(env, gym.vector.VectorEnv):
            raise TypeError(
                f"Expected a Gymnasium vector env; got {type(env).__name__}. "
                "Use MOCObjectWrapper for one env, or VecMOCWrapper for SB3's VecEnv."
            )
        super().__init__(env)
        base: Any = env.unwrapped
        _check_order(env)
        is_open = isinstance(base, gym.vector.SyncVectorEnv | gym.vector.AsyncVectorEnv)
        self._perception = VectorPerception(
            Workers(base.call, env is not base) if is_open else SealedEnvs(base),
            env.single_observation_space,
            env.single_action_space,
            self.num_envs,
            bundle,
            device=device,
            classes=classes,
            features=features,
            include=include,
            slot_order=slot_order,
            observation=observation,
            threads=threads,
        )
        self.bundle, self.schema = self._perception.bundle, self._perception.schema
        self.single_observation_space = space = self._perception.encoder.space
        self.observation_space = gym.vector.utils.batch_space(self.single_observation_space, self.num_envs)
        # Vector envs may share their metadata, so the attribute is the one to trust.
        self._mode = AutoresetMode(getattr(base, "autoreset_mode", None) or env.metadata["autoreset_mode"])
        self._vectors = np.zeros((self.num_envs, *space.shape), space.dtype)
        self._ended = np.zeros(self.num_envs, bool)

    @property
    def atari_setup(self) -> AtariSetup | None:
        """How the envs were made, if they are ALE's."""
        return self._perception.envs.setup

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _vectors=state["_vectors"].copy(), _ended=state["_ended"].copy())  # May be read-only.

    @interruptible
    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        frames, infos = self.env.reset(seed=seed, options=options)
        self._perception.fetch()
        self._ended[chosen] = False
        self._perception.clear_health([] if seed is None else chosen.tolist())
        return self._observe(chosen, frames[chosen], np.ones(len(chosen), bool), dict(infos))

    @interruptible
    def step(self, actions: Any) -> tuple[np.ndarray, Any, Any, Any, dict[str, Any]]:
        frames, rewards, terminated, truncated, infos = self.env.step(actions)
        self._perception.press(actions)
        self._perception.fetch()
        ended = np.logical_or(terminated, truncated)
        starts, self._ended = (ended if self._mode is AutoresetMode.SAME_STEP else self._ended), ended
        last, infos = infos.get("final_obs", ()), {key: own for key, own in infos.items() if key not in _FINAL_KEYS}
        if self._mode is AutoresetMode.SAME_STEP and ended.any():
            finished = np.flatnonzero(ended)
            finals = self._perception.observe(finished, [last[env] for env in finished], ~ended[finished])
            for env, vector, info in zip(finished, finals.observations, finals.infos(), strict=True):
                infos = self._add_info(infos, {"final_obs": vector, "final_info": info}, env)
        vectors, infos = self._observe(np.arange(self.num_envs), frames, starts, infos)
        return vectors, rewards, terminated, truncated, infos

    def _observe(
        self, chosen: np.ndarray, frames: np.ndarray, starts: np.ndarray, infos: dict[str, Any]
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._vectors[chosen], columns = self._perception.observe(chosen, frames, starts)
        is_chosen = np.zeros(self.num_envs, bool)
        is_chosen[chosen] = True
        for key, blank in _INFO_BLANKS.items():  # As `_add_info` would, but once for all envs.
            infos[key], infos[f"_{key}"] = columns[key], is_chosen.copy()
            if len(chosen) < self.num_envs:
                infos[key] = np.full(self.num_envs, blank)
                infos[key][chosen] = columns[key]
        return self._vectors.copy(), infos
