"""Trains an agent on object vectors by a recipe."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv
from tqdm import tqdm

from ocperception.agents.hyperparameters import with_hyperparameters
from ocperception.agents.mirror import Folded, Mirror
from ocperception.agents.progress import Progress
from ocperception.agents.recipes import Algorithm, build_model, recipe_for
from ocperception.agents.saved import Agent, acting_part, frozen_policy, load_agent
from ocperception.agents.training_rewards import TrainingRewards
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.files import write_atomically
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.interrupts import interruptible
from ocperception.core.paths import user_path
from ocperception.core.store import find_folder
from ocperception.envs.bundle_choice import bundle_path
from ocperception.envs.inspection import resolve_game
from ocperception.envs.make import Source, make_env
from ocperception.envs.wrapper import BaseObjectWrapper
from ocperception.perception.bundle import load_bundle
from ocperception.perception.devices import torch_device
from ocperception.training.isolation import isolated
from ocperception.training.run_folder import Input, open_run

MAX_ENVS = 256


@interruptible
def train_agent(
    game: str,
    out: str | os.PathLike[str],
    *,
    algorithm: Algorithm = "dueling-dqn",
    refine: Agent | str | os.PathLike[str] | None = None,
    source: Source | None = None,
    bundle: str | os.PathLike[str] | None = None,
    features: Sequence[str] | None = None,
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

    `refine` is a trained Dueling DQN to start from, with the recipe for a second run. `source` (otherwise "ram"),
    `bundle`, `features` and `frame_skip` then default to its own. `steps`, `envs` and the algorithm's `hyperparameters`
    default to the recipe's. `command` is recorded in `agent.json`.
    """
    game, folder = resolve_game(game), user_path(out)
    start = None if refine is None else _agent_to_refine(refine, algorithm, folder)
    earlier = {} if start is None else start.provenance
    objects_from: Source = source or earlier.get("source", "ram")
    bundle = earlier.get("bundle") if bundle is None else bundle_path(bundle)
    if features is None and start is not None:
        features = start.schema.features
    if frame_skip is None:
        frame_skip = DEFAULT_FRAME_SKIP if start is None else start.frame_skip
    frame_skip = check_int("frame_skip", frame_skip, 1, 1000)
    seed = check_int("seed", seed, 0, MAX_SEED)
    threads = check_int("threads", threads, 1, 1024)
    check_int("checkpoint_every", checkpoint_every, 1, 10**10)

    def make_plain(**noise: Any) -> BaseObjectWrapper:
        return make_env(
            game, source=objects_from, bundle=bundle, device="cpu", features=features, frameskip=frame_skip, **noise
        )

    with closing(make_plain()) as probe:
        schema, meanings = probe.schema, probe.get_wrapper_attr("get_action_meanings")()
        if start is not None:
            start.check_env(probe)
    recipe = recipe_for(algorithm, game, schema, refine=start is not None)
    if start is not None:
        recipe = replace(recipe, network=start.network, mirror_row=None if start.mirror is None else start.mirror.row)
    recipe = recipe.sized(
        steps=recipe.steps if steps is None else check_int("steps", steps, 1, 10**10),
        envs=recipe.envs if envs is None else check_int("envs", envs, 1, MAX_ENVS),
    )
    recipe = with_hyperparameters(recipe, algorithm, hyperparameters or {})
    used = np.flatnonzero(["FIRE" in meaning or not recipe.always_fire for meaning in meanings])
    mirror = None if recipe.mirror_row is None else Mirror.of(recipe.mirror_row, meanings)
    noise = {
        name: getattr(recipe, name) for name in ("position_noise", "dropout", "occlusion") if objects_from == "ram"
    }

    def make_one() -> gym.Env:
        env: gym.Env = Monitor(make_plain(**noise))
        env = env if mirror is None else Folded(env, mirror, schema)
        env = gym.wrappers.TransformAction(env, used.__getitem__, gym.spaces.Discrete(len(used)))
        return TrainingRewards(env, recipe)

    with isolated(seed, threads), closing(DummyVecEnv([make_one] * recipe.envs)) as vec_env:
        try:
            model = build_model(algorithm, recipe, vec_env, schema, seed, torch_device(device))
        except MemoryError as error:
            size = "buffer_size" if "buffer_size" in recipe.options else "n_steps"
            raise ValueError(f"The buffer does not fit in memory: {error}. Choose a smaller {size}.") from error
        provenance: dict[str, Any] = {"seed": seed, "source": objects_from, "bundle": bundle, "recipe": asdict(recipe)}
        if start is not None:
            for network in (model.policy.q_net, model.policy.q_net_target):
                network.load_state_dict(acting_part(start.policy).state_dict())  # type: ignore[union-attr]
            provenance["refines"] = start.provenance
        settings = {"game": game, "algorithm": algorithm, "features": schema.features, "frame_skip": frame_skip}
        # A keyword that the recipe lacks must not join on resuming.
        settings["changed"] = sorted(hyperparameters or {})
        used_bundle = bundle or (f"ALE/{game}-v5" if objects_from == "pixels" else None)
        inputs = {
            "bundle": Input(bundle, used_bundle and load_bundle(used_bundle, device="cpu").fingerprint),
            "refined agent": start and start.fingerprint,
        }
        with (
            open_run(folder, "agent", settings | provenance | inputs, overwrite) as run,
            tqdm(
                total=recipe.steps, desc=f"{algorithm} on {game}", unit="step", mininterval=1, disable=not progress
            ) as bar,
        ):
            tracking = Progress(bar, run.checkpoint, checkpoint_every)
            tracking.resume(model)
            # Each run has its own block of env seeds, and a resumed run does not replay its first episodes.
            vec_env.seed(seed * MAX_ENVS + model.num_timesteps * 1000)
            with closing(configure(str(run.logs), ["tensorboard"])) as logger:
                model.set_logger(logger)
                model.learn(recipe.steps - model.num_timesteps, tracking, log_interval=1, reset_num_timesteps=False)
            provenance |= {
                "command": command,
                "cpu_minutes": round(tracking.cpu_seconds / 60, 1),
                "final_return": tracking.recent_return,
            }
            policy = frozen_policy(algorithm, recipe.network, schema, len(used), acting_part(model.policy).state_dict())
            actions = gym.spaces.Discrete(len(meanings))
            agent = Agent(
                policy, algorithm, recipe.network, game, schema, frame_skip, provenance, actions, used, mirror
            )
            agent.save(folder, overwrite=True)
            curve = "step,return\n" + "".join(f"{step},{score:g}\n" for step, score in tracking.episodes)
            write_atomically(folder / "episodes.csv", curve.encode())
    return agent


def _agent_to_refine(name: Agent | str | os.PathLike[str], algorithm: str, out: Path) -> Agent:
    if algorithm != "dueling-dqn":
        raise ValueError(f"Refining trains a dueling-dqn, not {algorithm}. Leave out one of the two options.")
    agent = load_agent(name) if isinstance(name, str | os.PathLike) else name
    if not isinstance(agent, Agent) or agent.algorithm != algorithm:
        raise ValueError(f"Only saved dueling-dqn agents can be refined, and {name} is not one. Train it for longer.")
    if not isinstance(name, Agent) and find_folder(name, "agent", "").resolve() == out.resolve():
        raise ValueError(f"{out} holds the agent to refine, which would be lost. Choose another folder for the output.")
    return agent
