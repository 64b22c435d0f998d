"""OCAtari's and HackAtari's envs. They hold an ALE env without being wrappers of it, so `unwrapped` stops short."""

from typing import Any

import ale_py
import gymnasium as gym


def ocatari_of(env: gym.Env) -> Any:
    """The OCAtari or HackAtari env under all wrappers, or None. It is known by its parts, so nothing is imported.

    Args:
        env: Any env.
    """
    base = env.unwrapped
    inner = vars(base).get("_env")
    holds_ale = isinstance(inner, gym.Env) and isinstance(inner.unwrapped, ale_py.AtariEnv)
    return base if holds_ale and hasattr(base, "obs_mode") else None


def base_env(env: gym.Env) -> Any:
    """`env.unwrapped`, or the ALE env that it holds if it is OCAtari's.

    Args:
        env: Any env.
    """
    holder = ocatari_of(env)
    return (env if holder is None else holder._env).unwrapped


def keep_variant(env: gym.Env) -> None:
    """HackAtari sets its mode and difficulty on the emulator alone, where a seeded reset would drop them.

    Args:
        env: Any env.
    """
    if ocatari_of(env) is not None:
        base = base_env(env)
        state = base.ale.cloneState()
        if state.getCurrentMode() in base.ale.getAvailableModes()[1:]:
            base._game_mode = state.getCurrentMode()
        base._game_difficulty = state.getDifficulty() or base._game_difficulty


def modifications(env: gym.Env) -> list[str]:
    """The names of the functions by which a HackAtari env changes its game.

    Args:
        env: Any env.
    """
    own = vars(env.unwrapped)
    hooks = [hook for kind in ("step", "reset", "post_detection") for hook in own.get(f"{kind}_modifs", ())]
    return sorted({getattr(hook, "__name__", type(hook).__name__) for hook in hooks})


def in_gymnasium_order(holder: Any, first: bool, second: bool) -> tuple[bool, bool]:
    """`terminated` and `truncated`. OCAtari gives them the other way round, while wrappers around it do not.

    Args:
        holder: The OCAtari env that has just stepped.
        first: The flag in the place of `terminated`.
        second: The flag in the place of `truncated`.
    """
    if not (first or second):
        return False, False
    inner, ale = holder._env, holder._env.unwrapped.ale
    is_over, is_cut = ale.game_over(with_truncation=False), ale.game_truncated()
    if isinstance(inner, gym.wrappers.TimeLimit):
        is_cut = is_cut or (inner._elapsed_steps or 0) >= inner._max_episode_steps
    return bool(is_over or (first and not is_cut)), bool(is_cut or (second and not is_over))
