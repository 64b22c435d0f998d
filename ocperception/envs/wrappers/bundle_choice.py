"""Finds the bundle for an env, and says what the env does that the bundle was not made for."""

import os
from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from ocperception.core.warning import PerceptionWarning
from ocperception.envs.atari.inspection import AtariSetup, is_ale_game
from ocperception.envs.foreign.hackatari import let_through
from ocperception.formats.paths import user_path
from ocperception.formats.store import is_shipped
from ocperception.perception.bundle.bundle import Bundle, find_bundle, load_bundle
from ocperception.perception.bundle.grades import faults, grade, read_scores

BundleName = str | os.PathLike[str] | None
NO_BUNDLE = "none"
"""As the RAM wrapper's `bundle`: OCAtari's own classes and objects, whatever is shipped."""


def recordable(name: BundleName) -> str | None:
    """A bundle's name in a form that `env.spec` can record.

    Args:
        name: A game's name or a bundle's folder, or None.
    """
    return os.path.abspath(user_path(name)) if isinstance(name, os.PathLike) else name  # noqa: PTH100


def bundle_path(name: object) -> str:
    """A bundle's name as a string. Other types are refused.

    Args:
        name: A game's name or a bundle's folder.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"bundle must be a game's name or a folder; got {type(name).__name__}")
    return os.fspath(name)


def bundle_for(setup: AtariSetup | None, name: BundleName, device: str, include: Sequence[str]) -> Bundle:
    """The bundle for an env. One for another ALE game is refused.

    Args:
        setup: How the env was made; None if it is no ALE game.
        name: A game's name or a bundle's folder; None for the env's own game.
        device: Where the detector runs.
        include: Optional classes to add.
    """
    if name is None:
        if setup is None:
            raise ValueError(
                "The env does not say which ALE game it plays, so pass bundle= with a name or a folder. For another "
                "env, train one with: ocperception train ID --out DIR"
            )
        name = f"ALE/{setup.game}-v5"
    bundle_path(name)
    if name == NO_BUNDLE:
        raise ValueError(f"Pixels need a bundle, so bundle={NO_BUNDLE!r} is for source='ram'. A folder is './{name}'.")
    let_through(PerceptionWarning)
    bundle = load_bundle(name, device=device, include=include)
    if setup is not None and setup.game != bundle.game and is_ale_game(bundle.game):
        raise ValueError(
            f"This bundle is for {bundle.game}, but the env plays {setup.game}. Leave out bundle= to use a "
            f"shipped one, or train one with: ocperception train {setup.game} --out DIR"
        )
    if setup is None and bundle.spec.flickers and is_ale_game(bundle.game):
        raise ValueError(
            f"{bundle.game} draws some objects only in frames that a frame skip hides, and this env's emulator is out "
            f"of reach. Wrap gym.make('ALE/{bundle.game}-v5') instead. If the env does show every frame, use "
            "ObjectWrapper(env, bundle, bundle.schema) with the result of load_bundle."
        )
    return bundle


def is_weak_and_shipped(bundle: Bundle, name: BundleName) -> bool:
    """Those who train a weak bundle are told then.

    Args:
        bundle: The one in use.
        name: What `bundle_for` was given.
    """
    return is_shipped(folder := _folder(bundle, name)) and grade(read_scores(folder)) == "weak"


def _folder(bundle: Bundle, name: BundleName) -> Path:
    return find_bundle(f"ALE/{bundle.game}-v5" if name is None else name)


def concerns(bundle: Bundle, name: BundleName, setup: AtariSetup | None) -> list[str]:
    """What to warn of when a bundle meets an env. No advice may change the game that the user has chosen.

    Args:
        bundle: The one in use.
        name: What `bundle_for` was given.
        setup: How the env was made; None if it is no ALE game.
    """
    found = [_weakness(bundle, name)] if is_weak_and_shipped(bundle, name) else []
    if setup and (departures := setup.departures(variant=bundle.variant)):
        variant = ", ".join(f"{name}={value}" for name, value in bundle.variant.items()) or "the default game"
        found.append(
            f"The {setup.game} bundle was made for {variant}, not for {', '.join(departures)}: sprites may differ. "
            "Check the boxes with show_objects=True. `ocperception adapt` fits a bundle to another mode or difficulty."
        )
    return found


def other_env_concerns(bundle: Bundle, env: gym.Env) -> list[str]:
    """The same outside ALE, where a related env may well look alike.

    Args:
        bundle: The one in use.
        env: The one that is wrapped.
    """
    spec = env.unwrapped.spec
    if spec is None or spec.id == bundle.game or bundle.game not in gym.registry or AtariSetup.of(env):
        return []
    return [f"This bundle was made for {bundle.game}, not for {spec.id}. Check the boxes with show_objects=True."]


def skip_concerns(bundle: Bundle, setup: AtariSetup | None) -> list[str]:
    """The same for the frame skip, which may show only in the first step.

    Args:
        bundle: The one in use.
        setup: How the env was made; None if it is no ALE game.
    """
    if setup is None or setup.frame_skip == bundle.frame_skip:
        return []
    return [
        f"The {setup.game} bundle was made for frameskip={bundle.frame_skip}, not for frameskip={setup.frame_skip}: "
        "dx and dy are the motion in a step, so agents that were trained at another frame skip will misread them."
    ]


def _weakness(bundle: Bundle, name: BundleName) -> str:
    return (
        f"The shipped {bundle.game} bundle is graded weak: its vector {faults(read_scores(_folder(bundle, name)))}. "
        "Check with show_objects=True whether that matters to you."
    )
