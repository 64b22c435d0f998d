import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from ocperception.motion.pasting import Paster
from ocperception.motion.regions import CLEAR, Blob, find_blobs, flat_areas, pack, unpack
from ocperception.motion.sources import ModeImage, SceneryMode
from ocperception.motion.sprites import SpriteLibrary
from ocperception.motion.targets import Scene

RED, BLUE = 0xFF0000, 0x0000FF


def picture(*rows):
    return np.array([[{"r": RED, "b": BLUE, ".": CLEAR}[mark] for mark in row] for row in rows], np.int32)


def library(*sprites_and_places):
    return SpriteLibrary(
        (place, 0, Blob(place, 0, colors)) for colors, places in sprites_and_places for place in range(places)
    )


@given(arrays(np.int32, (7, 9), elements=st.integers(0, 2)))
def test_flat_areas_equal_scipy(colors):
    areas = flat_areas(colors)
    for color in range(3):
        labels, _ = ndimage.label(colors == color)
        np.testing.assert_array_equal(areas[colors == color], np.bincount(labels.ravel())[labels[colors == color]])


def test_an_eaten_pill_is_a_hole_to_the_plain_mode_image_only():
    frames = np.zeros((10, 60, 60, 3), np.uint8)
    frames[:7, 10:12, 10:14] = 255
    plain, scenery = ModeImage(), SceneryMode()
    plain.fit(frames), scenery.fit(frames)
    assert [plain.mask(frames, time).sum() for time in (0, 9)] == [0, 8]
    assert [scenery.mask(frames, time).sum() for time in (0, 9)] == [8, 0]


def test_a_flashing_screen_is_not_motion_but_a_ball_at_a_wall_is():
    frames = np.zeros((12, 60, 60, 3), np.uint8)
    frames[9:] = 90
    frames[:, :5] = 255
    for time in range(12):
        frames[time, 5 + 4 * time : 8 + 4 * time, 30:32] = 255
    source = SceneryMode()
    source.fit(frames)
    for time in (0, 10):
        assert [blob.box for blob in find_blobs(frames[time], source.mask(frames, time))] == [
            (30, 5 + 4 * time, 32, 8 + 4 * time)
        ]


def test_merged_sprites_are_split_even_if_the_pair_recurs():
    ball, paddle, touching = picture("r", "r"), picture(*["bb"] * 4), picture(".bb", "rbb", "rbb", ".bb")
    sprites = library((ball, 20), (paddle, 20), (touching, 5))
    assert sorted(sprite.box_at(x, y) for sprite, x, y in sprites.explain(Blob(0, 0, touching))) == [
        (0, 1, 1, 3),
        (1, 0, 3, 4),
    ]
    assert sprites.explain(Blob(0, 0, picture("rb", "br"))) is None


def test_a_paddle_is_not_made_of_its_clipped_pieces():
    paddle = picture(*["bb"] * 4)
    assert len(library((paddle, 5), (paddle[:2], 20)).explain(Blob(0, 0, paddle))) == 1


def test_a_limb_does_not_move_the_box():
    resting = picture("rrr.", "rrrr", "rr..", "rrrr", "rrr.")
    punching = picture("....rr..", "rrrrrrrr", "....rr..", "....rrrr", "....rrr.")
    ((sprite, _, _),) = library((resting, 20), (punching, 5)).explain(Blob(0, 0, punching))
    assert sprite.body == (4, 0, 8, 5)


@given(st.integers(0, 1000))
def test_pasted_sprites_are_where_their_boxes_say(seed):
    paster = Paster(library((picture("rr", "rr"), 9), (picture(*["bbb"] * 7), 9)))
    scenes = [Scene(unpack(np.zeros((30, 30), np.int32)), np.zeros((30, 30), bool)) for _ in range(2)]
    paster.paste(*scenes, 12, np.random.default_rng(seed))
    assert scenes[0].boxes
    for scene in scenes:
        covered = np.zeros_like(scene.mask)
        for x0, y0, x1, y1 in scene.boxes:
            covered[y0:y1, x0:x1] = True
            assert (pack(scene.frame)[y0:y1, x0:x1] == (RED if x1 - x0 == 2 else BLUE)).any()
        np.testing.assert_array_equal(covered, scene.mask)
        np.testing.assert_array_equal(covered, scene.frame.any(axis=2))
