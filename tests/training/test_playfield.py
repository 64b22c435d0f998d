"""The playfield that is found in random play holds the places of better play too, but not the score."""

import numpy as np
import pytest

from ocperception import load_bundle
from ocperception.data import Stacks, collect_dataset
from ocperception.training.classes.playfield import find_playfield, without_spare_lives
from ocperception.training.classes.sightings import Sightings


@pytest.mark.parametrize(
    ("game", "score_ends", "play_begins"),
    [("Breakout", 15, 32), ("CrazyClimber", 38, 44)],  # The ball can reach the top wall, and the climber the bottom.
)
def test_random_play_gives_all_rows_under_the_score(game, score_ends, play_begins, tmp_path):
    collect_dataset(game, tmp_path, {"train": 150}, labels=False, search_steps=0, progress=False)
    stacks = Stacks(tmp_path, "train")
    left, top, right, bottom = find_playfield(Sightings.in_whole_frames(load_bundle(game).network, stacks), stacks)
    assert score_ends <= top <= play_begins and (left, right, bottom) == (0, 160, 210)


class Pictures(list):
    frame_size = (100, 60)


def playfield(look_of_stack, ball_row):
    """Of a game with a still thing in rows 4 to 10, whose looks are a shape and a colour, and a ball."""
    stacks, rows, looks = Pictures(), [], {}
    for stack in range(60):
        shape, color = look = look_of_stack(stack)
        stacks.append(np.zeros((4, 100, 60, 3), np.uint8))
        stacks[-1][:, 4:10, 20 : 22 + shape] = color
        for time in range(4):
            rows.append((4 * stack + time, 0, stack // 2 + time, ball_row, stack // 2 + time + 2, ball_row + 2))
            rows.append((4 * stack + time, looks.setdefault(look, len(looks) + 1), 20, 4, 28, 10))
    rows = np.array(rows)
    return find_playfield(
        Sightings(rows[:, 0], rows[:, 2:].astype(float), rows[:, 1], np.eye(len(looks) + 1), 240), stacks
    )


@pytest.mark.parametrize(
    ("look_of_stack", "ball_row", "top"),
    [
        (lambda stack: (stack // 15, 255), 50, 10),
        (lambda stack: (stack // 15, 255), 9, 0),
        (lambda stack: (0, 255), 50, 0),
        (lambda stack: (0, 50 + 50 * (stack // 15)), 50, 0),
    ],
    ids=["a score", "a score that the ball passes", "a goal", "a tile that changes colour"],
)
def test_only_a_display_that_nothing_reaches_is_cut_off(look_of_stack, ball_row, top):
    assert playfield(look_of_stack, ball_row) == (0, top, 60, 100)


@pytest.mark.parametrize(
    ("still_row", "rows"), [(90, (0, 90)), (2, (10, 100)), (74, (0, 100))], ids=["below", "above", "a twin in play"]
)
def test_the_rows_of_the_spare_lives_are_cut_off(still_row, rows):
    corners = np.array([own for frame in range(240) for own in ((frame % 20, 70), (50, still_row))], float)
    players = Sightings(np.arange(480) // 2, np.hstack([corners, corners + 8]), np.zeros(480, int), np.eye(1), 240)
    assert without_spare_lives((0, 0, 60, 100), players, 100)[1::2] == rows
