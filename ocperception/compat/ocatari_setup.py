"""From OCAtari's arguments to our wrapped env."""

from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.compat.layout import Layout, layout_of
from ocperception.core.checks import check_choice
from ocperception.core.detections import Detections
from ocperception.core.schema import LOOKS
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

VIEW: dict[str, Any] = {"features": LOOKS, "slot_order": "arrival"}
"""The wrapper's observation gives what its objects lack."""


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
) -> tuple[BaseObjectWrapper, Layout]:
    """The env that finds the objects, and how OCAtari lists them."""
    check_choice("source", source, ("pixels", "ram"))
    layout, profile = layout_of(game), find_game(game)
    view: dict[str, Any] = {**VIEW, "show_objects": overlay}
    env: BaseObjectWrapper
    if source == "ram" and bundle in (None, NO_BUNDLE):
        env = RAMObjectWrapper(frames, bundle=NO_BUNDLE, include=profile.optional_classes * profile.checked, **view)
        layout = layout.for_own_objects() if layout and not profile.checked else layout or _own_table(env)
        return env, layout.for_classes({name: name for name in env.schema.class_names})
    loaded = bundle_for(AtariSetup.of(frames), bundle, "cpu", ())
    names = _classes(loaded, layout if bundle is None else None, source)
    if not names:
        which = bundle or f"the shipped {game} bundle"
        raise ValueError(
            f"The classes of {which} were found without RAM, so they are not OCAtari's. "
            "Use MOCObjectWrapper, or a bundle that was trained with a working RAM decoder and without --no-ram."
        )
    if source == "ram":
        env = RAMObjectWrapper(frames, bundle=bundle, classes=names, **view)
    else:
        env = MOCObjectWrapper(frames, bundle, device=device, classes=names, **view)
    table = loaded.provenance.get("ocatari_slots")
    # Once the user has renamed RAM's classes, OCAtari's names no longer apply.
    if (loaded.twin and set(loaded.spec.renames) - set(loaded.spec.unnamed)) or not (layout or table):
        layout = _own_table(env).for_classes({name: name for name in names})
    else:
        layout = (layout or Layout.of_table(table or {})).for_classes({own: profile.ocatari_name(own) for own in names})
    if source == "pixels" and (missed := _missed_categories(layout, loaded, bundle)):
        warn_once([f"This {game} bundle seldom or never finds {', '.join(missed)}. Do not rely on those slots."])
    return env, layout


def looks_of(observation: np.ndarray, objects: Detections) -> np.ndarray:
    """The objects' `LOOKS`, from an env that was made with `VIEW`."""
    return observation.reshape(-1, len(LOOKS))[objects.slots]


def findable_classes(bundle: Bundle) -> list[str]:
    """All but the optional ones that it misses."""
    optional = [kind.name for kind in bundle.spec.optional if kind.name not in bundle.missed_classes]
    return [*bundle.spec.schema.class_names, *optional]


def _classes(bundle: Bundle, layout: Layout | None, source: str) -> list[str]:
    """Those that RAM names, and the others that the layout knows."""
    names = findable_classes(bundle) if source == "pixels" else bundle.spec.complete.schema.class_names
    known = [name for name, rule in layout.rules.items() if rule.pixel_only] if layout else []
    return [name for name in names if name not in bundle.pixel_only_classes or name in known]


def _own_table(env: BaseObjectWrapper) -> Layout:
    return Layout.of_table({kind.name: kind.capacity for kind in env.schema.classes})


def _missed_categories(layout: Layout, bundle: Bundle, name: BundleName) -> list[str]:
    """Without those that the wrapper itself has warned of."""
    warned = bundle.scores.get("class_f_scores", {}) if is_weak_and_shipped(bundle, name) else ()
    rules = [rule for own, rule in layout.rules.items() if own in warned or own not in bundle.missed_classes]
    found = {own for rule in rules for own in (rule.category, *rule.categories.values())}
    found |= {fixture.category for fixture in layout.fixtures}
    return [category for category in layout.capacities if category not in found]
