"""`agent concepts`, `agent explain` and `agent distill`."""

import re
from contextlib import closing
from pathlib import Path

import gymnasium as gym

from ocperception.agents.agent.adapter import as_agent
from ocperception.agents.concepts.card import write_agent_card
from ocperception.agents.concepts.explanation import PAGE_SUFFIXES, explain_agent
from ocperception.agents.concepts.interventions import InterventionWrapper
from ocperception.agents.features.names import removed_inputs
from ocperception.agents.rules.distill import distill_agent
from ocperception.cli.output import command_line, report, shell_folder
from ocperception.envs.make import ObjectSource
from ocperception.evaluation.reports.plots import plot_path
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.formats.outputs import check_output_file
from ocperception.formats.paths import check_suffix

_LISTED_FORMS = 12


def concepts(agent: str, /, json: bool = False) -> None:
    """List the concepts that an agent reads, or print its rules.

    Args:
        agent: A shipped agent's name, or an agent's folder.
        json: Print every input's name, concept and meaning as JSON.
    """
    player = as_agent(agent)
    inputs, without, is_tree = player.inputs, player.without, player.rules is not None
    removed = [False] * len(inputs) if is_tree else removed_inputs(player.schema, inputs, without).tolist()
    listed = [
        {"name": own.name, "concept": own.concept, "meaning": own.meaning, "left_out": gone}
        for own, gone in zip(inputs, removed, strict=True)
    ]
    forms: dict[tuple[str, str], list[str]] = {(own.concept, own.meaning): [] for own in inputs}
    for own, gone in zip(inputs, removed, strict=True):
        forms[own.concept, own.meaning] += [] if gone else [own.form or "plain"]
    rows = [
        [concept, f"{len(own)} of them" if len(own) > _LISTED_FORMS else " ".join(own) or "(left out)", meaning]
        for (concept, meaning), own in forms.items()
    ]
    text = str(player) if is_tree else table(["Concept", "Inputs", "Meaning"], rows)
    report({"inputs": listed, "rules": text if is_tree else None}, text, json)


def explain(
    agent: str,
    /,
    out: Path | None = None,
    source: ObjectSource | None = None,
    bundle: str | None = None,
    variant: tuple[str, ...] = (),
    hide: tuple[str, ...] = (),
    freeze: tuple[str, ...] = (),
    from_ram: tuple[str, ...] = (),
    steps: int = 400,
    skip: int = 0,
    episodes: int = 5,
    seed: int = HELD_OUT_SEED,
    max_steps: int = MAX_STEPS,
    card: Path | None = None,
    plot: Path | None = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Write a page that steps through an agent's decisions, and measure its return without each class.

    Args:
        agent: A shipped agent's name, or an agent's folder.
        out: The HTML file to write; by default AGENT-explained.html, unless --steps is 0.
        source: Where the objects come from; pixels, if a bundle gives the agent's slots.
        bundle: A bundle's folder, in place of the agent's own.
        variant: HackAtari's modifications of the game, such as lazy_enemy. It needs the hackatari extra.
        hide: Classes or slots that stay hidden throughout, or Scenery.
        freeze: Classes or slots that stand still where they are first seen.
        from_ram: Classes that are read from RAM, while the rest come from pixels.
        steps: Steps to explain, up to 5,000.
        skip: Steps to play before those.
        episodes: Episodes to play as it is, and again for each hidden class; 0 for none.
        seed: The first episode's seed.
        max_steps: Steps after which one of those episodes is cut short.
        card: A Markdown file to write too, which says how the agent was made and which classes it depends on.
        plot: A .pdf, .svg or .png file to write too, with each class's importance and the return without it.
        overwrite: Replace the files that are already there.
        json: Print the numbers as JSON.
    """
    player = as_agent(agent)
    page = check_suffix(out or f"{_stem(agent)}-explained.html", *PAGE_SUFFIXES) if out or steps else None
    card = card and check_suffix(card, ".md", ".txt")
    files = [path for path in (card, page, plot and plot_path(plot, overwrite)) if path]
    for path in files:
        check_output_file(path, overwrite)
    if len({path.resolve() for path in files}) < len(files):
        raise ValueError("Two of --plot, --card and --out name one file. Give each its own.")
    if card and not episodes:
        raise ValueError("A card needs returns. Raise --episodes.")
    with closing(player.make_env(source, bundle=bundle, variant=variant)) as plain:
        env: gym.Env = InterventionWrapper(plain, hide=hide, freeze=freeze, from_ram=from_ram)
        explanation = explain_agent(
            agent, env, steps=steps, skip=skip, episodes=episodes, seed=seed, max_steps=max_steps
        )
    explanation.summary["command"] = command_line()
    if card:
        write_agent_card(card, player, explanation.summary, command_line())
    if page:
        explanation.save(page, overwrite=overwrite)
    if plot:
        explanation.save_plot(plot, overwrite=overwrite)
    written = "".join(f"\n\nWrote {path}." for path in files)
    report(explanation.summary, f"{explanation}{written}", json)


def distill(
    agent: str,
    /,
    out: Path | None = None,
    leaves: int = 32,
    without: tuple[str, ...] = (),
    rounds: int = 12,
    episodes: int = 6,
    max_steps: int = 5_000,
    source: ObjectSource | None = None,
    bundle: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Distil an agent into a small decision tree over named concepts, and print its rules.

    Args:
        agent: The teacher: a shipped agent's name, or an agent's folder.
        out: The folder for the new agent; runs/AGENT-rules-SEED by default.
        leaves: The most that the tree may have, up to 256.
        without: Classes, slots or concepts that the rules may not test, besides those that the teacher cannot see.
        rounds: Trees to fit and try.
        episodes: Episodes that a tree plays at a time.
        max_steps: Steps after which one of them is cut short.
        source: Where the objects come from; by default as in the teacher's training.
        bundle: A bundle's folder; by default the teacher's.
        seed: Fixes the episodes and the trees.
        overwrite: Replace an agent that is already there.
        json: Print the rules and how they were made as JSON.
    """
    folder = out or Path("runs") / f"{_stem(agent)}-rules-{seed}"
    student = distill_agent(
        agent,
        folder,
        leaves=leaves,
        without=without,
        rounds=rounds,
        episodes=episodes,
        max_steps=max_steps,
        source=source,
        bundle=bundle,
        seed=seed,
        overwrite=overwrite,
        command=command_line(),
    )
    made = student.provenance
    hint = (
        f"Saved {student.leaves} rules in {folder}. When chosen, they scored {made['final_return']:.1f}, and "
        f"the teacher {made['teacher_return']:.1f}. Score them on other seeds with: "
        f"ocperception agent explain {shell_folder(folder)}"
    )
    report(made | {"leaves": student.leaves, "rules": student.rules}, f"{student}\n\n{hint}", json)


def _stem(agent: str) -> str:
    """The agent's name, fit for a file's."""
    path = Path(agent).resolve()
    return re.sub(r"[^\w.-]+", "-", (path.parent if path.name == "agent.json" else path).name).strip("-") or "agent"
