"""The names of a game's actions."""

import functools
from contextlib import closing

from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.make import make_frame_env


@functools.cache
def action_names(game: str | None) -> tuple[str, ...]:
    """ALE's, such as UPFIRE; none for anything but an ALE game."""
    if game is None or not is_ale_game(game):
        return ()
    with closing(make_frame_env(game)) as env:
        return tuple(env.get_wrapper_attr("get_action_meanings")())
