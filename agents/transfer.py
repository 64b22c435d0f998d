"""One frozen agent on RAM objects and on perceived ones, over the same seeds."""

import os
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from tqdm import tqdm

from ocperception.agents.saved import Agent, load_agent
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.policy import Policy
from ocperception.envs.inspection import resolve_game
from ocperception.envs.make import make_env
from ocperception.evaluation.episodes import HELD_OUT_SEED, MAX_STEPS, play_episode, retention, summarize
from ocperception.evaluation.gap import explain_gap
from ocperception.evaluation.transfer_report import TransferReport


def evaluate_transfer(
    game: str,
    agent: Policy | str | os.PathLike[str] | None = None,
    *,
    bundle: str | os.PathLike[str] | None = None,
    features: Sequence[str] | None = None,
    episodes: int = 30,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    device: str = "auto",
    progress: bool = True,
) -> TransferReport:
    """Play `episodes` episodes each on RAM, on pixels and at random, and compare the two sources along one more.

    `agent` is a folder, or anything with SB3's `predict`; by default the game's shipped agent. A saved agent brings
    its own `features` and frame skip. An episode that reaches `max_steps` is reported as cut short.
    """
    game = resolve_game(game)
    check_int("episodes", episodes, 1, 100_000)
    check_int("seed", seed, 0, MAX_SEED)
    check_int("max_steps", max_steps, 1, 10**8)
    if agent is None:
        policy, agent_name = load_agent(f"ALE/{game}-v5"), None
    elif isinstance(agent, str | os.PathLike):
        policy, agent_name = load_agent(agent), os.fspath(agent)
    else:
        policy, agent_name = agent, f"<{type(agent).__name__} object>"
    frame_skip = DEFAULT_FRAME_SKIP
    if isinstance(policy, Agent):
        features, frame_skip = features or policy.schema.features, policy.frame_skip
    with (
        closing(make_env(game, source="ram", bundle=bundle, features=features, frameskip=frame_skip)) as ram,
        closing(make_env(game, bundle=bundle, device=device, features=features, frameskip=frame_skip)) as pixels,
    ):
        if isinstance(policy, Agent):
            policy.check_env(ram)
        if differences := ram.schema.differences(pixels.schema):
            raise ValueError(f"The bundle's schema is not the RAM twin's. {'; '.join(differences)}.")
        arms = {"ram": (ram, policy), "pixels": (pixels, policy), "random": (ram, None)}
        played: dict[str, list] = {name: [] for name in arms}
        for episode_seed in tqdm(range(seed, seed + episodes), f"Playing {game}", unit="seed", disable=not progress):
            for name, (env, player) in arms.items():
                played[name].append(play_episode(env, player, episode_seed, max_steps))
        gap = explain_gap(ram, pixels, policy, seed, max_steps)
    returns = (np.array([episode.score for episode in played[name]]) for name in arms)
    summary = {
        "game": game,
        "agent": agent_name,
        "bundle": None if bundle is None else os.fspath(bundle),
        "episodes": episodes,
        "seed": seed,
        "max_steps": max_steps,
        **{name: summarize(played[name]) for name in arms},
        "retention": retention(*returns),
        "gap": gap.summary(),
    }
    return TransferReport(summary, gap)
