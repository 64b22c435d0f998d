"""`agent transfer`."""

from pathlib import Path

from ocperception.agents.transfer import evaluate_transfer
from ocperception.cli.output import report
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.evaluation.transfer_report import TRANSFER_FILES
from ocperception.formats.outputs import check_output


def transfer(
    game: str,
    /,
    agent: str | None = None,
    bundle: str | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    variant: tuple[str, ...] = (),
    env: str | None = None,
    episodes: int = 30,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    device: str = "auto",
    out: Path | None = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Play one frozen agent on RAM objects and on pixels, beside random play, and explain any gap.

    Args:
        game: An ALE game, such as Pong, or an agent's folder.
        agent: An agent's folder; the shipped agent by default.
        bundle: A bundle's folder; the agent's own by default.
        mode: Another mode of the game. With this or the next three, a drop is split between policy and perception.
        difficulty: Another difficulty of it.
        variant: HackAtari's modifications of it, such as lazy_enemy.
        env: In place of those three, the id of your own env of the game (MODULE:ID imports MODULE first).
        episodes: Episodes for each input.
        seed: The first episode's seed.
        max_steps: Steps after which an episode is cut short.
        device: Where the detector runs.
        out: A folder for transfer.json, returns.png and, if the sources differ, worst_frames.png.
        overwrite: Replace those files.
        json: Print the report as JSON.
    """
    if out is not None:
        check_output(out, TRANSFER_FILES, overwrite)
        out.mkdir(parents=True, exist_ok=True)  # Fails now, not after the episodes.
    result = evaluate_transfer(
        game,
        agent,
        bundle=bundle,
        mode=mode,
        difficulty=difficulty,
        variant=variant,
        env=env,
        episodes=episodes,
        seed=seed,
        max_steps=max_steps,
        device=device,
    )
    report(result.summary, str(result), json)
    if out is not None:
        result.save(out, overwrite=overwrite)
