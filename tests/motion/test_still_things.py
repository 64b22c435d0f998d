"""What motion alone does not show: still objects, tiles, and scenery that looks like objects."""

import numpy as np
import pytest

from ocperception.motion import MotionTeacher

RED, GREEN, BLUE, GREY, WHITE = (200, 0, 0), (0, 200, 0), (0, 0, 200), (90, 90, 90), (255, 255, 255)
KEY = np.array([[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1], [0, 1, 0, 0], [0, 1, 1, 0], [0, 1, 0, 0]], bool)


class Play(list):
    """Stacks in which a ball rolls along the bottom of the given pictures."""

    game = "Toy"

    def __init__(self, pictures):
        super().__init__(np.stack([picture] * 4) for picture in pictures)
        for index, stack in enumerate(self):
            for time, frame in enumerate(stack):
                frame[110:113, index + time : index + time + 3] = WHITE

    def sample_frames(self, count):
        return np.stack([stack[0] for stack in self])

    def others(self, teacher, index):
        """The teacher's boxes, but for the ball's, which it must find."""
        boxes = sorted(map(tuple, teacher.boxes(self[index], 0).astype(int).tolist()))
        boxes.remove((index, 110, index + 3, 113))
        return boxes


def ground():
    picture = np.zeros((120, 120, 3), np.uint8)
    picture[:8] = GREY
    return picture


@pytest.mark.parametrize(("color", "copies", "found"), [(RED, 1, 1), (RED, 3, 3), (RED, 6, 0), (GREY, 1, 0)])
def test_a_still_shape_is_an_object_unless_it_is_a_pattern_or_a_wall(color, copies, found):
    picture = ground()
    for copy in range(copies):
        picture[40:46, 10 + 15 * copy : 14 + 15 * copy][KEY] = color
    play = Play([picture] * 40)
    assert play.others(MotionTeacher.fit(play), 7) == [(10 + 15 * k, 40, 14 + 15 * k, 46) for k in range(found)]


def test_a_seamless_wall_is_cut_into_bricks_even_where_none_has_gone():
    picture, pictures, gone = ground(), [], [3, 9, 1, 6, 11]
    picture[30:36, 8:104], picture[36:42, 8:104] = RED, GREEN
    for index in range(48):
        if index % 8 == 7 and index < 40:
            picture[36:42, 8 + 8 * gone[index // 8] :][:, :8] = 0
        pictures.append(picture.copy())
    play = Play(pictures)
    teacher = MotionTeacher.fit(play)
    bricks = [(8 + 8 * column, y, 16 + 8 * column, y + 6) for column in range(12) for y in (30, 36)]
    assert play.others(teacher, 0) == bricks
    assert play.others(teacher, 45) == [box for box in bricks if box[1] == 30 or box[0] // 8 - 1 not in gone]
    assert teacher.mask(play[0], 0)[30:42, 8:104].all()


def test_a_maze_in_a_rare_palette_is_still_scenery():
    def maze(color):
        picture = ground()
        for x in range(5, 110, 20):
            picture[30:90:1, x : x + 6][np.arange(60) % 20 < 8] = color
        return picture

    play = Play([maze(BLUE)] * 38 + [maze(GREEN)] * 2)
    assert play.others(MotionTeacher.fit(play), 39) == []


def test_a_copy_of_a_moving_sprite_that_never_moves_is_an_object_too():
    pictures = [ground() for _ in range(40)]
    for index, picture in enumerate(pictures):
        picture[40:46, 10:14][KEY] = picture[70:76, index : index + 4][KEY] = RED
    play = Play(pictures)
    assert play.others(MotionTeacher.fit(play), 7) == [(7, 70, 11, 76), (10, 40, 14, 46)]


def test_a_fire_that_never_looks_the_same_is_one_object():
    rng, pictures = np.random.default_rng(0), []
    for index in range(60):
        pictures.append(ground())
        for x in (10, 30, 50, 70):  # Enough that recurs for sprites to be used.
            pictures[-1][20:26, x + index % 9 :][:, :4][KEY] = BLUE
        pictures[-1][50:60, index : index + 8] = np.array([RED, GREEN])[rng.integers(2, size=(10, 8))]
    play = Play(pictures)
    assert (25, 50, 33, 60) in play.others(MotionTeacher.fit(play), 25)


def test_a_door_that_a_house_gains_is_an_object_of_its_own():
    pictures = [ground() for _ in range(45)]
    for index, picture in enumerate(pictures[15:]):
        picture[40:60, 30:60] = RED
        picture[52:60, 42:48] = BLUE if index >= 15 else RED
    play = Play(pictures)
    teacher = MotionTeacher.fit(play)
    assert play.others(teacher, 20) == [(30, 40, 60, 60)]
    assert play.others(teacher, 40) == [(30, 40, 60, 60), (42, 52, 48, 60)]


@pytest.mark.parametrize(("side", "copies", "found"), [(22, 2, 2), (10, 9, 0)])
def test_many_patches_of_a_colour_are_a_pattern_but_two_of_the_same_area_are_not(side, copies, found):
    pictures, random = [ground() for _ in range(40)], np.random.default_rng(0)
    for picture in pictures:
        for copy, top in enumerate(random.integers(12, 80, copies)):
            picture[top : top + side, 4 + (side + 2) * copy :][:, :side] = RED
    play = Play(pictures)
    assert len(play.others(MotionTeacher.fit(play, sprites=False), 7)) == found
