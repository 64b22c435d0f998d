"""Options that several commands take."""

from typing import TYPE_CHECKING

from ocperception.core.extras import needs
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.envs.atari.inspection import is_ale_game, resolve_game, warn_once
from ocperception.formats.store import shipped

if TYPE_CHECKING:
    from ocperception.agents.agent.loading import Agent


def agent_option(choice: str | None, game: str, any_frame_skip: bool = False) -> "Agent | None":
    """The agent that `--agent` names, or None for random play.

    Args:
        choice: An agent's name or folder, "auto" for the game's shipped agent if there is one, or "none".
        game: What it is to play.
        any_frame_skip: Whether the caller plays at the agent's own frame skip. Otherwise an unusual one gets a warning.
    """
    game = resolve_game(game) if is_ale_game(game) else game
    if choice is None or choice == "none" or (choice == "auto" and game not in shipped("agent")):
        return None
    with needs("agents", "Playing with an agent"):
        from ocperception.agents.agent.loading import load_agent

    agent = load_agent(shipped("agent")[game] if choice == "auto" else choice)
    if agent.game != game:
        raise ValueError(f"The agent {choice} plays {agent.game}, not {game}")
    if agent.frame_skip != DEFAULT_FRAME_SKIP and not any_frame_skip:
        warn_once(
            [
                f"The agent {choice} was trained at frameskip={agent.frame_skip}, but plays at the default here, "
                "perhaps badly. Use an agent trained at frameskip=4."
            ]
        )
    return agent
