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
from ablation import GAMES, MORE_GAMES, Frames, Heuristic, Scores, Together, ablate, changes_table, nothing, replaced

from ocperception import Detections, load_bundle
from ocperception.core.boxes import centered_in
from ocperception.data import Labels
from ocperception.evaluation.detection.metrics import Tally
from ocperception.motion import MotionTeacher
from ocperception.motion.scenery.backgrounds import mode_image
from ocperception.motion.scenery.source import SceneryMode
from ocperception.motion.settings import DEFAULT_THRESHOLDS
from ocperception.motion.sprites.library import SpriteLibrary


def setting(**values: Any) -> Any:
    return patch.dict(vars(DEFAULT_THRESHOLDS), values)


def no_colors(kind: str) -> Any:
    sort = SceneryMode._sort_colors

    def sort_and_forget(source: SceneryMode, *arguments: Any) -> None:
        sort(source, *arguments)
        setattr(source, kind, np.zeros(0, np.int32))

    return patch.object(SceneryMode, "_sort_colors", sort_and_forget)


def library(method: str, answer: Any) -> Any:
    return patch.object(SpriteLibrary, method, lambda *_: answer)


def own_body(library: SpriteLibrary, index: int) -> None:
    sprite = library.sprites[index]
    sprite.body, sprite.family = (0, 0, *sprite.colors.shape[::-1]), index


MAZES, STILL = "MsPacman Amidar BankHeist", "SpaceInvaders MsPacman Kangaroo BankHeist Qbert Frostbite"
SCENERY = {
    "A background for each screen": Heuristic(setting(max_screens=0), f"{MAZES} Krull Kangaroo Frostbite"),
    "No screens where scenery scrolls": Heuristic(
        setting(min_screen_share=0), "Riverraid CrazyClimber Jamesbond Krull"
    ),
    "Screens in other colours": Heuristic(
        replaced("motion.scenery.screens.Screen.in_colors_of", lambda screen, _: screen.picture),
        f"{MAZES} Qbert Frostbite Riverraid",
    ),
    "Stripes are one region": Heuristic(
        replaced("motion.scenery.flat_regions._STRIPE_ROWS", 1), "Amidar Krull CrazyClimber Jamesbond Frostbite"
    ),
    "Colours of patterns": Heuristic(no_colors("_pattern_colors"), "Amidar Krull CrazyClimber Qbert Jamesbond"),
    "Sprites that touch scenery of their colour": Heuristic(
        no_colors("_sprite_colors"), "Pong Breakout Freeway Krull Seaquest Amidar"
    ),
    "New lines are scenery": Heuristic(setting(new_line_share=2), "Amidar Krull Riverraid Seaquest CrazyClimber"),
    "Patches without an outline": Heuristic(
        replaced("motion.scenery.source.drop_outlineless", nothing), f"{MAZES} Krull Riverraid Frostbite"
    ),
    "Patches in scenery colours": Heuristic(no_colors("_scenery_colors"), f"{MAZES} Riverraid CrazyClimber Jamesbond"),
    "Walls that stand alone": Heuristic(setting(min_wall_area=10**6), f"{MAZES} CrazyClimber Riverraid"),
    "Still: scenery has shown through it": Heuristic(
        replaced("motion.scenery.backgrounds._scenery_mode", lambda own, _: mode_image(own, np.ones(own.shape, bool))),
        f"{STILL} Freeway",
    ),
    "Still: the rest of such a shape": Heuristic(replaced("motion.scenery.backgrounds._clear_eroded", nothing), STILL),
    "Still: copies of such a shape": Heuristic(replaced("motion.scenery.backgrounds._clear_copies", nothing), STILL),
    "Still: it stands alone": Heuristic(
        replaced("motion.scenery.backgrounds.clear_islands", nothing), f"{STILL} Freeway"
    ),
}
SPRITES = {
    "Still: tiles": Heuristic(replaced("motion.teacher.find_tiles", nothing), "Breakout Qbert Amidar CrazyClimber"),
    "Still: a copy of a moving sprite": Heuristic(library("find_resting", None)),
    "Still: a patch that a fixed thing gains": Heuristic(library("_detach_additions", None), f"{STILL} Krull"),
    "Splitting blobs": Heuristic(setting(max_sprites_in_blob=1), "Boxing Pong MsPacman Frostbite Seaquest"),
    "No sprite is made of its own pieces": Heuristic(
        patch.object(SpriteLibrary, "_is_credible", staticmethod(lambda _, parts: len(parts) > 1)),
        "Boxing Pong MsPacman Frostbite Seaquest Breakout",
    ),
    "Piles are no sprites": Heuristic(library("_is_pile", False), "Boxing MsPacman Frostbite Seaquest Kangaroo Krull"),
    "Wide forms stay whole": Heuristic(library("_is_wider_form", False), "Frostbite Seaquest Freeway Jamesbond"),
    "Looks that never repeat": Heuristic(
        library("is_changing_object", False), "Jamesbond Krull Frostbite Riverraid SpaceInvaders Seaquest"
    ),
    "One box for all poses": Heuristic(
        patch.object(SpriteLibrary, "_find_body", own_body), "Boxing MsPacman Kangaroo Seaquest"
    ),
}


IDLE = Together(
    SCENERY | SPRITES,
    "No screens where scenery scrolls",
    "Stripes are one region",
    "Patches without an outline",
    "Walls that stand alone",
    "Still: the rest of such a shape",
    "Still: a copy of a moving sprite",
    "Piles are no sprites",
)
SCENERY["All that change little"] = Heuristic(IDLE, f"{GAMES} {MORE_GAMES}")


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


def main(folder: Path, /, games: tuple[str, ...] = tuple(f"{GAMES} {MORE_GAMES}".split())) -> None:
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

    print(changes_table(ablate(folder / "teacher.json", SCENERY | SPRITES, games, examiner), "score"))


if __name__ == "__main__":
    tyro.cli(main)
