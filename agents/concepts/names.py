"""The names of what an agent reads, and of what it does."""

import functools
from contextlib import closing

from ocperception.agents.agent.adapter import AnyAgent, as_agent
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.make import make_frame_env


def input_names(agent: AnyAgent, *, schema: SlotSchema | None = None) -> tuple[str, ...]:
    """One name for each number that an agent's network or rules read, in their order.

    A name is a concept, such as `Ball.offset_y`, and after a colon the form in which this input gives it, such as
    `tanh4` for tanh(pixels / 4). For a `set-q` agent, the names are those of the vector's entries, with the slot as
    the form. Its network derives the rest for whichever objects are nearest.

    Args:
        agent: An agent, its name or folder, or an SB3 model.
        schema: For an SB3 model, its env's `schema`.

    Example:
        >>> names = input_names("Pong")
        >>> len(names), names[7], names[18]
        (43, 'Ball.y', 'Ball.offset_y:tanh4')
    """
    return tuple(own.name for own in as_agent(agent, schema).inputs)


@functools.cache
def action_names(game: str | None) -> tuple[str, ...]:
    """ALE's, such as UPFIRE; none for anything but an ALE game."""
    if not game or not is_ale_game(game):
        return ()
    with closing(make_frame_env(game)) as env:
        return tuple(env.get_wrapper_attr("get_action_meanings")())
