"""An agent explained: its decisions along an episode, and its return without each class."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from ocperception.agents.agent.adapter import AnyAgent, as_agent, open_agent
from ocperception.agents.agent.agent import Agent
from ocperception.agents.concepts.decision import Decision, decide, shares
from ocperception.agents.concepts.dependence import dependence_text, hideable, measure_dependence
from ocperception.agents.concepts.env_layers import check_unchanged, latest_tracks, object_layer
from ocperception.agents.concepts.page import Moment, png, render_page
from ocperception.agents.concepts.playing import action_names
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output_file
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible

MAX_PAGE_STEPS = 5_000
_PRINTED_CONCEPTS = 8


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `explain_agent` returns. It prints as tables."""

    summary: dict[str, Any]
    """JSON values: the mean share of importance of the `classes` and `concepts`, and the `returns`."""
    moments: list[Moment]
    meanings: dict[str, str]
    rules: str | None

    @property
    def decisions(self) -> list[Decision]:
        """One for each explained step."""
        return [moment.decision for moment in self.moments]

    def __str__(self) -> str:
        parts = []
        for title, key, most in (("Class", "classes", None), ("Concept", "concepts", _PRINTED_CONCEPTS)):
            if rows := [(name, f"{share:.0%}") for name, share in self.summary[key].items()][:most]:
                parts.append(table([title, "Share of importance"], rows))
        if self.summary["returns"]:
            parts.append(dependence_text(self.summary["returns"]))
        return "\n\n".join(parts)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write.
            overwrite: Replace a file that is already there.
        """
        file = user_path(path)
        check_output_file(file, overwrite)
        write_atomically(file, render_page(self.summary, self.moments, self.meanings, self.rules).encode())


@interruptible
def explain_agent(
    agent: AnyAgent,
    env: gym.Env | None = None,
    *,
    steps: int = 400,
    skip: int = 0,
    episodes: int = 5,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    progress: bool = True,
) -> Explanation:
    """Explain each decision along an episode, as `explain_decision` does, and measure the return without each class.

    Args:
        agent: An agent, its name or folder, or an SB3 model. A recurrent one needs `steps=0`.
        env: One that gives object vectors, with or without interventions. By default the agent's game, from pixels.
        steps: Steps to explain, up to 5,000.
        skip: Steps to play before those.
        episodes: Episodes to play as it is, and again for each hidden class; 0 for none.
        seed: The first episode's seed.
        max_steps: Steps after which one of those episodes is cut short, and reported as such.
        progress: Show progress bars.

    Example:
        >>> explanation = explain_agent("Boxing", steps=3, episodes=0, progress=False)
        >>> len(explanation.decisions), sorted(explanation.summary["classes"])
        (3, ['Enemy', 'Player'])
    """
    steps, skip = check_int("steps", steps, 0, MAX_PAGE_STEPS), check_int("skip", skip, 0, 10**8)
    episodes, seed = check_int("episodes", episodes, 0, 100_000), check_int("seed", seed, 0, MAX_SEED)
    max_steps = check_int("max_steps", max_steps, 1, 10**8)
    if not steps and not episodes:
        raise ValueError("With steps=0 and episodes=0 there is nothing to explain. Raise one of them.")
    player = open_agent(agent)
    with ExitStack() as stack:
        if env is None and not isinstance(player, Agent):
            raise ValueError("An SB3 model does not know its game. Pass the env that it plays in.")
        env = stack.enter_context(as_agent(player).make_env()) if env is None else env
        objects = object_layer(env, "explain_agent")
        check_unchanged(env, objects, "Explain the agent on the plain vector.")
        if hasattr(player, "check_env"):
            player.check_env(env)
        schema, game = objects.schema, getattr(objects.atari_setup, "game", None)
        reader = as_agent(player, schema, int(env.action_space.n)) if steps else None  # type: ignore[attr-defined]
        moments = [] if reader is None else _watch(env, reader, game, seed, range(skip, skip + steps), progress)
        returns = None
        if episodes:
            total = episodes * (1 + len(hideable(schema)))
            bar = stack.enter_context(tqdm(total=total, desc="Hiding each class", unit="episode", disable=not progress))
            returns = measure_dependence(env, player, range(seed, seed + episodes), max_steps, bar.update)
    kinds = dict(zip(schema.slot_names, (own.name for own in schema.classes for _ in range(own.capacity)), strict=True))
    summary = {
        "game": game,
        "agent": os.fspath(agent) if isinstance(agent, str | os.PathLike) else f"<{type(agent).__name__} object>",
        "seed": seed,
        "steps": len(moments),
        "episodes": episodes,
        "max_steps": max_steps,
        "values": reader and reader.measure,
        "classes": _mean_shares([own.decision.objects for own in moments], kinds),
        "concepts": _mean_shares([own.decision.concepts for own in moments], {}),
        "returns": returns,
    }
    meanings = {own.concept: own.meaning for own in reader.inputs} if reader else {}
    return Explanation(summary, moments, meanings, getattr(player, "rules", None))


def _watch(env: gym.Env, reader: Agent, game: str | None, seed: int, shown: range, progress: bool) -> list[Moment]:
    objects, moments, score = object_layer(env, "explain_agent"), [], 0.0
    slot_names, own_names = np.array(objects.schema.slot_names), _action_names(env, game)
    vector, _ = env.reset(seed=seed)
    for step in tqdm(range(shown.stop), "Explaining", unit="step", disable=not progress):
        if step in shown:
            decision, tracks = decide(reader, vector, own_names), latest_tracks(env)
            boxes = dict(zip(slot_names[tracks.slots[:, 0] > 0].tolist(), tracks.objects.boxes.tolist(), strict=True))
            moments.append(Moment(step=step, score=score, picture=png(objects.frame), boxes=boxes, decision=decision))
        action = decision.action if step in shown else int(np.nanargmax(reader.values(*reader.read(vector[None]))))
        vector, reward, terminated, truncated, _ = env.step(action)
        score += float(reward)
        if terminated or truncated:
            break
    if not moments:
        raise ValueError(f"The episode ended after {step + 1:,} steps, before those to explain. Skip fewer.")
    return moments


def _action_names(env: gym.Env, game: str | None) -> tuple[str, ...]:
    """None, if the env has other actions than the game's own."""
    names = action_names(game)
    return names if env.action_space == gym.spaces.Discrete(len(names) or 1) else ()


def _mean_shares(steps: list[dict[str, float]], groups: dict[str, str]) -> dict[str, float]:
    """Summed by `groups`, the highest first. Steps in which nothing mattered do not count."""
    totals = dict.fromkeys(groups.values() if steps else (), 0.0)
    for weights in steps:
        for name, share in shares(weights).items():
            group = groups.get(name, name)
            totals[group] = totals.get(group, 0) + share
    return dict(sorted(shares(totals).items(), key=lambda item: -item[1]))
