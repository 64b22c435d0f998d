"""The env in which an agent is at home."""

import functools
import os
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ocperception.agents.concepts.reader import schema_of
from ocperception.agents.learning.scoring import protocol_env_of
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.core.checks import check_choice
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.foreign.hackatari import make_hackatari
from ocperception.envs.make import ObjectSource, make_env, make_frame_env
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.envs.wrappers.ram import RAMObjectWrapper
from ocperception.envs.wrappers.twin_choice import twin_for_agent


def home_env(
    agent: Any,
    source: ObjectSource = "pixels",
    bundle: str | os.PathLike[str] | None = None,
    variants: Sequence[str] = (),
) -> BaseObjectWrapper:
    """A saved agent's game, with its features, its frame skip and by default its bundle.

    Args:
        agent: As `load_agent` gives it.
        source: Where the objects come from.
        bundle: In place of the one that it was trained with.
        variants: HackAtari's modifications of the game.
    """
    check_choice("source", source, ("pixels", "ram"))
    if not hasattr(agent, "provenance"):
        raise ValueError("An SB3 model does not know its game. Pass the env that it plays in.")
    is_learned = isinstance(agent, SetQAgent) and agent.learned_its_objects
    if is_learned and (not is_ale_game(agent.game) or (source == "pixels" and not variants)):
        return protocol_env_of(agent, bundle)
    schema, bundle = schema_of(agent, None), bundle or agent.provenance.get("bundle")
    if bundle is None and source == "ram":
        bundle = twin_for_agent(agent.game, schema)
    options: dict[str, Any] = {"features": schema.chosen_features, "bundle": bundle}
    if not variants:
        return make_env(agent.game, source=source, frameskip=agent.frame_skip, **options)
    wrap = MOCObjectWrapper if source == "pixels" else RAMObjectWrapper
    return wrap(make_hackatari(agent.game, variants, frameskip=agent.frame_skip), **options)


@functools.cache
def action_names(game: str | None) -> tuple[str, ...]:
    """ALE's, such as UPFIRE; none for anything but an ALE game."""
    if game is None or not is_ale_game(game):
        return ()
    with closing(make_frame_env(game)) as env:
        return tuple(env.get_wrapper_attr("get_action_meanings")())
