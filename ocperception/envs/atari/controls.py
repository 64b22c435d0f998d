"""The feature `controls` for an ALE game. Vector envs hide their actions' names, so those are told by their count."""

import functools

import ale_py
import gymnasium as gym

from ocperception.core.schema import CONTROLS, SlotSchema
from ocperception.perception.readings.controls import Controls


def make_controls(schema: SlotSchema, game: str | None, space: gym.Space, count: int = 1) -> Controls | None:
    """None unless `schema` has the feature. `space` is one env's actions, and `game` is None outside ALE."""
    if CONTROLS not in schema.frame_features:
        return None
    if meanings := meanings_of(game, space):
        return Controls(schema, meanings, count)
    if game is None:
        raise ValueError(f"Only ALE games have the feature {CONTROLS}. Leave it out.")
    raise ValueError(
        f"The feature {CONTROLS} needs the game's minimal or full set of actions; got {space}. Put wrappers "
        "that change the actions outside this one, or leave the feature out."
    )


def meanings_of(game: str | None, space: gym.Space) -> list[str] | None:
    """None unless `space` is the game's minimal or full set of actions."""
    return next((own for own in (_action_sets(game) if game else ()) if space == gym.spaces.Discrete(len(own))), None)


@functools.cache
def _action_sets(game: str) -> tuple[list[str], list[str]]:
    env = ale_py.AtariEnv(gym.spec(f"ALE/{game}-v5").kwargs["game"])
    return env.get_action_meanings(), list(ale_py.Action.__members__)
