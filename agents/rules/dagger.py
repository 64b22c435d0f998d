"""Finds good rules by letting them play. A tree that only copies its teacher never learns to mend its own slips."""

import numpy as np
from tqdm import tqdm

from ocperception.agents.rules.agent import RuleAgent
from ocperception.agents.rules.dataset import Dataset
from ocperception.agents.training.state_collector import StateCollector
from ocperception.core.policy import Policy

_FINALISTS = (4, 2, 2)
"""In each heat. A few episodes are too noisy to tell good trees apart."""


def best_rules(
    teacher: Policy, dataset: Dataset, collector: StateCollector, leaves: int, rounds: int, bar: tqdm
) -> tuple[RuleAgent, dict[str, float]]:
    """The tree with the best mean return, and that return beside the teacher's. Having been picked, it flatters."""
    heats = [min(size, rounds) for size in _FINALISTS if rounds > 1]
    bar.reset(1 + rounds + sum(heats))
    shown = collector.play(teacher)
    dataset.add(shown.vectors)
    bar.update()
    returns: dict[RuleAgent, list[float]] = {}

    def play(agent: RuleAgent) -> np.ndarray:
        rollout = collector.play(agent)
        returns.setdefault(agent, []).extend(rollout.returns)
        bar.set_postfix({"return": f"{rollout.returns.mean():.1f}"}, refresh=False)
        bar.update()
        return rollout.vectors

    def ranked(agents: list[RuleAgent]) -> list[RuleAgent]:
        return sorted(agents, key=lambda agent: -np.mean(returns[agent]))

    for _ in range(rounds):
        dataset.add(play(dataset.fit(leaves)))
    finalists = list(returns)
    for size in heats:
        finalists = ranked(finalists)[:size]
        for agent in finalists:
            play(agent)
    best = ranked(finalists)[0]
    return best, {"teacher_return": float(shown.returns.mean()), "final_return": float(np.mean(returns[best]))}
