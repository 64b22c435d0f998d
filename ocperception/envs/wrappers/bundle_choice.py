"""Finds the bundle for an env, and says what the env does that the bundle was not made for."""

import os
from collections.abc import Sequence

from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.warning import PerceptionWarning
from ocperception.envs.atari.inspection import AtariSetup, is_ale_game
from ocperception.envs.foreign.hackatari import let_through
from ocperception.formats.paths import user_path
from ocperception.formats.store import is_shipped
from ocperception.perception.bundle.bundle import Bundle, find_bundle, load_bundle
from ocperception.perception.bundle.grades import GOOD_CLASS, classes_under, grade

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
            raise ValueError("The env does not say which ALE game it plays, so pass bundle= with a name or a folder")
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
    return bundle


def is_weak_and_shipped(bundle: Bundle, name: BundleName) -> bool:
    """Those who train a weak bundle are told then.

    Args:
        bundle: The one in use.
        name: What `bundle_for` was given.
    """
    return grade(bundle.scores) == "weak" and (name is None or is_shipped(find_bundle(name)))


def concerns(bundle: Bundle, name: BundleName, setup: AtariSetup | None, sees_two_frames: bool) -> list[str]:
    """What to warn of when a bundle meets an env. No advice may change the game that the user has chosen.

    Args:
        bundle: The one in use.
        name: What `bundle_for` was given.
        setup: How the env was made; None if it is no ALE game.
        sees_two_frames: Whether the wrapper gets the last two emulator frames of each step.
    """
    found = [_weakness(bundle)] if is_weak_and_shipped(bundle, name) else []
    if setup is None:
        return found
    if departures := setup.departures(bundle.frame_skip, bundle.variant):
        variant = ", ".join(f"{name}={value}" for name, value in bundle.variant.items()) or "the default game"
        found.append(
            f"The {setup.game} bundle was made for {variant} at frameskip={bundle.frame_skip}, not for "
            f"{', '.join(departures)}: sprites or their motion per step may differ. Check the boxes with "
            "show_objects=True. `ocperception adapt` fits a bundle to another mode or difficulty."
        )
    if bundle.spec.flickers and not sees_two_frames and setup.frame_skip != 1:
        found.append(
            f"{setup.game} may draw some sprites on alternate frames only, and this env hides those that fall on "
            f"skipped frames. {_seeing_both_frames(setup)}"
        )
    return found


def _weakness(bundle: Bundle) -> str:
    classes = ", ".join(f"{name} ({score:.0f})" for name, score in classes_under(bundle.scores, GOOD_CLASS).items())
    return (
        f"The shipped {bundle.game} bundle is graded weak. It often misses or misnames these classes, whose F-scores "
        f"are in brackets: {classes}. Check with show_objects=True whether you can do without them. Otherwise read the "
        "objects from RAM, with source='ram' and the ram extra."
    )


def _seeing_both_frames(setup: AtariSetup) -> str:
    if not isinstance(setup.frame_skip, int):
        return "With a random frame skip, that cannot be helped."
    if setup.dynamics is None:
        return "Only envs with a frame skip outside the emulator can show them, such as make_env's and HackAtari's."
    skip = {} if setup.frame_skip == DEFAULT_FRAME_SKIP else {"frameskip": setup.frame_skip}
    keywords = "".join(f", {name}={value!r}" for name, value in (skip | setup.variant | dict(setup.dynamics)).items())
    return (
        f"Use make_env({setup.game!r}{keywords}), which has the same dynamics and sees them. Your own wrappers go in "
        "its wrappers=."
    )
