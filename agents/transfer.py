"""One frozen agent on RAM objects and on perceived ones, over the same seeds."""

import os
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from tqdm import tqdm

from ocperception.agents.policy_agent import PolicyAgent
from ocperception.agents.saved import load_agent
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

    Args:
        game: An ALE game, such as Pong.
        agent: An agent's folder, or anything with SB3's `predict`; the game's shipped agent by default. A saved agent
            brings its own `features` and frame skip.
        bundle: A bundle's folder; the shipped one by default.
        features: The entries of each slot, for a model that was not trained on the default ones.
        episodes: Episodes for each of the three.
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
    game = resolve_game(game)
    check_int("episodes", episodes, 1, 100_000)
    check_int("seed", seed, 0, MAX_SEED)
    check_int("max_steps", max_steps, 1, 10**8)
    policy: Policy
    if agent is None:
        policy, agent_name = load_agent(f"ALE/{game}-v5"), None
    elif isinstance(agent, str | os.PathLike):
        policy, agent_name = load_agent(agent), os.fspath(agent)
    else:
        policy, agent_name = agent, f"<{type(agent).__name__} object>"
    frame_skip = DEFAULT_FRAME_SKIP
    if isinstance(policy, PolicyAgent):
        features, frame_skip = features or policy.schema.features, policy.frame_skip
    with (
        closing(make_env(game, source="ram", bundle=bundle, features=features, frameskip=frame_skip)) as ram,
        closing(make_env(game, bundle=bundle, device=device, features=features, frameskip=frame_skip)) as pixels,
    ):
        if isinstance(policy, PolicyAgent):
            policy.check_env(ram)
        if differences := ram.schema.differences(pixels.schema):
            raise ValueError(f"The bundle's schema is not the RAM twin's. {'; '.join(differences)}.")
        players = {"ram": (ram, policy), "pixels": (pixels, policy), "random": (ram, None)}
        played: dict[str, list] = {name: [] for name in players}
        for episode_seed in tqdm(range(seed, seed + episodes), f"Playing {game}", unit="seed", disable=not progress):
            for name, (env, player) in players.items():
                played[name].append(play_episode(env, player, episode_seed, max_steps))
        gap = explain_gap(ram, pixels, policy, seed, max_steps)
    returns = (np.array([episode.score for episode in played[name]]) for name in players)
    summary = {
        "game": game,
        "agent": agent_name,
        "bundle": None if bundle is None else os.fspath(bundle),
        "episodes": episodes,
        "seed": seed,
        "max_steps": max_steps,
        **{name: summarize(played[name]) for name in players},
        "retention": retention(*returns),
        "gap": gap.summary(),
    }
    return TransferReport(summary, gap)
