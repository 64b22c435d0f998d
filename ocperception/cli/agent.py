"""`agent train`."""

import sys
from json import loads
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ocperception.agents.agent.env import training_source
from ocperception.agents.algorithms import default_algorithm, trainable
from ocperception.agents.training.train import train_agent
from ocperception.cli.options import function_option
from ocperception.cli.output import command_line, report, shell_folder
from ocperception.core.extras import is_installed
from ocperception.envs.atari.inspection import is_ale_game, resolve_env
from ocperception.envs.foreign.registered import imported
from ocperception.envs.make import ObjectSource
from ocperception.envs.wrappers.class_choice import ClassSet
from ocperception.envs.wrappers.twin_choice import has_twin

if TYPE_CHECKING:
    AlgorithmName = str
else:  # So that --help lists the table's entries.
    AlgorithmName = Literal[*trainable()]


def train(
    game: str,
    /,
    out: Path | None = None,
    algorithm: AlgorithmName | None = None,
    refine: str | None = None,
    source: ObjectSource | None = None,
    bundle: str | None = None,
    classes: ClassSet | None = None,
    features: tuple[str, ...] | None = None,
    player_hold: int | None = None,
    without: tuple[str, ...] = (),
    reward: str | None = None,
    frame_skip: int | None = None,
    steps: int | None = None,
    envs: int | None = None,
    hyperparameters: tuple[str, ...] = (),
    seed: int = 0,
    device: str = "cpu",
    threads: int = 1,
    checkpoint_every: int = 50_000,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Train an agent on object vectors. The same command resumes an interrupted run.

    Args:
        game: An ALE game such as Pong, or with its --bundle, a Gymnasium env's id.
        out: The folder for the agent; runs/GAME-ALGORITHM-SEED by default, with -refined after --refine.
        algorithm: By default dueling-dqn in the eight games for which it is tuned and with --refine, and set-q
            elsewhere. qr-dqn and recurrent-ppo need the contrib extra.
        refine: A trained Dueling DQN's folder or game. Training starts from it, with a recipe for fewer mistakes.
        source: Where the objects come from; by default the refined agent's, or ram, or without a RAM twin, pixels.
        bundle: The shipped one by default, or the refined agent's. With --source ram, it gives the classes and slots.
        classes: Those that get slots; by default all that the source has. RAM and pixels both fill the shared ones.
        features: The entries of each slot; present x y dx dy by default, or the refined agent's.
        player_hold: Steps for which an unseen player stays in the vector, as a short loss on pixels needs.
        without: Classes, slots or concepts that the agent cannot see, as in Enemy Ball.dx. `agent concepts` lists them.
        reward: FILE.py:FUNCTION or MODULE:FUNCTION, which takes the objects and the usual reward, and gives a new one.
        frame_skip: Emulator frames a step; 4 by default, or the refined agent's.
        steps: Env steps in all; the recipe's by default. With --refine and --without, 0 only copies the agent's play.
        envs: Envs played side by side; the recipe's by default.
        hyperparameters: Keywords of the algorithm that replace the recipe's, as in gamma=0.95 learning_rate=3e-4.
            Those of set-q are among `learn`'s flags, as in discount=0.95.
        seed: Fixes the weights, the exploration and the episodes.
        device: Where the network trains. Networks this small are fastest on the CPU.
        threads: CPU threads for torch.
        checkpoint_every: Env steps between checkpoints.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print how it was trained as JSON.
    """
    game = resolve_env(imported(game))
    name = algorithm or default_algorithm(game, refine is not None)
    folder = out or Path("runs") / f"{game.replace('/', '-')}-{name}-{seed}{'' if refine is None else '-refined'}"
    if is_ale_game(game) and not (source or refine) and (source := training_source(game, bundle)) == "pixels":
        hint = "" if is_installed("ocatari") else " Most games get one from the ram extra."
        print(f"Training on pixels, since {bundle or game} has no RAM twin here.{hint}", file=sys.stderr)
    agent = train_agent(
        game,
        folder,
        algorithm=algorithm,
        refine=refine,
        source=source,
        bundle=bundle,
        classes=classes,
        features=features,
        player_hold=player_hold,
        without=without,
        reward=None if reward is None else function_option("--reward", reward, "objects, reward"),
        frame_skip=frame_skip,
        steps=steps,
        envs=envs,
        hyperparameters=dict(map(name_and_value, hyperparameters)),
        seed=seed,
        device=device,
        threads=threads,
        checkpoint_every=checkpoint_every,
        overwrite=overwrite,
        command=command_line(),
    )
    hint = f"Saved the agent in {folder}."
    if (final := agent.provenance["final_return"]) is not None:
        hint += f" Its last training episodes scored {final:,.1f}."
    if agent.trained_for.default_source == "pixels" and has_twin(game, agent.trained_for.bundle):
        hint += f" Score it with: ocperception agent transfer {shell_folder(folder)}"
    report(agent.provenance, hint, json)


def name_and_value(word: str) -> tuple[str, float]:
    name, _, value = word.partition("=")
    try:
        return name, loads(value.lower())
    except ValueError:
        raise ValueError(
            f"Write a hyperparameter as NAME=NUMBER or NAME=true, such as gamma=0.95; got {word!r}"
        ) from None
