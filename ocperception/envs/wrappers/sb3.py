"""Object vectors for an SB3 `VecEnv`, in one pass for all its envs."""

from collections.abc import Sequence

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.frame_pairs import VectorFramePairs
from ocperception.envs.atari.inspection import AtariSetup, check_vector_frames, warn_once
from ocperception.envs.wrappers.bundle_choice import BundleName, bundle_for, concerns
from ocperception.envs.wrappers.vector_perception import VectorPerception
from ocperception.kernels.interrupts import interruptible


class VecMOCWrapper(VecEnvWrapper):
    """`MOCObjectWrapper` for a whole SB3 `VecEnv`.

    Args:
        venv: A `VecEnv` with the game's own RGB frames.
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
        setup = AtariSetup.of_workers(lambda name: venv.get_attr(name, [0]), venv.has_attr)
        loaded = bundle_for(setup, bundle, device, include).for_frames(venv.observation_space.shape)
        schema = loaded.schema.with_features(features).with_slot_order(slot_order)
        check_vector_frames(venv.observation_space, schema.frame_size)
        names = [name for name in VectorFramePairs.ATTRIBUTES if venv.has_attr(name)]
        pairs = VectorFramePairs(names, venv.get_attr, setup, loaded.spec.flickers, venv.num_envs)
        warn_once(concerns(loaded, bundle, pairs.setup, pairs.sees_two_frames))
        perception = VectorPerception(loaded, schema, pairs, observation=observation, threads=threads)
        super().__init__(venv, perception.encoder.space)
        self.atari_setup, self.bundle, self.schema = pairs.setup, loaded, schema
        self._perception = perception

    @interruptible
    def reset(self) -> np.ndarray:
        self._perception.clear_health(range(self.num_envs))
        seen = self._perception.observe(np.arange(self.num_envs), self.venv.reset(), np.ones(self.num_envs, bool))
        self.reset_infos = [own | info for own, info in zip(self.unwrapped.reset_infos, seen.infos(), strict=True)]
        return seen.observations

    @interruptible
    def step_wait(self) -> VecEnvStepReturn:
        frames, rewards, dones, infos = self.venv.step_wait()
        starts = np.asarray(dones, bool)
        finished = np.flatnonzero(starts)
        last = [infos[env]["terminal_observation"] for env in finished]
        finals = self._perception.observe(finished, last, ~starts[finished])
        latest = self._perception.observe(np.arange(self.num_envs), frames, starts)
        # As in SB3, the info of a finished env belongs to its last step, and the vector to the new episode.
        added = latest.infos()
        for env, vector, info in zip(finished, finals.observations, finals.infos(), strict=True):
            self.reset_infos[env] = self.unwrapped.reset_infos[env] | added[env]
            added[env] = info | {"terminal_observation": vector}
        return latest.observations, rewards, dones, [own | info for own, info in zip(infos, added, strict=True)]
