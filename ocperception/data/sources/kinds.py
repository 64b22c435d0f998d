"""Tells apart the things that can be learned from: an ALE game, a Gymnasium env, a recording."""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np

from ocperception.core.policy import Policy
from ocperception.data.sources.atari_play import AtariPlay, Exploration
from ocperception.data.sources.env_play import EnvPlay
from ocperception.data.sources.footage import Footage
from ocperception.data.sources.recordings import Recording, holds_images
from ocperception.envs.atari.inspection import AtariSetup, is_ale_game, resolve_game
from ocperception.envs.foreign.ocatari import base_env, modifications, ocatari_of
from ocperception.envs.foreign.registered import imported, make_visible
from ocperception.formats.paths import user_path

FrameSource = str | os.PathLike[str] | gym.Env | np.ndarray
"""Where frames come from: a game's name, an env or its id, the path of a recording, or an array."""


def open_footage(
    source: FrameSource, agent: Policy | None = None, labels: bool | None = None, exploration: Exploration | None = None
) -> Footage:
    """The footage of any source. A string is an ALE game, else an env's id, else a path.

    The arguments are those of `collect_dataset`. With `labels=False`, only an agent reads the RAM.
    """
    if isinstance(source, str) and is_ale_game(source):
        game = resolve_game(source)
        if holds_images(Path(source)):
            raise ValueError(
                f"{source!r} names both an ALE game and a folder of images here. Write './{source}' for the folder, or "
                f"'ALE/{game}-v5' for the game."
            )
        return AtariPlay(game, labels, agent, exploration or Exploration())
    if exploration is not None and (exploration.search_steps or exploration.hold_out):
        raise ValueError("search_steps and hold_out apply to an ALE game, given by its name. Leave them out.")
    if labels:
        raise ValueError("Labels come from the RAM of an ALE game, given by its name. Other sources have none.")
    if isinstance(source, gym.Env):
        return EnvPlay(source, agent, owned=False)
    if not isinstance(source, str | os.PathLike | np.ndarray):
        raise TypeError(f"Expected a game's name, an env or its id, a path, or an array; got {type(source).__name__}")
    if isinstance(source, str) and (env_id := imported(source)) in gym.registry:
        return EnvPlay(make_visible(env_id), agent, owned=True)
    if agent is not None:
        raise ValueError("An agent cannot play a recording. Leave it out.")
    if isinstance(source, np.ndarray):
        return Recording(source)
    if (path := user_path(source)).exists():
        return Recording(path)
    if path.suffix:
        raise ValueError(f"There is no recording at {path.absolute()}. Check the path.")
    try:
        resolve_game(path.name if path.name == os.fspath(source) else "")
    except ValueError as error:
        hint = str(error).partition(". ")[2]
    else:
        hint = "For the ALE game, pass its name as a string."
    raise ValueError(f"Unknown game {os.fspath(source)!r}: no ALE game, Gymnasium env or file has that name. {hint}")


def identify(source: FrameSource, footage: Footage) -> str:
    """Text that tells a resumed run whether it has been given the same source."""
    if isinstance(footage, Recording):
        return footage.fingerprint
    if not isinstance(source, gym.Env):
        return footage.name
    if ocatari_of(source) is not None:
        return f"{source} {modifications(source)} {AtariSetup.of(source)} {identify(base_env(source), footage)}"
    keywords = {} if source.spec is None else source.spec.kwargs
    plain = {name: value for name, value in keywords.items() if " at 0x" not in repr(value)}
    return f"{source} {plain}"
