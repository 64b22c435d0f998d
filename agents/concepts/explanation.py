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
from ocperception.agents.concepts.decision import Decision, decide, ranking_table, shares
from ocperception.agents.concepts.dependence import dependence_text, hideable, measure_dependence
from ocperception.agents.concepts.env_layers import check_unchanged, latest_view, object_layer
from ocperception.agents.concepts.names import action_names
from ocperception.agents.concepts.page import Moment, png, render_page
from ocperception.agents.concepts.plot import explanation_figure
from ocperception.agents.features.names import slot_classes
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.evaluation.reports.plots import write_plot
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output_file
from ocperception.formats.paths import check_suffix
from ocperception.kernels.interrupts import interruptible

MAX_PAGE_STEPS = 5_000
PAGE_SUFFIXES = (".html", ".htm")
_PRINTED_CONCEPTS = 8


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `explain_agent` returns. It prints as tables."""

    summary: dict[str, Any]
    """JSON values: the mean share of importance of the `classes` and `concepts`, and the `returns`.

    `importance` has each class's own, over the steps with it in view, to set against the mean `noise_floor`."""
    moments: list[Moment]
    meanings: dict[str, str]
    rules: str | None

    @property
    def decisions(self) -> list[Decision]:
        """One for each explained step."""
        return [moment.decision for moment in self.moments]

    def __str__(self) -> str:
        parts, summary = [], self.summary
        if summary["steps"]:
            parts.append(ranking_table("Class", summary["classes"], summary["importance"], summary["noise_floor"]))
        if rows := [(name, f"{share:.0%}") for name, share in summary["concepts"].items()][:_PRINTED_CONCEPTS]:
            parts.append(table(["Concept", "Share of importance"], rows))
        if summary["returns"]:
            parts.append(dependence_text(summary["returns"]))
        return "\n\n".join(parts)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write. A name that promises another format is refused.
            overwrite: Replace a file that is already there.
        """
        file = check_suffix(path, *PAGE_SUFFIXES)
        check_output_file(file, overwrite)
        write_atomically(file, render_page(self.summary, self.moments, self.meanings, self.rules).encode())

    def save_plot(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw each class's importance against the noise floor, and the return without it.

        Args:
            path: A .pdf, .svg or .png file.
            overwrite: Replace a file that is already there.
        """
        write_plot(path, explanation_figure(self.summary), overwrite)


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
    model = open_agent(agent)
    if env is None and not hasattr(model, "make_env"):
        raise ValueError("An SB3 model does not know its game. Pass the env that it plays in.")
    with ExitStack() as stack:
        env = stack.enter_context(model.make_env()) if env is None else env
        objects = object_layer(env, "explain_agent")
        check_unchanged(env, objects, "Explain the agent on the plain vector.")
        schema, game = objects.schema, getattr(objects.atari_setup, "game", None)
        player = as_agent(model, schema, int(env.action_space.n))  # type: ignore[union-attr]
        if hasattr(model, "check_env"):
            model.check_env(env)
        moments = _watch(env, player, game, seed, range(skip, skip + steps), progress) if steps else []
        returns = None
        if episodes:
            total = episodes * (1 + len(hideable(schema)))
            bar = stack.enter_context(tqdm(total=total, desc="Hiding each class", unit="episode", disable=not progress))
            returns = measure_dependence(env, player, range(seed, seed + episodes), max_steps, bar.update)
    kinds = dict(zip(player.schema.slot_names, slot_classes(player.schema), strict=True))
    summary = {
        "game": game,
        "agent": os.fspath(agent) if isinstance(agent, str | os.PathLike) else f"<{type(agent).__name__} object>",
        "seed": seed,
        "steps": len(moments),
        "episodes": episodes,
        "max_steps": max_steps,
        "values": player.measure if steps else None,
        "classes": _mean_shares([own.decision.objects for own in moments], kinds),
        "concepts": _mean_shares([own.decision.concepts for own in moments], {}),
        "importance": _importance_in_view([own.decision.objects for own in moments], kinds),
        "noise_floor": float(np.mean([own.decision.noise_floor for own in moments])) if moments else None,
        "returns": returns,
    }
    meanings = {own.concept: own.meaning for own in player.inputs}
    return Explanation(summary, moments, meanings, player.rules)


def _watch(env: gym.Env, agent: Agent, game: str | None, seed: int, shown: range, progress: bool) -> list[Moment]:
    objects, moments = object_layer(env, "explain_agent"), list[Moment]()
    slot_names, names = np.array(agent.schema.slot_names), action_names(game)
    names = names if len(names) == agent.action_space.n else ()  # The env may have other actions than the game's own.

    def explain(step: Step) -> None:
        bar.update(bool(step.number))
        if step.number in shown and not step.is_last:
            decision, tracks = decide(agent, step.observation, names), latest_view(env).tracks
            boxes = dict(zip(slot_names[tracks.slots[:, 0] > 0].tolist(), tracks.objects.boxes.tolist(), strict=True))
            moments.append(
                Moment(step=step.number, score=step.score, picture=png(objects.frame), boxes=boxes, decision=decision)
            )

    with tqdm(total=shown.stop, desc="Explaining", unit="step", disable=not progress) as bar:
        (episode,) = rollout(env, agent, [seed], max_steps=shown.stop, record=explain)
    if not moments:
        raise ValueError(f"The episode ended after {episode.steps:,} steps, before those to explain. Skip fewer.")
    return moments


def _mean_shares(steps: list[dict[str, float]], groups: dict[str, str]) -> dict[str, float]:
    """Summed by `groups`, the highest first. Steps in which nothing mattered do not count."""
    totals = dict.fromkeys(groups.values() if steps else (), 0.0)
    for weights in steps:
        for name, share in shares(weights).items():
            group = groups.get(name, name)
            totals[group] = totals.get(group, 0) + share
    return dict(sorted(shares(totals).items(), key=lambda item: -item[1]))


def _importance_in_view(steps: list[dict[str, float]], kinds: dict[str, str]) -> dict[str, float]:
    """For each class that comes into view, the mean importance of its most important object; the highest first."""
    seen: dict[str, list[float]] = {}
    for weights in steps:
        for kind in dict.fromkeys(kinds[slot] for slot in weights):
            seen.setdefault(kind, []).append(max(own for slot, own in weights.items() if kinds[slot] == kind))
    return dict(sorted(((kind, float(np.mean(own))) for kind, own in seen.items()), key=lambda item: -item[1]))
