import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from support import needs

from ocperception.motion.augment.pasting import Paster
from ocperception.motion.blobs import CLEAR, Blob, find_blobs, pack, unpack
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.sources import MedianImage, ModeImage, OpticalFlow, SceneryMode, choose_source
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.targets import TrainingExample

RED, BLUE = 0xFF0000, 0x0000FF


def picture(*rows):
    return np.array([[{"r": RED, "b": BLUE, ".": CLEAR}[mark] for mark in row] for row in rows], np.int32)


def library(*sprites_and_places):
    return SpriteLibrary(
        (place, 0, Blob(place, 0, colors)) for colors, places in sprites_and_places for place in range(places)
    )


@given(arrays(np.int32, (7, 9), elements=st.integers(0, 2)))
def test_flat_regions_equal_scipys(colors):
    regions = FlatRegions.of(colors)
    areas = regions.areas[regions.labels]
    for color in range(3):
        labels, _ = ndimage.label(colors == color, np.ones((3, 3)))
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


def found_boxes(source, frames, time):
    return [blob.box for blob in find_blobs(frames[time], source.mask(frames, time))]


def test_scrolling_banks_are_not_objects_but_what_scrolls_with_them_is():
    world = np.zeros((200, 80, 3), np.uint8)
    for row in range(200):
        world[row, : 10 + row // 9 % 3 * 6] = (0, 200, 0)
    world[90:96, 50:58] = (200, 0, 0)
    frames = np.array([world[top : top + 80] for top in range(0, 120, 2)])
    source = SceneryMode()
    source.fit(frames)
    assert found_boxes(source, frames, 20) == [(50, 50, 58, 56)] and found_boxes(source, frames, 55) == []


def test_each_screen_has_its_own_background_and_an_eroding_shield_is_an_object():
    frames = np.zeros((40, 80, 80, 3), np.uint8)
    frames[:20, 10:20], frames[20:, 30:40] = (0, 0, 200), (0, 200, 0)
    frames[:20, 45:49, 60:64], frames[20:, 5:9, 5:9] = (0, 0, 200), (0, 200, 0)  # Each screen's own ornament.
    frames[:, 60:70, 20:28] = (200, 99, 0)
    frames[::3, 60:64, 20:28] = 0
    source = SceneryMode()
    source.fit(frames)
    assert [found_boxes(source, frames, time) for time in (1, 21)] == [[(20, 60, 28, 70)], [(20, 64, 28, 70)]]


def test_the_median_image_sees_through_noise():
    frames = np.random.default_rng(0).integers(60, 90, (24, 40, 60, 3), dtype=np.uint8)
    for time, frame in enumerate(frames):
        frame[10:16, 2 * time : 2 * time + 5] = (220, 40, 40)
    source = MedianImage()
    source.fit(frames)
    assert choose_source(frames) == "median" and found_boxes(source, frames, 7) == [(14, 10, 19, 16)]


@needs("cv2")
def test_optical_flow_finds_what_moves_against_a_moving_camera():
    rng = np.random.default_rng(0)
    texture = ndimage.gaussian_filter(rng.normal(size=(96, 200, 3)), (2, 2, 0))
    world = (128 + 400 * texture).clip(0, 255).astype(np.uint8)
    frames = np.array([world[:, time : time + 96] for time in range(32)])
    patch = rng.integers(256, size=(4, 4, 3), dtype=np.uint8).repeat(4, axis=0).repeat(4, axis=1)
    for time, frame in enumerate(frames):
        frame[20 + time : 36 + time, 40:56] = patch
    (box,) = found_boxes(OpticalFlow(), frames[:4], 0)
    assert choose_source(frames) == "flow" and np.abs(np.subtract(box, (40, 20, 56, 36))).max() <= 4


def test_merged_sprites_are_split_even_if_the_pair_recurs():
    ball, paddle, touching = picture("r", "r"), picture(*["bb"] * 4), picture(".bb", "rbb", "rbb", ".bb")
    sprites = library((ball, 20), (paddle, 20), (touching, 5))
    assert sorted(sprite.box_at(x, y) for sprite, x, y in sprites.explain(Blob(0, 0, touching))[0]) == [
        (0, 1, 1, 3),
        (1, 0, 3, 4),
    ]
    parts, rest = sprites.explain(Blob(0, 0, unknown := picture("rb", "br")))
    assert not parts and np.array_equal(rest, unknown)


def test_a_paddle_is_not_made_of_its_clipped_pieces():
    paddle = picture(*["bb"] * 4)
    assert len(library((paddle, 5), (paddle[:2], 20)).explain(Blob(0, 0, paddle))[0]) == 1


def test_a_limb_does_not_move_the_box():
    resting = picture("rrr.", "rrrr", "rr..", "rrrr", "rrr.")
    punching = picture("....rr..", "rrrrrrrr", "....rr..", "....rrrr", "....rrr.")
    [(sprite, _, _)], _ = library((resting, 20), (punching, 5)).explain(Blob(0, 0, punching))
    assert sprite.body == (4, 0, 8, 5)


@given(st.integers(0, 1000))
def test_pasted_sprites_are_where_their_boxes_say(seed):
    paster = Paster(library((picture("rr", "rr"), 9), (picture(*["bbb"] * 7), 9)))
    examples = [TrainingExample(unpack(np.zeros((30, 30), np.int32)), np.zeros((30, 30), bool)) for _ in range(2)]
    paster.paste(*examples, 12, np.random.default_rng(seed))
    assert examples[0].boxes
    for example in examples:
        covered = np.zeros_like(example.mask)
        for x0, y0, x1, y1 in example.boxes:
            covered[y0:y1, x0:x1] = True
            assert (pack(example.frame)[y0:y1, x0:x1] == (RED if x1 - x0 == 2 else BLUE)).any()
        np.testing.assert_array_equal(covered, example.mask)
        np.testing.assert_array_equal(covered, example.frame.any(axis=2))
