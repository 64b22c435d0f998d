"""Trains an agent on object vectors by a recipe."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv
from tqdm import tqdm

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.arena import Arena
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.algorithms import ALGORITHMS
from ocperception.agents.concepts.rewards import ObjectReward, reward_record
from ocperception.agents.features.names import name_list
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3 import relearning
from ocperception.agents.sb3.agent import SB3Agent
from ocperception.agents.sb3.envs import EnvSettings, default_source
from ocperception.agents.sb3.hyperparameters import with_hyperparameters
from ocperception.agents.sb3.model import build_model
from ocperception.agents.sb3.networks import acting_part, frozen_policy
from ocperception.agents.sb3.progress import CURVE, Progress, recent_return, write_curve
from ocperception.agents.sb3.recipes import leaving_out, recipe_for
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.agents.set_q.trainer import train_set_q
from ocperception.core.checks import MAX_SEED, check_choice, check_int
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import resolve_game, warn_once
from ocperception.envs.make import ObjectSource
from ocperception.envs.wrappers.bundle_choice import bundle_path
from ocperception.envs.wrappers.twin_choice import twin_for_agent
from ocperception.formats.paths import user_path
from ocperception.formats.store import find_folder
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.devices import torch_device
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import open_run

MAX_ENVS = 256


def algorithm_names() -> tuple[str, ...]:
    """Those of SB3's kind, and `learn`'s own."""
    return (*ALGORITHMS, SetQAgent.algorithm)


@interruptible
def train_agent(
    game: str,
    out: str | os.PathLike[str],
    *,
    algorithm: str = "dueling-dqn",
    refine: Agent | str | os.PathLike[str] | None = None,
    source: ObjectSource | None = None,
    bundle: str | os.PathLike[str] | None = None,
    features: Sequence[str] | None = None,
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
        game: An ALE game, such as Pong.
        out: The folder for the agent, its learning curve and its TensorBoard logs.
        algorithm: "dueling-dqn"; "set-q", the learner of `learn`, which needs the fewest steps; "ppo"; or with the
            contrib extra, "qr-dqn" or "recurrent-ppo".
        refine: A trained Dueling DQN, its folder or its game. Training starts from it, with the recipe for a second
            run, and `source`, `bundle`, `features` and `frame_skip` default to its own.
        source: Where the objects come from: "ram" or "pixels". The default is RAM where the game has a RAM twin.
        bundle: A bundle's folder; the shipped one by default. With RAM objects, it gives the classes and slots.
        features: The entries of each slot; present, x, y, dx and dy by default.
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
    game, folder = resolve_game(game), user_path(out)
    check_choice("algorithm", algorithm, algorithm_names())
    start = None if refine is None else _agent_to_refine(refine, algorithm, folder)
    earlier = {} if start is None else start.provenance
    if reward is None and "reward" in earlier:
        warn_once([f"The refined agent learned from {earlier['reward']['name']}. Pass that reward again to keep it."])
    if features is None and start is not None:
        features = start.schema.chosen_features
    if frame_skip is None:
        frame_skip = DEFAULT_FRAME_SKIP if start is None else start.frame_skip
    if bundle is None and start is not None:
        bundle = earlier.get("bundle") or twin_for_agent(game, start.schema)
    bundle = None if bundle is None else bundle_path(bundle)
    setup = EnvSettings(
        game=game,
        source=source or earlier.get("source") or default_source(game, bundle),
        bundle=bundle,
        features=features,
        frame_skip=check_int("frame_skip", frame_skip, 1, 1000),
    )
    seed = check_int("seed", seed, 0, MAX_SEED)
    threads = check_int("threads", threads, 1, 1024)
    check_int("checkpoint_every", checkpoint_every, 1, 10**10)
    if algorithm == SetQAgent.algorithm:
        if envs not in (None, 1) or threads != 1 or torch_device(device) != "cpu":
            raise ValueError(f"{algorithm} plays one env on one CPU thread. Leave out envs, threads and device.")
        return train_set_q(
            setup,
            folder,
            without=name_list(without),
            reward=reward,
            steps=steps,
            hyperparameters=hyperparameters or {},
            seed=seed,
            checkpoint_every=checkpoint_every,
            overwrite=overwrite,
            progress=progress,
            command=command,
        )

    with closing(setup.make()) as probe:
        schema, meanings = probe.schema, probe.get_wrapper_attr("get_action_meanings")()
        if start is not None:
            start.check_env(probe)
    recipe = recipe_for(algorithm, game, schema, refine=start is not None)
    if start is not None:
        recipe = replace(recipe, network=start.network, mirror_row=None if start.mirror is None else start.mirror.row)
    if reward is not None and recipe.mirror_row is not None:
        if start is None:  # The reward may tell apart what the mirror shows as one.
            recipe = replace(recipe, mirror_row=None)
        else:
            warn_once(["The refined agent sees the game mirrored, so your reward must not tell up from down."])
    recipe = leaving_out(recipe, schema, name_list(without))
    relearns = start is not None and recipe.network != start.network
    recipe = recipe.sized(
        steps=recipe.steps if steps is None else check_int("steps", steps, 0 if relearns else 1, 10**10),
        envs=recipe.envs if envs is None else check_int("envs", envs, 1, MAX_ENVS),
    )
    recipe = with_hyperparameters(recipe, algorithm, hyperparameters or {})
    used = np.flatnonzero(["FIRE" in meaning or not recipe.always_fire for meaning in meanings])
    mirror = None if recipe.mirror_row is None else Mirror.of(recipe.mirror_row, meanings)
    make_one = partial(setup.make_for_training, recipe, used, mirror, reward)

    with isolated(seed, threads), closing(DummyVecEnv([make_one] * recipe.envs)) as vec_env:
        try:
            model = build_model(algorithm, recipe, vec_env, schema, seed, torch_device(device))
        except MemoryError as error:
            size = "buffer_size" if "buffer_size" in recipe.options else "n_steps"
            raise ValueError(f"The buffer does not fit in memory: {error}. Choose a smaller {size}.") from error
        provenance: dict[str, Any] = {
            "seed": seed,
            "source": setup.source,
            "bundle": setup.bundle,
            "recipe": asdict(recipe),
        }
        if reward is not None:
            provenance["reward"] = reward_record(reward)
        if start is not None:
            provenance["refines"] = start.provenance
        settings = _run_settings(setup, algorithm, schema, hyperparameters or {})
        # Recorded even when there are none, so that neither can join a resumed run.
        settings |= {"without": sorted(recipe.network.get("without", ())), "own reward": reward is not None}
        inputs = {"bundle": setup.bundle_input(), "refined agent": start and start.fingerprint}
        with (
            open_run(folder, "agent", settings | provenance | inputs, overwrite, [CURVE]) as run,
            tqdm(
                total=recipe.steps, desc=f"{algorithm} on {game}", unit="step", mininterval=1, disable=not progress
            ) as bar,
        ):
            tracking = Progress(bar, run.checkpoint, checkpoint_every)
            if start is not None and not run.checkpoint.exists():
                first = _relearned(start, recipe, mirror, setup, seed, progress) if relearns else start
                for network in (model.policy.q_net, model.policy.q_net_target):
                    network.load_state_dict(acting_part(first.policy).state_dict())  # type: ignore[union-attr]
            tracking.resume(model)
            # Each run has its own block of env seeds, and a resumed run does not replay its first episodes.
            vec_env.seed(seed * MAX_ENVS + model.num_timesteps * 1000)
            with closing(configure(str(run.logs), ["tensorboard"])) as logger:
                model.set_logger(logger)
                model.learn(recipe.steps - model.num_timesteps, tracking, log_interval=1, reset_num_timesteps=False)
            provenance |= {
                "command": command,
                "cpu_minutes": round(tracking.cpu_seconds / 60, 1),
                "final_return": recent_return(tracking.episodes),
            }
            weights = acting_part(model.policy).state_dict()
            agent = SB3Agent(
                policy=frozen_policy(algorithm, recipe.network, schema, len(used), weights),
                algorithm=algorithm,
                network=recipe.network,
                game=game,
                schema=schema,
                frame_skip=setup.frame_skip,
                provenance=provenance,
                action_space=gym.spaces.Discrete(len(meanings)),
                actions_used=used,
                mirror=mirror,
            )
            agent.save(run.results)
            write_curve(run.results, tracking.episodes)
    return agent


def _relearned(
    start: SB3Agent, recipe: AgentRecipe, mirror: Mirror | None, setup: EnvSettings, seed: int, progress: bool
) -> SB3Agent:
    """`start`, without what the recipe leaves out."""
    weights = acting_part(start.policy).state_dict()
    policy = frozen_policy(start.algorithm, recipe.network, start.schema, len(start.actions_used), weights)
    student = replace(start, policy=policy, network=recipe.network, mirror=mirror)
    with ExitStack() as stack:
        envs = [stack.enter_context(setup.make()) for _ in range(relearning.EPISODES)]
        relearning.relearn(student, start, Arena(envs, relearning.MAX_STEPS, np.random.default_rng(seed)), progress)
    return student


def _run_settings(
    setup: EnvSettings, algorithm: str, schema: SlotSchema, hyperparameters: Mapping[str, float]
) -> dict[str, Any]:
    """What a resumed run must repeat, besides its provenance and its stored inputs."""
    return {
        "game": setup.game,
        "algorithm": algorithm,
        "features": schema.chosen_features,
        "frame_skip": setup.frame_skip,
        "changed": sorted(hyperparameters),  # A keyword that the recipe lacks must not join on resuming.
    }


def _agent_to_refine(name: Agent | str | os.PathLike[str], algorithm: str, out: Path) -> SB3Agent:
    if algorithm not in ALGORITHMS or ALGORITHMS[algorithm].refinement is None:
        able = " or ".join(entry.name for entry in ALGORITHMS.values() if entry.refinement is not None)
        raise ValueError(f"Refining trains a {able}, not {algorithm}. Leave out one of the two options.")
    agent = load_agent(name) if isinstance(name, str | os.PathLike) else name
    if not isinstance(agent, SB3Agent) or agent.algorithm != algorithm:
        raise ValueError(
            f"Only saved {algorithm} agents can be refined, and {name} is not one. Train a new one for more steps."
        )
    if isinstance(name, str | os.PathLike) and find_folder(name, "agent", "").resolve() == out.resolve():
        raise ValueError(f"{out} holds the agent to refine, which would be lost. Choose another folder for the output.")
    return agent
