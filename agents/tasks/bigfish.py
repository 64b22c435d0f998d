"""Procgen's BigFish as a Gymnasium env, with the backgrounds that training never sees."""

import atexit
import contextlib
import functools
import io
import re
import shutil
import struct
import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.checks import check_int
from ocperception.core.extras import require_extra

_SIDE, _WORLD = 64, 20
_MOVES = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
_FISH_WORDS = 31
"""In Procgen's saved state, the grid's size and the count of fish come before these records."""
_MAX_STATE_BYTES = 2**17
_EDIBLE = 0.85
"""The script leaves alone a fish of nearly its own size, which a picture could not tell from a larger one."""
_WARY_GAP, _FEAR, _HUNGER, _FAR = 2.5, 3.0, 0.4, 12.0


class BigFish(gym.Env):
    """Easy mode, with the nine moves. An episode plays level `first_level + seed % levels`.

    Args:
        first_level: The lowest level played.
        levels: How many there are.
        unseen_backgrounds: Replace the water by four of Procgen's space pictures.
    """

    def __init__(self, first_level: int = 0, levels: int = 200, unseen_backgrounds: bool = False) -> None:
        require_extra("procgen", "procgen", "BigFish")
        self._first = check_int("first_level", first_level, 0, 10**9)
        self._levels = check_int("levels", levels, 1, 10**9)
        self._make = _engine(bool(unseen_backgrounds))
        self._game: Any = None
        self.observation_space = gym.spaces.Box(0, 255, (_SIDE, _SIDE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(_MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        self._game = self._make(
            self._first + int(self.np_random.integers(2**31) if seed is None else seed) % self._levels
        )
        self._buffer = self._game._ffi.new(f"char[{_MAX_STATE_BYTES}]")
        return self._observe()[:2]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"The action must be in {self.action_space}; got {action!r}")
        self._game.act({"action": np.array([action], np.int32)})
        frame, info, reward, restarted = self._observe()
        return frame, reward, restarted, False, info

    def _observe(self) -> tuple[np.ndarray, dict[str, Any], float, bool]:
        rewards, observations, restarted = self._game.observe()
        buffer = self._buffer
        state = self._game._ffi.buffer(buffer, self._game.call_c_func("get_state", 0, buffer, _MAX_STATE_BYTES))[:]
        self._fish = _read_fish(state)
        centers = self._fish[:, :2] * [1, -1] + [0, _WORLD]
        boxes = (np.hstack([centers - self._fish[:, 4:], centers + self._fish[:, 4:]]) * _SIDE / _WORLD).clip(0, _SIDE)
        shown = (boxes[:, 2:] - boxes[:, :2] >= 0.5).all(axis=1)
        return observations["rgb"][0], {"boxes": boxes[shown].astype(np.float32)}, float(rewards[0]), bool(restarted[0])

    def scripted_values(self) -> np.ndarray:
        """Towards the nearest smaller fish, and away from the nearest other one. It uses no speeds."""
        own, others = self._fish[0], self._fish[1:]
        offsets = np.abs((own[:2] + _MOVES).clip(own[4:], _WORLD - own[4:])[:, None] - others[:, :2])
        edible = others[:, 4] < _EDIBLE * own[4]
        nearest = np.linalg.norm(offsets[:, edible], axis=2).min(axis=1, initial=_FAR)
        # Fish swim sideways, so room above and below counts for more.
        gaps = ((offsets - own[4:] - others[:, 4:])[:, ~edible] * [0.6, 1.5]).max(axis=2).min(axis=1, initial=_WARY_GAP)
        return -_HUNGER * nearest - _FEAR * (1 - gaps.clip(-1) / _WARY_GAP) ** 2

    def close(self) -> None:
        if self._game is not None:
            self._game.close()
        self._game = None


def _read_fish(state: bytes) -> np.ndarray:
    """(N, 6) `x, y, vx, vy` and the half sizes, the player first. Its record is square and of type 0."""
    for found in re.finditer(b"(?=" + re.escape(struct.pack("<i", _WORLD**2)) + b")", state):
        count, half_width, half_height, kind = struct.unpack_from("<4xi16xffi", state, found.start())
        if count > 0 and kind == 0 and 0.1 < half_width == half_height < _WORLD:
            return np.frombuffer(state, "<f4", _FISH_WORDS * count, found.start() + 8).reshape(count, -1)[:, :6]
    raise ValueError("This build of Procgen stores its state in another way. Install procgen-mirror 0.10.7.")


@functools.cache
def _engine(unseen_backgrounds: bool) -> Any:
    """A function from a level to a running game."""
    with contextlib.redirect_stderr(io.StringIO()):  # The old gym prints a notice.
        import procgen
        from gym3.libenv import CEnv
    options = procgen.ProcgenGym3Env(1, "bigfish", distribution_mode="easy", num_levels=1, num_threads=0).options
    data = Path(procgen.__file__).parent / "data"
    if unseen_backgrounds:
        # The library reads its pictures once, so other pictures need a second copy of it.
        data = Path(shutil.copytree(data, tempfile.mkdtemp(prefix="ocperception-"), dirs_exist_ok=True))
        atexit.register(shutil.rmtree, data, ignore_errors=True)
        for index, water in enumerate(sorted((data / "assets" / "water_backgrounds").glob("*.png"))):
            shutil.copyfile(data / "assets" / "space_backgrounds" / f"Background-{index % 4 + 1}.png", water)
    options = options | {"resource_root": f"{data / 'assets'}/", "rand_seed": 0}
    functions = ["int get_state(libenv_env *, int, char *, int);"]
    return lambda level: CEnv(
        1, str(data / "prebuilt"), options=options | {"start_level": level}, c_func_defs=functions
    )
