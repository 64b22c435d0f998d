"""Does a shipped bundle's playfield cut off a place where the game's objects go? Prints one row a game.

python benchmarks/playfields.py Frogger --widen

An object was in a place if RAM puts it there, and pixels that differ from
their usual colour show it there. So a paddle behind a wall does not count, nor does a ship under a score.
"""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import tyro

from ocperception import Detections, load_bundle
from ocperception.core.games import DEFAULT_FRAME_SKIP, Game
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.make import make_frame_env
from ocperception.formats.files import write_json
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.storage import MANIFEST
from ocperception.training.pipeline.card import write_card

Area = tuple[int, int, int, int]
LEAST_SIGHTINGS = 5
"""Fewer may be a display that changed just as a hidden object passed."""
BACKGROUND_EVERY = 100
FIRST_STEPS = 600
"""Without going back, to get past the opening."""
BURST, HOLDS, ROWS = 20, (1, 2, 4, 20), 8


class Watcher:
    """Notes the parts of drawn objects that lie outside the playfield."""

    def __init__(self, spec: Game) -> None:
        self._game, self._playfield = find_game(spec.name), spec.playfield
        (height, width), (x0, y0, x1, y1) = spec.schema.frame_size, spec.playfield
        self._margins = (0, 0, x0, height), (0, 0, width, y0), (x1, 0, width, height), (0, y1, width, height)
        self._parts: list[tuple[Detections, np.ndarray]] = []
        self._backgrounds: list[np.ndarray] = []
        self._steps = 0

    def look(self, frame: np.ndarray, objects: Detections) -> None:
        if self._steps % BACKGROUND_EVERY == 0:
            self._backgrounds.append(frame)
        self._steps += 1
        if (objects.boxes.clip(self._playfield[:2] * 2, self._playfield[2:] * 2) == objects.boxes).all():
            return
        objects = objects[self._game.drawn(frame, objects)]
        for margin in self._margins:
            parts = Detections(objects.boxes.clip(margin[:2] * 2, margin[2:] * 2), objects.labels)
            parts = parts[(parts.boxes[:, :2] < parts.boxes[:, 2:]).all(axis=1)]
            for index in np.flatnonzero(self._game.drawn(frame, parts)):
                x0, y0, x1, y1 = parts.boxes[index].astype(int)
                self._parts.append((parts[[index]], frame[y0:y1, x0:x1].copy()))

    def needed(self) -> Area:
        """The playfield, with each edge moved out as far as objects went."""
        usual, places = np.median(self._backgrounds, axis=0), [self._playfield] * LEAST_SIGHTINGS
        for part, pixels in self._parts:
            x0, y0, x1, y1 = part.boxes[0].astype(int)
            rows, columns = np.nonzero((pixels != usual[y0:y1, x0:x1]).any(axis=2))
            unusual = np.ones(usual.shape, np.uint8)
            unusual[y0 + rows, x0 + columns] = pixels[rows, columns]
            if len(rows) and self._game.drawn(unusual, part)[0]:
                places.append((x0 + columns.min(), y0 + rows.min(), x0 + columns.max() + 1, y0 + rows.max() + 1))
        edges = np.sort(places, axis=0)
        return *edges[LEAST_SIGHTINGS - 1, :2].tolist(), *edges[-LEAST_SIGHTINGS, 2:].tolist()


def explore(spec: Game, steps: int, seed: int) -> Watcher:
    """Random play, and then short bursts of it from moments with a seldom seen score, or a class in such a row."""
    env, rng = make_frame_env(spec.name, max_num_frames_per_episode=None), np.random.default_rng(seed)
    env.reset(seed=seed)
    ale, (height, width) = env.unwrapped.ale, spec.schema.frame_size
    watcher, decoder = Watcher(spec), RamDecoder(replace(spec, playfield=(0, 0, width, height)))
    decoder.reset(ale.getRAM())
    visits, moments, score = Counter(), {}, 0
    for step in range(0, steps, BURST):
        if step >= FIRST_STEPS or ale.game_over():
            odds = np.array([visits[cell] ** -2.0 for cell in moments])
            cell = list(moments)[rng.choice(len(odds), p=odds / odds.sum())]
            state, history, score = moments[cell]
            ale.restoreState(state), decoder.restore(history), visits.update([cell])
        for action in rng.choice(ale.getMinimalActionSet(), BURST).repeat(rng.choice(HOLDS))[:BURST]:
            score += sum(ale.act(action) for _ in range(DEFAULT_FRAME_SKIP))
            if ale.game_over():
                break
            objects = decoder.decode(ale.getRAM())
            watcher.look(ale.getScreenRGB(), objects)
            rows = zip(objects.labels.tolist(), (objects.boxes[:, 1] // ROWS).tolist(), strict=True)
            visits.update(cells := sorted({*rows, ("", score)}))
            # Any visit is as likely to be kept as any other, since the first may be a moment before death.
            if kept := [cell for cell in cells if rng.random() * visits[cell] < 1]:
                moments |= dict.fromkeys(kept, (ale.cloneState(), decoder.clone(), score))
    return watcher


def main(games: tuple[str, ...] = (), /, steps: int = 5000, seed: int = 0, widen: bool = False) -> None:
    """
    Args:
        games: By default all that are shipped.
        steps: Of search, for each.
        seed: Fixes the search.
        widen: Whether to store the wider playfield in the bundle, and this command on its card.
    """
    for game in games or shipped("bundle"):
        spec, folder = load_bundle(game, device="cpu").spec, shipped("bundle")[game]
        needed = explore(spec, steps, seed).needed()
        print(game, spec.playfield, "holds all" if needed == spec.playfield else f"needs {needed}", flush=True)
        if widen and needed != spec.playfield:
            manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            command = f"\npython benchmarks/playfields.py {game} --steps {steps} --seed {seed} --widen"
            manifest["provenance"]["command"] += command
            write_json(folder / MANIFEST, manifest | {"playfield": needed})
            write_card(load_bundle(folder, device="cpu"), folder)


if __name__ == "__main__":
    tyro.cli(main)
