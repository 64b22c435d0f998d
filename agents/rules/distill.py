"""Distils an agent into a small decision tree."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ocperception.agents.agent.arena import Arena
from ocperception.agents.concepts.playing import action_names
from ocperception.agents.concepts.reader import AnyAgent, open_agent, reader_of, schema_of
from ocperception.agents.features.names import name_list
from ocperception.agents.rules.agent import RULE_FILES, RuleAgent
from ocperception.agents.rules.dagger import best_rules
from ocperception.agents.rules.dataset import Dataset
from ocperception.agents.rules.tree import MAX_LEAVES
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.envs.make import ObjectSource, make_env
from ocperception.envs.wrappers.bundle_choice import bundle_path
from ocperception.envs.wrappers.twin_choice import twin_for_agent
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
    earlier = getattr(player, "provenance", {})
    if hasattr(player, "provenance"):
        game, features = game or player.game, features or schema_of(player, None).chosen_features
    if game is None:
        raise ValueError("An SB3 model does not know its game. Name it, as in game='Pong'.")
    if getattr(player, "learned_its_objects", False) and not is_ale_game(game):
        raise ValueError(f"Rules are distilled in ALE games only, and this agent learned in {game}.")
    game, frame_skip = resolve_game(game), getattr(player, "frame_skip", DEFAULT_FRAME_SKIP)
    origin: dict[str, Any] = {
        "source": source or earlier.get("source", "ram"),
        "bundle": earlier.get("bundle") if bundle is None else bundle_path(bundle),
    }
    if origin == {"source": "ram", "bundle": None} and hasattr(player, "provenance"):
        origin["bundle"] = twin_for_agent(game, schema_of(player, None))
    started, rng = time.process_time(), np.random.default_rng(seed)

    with isolated(seed, threads=1), ExitStack() as stack:
        options = {"device": "cpu", "features": features, "frameskip": frame_skip, **origin}
        envs = [stack.enter_context(make_env(game, **options)) for _ in range(episodes)]
        if hasattr(player, "check_env"):
            player.check_env(envs[0])
        reader = reader_of(player, envs[0].schema)
        vocabulary = Vocabulary.for_student(reader.schema, getattr(player, "without", ()), name_list(without))
        dataset = Dataset(reader, vocabulary, game, frame_skip, action_names(game), rng)
        stack.enter_context(lock_output(folder))
        bar = stack.enter_context(tqdm(desc=f"Rules for {game}", unit="round", disable=not progress))
        arena = Arena(envs, max_steps, rng)
        agent, returns = best_rules(player, dataset, arena, leaves, rounds, bar)
        provenance = {
            "seed": seed,
            **origin,
            "recipe": settings,
            "teacher": earlier or None,
            "command": command,
            "steps": arena.steps,
            "cpu_minutes": round((time.process_time() - started) / 60, 1),
            **returns,
        }
        agent = replace(agent, provenance=provenance)
        agent.save(folder, overwrite=overwrite)
    return agent
