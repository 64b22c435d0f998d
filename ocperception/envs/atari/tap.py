"""Listens to an env from outside, without a place in its chain of wrappers and without changing what it does."""

import copy
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import ale_py
import gymnasium as gym
import numpy as np

if TYPE_CHECKING:  # A vector env's workers need no numba.
    from ocperception.envs.atari.painter import Painter

_STICKY_REPEATS = 24
"""Enough for an action to get past the stickiness, but for a chance of 0.25 ** 24."""


class Listener:
    """Stands in for the `step` and `reset` of one env or wrapper. Subclasses add what they note."""

    def __init__(self, env: gym.Env) -> None:
        self.env: Any = env
        self._own_step = vars(env).get("step") or partial(type(env).step, env)
        self._own_reset = vars(env).get("reset") or partial(type(env).reset, env)
        self._attach()

    @classmethod
    def on(cls, env: gym.Env) -> Self:
        """The env's listener of this kind, which all who ask share."""
        return vars(env).get(f"_ocperception_{cls.__name__}") or cls(env)

    def _attach(self) -> None:
        vars(self.env).update({"step": self.step, "reset": self.reset, f"_ocperception_{type(self).__name__}": self})

    def step(self, action: Any) -> Any:
        return self._own_step(action)

    def reset(self, **kwargs: Any) -> Any:
        return self._own_reset(**kwargs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(self.env, gym.utils.EzPickle):  # It is copied by making it anew.
            self._attach()


class OutputTap(Listener):
    """Keeps copies of the last observations, since a wrapper further out may draw into them."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.outputs = deque[np.ndarray](maxlen=4)
        self.steps, self.has_ended, self.was_reset = 0, False, True
        self.inner: OutputTap | None = None
        self.base: Any = None
        """ALE's env, if there is one. It serves as a clock."""
        self.frames = 0
        """That the emulator has drawn during its steps and resets."""
        self.repeats, self.goes_around = 1, False
        """The most steps that it has taken for one of its own, and whether it takes them past `inner`."""

    def step(self, action: Any) -> Any:
        inner, start = self.inner, self._now()
        steps, frames = (inner.steps, inner.frames) if inner else (0, 0)
        result = self._own_step(action)
        self.frames += (drawn := self._now() - start)
        if inner:
            self.goes_around |= drawn > inner.frames - frames
            repeats = drawn // int(np.min(self.base._frameskip)) if self.goes_around else inner.steps - steps
            self.repeats = max(self.repeats, repeats)
        self.outputs.append(np.array(result[0]))
        self.steps, self.has_ended, self.was_reset = self.steps + 1, bool(result[2] or result[3]), False
        return result

    def _now(self) -> int:
        return self.base.ale.getFrameNumber() if self.base else 0

    def reset(self, **kwargs: Any) -> Any:
        start, result = self._now(), self._own_reset(**kwargs)
        self.frames += self._now() - start
        self.outputs.clear()
        self.outputs.append(np.array(result[0]))
        self.has_ended, self.was_reset = False, True
        return result


class Unsaved(NamedTuple):
    """What ALE's own state leaves out."""

    action: Any
    """The one that sticks; None after a reset."""
    generator: dict[str, Any]
    """The state of the generator that draws random frame skips."""
    screens: tuple[np.ndarray, ...]


class EmulatorTap(Listener):
    """On ALE's own env: keeps the last screens, the skipped ones too, and takes the game along into a copy."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._screens = deque[np.ndarray](maxlen=0)
        self._painted: np.ndarray | None = None
        """Later screens, which are only copied if someone asks."""
        self.painter: Painter | None = None
        """Set for one step, by a caller who alone sees that step's observation."""
        self._action: Any = None
        self._recording: _Recording | None = None
        self._frame_number: int | None = None
        """Of the latest screen."""

    @property
    def screens(self) -> deque[np.ndarray]:
        if self._painted is not None:
            self._screens.extend(self._painted.copy() if self._screens.maxlen else ())
            self._painted = None
        return self._screens

    @property
    def is_alone(self) -> bool:
        """Whether it listens to ALE's own code, with nothing in between."""
        is_plain = type(self.env) is ale_py.AtariEnv and type(self.env.ale) is ale_py.ALEInterface
        return is_plain and vars(self.env)["step"] == self.step and isinstance(self._own_step, partial)

    def keep(self, count: int) -> None:
        """From now on, keep at least this many screens."""
        self._screens = deque(self.screens, max(count, self.screens.maxlen or 0))

    def step(self, action: Any) -> Any:
        self._action, env, painter = action, self.env, self.painter
        ale, kept = env.ale, self._screens.maxlen or 0
        if painter and painter.ale is ale and painter.frame_skip == env._frameskip and kept <= painter.count:
            env.ale, self._painted = painter, painter.frames
        elif kept:
            self.catch_up()
            if not (self._recording and self._recording.ale is ale and self._recording.screens is self.screens):
                self._recording = _Recording(ale, self.screens)
            self._recording.begin(env._frameskip)
            env.ale = self._recording
        else:
            return self._own_step(action)
        try:
            return self._own_step(action)
        finally:
            env.ale, self._frame_number = ale, ale.getFrameNumber()

    def block(self, count: int) -> np.ndarray | None:
        """The last `count` screens without a copy, if one step has just drawn exactly those."""
        block = self._recording.block if self._recording else None
        is_whole = len(self.screens) == count and self.screens[0].base is block is self.screens[-1].base
        return block if is_whole else None

    def catch_up(self) -> None:
        """If someone has driven the emulator past its env, the screens since then are lost, but for the present one."""
        if self.screens.maxlen and self._frame_number not in (None, now := self.env.ale.getFrameNumber()):
            self.screens.clear()
            self.screens.append(self.env.ale.getScreenRGB())
            self._frame_number = now

    def reset(self, **kwargs: Any) -> Any:
        result = self._own_reset(**kwargs)
        self._action, self._frame_number = None, self.env.ale.getFrameNumber()
        self.screens.clear()
        if self.screens.maxlen:
            self.screens.append(self.env.ale.getScreenRGB())
        return result

    def unsaved(self) -> Unsaved:
        return Unsaved(copy.deepcopy(self._action), self.env.np_random.bit_generator.state, tuple(self.screens))

    def restore(self, unsaved: Unsaved) -> None:
        """This plays on, so restore ALE's own state afterwards."""
        env, self._action = self.env, unsaved.action
        rest = np.zeros(3, np.float32) if env.continuous else 0
        action = rest if unsaved.action is None else unsaved.action
        for _ in range(_STICKY_REPEATS):
            self._own_step(action) if env.continuous else env.ale.act(env._action_set[action])
        env.np_random.bit_generator.state = unsaved.generator
        self._screens, self._frame_number = deque(unsaved.screens, self.screens.maxlen), None

    def __getstate__(self) -> dict[str, Any]:
        place = self.unsaved(), self.env.clone_state(include_rng=True)
        return vars(self) | {"_recording": None, "_place": place}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        unsaved, emulator = vars(self).pop("_place")
        self.restore(unsaved)
        self.env.restore_state(emulator)


class _Recording:
    """Stands in for the emulator during a step."""

    def __init__(self, ale: Any, screens: deque[np.ndarray]) -> None:
        self.ale, self.screens, self._shape = ale, screens, (screens.maxlen or 0, *ale.getScreenDims(), 3)

    def begin(self, frame_skip: int | tuple[int, int]) -> None:
        self.block = np.empty(self._shape, np.uint8)
        self.next = self._shape[0] - (frame_skip if isinstance(frame_skip, int) else frame_skip[0])
        """The next screen's place in the block. Those before its start are not wanted."""
        self._screen: np.ndarray | None = None

    def act(self, *action: Any) -> float:
        reward = self.ale.act(*action)
        if self.next >= 0:
            self._screen = self.block[self.next] if self.next < len(self.block) else np.empty_like(self.block[0])
            self.ale.getScreenRGB(self._screen)
            self.screens.append(self._screen)
        self.next += 1
        return reward

    def getScreenRGB(self, *into: np.ndarray) -> Any:
        """A copy costs less than another conversion."""
        return self.ale.getScreenRGB(*into) if into or self._screen is None else self._screen.copy()

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(self.ale, name))
