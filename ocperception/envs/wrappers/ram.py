"""Info*: the object vector from RAM."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.boxes import inside_larger
from ocperception.core.checks import check_number
from ocperception.core.detections import Detections
from ocperception.core.schema import POSE, SlotOrder
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.atari.inspection import AtariSetup, check_single_env, warn_once
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.wrappers.base import BaseObjectWrapper, feature_list
from ocperception.envs.wrappers.bundle_choice import BundleName, recordable
from ocperception.envs.wrappers.class_choice import Classes, recordable_classes
from ocperception.envs.wrappers.twin_choice import choose_twin

NOISE_LIMITS = {"position_noise": 100, "dropout": 1, "occlusion": 1}


class RAMObjectWrapper(BaseObjectWrapper, gym.utils.RecordConstructorArgs):
    """The twin of `MOCObjectWrapper(classes="ram")`: the same space, slots and units, read from the console's RAM.

    Args:
        env: An ALE, OCAtari or HackAtari env with its RGB frames.
        bundle: The one whose twin it is; by default the game's shipped one, if that has a twin. "none" gives
            OCAtari's own classes, slots and objects, except in the checked games.
        classes: Those that get slots: "all" that RAM names; "shared", those of them that pixels find too; or a
            sequence of names or `ObjectClass`es.
        features: The entries of each slot, and those of the whole frame; by default the bundle's.
        slot_order: "position" or "arrival", as in `SlotSchema`; by default the bundle's.
        include: Optional classes to add after the default ones, such as `("Pill",)` in MsPacman.
        position_noise: Standard deviation, in pixels, of a random shift of each object in each step.
        dropout: Probability that an object goes unreported in a step.
        occlusion: The same, for an object whose centre lies in a larger object's box.
        observation: The form of the observations: "vector", "tokens", or "planes" (84x84, or as in "planes:42x42").
        show_objects: Whether `render()` draws boxes and names.

    Example:
        >>> env = RAMObjectWrapper(gym.make("ALE/Boxing-v5"))
        >>> env.reset(seed=0)[1]["objects"].labels.tolist()
        ['Player', 'Enemy']
    """

    def __init__(
        self,
        env: gym.Env,
        *,
        bundle: BundleName = None,
        classes: Classes = "all",
        features: Sequence[str] | None = None,
        slot_order: SlotOrder | None = None,
        include: Sequence[str] = (),
        position_noise: float = 0.0,
        dropout: float = 0.0,
        occlusion: float = 0.0,
        observation: str = "vector",
        show_objects: bool = False,
    ) -> None:
        check_single_env(env)
        setup = AtariSetup.of(env)
        if setup is None:
            raise ValueError(f"RAMObjectWrapper needs an ALE env; got {env.unwrapped}. Use source='pixels' for others.")
        self._position_noise = check_number("position_noise", position_noise, 0, NOISE_LIMITS["position_noise"])
        self._dropout = check_number("dropout", dropout, 0, NOISE_LIMITS["dropout"])
        self._occlusion = check_number("occlusion", occlusion, 0, NOISE_LIMITS["occlusion"])
        base = base_env(env)
        game = choose_twin(bundle, setup, base.ale.getScreenDims(), classes, include)
        schema = game.schema.with_features(features).with_slot_order(slot_order)
        BaseObjectWrapper.__init__(self, env, schema, show_objects, observation, game)
        gym.utils.RecordConstructorArgs.__init__(
            self,
            bundle=recordable(bundle),
            classes=recordable_classes(classes),
            features=feature_list(features),
            slot_order=slot_order,
            include=list(include),
            position_noise=position_noise,
            dropout=dropout,
            occlusion=occlusion,
            observation=observation,
            show_objects=show_objects,
        )
        self._base = base
        # Readings come from the unpooled frames that pixels have. Only a pose is looked for in earlier ones.
        count = 1 if set(POSE).isdisjoint(schema.features) else game.flicker_frames
        self._finder = FrameFinder(env, count) if self._reader else None
        self._decoder = RamDecoder(game)
        self._rng = np.random.default_rng()
        concerns = []
        if bundle is None and not game.repaired:
            concerns.append(
                f"The RAM objects of {game.name} are OCAtari's, and have not been compared with the screen. "
                "Look at them with show_objects=True before relying on them."
            )
        if departures := setup.departures():
            concerns.append(
                f"With {', '.join(departures)}, sprites may be resized or hidden while RAM reports the usual boxes. "
                "Check the boxes with show_objects=True."
            )
        warn_once(concerns)

    def observe_objects(self, frame: np.ndarray) -> Detections:
        found = self._decoder.decode(self._base.ale.getRAM())
        if self._occlusion and (covered := inside_larger(found.boxes)).any():
            found = found[~covered | (self._rng.random(len(found)) >= self._occlusion)]
        if self._dropout:
            found = found[self._rng.random(len(found)) >= self._dropout]
        if self._position_noise:
            shifts = self._rng.normal(0, self._position_noise, (len(found), 2))
            found = Detections(found.boxes + np.tile(shifts, 2), found.labels)
        return found

    def _frames_behind(self, frame: np.ndarray, is_first: bool) -> np.ndarray | None:
        return self._finder.behind(frame, is_first) if self._finder else None

    def _reset_source(self, seed: int | None) -> None:
        self._decoder.reset(self._base.ale.getRAM())
        if seed is not None:
            self._rng = np.random.default_rng(seed)

    def _clone_source(self) -> Any:
        return self._decoder.clone(), copy.deepcopy(self._rng)

    def _restore_source(self, state: Any) -> None:
        if self._finder:
            self._finder.forget()
        self._decoder.restore(state[0])
        self._rng = copy.deepcopy(state[1])
