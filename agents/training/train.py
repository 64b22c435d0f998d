"""Trains an agent on object vectors, by any algorithm of the table."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription, action_names_of, training_source
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.algorithms import ALGORITHMS, default_algorithm, trainable
from ocperception.agents.concepts.rewards import ObjectReward, reward_record
from ocperception.agents.features.names import name_list, with_dependents
from ocperception.agents.training.job import Curve, Trainer, TrainingJob, recent_return
from ocperception.core.checks import MAX_SEED, check_choice, check_int
from ocperception.envs.atari.inspection import resolve_env
from ocperception.envs.foreign.registered import imported
from ocperception.envs.make import ObjectSource
from ocperception.envs.wrappers.bundle_choice import bundle_path
from ocperception.envs.wrappers.class_choice import Classes
from ocperception.formats.files import write_atomically
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.formats.paths import user_path
from ocperception.formats.store import find_folder
from ocperception.formats.upgrades.agent import unfinished_run_settings
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.devices import torch_device
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder, open_run

CURVE = "episodes.csv"


@interruptible
def train_agent(
    game: str,
    out: str | os.PathLike[str],
    *,
    algorithm: str | None = None,
    refine: Agent | str | os.PathLike[str] | None = None,
    source: ObjectSource | None = None,
    bundle: str | os.PathLike[str] | None = None,
    classes: Classes | None = None,
    features: Sequence[str] | None = None,
    player_hold: int | None = None,
    without: Sequence[str] = (),
    reward: ObjectReward | None = None,
    frame_skip: int | None = None,
    steps: int | None = None,
    envs: int | None = None,
    hyperparameters: Mapping[str, float] | None = None,
    seed: int = 0,
    device: str = "cpu",
    threads: int = 1,
    checkpoint_every: int = 50_000,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> Agent:
    """Train an agent and save it in `out`. The same call resumes an interrupted run.

    Args:
        game: An ALE game such as Pong, or with its `bundle`, a Gymnasium id.
        out: The folder for the agent, its learning curve and its TensorBoard logs.
        algorithm: "set-q", which needs the fewest steps; "dueling-dqn"; "dqn"; "ppo"; or with the contrib extra,
            "qr-dqn" or "recurrent-ppo". The default is "dueling-dqn" in the eight games for which it is tuned and with
            `refine`, and "set-q" elsewhere.
        refine: A trained Dueling DQN, its folder or its game. Training starts from it, with the recipe for a second
            run, and `source`, `bundle`, `features` and `frame_skip` default to its own.
        source: Where the objects come from: "ram" or "pixels". The default is RAM where the game has a RAM twin.
        bundle: A bundle's folder; the shipped one by default. With RAM objects, it gives the classes and slots.
        classes: Those that get slots, as for `make_env`; by default all that the source has, or the refined agent's.
            With "shared", the agent relies on nothing that the other source lacks.
        features: The entries of each slot; present, x, y, dx and dy by default.
        player_hold: Steps for which an unseen player stays in the vector; by default its class's `hold`. Pixels lose
            the player where it touches something, and an agent that measures from the player is then lost.
        without: Classes, slots or concepts that the agent cannot see, such as `["Enemy", "Ball.dx"]`, besides those
            that a refined agent lacks. It still takes the whole vector. If a refined agent loses any, it first
            relearns to play without them by copying its former self; `steps=0` stops there.
        reward: What to learn from, as in `ObjectRewardWrapper`. It is given the recipe's reward, which is scaled.
        frame_skip: Emulator frames a step; 4 by default.
        steps: Env steps in all; the recipe's by default.
        envs: Envs played side by side; the recipe's by default.
        hyperparameters: Numbers and switches of the algorithm that replace the recipe's, as in `{"gamma": 0.95}`.
        seed: Fixes the weights, the exploration and the episodes.
        device: Where the network trains. Networks this small are fastest on the CPU.
        threads: CPU threads for torch.
        checkpoint_every: Env steps between checkpoints.
        overwrite: Replace a finished agent, or an unfinished run with other settings.
        progress: Show a progress bar.
        command: A command line to record in `agent.json`.

    Returns:
        The agent, as `load_agent(out)` would give it.

    Raises:
        FileExistsError: `out` holds another agent or run, and `overwrite` is False.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     agent = train_agent("Pong", folder, steps=16, envs=1, progress=False)
        >>> agent.game, agent.provenance["source"]
        ('Pong', 'ram')
    """
    game, folder = resolve_env(imported(game)), user_path(out)
    begun = unfinished_run_settings(record := RunFolder.inside(folder, "agent").record)
    algorithm = (
        algorithm or (None if overwrite else begun.get("algorithm")) or default_algorithm(game, refine is not None)
    )
    check_choice("algorithm", algorithm, trainable())
    start = None if refine is None else _agent_to_refine(refine, algorithm, folder)
    if start is not None and reward is None and "reward" in start.provenance:
        raise ValueError(
            f"The agent to refine learned from the reward {start.provenance['reward']['name']}, and would unlearn it. "
            "Pass that reward again, or for the game's own, `lambda objects, reward: reward`."
        )
    bundle = None if bundle is None else bundle_path(bundle)
    env = start.trained_for if start else EnvDescription.of_game(game, source=source or training_source(game, bundle))
    if env.game != game:
        raise ValueError(f"The agent to refine does not fit. game: expected {env.game}, got {game}.")
    if frame_skip is not None and not env.is_atari:
        raise ValueError(f"Only ALE games have a frame skip, and a step of {game} stays as it is. Leave it out.")
    env = env if frame_skip is None else replace(env, frame_skip=frame_skip)
    env = env.with_objects(source, bundle, features, classes)
    env = replace(env, schema=env.schema and env.schema.with_slot_order(begun.get("slot_order")))
    with closing(env.make()) as probe:
        action_names = action_names_of(probe)
        if start is not None:
            start.check_env(probe)
    env = env if player_hold is None else env.holding_player(player_hold)
    job = TrainingJob(
        algorithm=algorithm,
        env=env,
        action_names=action_names,
        start=start,
        without=with_dependents(probe.schema, [*name_list(without), *(start.without if start else ())]),
        reward=reward,
        steps=steps,
        envs=envs,
        hyperparameters=hyperparameters or {},
        seed=check_int("seed", seed, 0, MAX_SEED),
        device=torch_device(device),
        threads=check_int("threads", threads, 1, 1024),
        checkpoint_every=check_int("checkpoint_every", checkpoint_every, 1, 10**10),
        progress=progress,
        record=record,
    )
    with isolated(job.seed, job.threads):
        entry = ALGORITHMS[algorithm]
        trainer: Trainer = entry.load(str(entry.trainer))(job)
        provenance = {"seed": job.seed, "source": env.source, "bundle": bundle or env.bundle, "recipe": trainer.recipe}
        provenance |= {} if reward is None else {"reward": reward_record(reward)}
        provenance |= {} if start is None else {"refines": start.provenance}
        settings = _run_settings(job, provenance) | {"player_hold": player_hold}
        with open_run(folder, "agent", settings, overwrite, [CURVE]) as run:
            agent, curve, seconds = trainer.train(run)
            made = {"command": command, "cpu_minutes": round(seconds / 60, 1), "final_return": recent_return(curve)}
            agent = replace(agent, provenance=provenance | made)
            agent.save(run.results, moves_to=folder)
            _write_curve(run.results / CURVE, curve)
    return agent


def _run_settings(job: TrainingJob, provenance: dict[str, Any]) -> dict[str, Any]:
    """What a resumed run must repeat. What is empty is recorded too, so that it cannot be filled on resuming."""
    env = job.env
    folder = env.bundle_folder if env.bundle or env.source == "pixels" else None
    return provenance | {
        "game": env.game,
        "algorithm": job.algorithm,
        "classes": env.schema and env.schema.class_names,
        "slots": env.schema and [kind.capacity for kind in env.schema.classes],
        "features": env.schema and env.schema.chosen_features,
        "slot_order": env.schema and env.schema.slot_order,
        "frame_skip": env.frame_skip,
        "changed": sorted(job.hyperparameters),
        "without": sorted({*job.without, *(job.start.without if job.start else ())}),
        "own reward": job.reward is not None,
        "bundle": Fingerprinted(
            provenance["bundle"], load_bundle(folder, device="cpu").fingerprint if folder else None
        ),
        "refined agent": job.start and job.start.fingerprint,
    }


def _write_curve(path: Path, curve: Curve) -> None:
    write_atomically(path, ("step,return\n" + "".join(f"{step},{score:g}\n" for step, score in curve)).encode())


def _agent_to_refine(name: Agent | str | os.PathLike[str], algorithm: str, out: Path) -> Agent:
    if ALGORITHMS[algorithm].refinement is None:
        able = " or ".join(entry.name for entry in ALGORITHMS.values() if entry.refinement is not None)
        raise ValueError(f"Refining trains a {able}, not {algorithm}. Leave out one of the two options.")
    agent = load_agent(name) if isinstance(name, str | os.PathLike) else name
    if getattr(agent, "algorithm", None) != algorithm:
        raise ValueError(
            f"Only saved {algorithm} agents can be refined, and {name} is not one. Train a new one for more steps."
        )
    if isinstance(name, str | os.PathLike) and find_folder(name, "agent", "").resolve() == out.resolve():
        raise ValueError(f"{out} holds the agent to refine, which would be lost. Choose another folder for the output.")
    return agent
