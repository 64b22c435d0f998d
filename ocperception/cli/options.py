"""Options that several commands take."""

from typing import TYPE_CHECKING

from ocperception.core.extras import needs
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.formats.store import shipped

if TYPE_CHECKING:
    from ocperception.agents.agent.agent import Agent


def agent_option(choice: str | None, game: str) -> "Agent | None":
    """The agent that `--agent` names, or None for random play. "auto" is the game's shipped agent, if it has one."""
    game = resolve_game(game) if is_ale_game(game) else game
    if choice is None or choice == "none" or (choice == "auto" and game not in shipped("agent")):
        return None
    with needs("agents", "Playing with an agent"):
        from ocperception.agents.agent.loading import load_agent

    agent = load_agent(shipped("agent")[game] if choice == "auto" else choice)
    if agent.game != game:
        raise ValueError(f"The agent {choice} plays {agent.game}, not {game}")
    return agent
