"""Object vectors for a Gymnasium vector env, in one pass for all its envs."""

from collections.abc import Sequence
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.frame_pairs import VectorFramePairs
from ocperception.envs.atari.inspection import AtariSetup, check_vector_frames, is_native, warn_once
from ocperception.envs.foreign.array_conversion import let_objects_pass
from ocperception.envs.wrappers.bundle_choice import BundleName, bundle_for, concerns
from ocperception.envs.wrappers.vector_perception import VectorPerception
from ocperception.kernels.interrupts import interruptible

let_objects_pass()

_INFO_BLANKS = {"objects": None, "objects_overflow": 0, "objects_health": 0.0}
_FINAL_KEYS = ("final_obs", "_final_obs")


def _check_native_pooling(base: Any) -> None:
    """ALE's native vector env pools by default, and does not give the frames that it pooled."""
    if not isinstance(base, ale_py.AtariVectorEnv):
        return
    if base.spec is None or not is_native(base.spec):
        warn_once(["An AtariVectorEnv that gym.make_vec did not make hides its settings. It needs maxpool=False."])
    elif base.spec.kwargs.get("maxpool", True) and base.spec.kwargs.get("frameskip") != 1:
        raise ValueError(
            "ALE's native vector env max-pools its frames, which doubles moving sprites. Make it with maxpool=False, "
            "which changes the pictures but not the game."
        )


class MOCVectorWrapper(gym.vector.VectorWrapper):
    """`MOCObjectWrapper` for a whole Gymnasium vector env, ALE's native one included, in any autoreset mode.

    Args:
        env: A vector env with the game's own RGB frames.
        bundle: A shipped game's name or a bundle's folder; by default the envs' game.
        device: Where the detector runs, as for `MOCObjectWrapper`. "auto" moves large batches to a GPU if that
            proves faster.
        features: The entries of each slot; `present, x, y, dx, dy` by default.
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
        if getattr(base, "batch_size", env.num_envs) != env.num_envs:
            raise ValueError("Each step must return every env: leave out batch_size")
        get = getattr(base, "get_attr", None)

        def has(name: str) -> bool:
            return get is not None and all(base.call("has_wrapper_attr", name))

        setup = AtariSetup.of_spec(base.spec) if get is None else AtariSetup.of_workers(get, has)
        self.bundle = bundle_for(setup, bundle, device, include).for_frames(env.single_observation_space.shape)
        self.schema = self.bundle.schema.with_features(features).with_slot_order(slot_order)
        check_vector_frames(env.single_observation_space, self.schema.frame_size)
        _check_native_pooling(base)
        names = [name for name in VectorFramePairs.ATTRIBUTES if has(name)]
        pairs = VectorFramePairs(names, get, setup, self.bundle.spec.flickers, self.num_envs)
        self.atari_setup = pairs.setup
        warn_once(concerns(self.bundle, bundle, self.atari_setup, pairs.sees_two_frames))
        self._perception = VectorPerception(self.bundle, self.schema, pairs, observation=observation, threads=threads)
        self.single_observation_space = space = self._perception.encoder.space
        self.observation_space = gym.vector.utils.batch_space(self.single_observation_space, self.num_envs)
        # Vector envs may share their metadata, so the attribute is the one to trust.
        self._mode = AutoresetMode(getattr(base, "autoreset_mode", None) or env.metadata["autoreset_mode"])
        self._vectors = np.zeros((self.num_envs, *space.shape), space.dtype)
        self._ended = np.zeros(self.num_envs, bool)
        self._restarted = np.zeros(self.num_envs, bool)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _vectors=state["_vectors"].copy(), _ended=state["_ended"].copy())  # May be read-only.
        # ALE's env is copied by making it anew.
        self._restarted = np.full(len(self._ended), self.atari_setup is not None)

    @interruptible
    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        frames, infos = self.env.reset(seed=seed, options=options)
        self._ended[chosen] = self._restarted[chosen] = False
        self._perception.clear_health([] if seed is None else chosen.tolist())
        return self._observe(chosen, frames[chosen], np.ones(len(chosen), bool), dict(infos))

    @interruptible
    def step(self, actions: Any) -> tuple[np.ndarray, Any, Any, Any, dict[str, Any]]:
        if self._restarted.any():
            raise gym.error.ResetNeeded("The emulators in a copy of a vector env start afresh. Call reset() first.")
        frames, rewards, terminated, truncated, infos = self.env.step(actions)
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
        for key, blank in _INFO_BLANKS.items():  # As `_add_info` would, but once for all envs.
            infos[key], infos[f"_{key}"] = np.full(self.num_envs, blank), np.zeros_like(self._ended)
            infos[key][chosen], infos[f"_{key}"][chosen] = columns[key], True
        return self._vectors.copy(), infos
