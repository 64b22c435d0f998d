"""`collect`, `train` and `evaluate`."""

import tempfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from ocperception.cli.bundles import report_bundle
from ocperception.cli.options import agent_option
from ocperception.cli.output import command_line, report
from ocperception.core.checks import check_int
from ocperception.data.collect import MAX_STACKS, SPLIT_SIZES, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.labels import has_labels
from ocperception.envs.atari.inspection import is_ale_game, warn_once
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.detection.tables import detection_table
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import find_bundle, load_bundle
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.presets import TrainPreset, settings_for
from ocperception.training.settings import TrainSettings

_DEFAULT_SETTINGS = TrainSettings()


def collect(
    game: str,
    /,
    out: Path,
    preset: Literal["default", "paper"] = "default",
    train: int | None = None,
    validation: int | None = None,
    test: int | None = None,
    agent: str | None = None,
    seed: int = 0,
    no_labels: bool = False,
    shrink: int | None = None,
    search_steps: int | None = None,
    hold_out: tuple[int, ...] = (),
) -> None:
    """Record an Atari-OCTA data set: stacks of four consecutive frames, with RAM labels stored apart.

    Args:
        game: An ALE game such as Pong, a Gymnasium env's id, or a recording.
        out: A new folder for the data set.
        preset: Stacks for train/validation/test: 3072/256/1000, or the paper's 8192/1024/1024.
        train: Stacks for training, in place of the preset's.
        validation: Stacks for validation, in place of the preset's.
        test: Stacks for testing, in place of the preset's.
        agent: A shipped agent's game, or an agent's folder. It plays half of the stacks; the rest is random play.
        seed: Fixes the episodes.
        no_labels: Store frames only. This is also what happens where RAM objects cannot be read.
        shrink: Keep every n-th pixel; by default, n gives about the size of an Atari frame.
        search_steps: Steps that each split of an ALE game spends on finding later levels, where half of its stacks
            then come from. By default 30 a stack, up to 60,000; 0 stays with whole episodes.
        hold_out: Levels to keep out of the training split.
    """
    chosen = {"train": train, "validation": validation, "test": test}
    sizes = SPLIT_SIZES[preset] | {split: size for split, size in chosen.items() if size is not None}
    collect_dataset(
        game,
        out,
        sizes,
        seed=seed,
        agent=agent_option(agent, game),
        labels=False if no_labels else None,
        shrink=shrink,
        search_steps=search_steps,
        hold_out=hold_out,
    )
    splits = [Stacks(out, split) for split in sizes]
    print(f"Saved {sum(map(len, splits)):,} stacks in {out}, {'with' if has_labels(splits[0]) else 'without'} labels.")


def train(
    game: str,
    /,
    out: Path,
    preset: TrainPreset = "compact",
    data: Path | None = None,
    agent: str | None = None,
    no_ram: bool = False,
    shrink: int | None = None,
    shots: int = 16,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    json: bool = False,
    small: bool = False,
    settings: Annotated[TrainSettings, tyro.conf.arg(name="")] = _DEFAULT_SETTINGS,
    typed_flags: tyro.conf.Suppress[frozenset[str]] = frozenset(),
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
        small: Keep only what inference needs, in fewer bits: about 250 kB in place of 1.4 MB.
        settings: The recipe.
        typed_flags: The names of the flags on the command line, with underscores.
    """
    defaults = settings_for(game, settings.model, settings.scheme, preset)
    bundle = train_bundle(
        game,
        out,
        _with_flags(defaults, settings, typed_flags),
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


def _with_flags(defaults: Any, parsed: Any, typed_flags: frozenset[str], prefix: str = "") -> Any:
    """The settings `defaults`, with the value from `parsed` for each flag that was typed."""
    changes = {}
    for name in (own.name for own in fields(defaults)):
        value = getattr(parsed, name)
        if is_dataclass(value):
            changes[name] = _with_flags(getattr(defaults, name), value, typed_flags, f"{prefix}{name}.")
        elif typed_flags & {f"{prefix}{name}", f"{prefix}no_{name}"}:
            changes[name] = value
    return replace(defaults, **changes)


def evaluate(
    bundle: str,
    /,
    data: Path | None = None,
    split: Literal["train", "validation", "test"] = "test",
    frames: int = 1000,
    agent: str = "auto",
    seed: int = 1000,
    device: str = "auto",
    json: bool = False,
    search_steps: int | None = None,
) -> None:
    """Score a bundle against the RAM objects that are drawn, beside motion alone.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        data: A labelled data set from `collect`; by default, fresh frames are collected.
        split: The part of --data to score.
        frames: Fresh frames to collect.
        agent: Plays half of the fresh frames: auto (the shipped agent, if any), none, or an agent's folder.
        seed: Fixes the fresh episodes.
        device: Where the detector runs.
        json: Print the report as JSON.
        search_steps: Steps spent on finding later levels for the fresh frames, as in `collect`.
    """
    check_int("frames", frames, 1, MAX_STACKS)
    if data is not None and not len(Stacks(data, split)):
        raise ValueError(f"{data} has no {split} stacks. Choose another --split, or collect it again with some.")
    loaded = load_bundle(bundle, device=device)
    if data is None and not (is_ale_game(loaded.game) and find_game(loaded.game).has_ram_objects()):
        raise ValueError(
            f"Scores need RAM objects, and none can be read for {loaded.game}. The ram extra has those of some ALE "
            f"games. {find_bundle(bundle) / 'MODEL_CARD.md'} has what was measured when the bundle was made."
        )
    if data is None and loaded.provenance.get("classes") == "adapted":
        warn_once([f"{bundle} was adapted to changed looks, but is scored on the default {loaded.game}."])
    with tempfile.TemporaryDirectory() as scratch:
        if data is None:
            data, split = Path(scratch) / "data", "test"
            player = agent_option(agent, loaded.game)
            sizes = {"test": frames}
            collect_dataset(loaded.game, data, sizes, seed=seed, agent=player, labels=True, search_steps=search_steps)
        scores = evaluate_bundle(loaded, Stacks(data, split))
    report(scores, detection_table(scores), json)
