"""Which classes an agent needs: its return with each of them hidden."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import stats

from ocperception.agents.concepts.interventions import InterventionWrapper
from ocperception.core.policy import Policy
from ocperception.evaluation.episodes import Episode, play_episode, summarize
from ocperception.evaluation.tables import as_text, table

VERDICTS = {
    "needed": "Depends on",
    "harmful": "Plays better without",
    "unclear": "No clear effect of",
    "none": "No effect at all of",
}


def measure_dependence(
    env: gym.Env, agent: Policy, seeds: range, max_steps: int, on_episode: Callable[[], object]
) -> dict[str, Any]:
    """Play the same seeds with everything in view, and with each class hidden. The result is JSON values."""
    edited = InterventionWrapper(env)

    def play(*hidden: str) -> list[Episode]:
        edited.intervene(hide=hidden)
        episodes = []
        for seed in seeds:
            episodes.append(play_episode(edited, agent, seed, max_steps))
            on_episode()
        return episodes

    whole, without = play(), {}
    for name in edited.schema.class_names:
        episodes = play(name)
        without[name] = summarize(episodes) | compare(whole, episodes)
    return {"whole": summarize(whole), "without": without}


def compare(whole: list[Episode], hidden: list[Episode]) -> dict[str, Any]:
    """The mean change in return, its 95% Student-t interval over the shared seeds, and a key of `VERDICTS`."""
    changes = np.array([after.score - before.score for before, after in zip(whole, hidden, strict=True)])
    mean, interval, verdict = float(changes.mean()), None, "none" if whole == hidden else "unclear"
    if len(changes) > 1:
        margin = float(stats.t.ppf(0.975, len(changes) - 1) * stats.sem(changes))
        interval = [mean - margin, mean + margin]
        verdict = "needed" if interval[1] < 0 else "harmful" if interval[0] > 0 else verdict
    return {"change": mean, "change_ci95": interval, "verdict": verdict}


def dependence_rows(returns: dict[str, Any]) -> list[list[str]]:
    """A header, and a row for each thing hidden."""

    def row(title: str, own: dict[str, Any]) -> list[str]:
        spread = "" if own["std"] is None else f" ± {own['std']:,.1f}"
        change = f"{own['change']:+,.1f}" if "change" in own else ""
        interval = " ({:+,.1f} to {:+,.1f})".format(*own["change_ci95"]) if own.get("change_ci95") else ""
        return [title, f"{own['mean']:,.1f}{spread}", change + interval, str(own["cut_short"])]

    rows = [row("(nothing)", returns["whole"]), *(row(name, own) for name, own in returns["without"].items())]
    return [["Hidden", "Return", "Change (95% interval)", "Cut short"], *rows]


def dependence_sentences(returns: dict[str, Any]) -> list[str]:
    """Such as "Depends on Player, Ball." """
    groups = {key: [name for name, own in returns["without"].items() if own["verdict"] == key] for key in VERDICTS}
    return [f"{VERDICTS[key]} {', '.join(names)}." for key, names in groups.items() if names]


def dependence_text(returns: dict[str, Any]) -> str:
    """For a terminal or as Markdown."""
    header, *rows = dependence_rows(returns)
    return f"{table(header, rows)}\n\n{as_text(' '.join(dependence_sentences(returns)))}"
