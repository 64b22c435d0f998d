"""An agent's card. A bundle in the same folder has its own, which its training rewrites."""

from pathlib import Path
from typing import Any

from ocperception.agents.concepts.dependence import dependence_text
from ocperception.evaluation.reports.tables import as_text
from ocperception.formats.files import write_atomically


def write_agent_card(path: Path, agent: Any, summary: dict[str, Any], command: str) -> None:
    """Say how an agent was made, and which classes it depends on. `summary` is an `Explanation`'s, with returns."""
    without = agent.without
    blind = f" It cannot see {as_text(', '.join(without))}." if without else ""
    kind = f"A decision tree with {agent.leaves} leaves" if agent.rules else "A network"
    rules = f"\n## Its rules\n\n{_as_code(agent.rules)}\n" if agent.rules else ""
    play = f"with {agent.evaluation_epsilon:.1%} random actions" if agent.evaluation_epsilon else "played greedily"
    card = f"""# The agent {as_text(summary["agent"])}

{kind} that plays {as_text(agent.game)} from object vectors.{blind} Its fingerprint is {agent.fingerprint}.

## How it was made

{_as_code(*_commands(agent.provenance))}

## The classes that it depends on

{dependence_text(summary["returns"])}

Each row is the mean ± standard deviation of {summary["episodes"]} episodes from seed {summary["seed"]:,}, \
of at most {summary["max_steps"]:,} steps, {play}.
The agent depends on a class if the whole interval lies below zero; more episodes may show more of them. The share
of actions is that of its usual steps with the class in view in which hiding it changes the choice. Measured by:

{_as_code(command)}
{rules}"""
    write_atomically(path, card.encode())


def _commands(provenance: dict[str, Any]) -> list[str]:
    earlier = provenance.get("refines") or provenance.get("teacher")
    return [*(_commands(earlier) if earlier else ()), provenance.get("command") or "A call from Python"]


def _as_code(*texts: str) -> str:
    return "\n".join(f"    {line}" for text in texts for line in text.splitlines())
