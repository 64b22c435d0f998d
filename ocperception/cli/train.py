"""`train` and `adapt`."""

import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import tyro

from ocperception.cli.classes import class_table
from ocperception.cli.options import agent_option
from ocperception.cli.output import command_line, report
from ocperception.cli.parsing import Flag, defaults_from
from ocperception.envs.make import make_variant
from ocperception.evaluation.detection.quality import quality_warnings
from ocperception.evaluation.detection.tables import detection_table
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.training.pipeline.adapt import adapt_bundle, adaptation_settings
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.presets import TrainPreset, settings_for
from ocperception.training.settings import TrainSettings

_DEFAULT_SETTINGS = TrainSettings()


def _preset(arguments: dict[str, Any]) -> dict[str, Any]:
    settings = arguments["settings"]
    return {"settings": settings_for(arguments["game"], settings.model, settings.scheme, arguments["preset"])}


@defaults_from(_preset)
def train(
    game: str,
    /,
    out: Path,
    preset: TrainPreset = "compact",
    data: Path | None = None,
    agent: str | None = None,
    no_ram: Flag = False,
    shrink: int | None = None,
    shots: int = 16,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: Flag = False,
    json: Flag = False,
    small: Flag = False,
    settings: Annotated[TrainSettings, tyro.conf.arg(name="")] = _DEFAULT_SETTINGS,
) -> None:
    """Train a detector without labels, find its classes, and write a bundle. The same command resumes a run.

    Args:
        game: An ALE game such as Freeway, a Gymnasium env's id (MODULE:ID imports MODULE first), or a recording: a
            video, a folder of images, or a .npy array.
        out: The folder for the bundle.
        preset: plain is MOC as published, but for the motion source, and paper also has the published sizes, which need
            a GPU. The recipe's defaults follow this, --model and --scheme; those shown are the default choices' own.
        data: A data set from `collect`; by default, one is collected.
        agent: A shipped agent's game, or an agent's folder, to play half of the collected frames.
        no_ram: Find the classes by clustering, even if RAM could name them.
        shrink: Show the network every n-th pixel; by default, n gives about the size of an Atari frame.
        shots: Labelled examples a class for the classifier, up to 64.
        device: Where the network trains.
        threads: CPU threads for torch.
        checkpoint_every: Steps between checkpoints.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print the scores as JSON.
        small: Keep only what inference needs, in fewer bits: under 360 kB in place of 1.4 MB.
        settings: The recipe.
    """
    bundle = train_bundle(
        game,
        out,
        settings,
        data=data,
        agent=agent_option(agent, game),
        ram=not no_ram,
        shrink=shrink,
        shots=shots,
        device=device,
        threads=threads,
        checkpoint_every=checkpoint_every,
        overwrite=overwrite,
        command=command_line(),
        small=small,
    )
    report_bundle(bundle, out, json)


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


def report_bundle(bundle: Bundle, out: Path, as_json: bool) -> None:
    """As JSON: the scores if there are labels, the signs of quality and the schema."""
    warnings = quality_warnings(bundle)
    facts = {"quality": bundle.provenance["quality"], "warnings": warnings, "schema": bundle.schema.to_dict()}
    summary = detection_table(bundle.scores) if bundle.scores else class_table(bundle)
    report(bundle.scores | facts, f"{summary}\n\nSaved the bundle in {out}. Look at {out / 'report.html'}.", as_json)
    if bundle.unseen_classes:
        print(f"No {', '.join(bundle.unseen_classes)} was found, so those slots stay empty.", file=sys.stderr)
    if warnings:
        print(f"Warning: this result looks poor. {' '.join(warnings)}", file=sys.stderr)
