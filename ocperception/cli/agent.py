"""`agent train` and `agent transfer`."""

from pathlib import Path

from ocperception.agents.recipes import Algorithm
from ocperception.agents.training import train_agent
from ocperception.cli.output import command_line
from ocperception.envs.make import Source


def train(
    game: str,
    /,
    out: Path | None = None,
    algorithm: Algorithm = "dueling-dqn",
    source: Source = "ram",
    bundle: str | None = None,
    features: tuple[str, ...] | None = None,
    frame_skip: int = 4,
    steps: int | None = None,
    envs: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    threads: int = 1,
    checkpoint_every: int = 50_000,
    overwrite: bool = False,
) -> None:
    """Train an agent on object vectors. The same command resumes an interrupted run.

    Args:
        game: An ALE game, such as Pong.
        out: The folder for the agent; runs/GAME-ALGORITHM-SEED by default.
        algorithm: qr-dqn and recurrent-ppo need the contrib extra.
        source: Where the objects come from.
        bundle: With --source pixels, a bundle other than the shipped one.
        features: The entries of each slot; present x y dx dy by default.
        frame_skip: Emulator frames a step.
        steps: Env steps in all; the recipe's by default.
        envs: Envs played side by side; the recipe's by default.
        seed: Fixes the weights, the exploration and the episodes.
        device: Where the network trains. Networks this small are fastest on the CPU.
        threads: CPU threads for torch.
        checkpoint_every: Env steps between checkpoints.
        overwrite: Start again, replacing what the folder holds.
    """
    folder = out or Path("runs") / f"{game}-{algorithm}-{seed}"
    train_agent(
        game,
        folder,
        algorithm=algorithm,
        source=source,
        bundle=bundle,
        features=features,
        frame_skip=frame_skip,
        steps=steps,
        envs=envs,
        seed=seed,
        device=device,
        threads=threads,
        checkpoint_every=checkpoint_every,
        overwrite=overwrite,
        command=command_line(),
    )
    print(f"Saved the agent in {folder}. Score it with: ocperception agent transfer {game} --agent {folder}")
