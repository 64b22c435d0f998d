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
from ocperception.core.files import partial_path, remove_partials, write_json
from ocperception.core.locks import locked
from ocperception.core.paths import user_path
from ocperception.core.policy import Policy
from ocperception.core.shrink import Shrink
from ocperception.data.atari_play import Reach
from ocperception.data.dataset import FORMAT_VERSION, MANIFEST, SPLITS, write_stacks
from ocperception.data.footage import Footage
from ocperception.data.labels import LabelWriter
from ocperception.data.sources import Source, open_footage

PRESETS = {
    "default": {"train": 3072, "validation": 256, "test": 1000},
    "paper": {"train": 8192, "validation": 1024, "test": 1024},
}
MAX_STACKS = 1_000_000


def collect_dataset(
    source: Source,
    out: str | os.PathLike[str],
    sizes: Mapping[str, int] = PRESETS["default"],
    *,
    seed: int = 0,
    agent: Policy | None = None,
    labels: bool | None = None,
    shrink: int | None = None,
    search_steps: int | None = None,
    hold_out: Sequence[int] = (),
    progress: bool = True,
) -> None:
    """Store `sizes[split]` stacks in the new folder `out`, which appears only when complete.

    Play is random, and half `agent`'s if there is one. A short recording gives fewer stacks. Labels are stored if the
    game's RAM can be read, unless `labels` says otherwise. In an ALE game, half of each split comes from a route that
    `search_steps` steps of search find, and the levels in `hold_out` stay out of the training split.
    """
    reach = Reach(search_steps=search_steps, hold_out=tuple(hold_out))
    with closing(open_footage(source, agent, labels, reach)) as footage:
        store_footage(footage, Path(out), sizes, seed, choose_shrink(footage, shrink), progress)


def choose_shrink(footage: Footage, factor: int | None) -> Shrink:
    if footage.labelled and factor not in (None, 1):
        raise ValueError("Frames with RAM labels keep their size. Leave out shrink.")
    return Shrink.choose(footage.frame_size, factor)


def store_footage(
    footage: Footage, folder: Path, sizes: Mapping[str, int], seed: int, shrink: Shrink, progress: bool
) -> None:
    counts = _check_sizes(sizes)
    check_int("seed", seed, 0, MAX_SEED)
    with (
        _new_folder(folder) as partial,
        tqdm(total=sum(counts.values()), desc=f"Collecting {footage.name}", unit="stack", disable=not progress) as bar,
    ):
        splits = {split: _store_split(footage, partial, split, counts[split], seed, shrink, bar) for split in SPLITS}
        bar.total = bar.n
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
    labels = LabelWriter()

    def stacks() -> Iterator[np.ndarray]:
        for stack, stack_labels in footage.samples(split, count, seed, record):
            for frame_labels in stack_labels:
                labels.add(frame_labels)
            bar.update()
            yield shrink(stack)

    stored = write_stacks(folder, split, stacks())
    if footage.labelled:
        labels.write(folder, split)
    return {"stacks": stored, **record}
