"""Stores footage as a data set of stacks."""

import glob
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ocperception.core.checks import MAX_SEED, check_choice, check_int
from ocperception.core.policy import Policy
from ocperception.core.shrink import Shrink
from ocperception.data.dataset import FORMAT_VERSION, MANIFEST, NO_ACTION, SPLITS, write_actions, write_stacks
from ocperception.data.labels import LabelWriter
from ocperception.data.sources.atari_play import Exploration
from ocperception.data.sources.footage import Footage
from ocperception.data.sources.kinds import FrameSource, open_footage
from ocperception.formats.files import partial_path, remove_partials, write_json
from ocperception.formats.paths import user_path
from ocperception.runs.locks import locked

SPLIT_SIZES = {
    "default": {"train": 3072, "validation": 256, "test": 1000},
    "paper": {"train": 8192, "validation": 1024, "test": 1024},
}
MAX_STACKS = 1_000_000


def collect_dataset(
    source: FrameSource,
    out: str | os.PathLike[str],
    sizes: Mapping[str, int] = SPLIT_SIZES["default"],
    *,
    seed: int = 0,
    agent: Policy | None = None,
    labels: bool | None = None,
    shrink: int | None = None,
    search_steps: int | None = None,
    hold_out: Sequence[int] = (),
    progress: bool = True,
) -> None:
    """Store a data set of stacks, each of four consecutive frames.

    Args:
        source: An ALE game's name, a Gymnasium env or its id, a video, a folder of images, or a uint8 array (N, H, W,
            3) or its `.npy` file.
        out: A new or empty folder. The data set appears there only when it is complete.
        sizes: The number of stacks for `"train"`, `"validation"` and `"test"`. A short recording gives fewer.
        seed: Fixes the play.
        agent: Plays half of the episodes, from RAM objects; None for random play alone.
        labels: Whether to store RAM objects. By default they are stored if the game's RAM can be read, and its
            decoder does not fail.
        shrink: Divides each side of unlabelled frames. By default, it is chosen from their size.
        search_steps: In an ALE game, two thirds of each split come from a route that this many steps of search find,
            and from its frontier. With 0, all come from the start of the game; by default it grows with the split.
        hold_out: Levels that stay out of the training split.
        progress: Whether to show a progress bar.

    Example:
        >>> import tempfile
        >>> from ocperception.data import Stacks, collect_dataset
        >>> folder = tempfile.TemporaryDirectory()
        >>> collect_dataset("Pong", folder.name, {"test": 3}, search_steps=0, progress=False)
        >>> len(Stacks(folder.name, "test"))
        3
        >>> folder.cleanup()
    """
    exploration = Exploration(search_steps=search_steps, hold_out=tuple(hold_out))
    with closing(open_footage(source, agent, labels, exploration)) as footage:
        store_footage(footage, Path(out), sizes, seed, choose_shrink(footage, shrink), progress)


def choose_shrink(footage: Footage, factor: int | None) -> Shrink:
    """How much smaller the stored frames are. Labelled ones keep their size."""
    if footage.labelled and factor not in (None, 1):
        raise ValueError("Frames with RAM labels keep their size. Leave out shrink.")
    return Shrink.choose(footage.frame_size, factor)


def store_footage(
    footage: Footage, folder: Path, sizes: Mapping[str, int], seed: int, shrink: Shrink, progress: bool
) -> None:
    """Store footage that is already open, as `collect_dataset` does."""
    counts = _check_sizes(sizes)
    check_int("seed", seed, 0, MAX_SEED)
    with (
        _new_folder(folder) as partial,
        tqdm(total=sum(counts.values()), desc=f"Collecting {footage.name}", unit="stack", disable=not progress) as bar,
    ):
        splits = {split: _store_split(footage, partial, split, counts[split], seed, shrink, bar) for split in SPLITS}
        bar.total = bar.n
        if not footage.labelled:  # The decoder may have failed in a later split.
            shutil.rmtree(partial / "labels", ignore_errors=True)
        manifest = {
            "format_version": FORMAT_VERSION,
            "game": footage.name,
            "frame_size": shrink.size,
            "shrink": asdict(shrink),
            "seed": seed,
            "play": footage.play,
            "splits": splits,
        }
        write_json(partial / MANIFEST, manifest)


def _check_sizes(sizes: Mapping[str, int]) -> dict[str, int]:
    for split in sizes:
        check_choice("a split", split, SPLITS)
    counts = {split: check_int(f"the size of {split}", sizes.get(split, 0), 0, MAX_STACKS) for split in SPLITS}
    if not any(counts.values()):
        raise ValueError(f"Every split has 0 stacks. Ask for at least 1 in one of {', '.join(SPLITS)}.")
    return counts


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """A hidden folder that becomes `out` if all goes well."""
    folder = user_path(out).resolve()
    with locked(folder.parent, f"{folder.name}.collect", f"Another process is collecting {out}. Wait for it."):
        remove_partials(folder.parent, glob.escape(folder.name))
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise FileExistsError(f"{out} exists and is not an empty folder. Choose another, or remove it.")
        if folder.exists() and folder.samefile(os.curdir):
            raise FileExistsError("A data set cannot replace the working folder. Name a new folder inside it.")
        partial = partial_path(folder)
        partial.mkdir()
        try:
            yield partial
            if folder.exists():
                folder.rmdir()
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _store_split(
    footage: Footage, folder: Path, split: str, count: int, seed: int, shrink: Shrink, bar: tqdm
) -> dict[str, Any]:
    record: dict[str, Any] = {}
    labels, actions = LabelWriter(), []

    def stacks() -> Iterator[np.ndarray]:
        for stack, stack_labels in footage.samples(split, count, seed, record):
            for frame_labels in stack_labels:
                labels.add(frame_labels)
            actions.append(footage.random_action)
            bar.update()
            yield shrink(stack)

    stored = write_stacks(folder, split, stacks())
    if max(actions, default=NO_ACTION) != NO_ACTION:
        write_actions(folder, split, actions)
    if footage.labelled:
        labels.write(folder, split)
    return {"stacks": stored, **record}
