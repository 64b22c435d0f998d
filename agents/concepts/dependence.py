"""Which classes an agent needs: its return with each of them hidden."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.concepts.interventions import InterventionWrapper
from ocperception.agents.concepts.probes import jittered
from ocperception.agents.features.names import reading_groups, removed_entries
from ocperception.core.schema import SlotSchema
from ocperception.evaluation.reports.tables import as_text, table
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import Episode, estimate, summarize

VERDICTS = {
    "needed": "Depends on",
    "harmful": "Plays better without",
    "unclear": "The return does not clearly depend on",
    "untested": "Too few episodes to tell for",
    "none": "No effect at all of",
    "unseen": "Never in view:",
}
_COMPARED_STEPS = 5000


def hideable(schema: SlotSchema) -> tuple[str, ...]:
    """The classes, and the features of the whole frame."""
    return (*schema.class_names, *reading_groups(schema))


def measure_dependence(
    env: gym.Env, agent: Agent, seeds: range, max_steps: int, on_episode: Callable[[], object]
) -> dict[str, Any]:
    """Play the same seeds with everything in view, and with each class hidden. The result is JSON values."""
    edited, met = InterventionWrapper(env), []

    def play(*hidden: str) -> tuple[list[Episode], list[int]]:
        actions = []

        def record(step: Step) -> None:
            actions.append(step.action)
            if step.is_last:
                on_episode()
            elif not hidden:
                met.append(step.observation)

        edited.intervene(hide=hidden)
        return rollout(edited, agent, seeds, max_steps=max_steps, record=record), actions

    (whole, usual), without = play(), {}
    vectors = np.array(met)
    for name in hideable(edited.schema):
        entries = removed_entries(edited.schema, [name])
        in_view = vectors[vectors[:, entries].any(axis=1)]
        episodes, actions = play(name) if len(in_view) else (whole, usual)
        changed = _changed_share(agent, in_view, in_view * ~entries) if len(in_view) else None
        without[name] = summarize(episodes) | compare(whole, episodes) | {"actions_changed": changed}
        if actions == usual:
            without[name]["verdict"] = "none" if len(in_view) else "unseen"
    floor = _changed_share(agent, vectors, jittered(vectors, edited.schema, np.random.default_rng(seeds[0])))
    return {"whole": summarize(whole), "without": without, "noise_floor": floor}


def _changed_share(agent: Agent, vectors: np.ndarray, changed: np.ndarray) -> float | None:
    """None for an agent with memory, whose steps cannot be taken out of their order."""
    every = -(-len(vectors) // _COMPARED_STEPS)
    (before, memory), (after, _) = (agent.predict(own[::every], deterministic=True) for own in (vectors, changed))
    return float(np.mean(before != after)) if memory is None else None


def compare(whole: list[Episode], hidden: list[Episode]) -> dict[str, Any]:
    """The mean change in return, its 95% Student-t interval over the shared seeds, and a key of `VERDICTS`."""
    change = estimate(np.array([after.score - before.score for before, after in zip(whole, hidden, strict=True)]))
    low, high = change["ci95"] or (0, 0)
    verdict = "needed" if high < 0 else "harmful" if low > 0 else "unclear" if len(whole) > 2 else "untested"
    return {"change": change["mean"], "change_ci95": change["ci95"], "verdict": verdict}


def dependence_rows(returns: dict[str, Any]) -> list[list[str]]:
    """A header, and a row for each thing hidden and for the noise floor."""

    def row(title: str, own: dict[str, Any]) -> list[str]:
        spread = "" if own["std"] is None else f" ± {own['std']:,.1f}"
        change = f"{own['change']:+,.1f}" if "change" in own else ""
        interval = " ({:+,.1f} to {:+,.1f})".format(*own["change_ci95"]) if own.get("change_ci95") else ""
        actions = "" if own.get("actions_changed") is None else f"{own['actions_changed']:.0%}"
        return [title, f"{own['mean']:,.1f}{spread}", change + interval, actions, str(own["cut_short"])]

    rows = [row("(nothing)", returns["whole"]), *(row(name, own) for name, own in returns["without"].items())]
    if returns["noise_floor"] is not None:
        rows.append(["(a pixel of jitter)", "", "", f"{returns['noise_floor']:.0%}", ""])
    return [["Hidden", "Return", "Change (95% interval)", "Actions that change", "Cut short"], *rows]


def dependence_sentences(returns: dict[str, Any]) -> list[str]:
    """Such as "Depends on Player, Ball." """
    groups = {key: [name for name, own in returns["without"].items() if own["verdict"] == key] for key in VERDICTS}
    return [f"{VERDICTS[key]} {', '.join(names)}." for key, names in groups.items() if names]


def dependence_text(returns: dict[str, Any]) -> str:
    """For a terminal or as Markdown."""
    header, *rows = dependence_rows(returns)
    return f"{table(header, rows)}\n\n{as_text(' '.join(dependence_sentences(returns)))}"
