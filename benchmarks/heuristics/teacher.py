"""Takes the motion teacher's heuristics away one at a time, and scores its boxes against RAM.

python benchmarks/heuristics/teacher.py runs/heuristics
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import tyro
from ablation import GAMES, Frames, Heuristic, Scores, ablate, changes_table, nothing, replaced

from ocperception import Detections, load_bundle
from ocperception.core.boxes import centered_in
from ocperception.data import Labels
from ocperception.evaluation.detection.metrics import Tally
from ocperception.motion import MotionTeacher
from ocperception.motion.scenery.backgrounds import mode_image
from ocperception.motion.scenery.source import SceneryMode
from ocperception.motion.settings import DEFAULT_THRESHOLDS

LIBRARY = "sprites.library.SpriteLibrary"


def without(target: str, value: Any, games: str) -> Heuristic:
    return Heuristic(replaced(f"motion.{target}", value), games)


def no_colors(kind: str) -> Any:
    sort = SceneryMode._sort_colors

    def sort_and_forget(source: SceneryMode, *arguments: Any) -> None:
        sort(source, *arguments)
        setattr(source, kind, np.zeros(0, np.int32))

    return patch.object(SceneryMode, "_sort_colors", sort_and_forget)


MAZES, STILL = "MsPacman Amidar BankHeist", "SpaceInvaders MsPacman Kangaroo BankHeist Qbert Frostbite"
SCENERY = {
    "A background for each screen": without("scenery.screens._MAX_SCREENS", 0, f"{MAZES} Krull Kangaroo Frostbite"),
    "Screens in other colours": without(
        "scenery.screens.Screen.in_colors_of", lambda screen, _: screen.picture, f"{MAZES} Qbert Frostbite Riverraid"
    ),
    "Colours of patterns": Heuristic(no_colors("_pattern_colors"), "Amidar Krull CrazyClimber Qbert Jamesbond"),
    "Sprites that touch scenery of their colour": Heuristic(
        no_colors("_sprite_colors"), "Pong Breakout Freeway Krull Seaquest Amidar"
    ),
    "New lines are scenery": without(
        "scenery.source._NEW_LINE_SHARE", 2, "Amidar Krull Riverraid Seaquest CrazyClimber"
    ),
    "Patches in scenery colours": Heuristic(no_colors("_scenery_colors"), f"{MAZES} Riverraid CrazyClimber Jamesbond"),
    "Still: scenery has shown through it": without(
        "scenery.backgrounds.mode_image", lambda own, _: mode_image(own, np.ones(own.shape, bool)), f"{STILL} Freeway"
    ),
    "Still: copies of such a shape": without("scenery.backgrounds._clear_copies", nothing, STILL),
    "Still: it stands alone": without("scenery.backgrounds.clear_islands", nothing, f"{STILL} Freeway"),
}
SPRITES = {
    "Still: tiles": without("teacher.find_tiles", nothing, "Breakout Qbert Amidar CrazyClimber"),
    "Splitting blobs": Heuristic(
        patch.dict(vars(DEFAULT_THRESHOLDS), max_sprites_in_blob=1), "Boxing Pong MsPacman Frostbite Seaquest"
    ),
    "No sprite is made of its own pieces": without(
        f"{LIBRARY}._is_credible", lambda *own: len(own[-1]) > 1, "Boxing Pong MsPacman Frostbite Seaquest Breakout"
    ),
    "Wide forms stay whole": without(f"{LIBRARY}._is_wider_form", nothing, "Frostbite Seaquest Freeway Jamesbond"),
    "Blobs that never repeat": without(
        f"{LIBRARY}.is_changing_object", nothing, "Jamesbond Krull Frostbite Riverraid SpaceInvaders Seaquest"
    ),
    "One box for all poses": without("sprites.library._SAME_BODY_SHARE", 1, "Boxing MsPacman Kangaroo Seaquest"),
}


class EveryOther:
    """Half of the stacks, and half of the frames for the backgrounds, which halves the time."""

    def __init__(self, frames: Frames) -> None:
        self.frames, self.game = frames, frames.game

    def __len__(self) -> int:
        return len(self.frames) // 2

    def __getitem__(self, index: int) -> np.ndarray:
        return self.frames[2 * index]

    def sample_frames(self, count: int) -> np.ndarray:
        indices = np.linspace(0, len(self) - 1, count // 2).astype(int)
        return np.stack([self[index][turn % 4] for turn, index in enumerate(indices)])


class Remembered:
    """A fitted source and its masks, which no heuristic of the sprites changes."""

    def __init__(self, source: SceneryMode) -> None:
        self.source, self.masks = source, {}

    def fit(self, frames: np.ndarray) -> None:
        if not self.masks:
            self.source.fit(frames)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        if (key := (id(stack), time)) not in self.masks:
            self.masks[key] = self.source.mask(stack, time)
        return self.masks[key].copy()


def main(folder: Path, /, games: tuple[str, ...] = tuple(GAMES.split())) -> None:
    """Print the changes in a score that weighs the precision against the mean of the classes' recalls."""

    def examiner(game: str) -> Callable[[str], Scores]:
        frames, playfield = Frames(folder, game), load_bundle(game, device="cpu").spec.playfield
        labels, usual = Labels(frames), Remembered(SceneryMode())
        truth = cache(lambda index: labels[index, 3].visible)

        def examine(without: str) -> Scores:
            source = SceneryMode() if without in SCENERY else usual
            with replaced("motion.teacher.MOTION_SOURCES", {"scenery": lambda _: source}):
                teacher, tally = MotionTeacher.fit(EveryOther(frames), "scenery"), Tally()
            for index in range(0, len(frames), 4):
                boxes = teacher.boxes(frames[index], 3)
                boxes = boxes[centered_in(boxes, playfield)]
                tally.add(Detections(boxes, [""] * len(boxes)), truth(index))
            recalls = {
                name: own.scores()["recall"] for name, own in tally.classes.items() if own.matched + own.missed >= 8
            }
            scores, recall = tally.overall.scores(), np.mean(list(recalls.values()))
            return scores | {
                "score": 2 * scores["precision"] * recall / (scores["precision"] + recall),
                "recalls": recalls,
            }

        return examine

    results = ablate(folder / "teacher.json", SCENERY | SPRITES, games, examiner)
    for score in ("score", "position_error"):
        print(changes_table(results, score))


if __name__ == "__main__":
    tyro.cli(main)
