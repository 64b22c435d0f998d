"""Options that several commands take."""

import pkgutil
import runpy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ocperception.core.extras import needs
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.formats.paths import user_path
from ocperception.formats.store import shipped
from ocperception.games import checked_games

if TYPE_CHECKING:
    from ocperception.agents.agent.agent import Agent


def agent_option(choice: str | None, game: str) -> "Agent | None":
    """The agent that `--agent` names, or None for random play.

    "auto" is a checked game's shipped agent. The others need OCAtari to play from RAM, and see only some classes.
    """
    game = resolve_game(game) if is_ale_game(game) else game.rpartition(":")[2]
    if choice is None or choice == "none" or (choice == "auto" and game not in checked_games()):
        return None
    with needs("agents", "Playing with an agent"):
        from ocperception.agents.agent.loading import load_agent

    agent = load_agent(shipped("agent")[game] if choice == "auto" else choice)
    if agent.game != game:
        raise ValueError(f"The agent {choice} plays {agent.game}, not {game}")
    return agent


def function_option(flag: str, address: str, parameters: str) -> Callable[..., Any]:
    """The user's function that a flag names."""
    place, _, name = address.rpartition(":")
    if not place or not name.isidentifier():
        raise ValueError(f"Write {flag} as FILE.py:FUNCTION or MODULE:FUNCTION; got {address!r}")
    members = (
        runpy.run_path(str(user_path(place))) if place.endswith(".py") else vars(pkgutil.resolve_name(f"{place}:"))
    )
    if not callable(members.get(name)):
        raise ValueError(f"{place} has no function {name}. Define it as: def {name}({parameters})")
    return members[name]
