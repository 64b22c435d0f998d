"""From OCAtari's arguments to our wrapped env."""

from typing import Any

import gymnasium as gym

from ocperception.compat.layouts import layout_of
from ocperception.core.checks import check_choice
from ocperception.envs.bundle_choice import BundleName
from ocperception.envs.frame_skip import FrameSkip
from ocperception.envs.inspection import AtariSetup, resolve_game, warn_once
from ocperception.envs.pixel_wrapper import MOCObjectWrapper
from ocperception.envs.ram_wrapper import RAMObjectWrapper
from ocperception.envs.wrapper import BaseObjectWrapper
from ocperception.games import find_game
from ocperception.perception.bundle import Bundle

_SELDOM_FOUND = 50
"""A class's F-score, in percent."""


def check_knowable(mode: str, hud: bool, obs_mode: str) -> None:
    check_choice("mode", mode, ("ram", "vision", "both"))
    check_choice("obs_mode", obs_mode, ("obj", "dqn", "ori"))
    if mode == "both":
        raise ValueError(
            "mode='both' compares the RAM's objects with the screen's, and the RAM's cannot be known from pixels. "
            "Make a second env with source='ram', or use `ocperception agent transfer`."
        )
    if hud:
        raise ValueError(
            "hud=True asks for scores and lives, which cannot be known from pixels: the detector leaves the HUD out. "
            "Pass hud=False, and use the rewards and info['lives']."
        )


def make_frames(env_name: str, **kwargs: Any) -> gym.Env:
    """The env that OCAtari makes of this name, but with a frame skip that shows sprites which flicker."""
    try:
        env = gym.make(env_name, **kwargs)
    except gym.error.NameNotFound:
        env = gym.make(f"ALE/{resolve_game(env_name)}-v5", **kwargs)
    setup = AtariSetup.of(env)
    if setup is None or env.spec is None:
        raise ValueError(f"{env_name} is no ALE game. Use a name such as 'ALE/Pong-v5'.")
    if not isinstance(setup.frame_skip, int) or setup.frame_skip == 1 or not find_game(setup.game).may_flicker:
        return env
    env.close()
    unskipped: dict[str, Any] = kwargs | {"frameskip": 1}
    return FrameSkip(gym.make(env.spec.id, **unskipped), setup.frame_skip)


def wrap(frames: gym.Env, game: str, source: str, bundle: BundleName, device: str, overlay: bool) -> BaseObjectWrapper:
    check_choice("source", source, ("pixels", "ram"))
    include = layout_of(game).include
    if source == "ram":
        return RAMObjectWrapper(frames, bundle=bundle, include=include, show_objects=overlay)
    env = MOCObjectWrapper(frames, bundle, device=device, include=include, show_objects=overlay)
    if not env.bundle.has_ram_names:
        raise ValueError(
            f"The classes of {bundle} were found without RAM, so they are not OCAtari's. Train it again with the ram "
            "extra installed and without --no-ram."
        )
    if missed := _missed_classes(env.bundle):
        warn_once([f"This {game} bundle seldom or never finds {', '.join(missed)}. Do not rely on those slots."])
    return env


def _missed_classes(bundle: Bundle) -> list[str]:
    scores = bundle.scores.get("class_f_scores", {})
    weak = {bundle.spec.renamed(name) for name, score in scores.items() if score < _SELDOM_FOUND}
    return [name for name in bundle.schema.class_names if name in weak or name in bundle.unseen_classes]
