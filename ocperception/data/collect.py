"""Plays a game and stores Atari-OCTA stacks."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ocperception.core.checks import MAX_SEED, check_int, is_installed
from ocperception.core.files import write_json
from ocperception.core.games import DEFAULT_FRAME_SKIP, GAMES
from ocperception.core.policy import Player, Policy
from ocperception.data.dataset import FORMAT_VERSION, MANIFEST, SPLITS, STACK, write_stacks
from ocperception.data.labels import FrameLabels, LabelWriter
from ocperception.envs.drawn import drawn
from ocperception.envs.inspection import resolve_game
from ocperception.envs.make import make_frame_env
from ocperception.envs.ram import RamDecoder, describe_game, has_ram_objects
from ocperception.perception.tracker import Tracker

PRESETS = {
    "default": {"train": 3072, "validation": 256, "test": 1000},
    "paper": {"train": 8192, "validation": 1024, "test": 1024},
}
MAX_STACKS = 1_000_000
_GAPS = (2, 14)
"""Steps between stacks: irregular, so that they do not lock on to an animation."""
_MAX_EPISODE_STEPS = 3000
_AGENT_EPSILON = 0.05
_OPENINGS = 0.005
"""The share of training stacks that come from the start of an episode, whose first frame may look unlike all others."""

Sample = tuple[np.ndarray, list[FrameLabels]]


def collect_dataset(
    game: str,
    out: str | os.PathLike[str],
    sizes: Mapping[str, int] = PRESETS["default"],
    *,
    seed: int = 0,
    agent: Policy | None = None,
    labels: bool | None = None,
    progress: bool = True,
) -> None:
    """Store `sizes[split]` stacks in the new folder `out`: random play, and half `agent`'s play if there is one.

    Labels are stored if the game's RAM can be read, unless `labels` says otherwise. The folder appears only when complete.
    """
    game, folder = resolve_game(game), Path(out)
    counts = {split: check_int(f"the size of {split}", sizes.get(split, 0), 0, MAX_STACKS) for split in SPLITS}
    check_int("seed", seed, 0, MAX_SEED)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is not an empty folder. Choose another, or remove it.")
    labelled = has_ram_objects(game) if labels is None else labels
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", suffix=".partial", dir=folder.parent))
    try:
        partial = scratch / "data"
        partial.mkdir()
        with (
            closing(_Recorder(game, labelled, agent)) as recorder,
            tqdm(total=sum(counts.values()), desc=f"Collecting {game}", unit="stack", disable=not progress) as bar,
        ):
            splits = {split: _collect_split(recorder, partial, split, counts[split], seed, bar) for split in SPLITS}
        play = "random" if agent is None else "half random, half agent"
        manifest = {"game": game, "frame_size": recorder.frame_size, "seed": seed, "play": play, "splits": splits}
        write_json(partial / MANIFEST, {"format_version": FORMAT_VERSION, **manifest})
        if folder.exists():
            folder.rmdir()
        partial.rename(folder)
    finally:
        shutil.rmtree(scratch)


def _collect_split(recorder: "_Recorder", folder: Path, split: str, count: int, seed: int, bar: tqdm) -> dict[str, Any]:
    rng = np.random.default_rng([seed, SPLITS.index(split)])
    episode_seeds: list[int] = []
    labels = LabelWriter()

    def episodes(policy: Policy | None, steps: int) -> Iterator[Sample]:
        while True:
            # The remainder names the split, so no episode can be in two.
            episode_seeds.append(int(rng.integers(MAX_SEED // len(SPLITS))) * len(SPLITS) + SPLITS.index(split))
            yield from recorder.episode(episode_seeds[-1], policy, steps)

    def stacks() -> Iterator[np.ndarray]:
        openings = 0 if split == "test" else int(np.ceil(count * _OPENINGS))
        played = 0 if recorder.agent is None else count // 2
        for policy, steps, share in (
            (None, 1, openings),
            (None, _MAX_EPISODE_STEPS, count - openings - played),
            (recorder.agent, _MAX_EPISODE_STEPS, played),
        ):
            for stack, stack_labels in itertools.islice(episodes(policy, steps), share):
                for frame_labels in stack_labels:
                    labels.add(frame_labels)
                bar.update()
                yield stack

    write_stacks(folder, split, stacks())
    if recorder.labelled:
        labels.write(folder, split)
    return {"stacks": count, "episode_seeds": episode_seeds}


class _Recorder:
    """Steps the emulator frame by frame, repeating each action as `-v5` does."""

    def __init__(self, game: str, labelled: bool, agent: Policy | None) -> None:
        self.labelled, self.agent = labelled, agent
        self._env = make_frame_env(game)
        base: Any = self._env.unwrapped
        self._ale, self._actions = base.ale, base._action_set
        self.frame_size = self._ale.getScreenDims()
        self._decoder = None
        if labelled or agent is not None:
            self._game = describe_game(game, self.frame_size)
            self._decoder = RamDecoder(self._game.complete, hud=is_installed("ocatari"))
            self._relevant = frozenset(self._game.complete.schema.class_names)
            self._agent_decoder = RamDecoder(self._game)
            self._tracker = Tracker(getattr(agent, "schema", self._game.schema))

    def close(self) -> None:
        self._env.close()

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        self._env.reset(seed=seed)
        player = Player(policy, len(self._actions), seed, _AGENT_EPSILON)
        gaps = np.random.default_rng([seed, 1])
        if self._decoder is not None:
            self._decoder.reset(self._ale.getRAM())
            self._agent_decoder.reset(self._ale.getRAM())
            self._tracker.reset()
        next_stack = 0
        for step in range(steps):
            shots = [self._shoot()] if step == 0 else []
            action = self._actions[player.act(None if policy is None else self._vector())]
            for _ in range(DEFAULT_FRAME_SKIP):
                self._ale.act(action)
                if step == next_stack:
                    shots.append(self._shoot())
                elif self._decoder is not None and self._game.name not in GAMES:  # Our own readers need no history.
                    self._decoder.advance(self._ale.getRAM())
            if step == next_stack:
                frames, labels = zip(*shots[:STACK], strict=True)
                yield np.stack(frames), [label for label in labels if label is not None]
                next_stack += int(gaps.integers(*_GAPS))
            if self._ale.game_over():
                return

    def _labels(self, frame: np.ndarray) -> FrameLabels:
        assert self._decoder is not None
        objects = self._decoder.decode(self._ale.getRAM())
        relevant = np.array([name in self._relevant for name in objects.labels.tolist()], bool)
        return FrameLabels(objects, relevant, drawn(self._game.name, frame, objects))

    def _vector(self) -> np.ndarray:
        return self._tracker.update(self._agent_decoder.decode(self._ale.getRAM()))[0]

    def _shoot(self) -> tuple[np.ndarray, FrameLabels | None]:
        frame = self._ale.getScreenRGB()
        return frame, None if self._decoder is None else self._labels(frame)
