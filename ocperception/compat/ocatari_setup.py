"""From OCAtari's arguments to our wrapped env."""

from typing import Any

import gymnasium as gym

from ocperception.compat.layouts import Layout, layout_of
from ocperception.compat.slots import OCAtariSlots
from ocperception.core.checks import check_choice
from ocperception.core.schema import DEFAULT_FEATURES
from ocperception.envs.atari.inspection import AtariSetup, resolve_game, warn_once
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.envs.wrappers.bundle_choice import (
    NO_BUNDLE,
    BundleName,
    bundle_for,
    is_weak_and_shipped,
)
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.envs.wrappers.ram import RAMObjectWrapper
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle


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
            "hud=True asks for scores and lives, which cannot be known from pixels: the HUD is left out, with "
            "source='ram' too. Pass hud=False, and use the rewards and info['lives']."
        )


def make_frames(env_name: str, **kwargs: Any) -> gym.Env:
    """The env that OCAtari makes of this name."""
    try:
        env = gym.make(env_name, **kwargs)
    except gym.error.NameNotFound:
        env = gym.make(f"ALE/{resolve_game(env_name)}-v5", **kwargs)
    if AtariSetup.of(env) is None:
        raise ValueError(f"{env_name} is no ALE game. Use a name such as 'ALE/Pong-v5'.")
    return env


def wrap(
    frames: gym.Env, game: str, source: str, bundle: BundleName, device: str, overlay: bool
) -> tuple[BaseObjectWrapper, OCAtariSlots]:
    """The env that finds the objects, and OCAtari's slots for them."""
    check_choice("source", source, ("pixels", "ram"))
    layout = layout_of(game)
    view: dict[str, Any] = {"features": DEFAULT_FEATURES, "slot_order": "arrival", "show_objects": overlay}
    env: BaseObjectWrapper
    if source == "ram" and bundle in (None, NO_BUNDLE):
        env = RAMObjectWrapper(frames, bundle=NO_BUNDLE, include=layout.include, **view)
        return env, OCAtariSlots(_capacities(env, layout), layout)
    loaded = bundle_for(AtariSetup.of(frames), bundle, "cpu", ())
    if (twin := loaded.twin) is None:
        which = bundle or f"the shipped {game} bundle"
        raise ValueError(
            f"The classes of {which} were found without RAM, so they are not OCAtari's. "
            "Use MOCObjectWrapper, or a bundle that was trained with a working RAM decoder and without --no-ram."
        )
    # Once the user has renamed classes, OCAtari's table no longer applies.
    table = None if set(twin.renames) - set(twin.unnamed) else loaded.provenance.get("ocatari_slots")
    include = [kind.name for kind in twin.optional] if table else layout.include
    if source == "ram":
        env = RAMObjectWrapper(frames, bundle=bundle, include=include, **view)
    else:
        include = [name for name in include if name not in loaded.missed_classes]
        env = MOCObjectWrapper(frames, bundle, device=device, classes="ram", include=include, **view)
    names = {name: find_game(game).ocatari_name(name) if table else name for name in env.schema.class_names}
    capacities = table or _capacities(env, layout)
    if source == "pixels":
        found = {theirs for ours, theirs in names.items() if ours not in _missed_classes(loaded, bundle)}
        if missed := [name for name in capacities if name not in found]:
            warn_once([f"This {game} bundle seldom or never finds {', '.join(missed)}. Do not rely on those slots."])
    return env, OCAtariSlots(capacities, layout, names)


def _capacities(env: BaseObjectWrapper, layout: Layout) -> dict[str, int]:
    return {own.name: layout.capacities.get(own.name, own.capacity) for own in env.schema.classes}


def _missed_classes(bundle: Bundle, name: BundleName) -> set[str]:
    """Without those that the wrapper itself has warned of."""
    warned = bundle.scores.get("class_f_scores", {}) if is_weak_and_shipped(bundle, name) else ()
    return set(bundle.missed_classes) - set(warned)
