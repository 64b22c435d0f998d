"""One frozen agent on RAM objects and on perceived ones, over the same seeds."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np
from tqdm import tqdm

from ocperception.agents.agent.adapter import open_agent
from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.transfer.disagreement import Disagreement
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.envs.wrappers.class_choice import Classes
from ocperception.evaluation.rollout.changed_game import Change, noting_warnings, python_seeded
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS, estimate, retention, summarize
from ocperception.evaluation.rollout.gap import explain_gap
from ocperception.evaluation.transfer_report import TransferReport
from ocperception.formats.paths import user_path
from ocperception.formats.store import shipped
from ocperception.games.atari57 import RANDOM_AND_HUMAN, human_normalized


def evaluate_transfer(
    game: str,
    agent: Policy | str | os.PathLike[str] | None = None,
    *,
    bundle: str | os.PathLike[str] | None = None,
    classes: Classes | None = None,
    features: Sequence[str] | None = None,
    include: Sequence[str] = (),
    observation: str = "vector",
    slot_order: SlotOrder | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    variant: str | Sequence[str] = (),
    env: gym.Env | str | None = None,
    episodes: int = 30,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    device: str = "auto",
    progress: bool = True,
) -> TransferReport:
    """Play `episodes` episodes each on RAM, on pixels and at random, and compare the two sources along one more.

    For a changed game, the agent also plays the unchanged one on RAM. What it loses from there to the changed game's
    RAM is the policy's part of a drop, and what it loses from there to pixels is perception's.

    Args:
        game: An ALE game, such as Pong; or in place of both this and `agent`, an agent's name or folder.
        agent: An agent's folder, or anything with SB3's `predict`; the game's shipped agent by default. A saved agent
            plays in the env that it was trained for.
        bundle: A bundle's folder; the agent's own by default.
        classes: Those that a model was trained with, if they are not the RAM twin's.
        features: The entries of each slot, for a model that was not trained on the default ones.
        include: Optional classes that a model was trained with.
        observation: The form that a model takes: "vector", "tokens" or "planes".
        slot_order: That which a model was trained with, if it reads slots one by one.
        mode: Another mode of the game.
        difficulty: Another difficulty of it.
        variant: One or more of HackAtari's modifications, such as `"lazy_enemy"`. It needs the hackatari extra.
        env: In place of those three, your own env of the game, or its id: ALE's, OCAtari's or HackAtari's, with any
            wrappers that keep its frames RGB and whole. Games are whole and scores the game's own, even under
            wrappers that end an episode with each life or clip rewards. An env object is left open.
        episodes: Episodes for each input.
        seed: The first episode's seed.
        max_steps: Steps after which an episode is cut short, and reported as such.
        device: Where the detector runs.
        progress: Show a progress bar.

    Returns:
        A report that prints as tables. Its `retention` is (pixels - random) / (RAM - random), its `summary` holds all
        its numbers, and its `save` writes them with their plots.

    Example:
        >>> report = evaluate_transfer("Pong", episodes=1, max_steps=20, progress=False)
        >>> report.summary["pixels"]["cut_short"]
        1
    """
    if agent is None and not is_ale_game(game) and (game in shipped("agent") or user_path(game).is_dir()):
        agent, game = game, load_agent(game).game
    if agent is None and not is_ale_game(game):
        raise ValueError(f"Unknown game {game!r}, and no agent's folder has that name. Use a name such as Pong.")
    game = resolve_game(game)
    check_int("episodes", episodes, 1, 100_000)
    check_int("seed", seed, 0, MAX_SEED)
    check_int("max_steps", max_steps, 1, 10**8)
    change = Change(mode=mode, difficulty=difficulty, variant=variant, env=env)
    policy = open_agent(f"ALE/{game}-v5" if agent is None else agent)
    agent_name = (
        os.fspath(agent) if isinstance(agent, str | os.PathLike) else agent and f"<{type(agent).__name__} object>"
    )
    own = policy.trained_for if isinstance(policy, Agent) else EnvDescription.of_game(game)
    if own.game != game:
        raise ValueError(f"The agent does not fit. game: expected {own.game}, got {game}.")
    bundle = bundle or own.bundle
    view: dict[str, Any] = {"bundle": bundle, "include": include, "observation": observation}
    given = {"classes": classes or (own.schema is None and "ram"), "features": features, "slot_order": slot_order}
    view |= {name: value for name, value in given.items() if value}
    with ExitStack() as stack:
        with python_seeded(seed):
            frames = stack.enter_context(change.frames(game, own.frames))
        ram, pixels = own.wrap(frames, "ram", **view), own.wrap(frames, "pixels", device, **view)
        if isinstance(policy, Agent):
            policy.check_env(pixels)
        if differences := ram.schema.differences(pixels.schema):
            raise ValueError(f"The bundle's schema is not the RAM twin's. {'; '.join(differences)}.")
        players: dict[str, tuple] = {"ram": (ram, policy), "pixels": (pixels, policy), "random": (ram, None)}
        if change.description:
            all_actions = frames.action_space == gym.spaces.Discrete(len(ale_py.Action.__members__))
            original = own.wrap(own.frames(full_action_space=all_actions), "ram", **view)
            players["original"] = stack.enter_context(closing(original)), policy
        warned = stack.enter_context(noting_warnings())
        played: dict[str, list] = {name: [] for name in players}
        for episode_seed in tqdm(range(seed, seed + episodes), f"Playing {game}", unit="seed", disable=not progress):
            for name, (wrapped, player) in players.items():
                with python_seeded(episode_seed):
                    played[name].append(play_episode(wrapped, player, episode_seed, max_steps))
        disagreement = Disagreement(policy, pixels.schema, pixels.observation_space.shape, seed)
        with python_seeded(seed):
            gap = explain_gap(ram, pixels, policy, seed, max_steps, disagreement.add)
    returns = {name: np.array([episode.score for episode in played[name]]) for name in played}
    scores = {name: summarize(played[name]) for name in players}
    has_human_score = game in RANDOM_AND_HUMAN and not change.description
    summary = {
        "game": game,
        "agent": agent_name,
        "bundle": None if bundle is None else os.fspath(bundle),
        "episodes": episodes,
        "seed": seed,
        "max_steps": max_steps,
        **scores,
        "human_normalized": _normalized(game, scores) if has_human_score else None,
        "retention": retention(returns["ram"], returns["pixels"], returns["random"]),
        "warned": bool(warned),
        "actions": disagreement.summary(),
        "gap": gap.summary(),
    }
    if change.description:
        lost = {"policy": returns["original"] - returns["ram"], "perception": returns["ram"] - returns["pixels"]}
        summary |= {"change": change.description, "drop": {cause: estimate(lost[cause]) for cause in lost}}
    return TransferReport(summary, gap)


def _normalized(game: str, scores: dict[str, Any]) -> dict[str, Any]:
    return {
        arm: {
            "value": human_normalized(game, scores[arm]["mean"]),
            "ci95": scores[arm]["ci95"] and [human_normalized(game, end) for end in scores[arm]["ci95"]],
        }
        for arm in ("ram", "pixels")
    }
