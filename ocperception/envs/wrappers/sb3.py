"""Object vectors for an SB3 `VecEnv`, in one pass for all its envs."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.atari.workers import Workers
from ocperception.envs.foreign.sealed import SealedEnvs
from ocperception.envs.wrappers.bundle_choice import BundleName
from ocperception.envs.wrappers.class_choice import Classes
from ocperception.envs.wrappers.vector_perception import VectorPerception
from ocperception.kernels.interrupts import interruptible


class VecMOCWrapper(VecEnvWrapper):
    """`MOCObjectWrapper` for a whole SB3 `VecEnv`.

    Args:
        venv: A `VecEnv` with the game's own RGB frames.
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
        >>> from stable_baselines3.common.env_util import make_vec_env
        >>> VecMOCWrapper(make_vec_env("ALE/Pong-v5", 2)).reset().shape
        (2, 15)
    """

    def __init__(
        self,
        venv: VecEnv,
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
        if not isinstance(venv, VecEnv):
            raise TypeError(
                f"Expected an SB3 VecEnv; got {type(venv).__name__}. "
                "Use MOCObjectWrapper for one env, or MOCVectorWrapper for Gymnasium's vector envs."
            )
        base = venv.unwrapped
        is_open = isinstance(base, DummyVecEnv | SubprocVecEnv)
        self._perception = VectorPerception(
            Workers(base.env_method, venv is not base) if is_open else SealedEnvs(base),
            venv.observation_space,
            venv.action_space,
            venv.num_envs,
            bundle,
            device=device,
            classes=classes,
            features=features,
            include=include,
            slot_order=slot_order,
            observation=observation,
            threads=threads,
        )
        super().__init__(venv, self._perception.encoder.space)
        self.bundle, self.schema = self._perception.bundle, self._perception.schema

    @property
    def atari_setup(self) -> AtariSetup | None:
        """How the envs were made, if they are ALE's."""
        return self._perception.envs.setup

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"class_attributes": None}  # SB3's list of the class's members, which cannot be copied.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, class_attributes=dict(inspect.getmembers(type(self))))

    @interruptible
    def reset(self) -> np.ndarray:
        frames = self.venv.reset()
        self._perception.fetch()
        self._perception.clear_health(range(self.num_envs))
        first = self._perception.observe(np.arange(self.num_envs), frames, np.ones(self.num_envs, bool))
        self.reset_infos = [own | info for own, info in zip(self.unwrapped.reset_infos, first.infos(), strict=True)]
        return first.observations

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(actions)
        self._perception.press(actions)

    @interruptible
    def step_wait(self) -> VecEnvStepReturn:
        frames, rewards, dones, infos = self.venv.step_wait()
        self._perception.fetch()
        starts, finals = np.asarray(dones, bool), {}
        for env in np.flatnonzero(starts).tolist():
            last = self._perception.observe(np.array([env]), [infos[env]["terminal_observation"]], np.zeros(1, bool))
            finals[env] = last.infos()[0] | {"terminal_observation": last.observations[0]}
        latest = self._perception.observe(np.arange(self.num_envs), frames, starts)
        # As in SB3, the info of a finished env belongs to its last step, and the vector to the new episode.
        added = latest.infos()
        for env, final in finals.items():
            self.reset_infos[env], added[env] = self.unwrapped.reset_infos[env] | added[env], final
        return latest.observations, rewards, dones, [own | info for own, info in zip(infos, added, strict=True)]
