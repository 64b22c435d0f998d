"""OCAtari's env, with objects from pixels."""

import copy
from collections import deque
from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.compat.game_objects import GameObject
from ocperception.compat.grey import SIDE, small_grey
from ocperception.compat.ocatari_setup import check_knowable, looks_of, make_frames, wrap
from ocperception.compat.slots import OCAtariSlots
from ocperception.core.checks import check_int
from ocperception.core.schema import DEFAULT_FEATURES
from ocperception.envs.atari.inspection import resolve_game, warn_once
from ocperception.envs.atari.tap import EmulatorTap
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.make import ObjectSource
from ocperception.envs.wrappers.bundle_choice import BundleName
from ocperception.games import find_game

_LEAST_AGREEMENT = 90
_DEPARTS = (
    "In {game}, objects may be missing or sit in other slots than OCAtari's. Train on this env, rather than load an "
    "agent that was trained on OCAtari's."
)


class OCAtari(gym.Env):
    """A drop-in for `ocatari.core.OCAtari`, whose objects come from a bundle. It does not need that package.

    Unlike the original's, `step` returns `terminated` before `truncated`, as Gymnasium does.

    Args:
        env_name: A Gymnasium id or a game's name, such as `"ALE/Pong-v5"`.
        mode: "ram" or "vision". It is accepted so that scripts run unchanged: both give objects from pixels.
        hud: Must be False, since scores and lives are not detected.
        obs_mode: "obj" gives `(window, 2 x slots)`: each slot's top-left x and y, and zeros for an empty one. As in
            OCAtari, a few slots add an orientation or have a width instead. "dqn" gives `(window, 84, 84)` grey
            frames, and "ori" the RGB frame.
        render_mode: "rgb_array" or "human".
        render_oc_overlay: Whether to draw boxes and names, in our style.
        buffer_window_size: The steps in a window.
        create_buffer_stacks: Which windows to keep besides that of `obs_mode`.
        bundle: A bundle's folder, for a game without a shipped one.
        device: Where the detector runs, as for `MOCObjectWrapper`.
        source: "ram" fills the same slots from RAM: by our reader in a checked game, and by OCAtari's elsewhere.
        **kwargs: For `gym.make`.

    Example:
        >>> env = OCAtari("ALE/Boxing-v5")
        >>> env.reset(seed=0)[0].shape, [thing.category for thing in env.objects]
        ((4, 4), ['Player', 'Enemy'])
    """

    def __init__(
        self,
        env_name: str,
        mode: str = "ram",
        hud: bool = False,
        obs_mode: str = "obj",
        render_mode: str | None = None,
        render_oc_overlay: bool = False,
        buffer_window_size: int = 4,
        create_buffer_stacks: Sequence[str] = ("ori",),
        *,
        bundle: BundleName = None,
        device: str = "auto",
        source: ObjectSource = "pixels",
        **kwargs: Any,
    ) -> None:
        check_knowable(mode, hud, obs_mode)
        self.env_name, self.mode, self.hud, self.obs_mode = env_name, mode, hud, obs_mode
        self.render_mode, self.render_oc_overlay = render_mode, render_oc_overlay
        self.buffer_window_size = window = check_int("buffer_window_size", buffer_window_size, 1, 10_000)
        self._env = self.env = make_frames(
            env_name, render_mode="rgb_array" if render_oc_overlay else render_mode, **kwargs
        )
        self._base: Any = base_env(self._env)
        self.ale = self._ale = self._base.ale
        self.game_name = resolve_game(self._base._game)
        self._screens = EmulatorTap.on(self._base)
        self._screens.keep(2 * find_game(self.game_name).may_flicker)  # For the colours of sprites that take turns.
        stacks = {*create_buffer_stacks, obs_mode}
        self._wrapper, layout = wrap(self._env, self.game_name, source, bundle, device, render_oc_overlay)
        self._slots = OCAtariSlots(layout)
        if "obj" in stacks and layout.agreement < _LEAST_AGREEMENT:
            warn_once([_DEPARTS.format(game=self.game_name)])
        in_window = render_oc_overlay and render_mode == "human"
        self._played: gym.Env = gym.wrappers.HumanRendering(self._wrapper) if in_window else self._wrapper

        self.schema = self._wrapper.schema.with_features(DEFAULT_FEATURES)
        """That of `info["objects"]`, whose slots are not OCAtari's."""
        self.max_objects_per_cat = dict(layout.capacities)
        self.ns_meaning = self._slots.meanings()
        self._windows: dict[str, deque] = {
            name: deque(maxlen=window) for name in ("ori", "dqn", "obj") if name in stacks
        }
        self.metadata, self.action_space = self._env.metadata, self._env.action_space
        shape = (SIDE, SIDE) if obs_mode == "dqn" else (len(self._slots.state()),)
        stacked = gym.spaces.Box(0, 255, (window, *shape), np.float32)
        self.observation_space = self._env.observation_space if obs_mode == "ori" else stacked

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        looks, info = self._played.reset(seed=seed, options=options)
        self._slots.reset()
        return self._observe(looks, info, self.buffer_window_size), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        looks, reward, terminated, truncated, info = self._played.step(action)
        return self._observe(looks, info, 1), reward, terminated, truncated, info

    def _observe(self, looks: np.ndarray, info: dict[str, Any], repeats: int) -> np.ndarray:
        frame, objects = self._wrapper.frame, info["objects"]
        self._slots.update(objects, looks_of(looks, objects), (*tuple(self._screens.screens)[:-1], frame))
        for name, window in self._windows.items():
            window.extend([frame if name == "ori" else small_grey(frame) if name == "dqn" else self.ns_state] * repeats)
        if self.obs_mode == "ori":
            return frame.copy()
        return np.array(self._windows[self.obs_mode], np.float32 if self.obs_mode == "obj" else np.uint8)

    @property
    def objects(self) -> list[GameObject]:
        """One for each slot, in OCAtari's order. That of an empty slot is false."""
        return self._slots.objects

    @property
    def ns_state(self) -> list[int]:
        """The latest row of the "obj" observation."""
        return self._slots.state()

    @property
    def nb_actions(self) -> int:
        """How many there are."""
        return self._base.action_space.n

    get_rgb_state = property(lambda self: self.getScreenRGB())
    _state_buffer_rgb = property(lambda self: self._windows.get("ori"))
    _state_buffer_dqn = property(lambda self: self._windows.get("dqn"))
    _state_buffer_ns = property(lambda self: self._windows.get("obj"))

    def detect_objects(self) -> None:
        """There is nothing to do: `objects` always belongs to the latest frame."""

    def getScreenRGB(self) -> np.ndarray:
        """The emulator's screen."""
        return self.ale.getScreenRGB()

    def get_ram(self) -> np.ndarray:
        """The console's 128 bytes. The objects do not come from them."""
        return self.ale.getRAM()

    def set_ram(self, target_ram_position: int, new_value: int) -> None:
        """Write a byte. The objects follow once the screen does.

        Args:
            target_ram_position: From 0 to 127.
            new_value: From 0 to 255.
        """
        self.ale.setRAM(target_ram_position, new_value)

    def get_action_meanings(self) -> list[str]:
        """A name for each action."""
        return self._base.get_action_meanings()

    def get_keys_to_action(self) -> Any:
        return self._base.get_keys_to_action()

    def _clone_state(self) -> Any:
        return self._wrapper.clone_state(), copy.deepcopy((self._slots, self._windows))

    def _restore_state(self, state: Any) -> None:
        self._wrapper.restore_state(state[0])
        self._slots, self._windows = copy.deepcopy(state[1])

    def render(self) -> Any:
        return self._played.render()

    def close(self) -> None:
        self._played.close()
