"""`collect`."""

from pathlib import Path
from typing import Literal

from ocperception.cli.options import agent_option
from ocperception.data.collect import SPLIT_SIZES, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.labels import has_labels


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
