"""`classes` and `adapt`, and what all commands that write a bundle print."""

import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ocperception.cli.options import agent_option
from ocperception.cli.output import command_line, report
from ocperception.evaluation.detection.quality import quality_warnings
from ocperception.evaluation.detection.tables import detection_table
from ocperception.evaluation.reports.tables import table
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.training.classes.editing import edit_classes


def _class_table(bundle: Bundle) -> str:
    spec = bundle.spec.complete
    rows = (
        [
            kind.name,
            kind.capacity,
            kind.hold,
            ", ".join(own for own in bundle.ridge.names if spec.renamed(own) == kind.name),
        ]
        for kind in spec.schema.classes
    )
    return table(["Class", "Slots", "Hold", "Found as"], rows)


def report_bundle(bundle: Bundle, out: Path, as_json: bool) -> None:
    """As JSON: the scores if there are labels, the signs of quality and the schema."""
    warnings = quality_warnings(bundle)
    facts = {"quality": bundle.provenance["quality"], "warnings": warnings, "schema": bundle.schema.to_dict()}
    summary = detection_table(bundle.scores) if bundle.scores else _class_table(bundle)
    report(bundle.scores | facts, f"{summary}\n\nSaved the bundle in {out}. Look at {out / 'report.html'}.", as_json)
    if bundle.unseen_classes:
        print(f"No {', '.join(bundle.unseen_classes)} was found, so those slots stay empty.", file=sys.stderr)
    if warnings:
        print(f"Warning: this result looks poor. {' '.join(warnings)}", file=sys.stderr)


def classes(
    bundle: str, /, file: Path | None = None, out: Path | None = None, overwrite: bool = False, json: bool = False
) -> None:
    """Apply a bundle's classes.csv: rename, merge, split or ignore classes and size their slots.

    Args:
        bundle: A bundle's folder, or with --out, a shipped game's name.
        file: Another table than the folder's classes.csv, which is then rewritten to match.
        out: A new folder for the result; by default the bundle is changed in place.
        overwrite: Replace files that are in the way.
        json: Print the schema as JSON.
    """
    edited = edit_classes(bundle, file, out=out, overwrite=overwrite)
    report(edited.schema.to_dict(), f"{_class_table(edited)}\n\nSaved the bundle in {out or bundle}.", json)


def adapt(
    bundle: str,
    /,
    out: Path,
    to: str | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    variant: tuple[str, ...] = (),
    original: str | None = None,
    agent: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int = 1,
    overwrite: bool = False,
    json: bool = False,
) -> None:
    """Fit a bundle to changed looks without labels, keeping its schema. The same command resumes a run.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        out: The folder for the new bundle.
        to: The changed game: a Gymnasium env's id (MODULE:ID imports MODULE first), or a recording.
        mode: In place of --to, another mode of the bundle's ALE game.
        difficulty: In place of --to, another difficulty of it.
        variant: In place of --to, HackAtari's modifications of it, such as color_player_red.
        original: The env or recording that the bundle was made for, if that is not the game that it names.
        agent: A shipped agent's game, or an agent's folder, to play half of an ALE game's frames.
        steps: Gradient steps; those of `train` by default.
        seed: Fixes the data, the weights and the batches.
        device: Where the network trains.
        threads: CPU threads for torch.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print the signs of quality as JSON.
    """
    # Here, so that `classes` does not wait for torch.
    from ocperception.envs.make import make_variant
    from ocperception.training.pipeline.adapt import adapt_bundle, adaptation_settings

    if (to is None) == (mode is None and difficulty is None and not variant):
        raise ValueError("Say what has changed: either --to ENV_OR_RECORDING, or --mode, --difficulty and --variant")
    old = load_bundle(bundle, device="cpu")
    settings = adaptation_settings(old)
    settings = replace(settings, steps=settings.steps if steps is None else steps, seed=seed)
    with ExitStack() as stack:
        adapted = adapt_bundle(
            bundle,
            to or stack.enter_context(closing(make_variant(old.game, mode, difficulty, variant))),
            out,
            settings,
            original=original,
            agent=agent_option(agent, old.game),
            device=device,
            threads=threads,
            overwrite=overwrite,
            command=command_line(),
        )
    report_bundle(adapted, out, json)
