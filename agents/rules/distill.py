"""Distils an agent into a small decision tree."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from ocperception.agents.agent.adapter import AnyAgent, as_agent, open_agent
from ocperception.agents.agent.env import EnvDescription, action_names_of
from ocperception.agents.features.names import name_list
from ocperception.agents.rules.agent import RULE_FILES, RuleAgent
from ocperception.agents.rules.dagger import best_rules
from ocperception.agents.rules.dataset import Dataset
from ocperception.agents.rules.tree import MAX_LEAVES
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.agents.training.state_collector import StateCollector
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.envs.atari.inspection import is_ale_game, resolve_env
from ocperception.envs.foreign.registered import imported
from ocperception.envs.make import ObjectSource
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path
from ocperception.formats.store import find_folder
from ocperception.kernels.interrupts import interruptible
from ocperception.runs.isolation import isolated
from ocperception.runs.locks import lock_output


@interruptible
def distill_agent(
    teacher: AnyAgent,
    out: str | os.PathLike[str],
    *,
    leaves: int = 32,
    without: Sequence[str] = (),
    rounds: int = 12,
    episodes: int = 6,
    max_steps: int = 5_000,
    source: ObjectSource | None = None,
    bundle: str | os.PathLike[str] | None = None,
    game: str | None = None,
    features: Sequence[str] | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> RuleAgent:
    """Fit a decision tree over named concepts to an agent's play, and save it in `out`.

    Each round fits a tree to all states so far, and lets it play to meet new ones. The best trees then play again, and
    the winner is kept.

    Args:
        teacher: An agent, its name or folder, or an SB3 model. Not a recurrent one.
        out: The folder for the new agent and its `rules.txt`.
        leaves: The most that the tree may have, up to 256.
        without: Classes, slots or concepts that the rules may not test, besides those that the teacher cannot see.
        rounds: Trees to fit and try.
        episodes: Episodes that a tree plays at a time.
        max_steps: Steps after which one of them is cut short.
        source: Where the objects come from; by default as in the teacher's training.
        bundle: A bundle's folder; by default the teacher's.
        game: For an SB3 model, the ALE game that it plays.
        features: For an SB3 model, the entries of each slot, if they are not the default ones.
        seed: Fixes the episodes and the trees.
        overwrite: Replace an agent that is already there.
        progress: Show a progress bar.
        command: A command line to record in `agent.json`.

    Returns:
        The agent, as `load_agent(out)` would give it. It prints as its rules.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     agent = distill_agent("Pong", folder, leaves=2, rounds=1, episodes=1, max_steps=100, progress=False)
        >>> agent.game, agent.leaves
        ('Pong', 2)
    """
    settings = {
        "leaves": check_int("leaves", leaves, 2, MAX_LEAVES),
        "rounds": check_int("rounds", rounds, 1, 10_000),
        "episodes": check_int("episodes", episodes, 1, 256),
        "max_steps": check_int("max_steps", max_steps, 1, 10**8),
    }
    seed, folder, player = check_int("seed", seed, 0, MAX_SEED), user_path(out), open_agent(teacher)
    if isinstance(teacher, str | os.PathLike) and find_folder(teacher, "agent", "").resolve() == folder.resolve():
        raise ValueError(f"{folder} holds the teacher, which would be lost. Choose another folder for the output.")
    check_output(folder, RULE_FILES, overwrite)
    game = game and resolve_env(imported(game))
    default: ObjectSource = "ram" if game and is_ale_game(game) else "pixels"
    env = getattr(player, "trained_for", None) or (game and EnvDescription.of_game(game, source=default))
    if not env:
        raise ValueError("An SB3 model does not know its game. Name it, as in game='Pong'.")
    if game is not None and game != env.game:
        raise ValueError(f"The teacher plays {env.game}, not {game}. Leave out game.")
    env = env.with_objects(source, bundle, features)
    started, rng = time.process_time(), np.random.default_rng(seed)

    with isolated(seed, threads=1), ExitStack() as stack:
        envs = [stack.enter_context(env.make()) for _ in range(episodes)]
        names = action_names_of(envs[0])
        player = as_agent(player, env.schema, len(names))
        player.check_env(envs[0])
        vocabulary = Vocabulary.for_student(envs[0].schema, player.without, name_list(without))
        dataset = Dataset(player, vocabulary, env, names, rng)
        stack.enter_context(lock_output(folder))
        bar = stack.enter_context(tqdm(desc=f"Rules for {env.game}", unit="round", disable=not progress))
        collector = StateCollector(envs, max_steps, rng)
        agent, returns = best_rules(player, dataset, collector, leaves, rounds, bar)
        provenance = {
            "seed": seed,
            "source": env.source,
            "bundle": env.bundle,
            "recipe": settings,
            "teacher": player.provenance or None,
            "command": command,
            "steps": collector.steps,
            "cpu_minutes": round((time.process_time() - started) / 60, 1),
            **returns,
        }
        agent = replace(agent, provenance=provenance)
        agent.save(folder, overwrite=overwrite)
    return agent
