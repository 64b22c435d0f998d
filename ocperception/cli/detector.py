"""`collect`, `train` and `evaluate`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import tyro

from ocperception.cli.options import agent_option
from ocperception.cli.output import command_line, report
from ocperception.data.collect import PRESETS, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.evaluation.detection import detection_table, evaluate_bundle
from ocperception.perception.bundle import load_bundle
from ocperception.training.pipeline import train_bundle
from ocperception.training.trainer import TrainSettings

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
) -> None:
    """Record an Atari-OCTA data set: stacks of four consecutive frames, with RAM labels stored apart.

    Args:
        game: An ALE game, such as Pong.
        out: A new folder for the data set.
        preset: Stacks for train/validation/test: 3072/256/1000, or the paper's 8192/1024/1024.
        train: Stacks for training, in place of the preset's.
        validation: Stacks for validation, in place of the preset's.
        test: Stacks for testing, in place of the preset's.
        agent: A shipped agent's game, or an agent's folder. It plays half of the stacks; the rest is random play.
        seed: Fixes the episodes.
        no_labels: Store frames only. This is also what happens without the ram extra.
    """
    chosen = {"train": train, "validation": validation, "test": test}
    sizes = PRESETS[preset] | {split: size for split, size in chosen.items() if size is not None}
    collect_dataset(game, out, sizes, seed=seed, agent=agent_option(agent, game), labels=False if no_labels else None)
    print(
        f"Saved {sum(sizes.values()):,} stacks in {out}, {'with' if (out / 'labels').exists() else 'without'} labels."
    )


def train(
    game: str,
    /,
    out: Path,
    data: Path | None = None,
    agent: str | None = None,
    shots: int = 16,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    json: bool = False,
    settings: Annotated[TrainSettings, tyro.conf.arg(name="")] = _DEFAULT_SETTINGS,
) -> None:
    """Train a detector without labels, name its classes, and write a bundle. The same command resumes a run.

    Args:
        game: An ALE game, such as Pong.
        out: The folder for the bundle.
        data: A data set from `collect`; by default, one is collected.
        agent: A shipped agent's game, or an agent's folder, to play half of the collected frames.
        shots: Labelled examples a class for the classifier, up to 64.
        device: Where the network trains.
        threads: CPU threads for torch.
        checkpoint_every: Steps between checkpoints.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print the scores as JSON.
        settings: The recipe.
    """
    bundle = train_bundle(
        game,
        out,
        settings,
        data=data,
        agent=agent_option(agent, game),
        shots=shots,
        device=device,
        threads=threads,
        checkpoint_every=checkpoint_every,
        overwrite=overwrite,
        command=command_line(),
    )
    report(bundle.scores, f"{detection_table(bundle.scores)}\n\nSaved the bundle in {out}.", json)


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
    """
    loaded = load_bundle(bundle, device=device)
    with tempfile.TemporaryDirectory() as scratch:
        if data is None:
            data, split = Path(scratch) / "data", "test"
            player = agent_option(agent, loaded.game)
            collect_dataset(loaded.game, data, {"test": frames}, seed=seed, agent=player, labels=True)
        scores = evaluate_bundle(loaded, Stacks(data, split))
    report(scores, detection_table(scores), json)
