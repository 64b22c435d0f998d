"""`demo` and `record`."""

from contextlib import closing
from pathlib import Path

from ocperception.agents.agent.loading import load_agent
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.cli.options import agent_option
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.envs.atari.inspection import resolve_game
from ocperception.envs.make import ObjectSource, make_env
from ocperception.envs.wrappers.twin_choice import twin_for_agent
from ocperception.evaluation.rollout.recording import record_gif
from ocperception.formats.outputs import check_output_file, unused_path
from ocperception.formats.paths import user_path


def demo(
    game: str = "Pong", /, out: Path | None = None, steps: int = 400, seed: int = 0, overwrite: bool = False
) -> None:
    """Write a GIF in which the shipped agent, trained on RAM objects, plays from pixels.

    A game without a shipped agent is played at random.

    Args:
        game: A game from `ocperception list`.
        out: The GIF to write; by default GAME-demo.gif, numbered if that exists.
        steps: Steps to record.
        seed: Fixes the episode.
        overwrite: Replace the file that --out names.
    """
    path = out or unused_path(f"{resolve_game(game).lower()}-demo", ".gif")
    record(game, path, steps=steps, seed=seed, overwrite=overwrite)


def record(
    game: str,
    /,
    out: Path | None = None,
    source: ObjectSource = "pixels",
    bundle: str | None = None,
    agent: str = "auto",
    steps: int = 400,
    skip: int = 0,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
) -> None:
    """Record a GIF of play with the objects drawn.

    Args:
        game: An ALE game, such as Pong.
        out: The GIF to write; by default GAME.gif, numbered if that exists.
        source: Where the objects come from.
        bundle: A bundle's folder, in place of the shipped bundle.
        agent: Who plays: auto (the bundle's agent from `learn`, or the shipped one if it fits), none (random play),
            or an agent's folder.
        steps: Steps to record, up to 3,000.
        skip: Steps to play before recording.
        seed: Fixes the episode.
        device: Where the detector runs.
        overwrite: Replace the file that --out names.
    """
    game = resolve_game(game)
    path = out or unused_path(game.lower(), ".gif")
    check_output_file(path, overwrite)
    player = agent_option(agent, game)
    if agent == "auto" and bundle is not None and (beside := _learned_with(bundle)) is not None:
        player = beside
    if bundle is None and isinstance(player, SetQAgent):
        bundle = player.provenance["bundle"]
    features, frame_skip = (player.schema.chosen_features, player.frame_skip) if player else (None, DEFAULT_FRAME_SKIP)
    if source == "ram" and bundle is None and player is not None:
        bundle = twin_for_agent(game, player.schema)
    with closing(
        make_env(game, source=source, bundle=bundle, device=device, features=features, frameskip=frame_skip)
    ) as env:
        try:
            if player is not None:
                player.check_env(env)
        except ValueError:
            if agent != "auto":
                raise
            player = None  # The shipped agent cannot read the slots of an edited bundle.
        score = record_gif(env, player, path, steps, seed, skip)
    print(f"Wrote {path}: {'an agent' if player else 'random play'} on {game}, objects from {source}, score {score:g}.")


def _learned_with(bundle: str) -> SetQAgent | None:
    agent = load_agent(bundle) if (user_path(bundle) / "agent.json").exists() else None
    return agent if isinstance(agent, SetQAgent) else None
