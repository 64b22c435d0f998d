"""`demo` and `record`."""

from contextlib import closing
from pathlib import Path

from ocperception.cli.options import agent_option
from ocperception.core.extras import is_installed
from ocperception.envs.atari.inspection import resolve_env, resolve_game
from ocperception.envs.foreign.registered import imported
from ocperception.envs.make import ObjectSource, make_env
from ocperception.evaluation.rollout.recording import record_gif
from ocperception.formats.outputs import check_output_file, unused_path
from ocperception.formats.paths import user_path
from ocperception.formats.store import shipped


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
    game = resolve_game(game)
    path = out or unused_path(f"{game.lower()}-demo", ".gif")
    can_play = game in shipped("agent") and is_installed("stable_baselines3")
    record(game, path, agent=f"ALE/{game}-v5" if can_play else "auto", steps=steps, seed=seed, overwrite=overwrite)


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
        game: An ALE game such as Pong, or with its --bundle or --agent, a Gymnasium env's id.
        out: The GIF to write; by default GAME.gif, numbered if that exists.
        source: Where the objects come from.
        bundle: A bundle's folder, in place of the agent's own or the shipped one.
        agent: Who plays: auto (the one in the bundle's folder, or a checked game's if it fits), none (random play),
            or an agent's name or folder.
        steps: Steps to record, up to 3,000.
        skip: Steps to play before recording.
        seed: Fixes the episode.
        device: Where the detector runs.
        overwrite: Replace the file that --out names.
    """
    game = resolve_env(imported(game))
    path = out or unused_path(game.lower().replace("/", "-"), ".gif")
    check_output_file(path, overwrite)
    has_own = agent == "auto" and bundle is not None and (user_path(bundle) / "agent.json").exists()
    player = agent_option(bundle if has_own else agent, game)
    try:
        env = player and player.make_env(source, bundle=bundle, device=device)
    except ValueError:
        if agent != "auto":
            raise
        env = player = None  # The shipped agent cannot read the slots of an edited bundle.
    with closing(env or make_env(game, source=source, bundle=bundle, device=device)) as env:
        score = record_gif(env, player, path, steps, seed, skip)
    print(f"Wrote {path}: {'an agent' if player else 'random play'} on {game}, objects from {source}, score {score:g}.")
