"""Sprites by their edges, and long things in parts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocperception.data import Stacks, collect_dataset
from ocperception.motion import MotionTeacher
from ocperception.motion.blobs import CLEAR, Blob
from ocperception.motion.scenery.console import off_grid
from ocperception.motion.scenery.noise import find_glitter, is_static
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.sprites.parts import part_boxes
from ocperception.motion.targets import FIRST_PART


@given(st.lists(st.booleans(), min_size=40, max_size=40), st.integers(9, 140), st.integers(1, 8))
def test_a_sprite_shows_on_any_blocks_unless_it_lies_on_the_grid(blocks, x, width):
    image = np.tile(np.repeat(np.array(blocks, np.int32), 4), (40, 1))
    image[:10], image[30:] = 0, 1
    assert not off_grid(image).any()
    image[20, x : x + width] = 7
    assert np.array_equal(off_grid(image) > 0, (image == 7) & bool(x % 4 or width % 4))


@given(st.integers(0, 60), st.integers(0, 60), st.integers(25, 90), st.integers(0, 30))
def test_a_lines_parts_cover_it_once(x, y, length, slant):
    colors = np.full((length, slant + 1), CLEAR, np.int32)
    colors[np.arange(length), np.linspace(0, slant, length).round().astype(int)] = 5
    cover = np.zeros((160, 160), int)
    for x0, y0, x1, y1 in part_boxes(Blob(x, y, colors)):
        cover[y0:y1, x0:x1] += 1
        assert y1 - y0 <= 8
    assert cover.max() == 1 and cover[y : y + length, x : x + slant + 1][colors == 5].all()


def test_a_known_sprite_is_taken_off_a_line():
    fish = np.where(np.tri(7, 8, 2), 3, CLEAR).astype(np.int32)
    library = SpriteLibrary((stack, 0, Blob(stack, 9, fish)) for stack in range(20))
    hooked = np.full((80, 8), CLEAR, np.int32)
    hooked[:73, 1], hooked[73:] = 3, fish
    [(sprite, x, y)], rest = library.explain(Blob(0, 0, hooked))
    assert (sprite.colors.shape, x, y, (rest != CLEAR).sum()) == ((7, 8), 0, 73, 73)


@pytest.fixture
def examples(tmp_path):
    def examples(game):
        collect_dataset(game, tmp_path, {"train": 100}, labels=False, search_steps=0, progress=False)
        teacher = MotionTeacher.fit(stacks := Stacks(tmp_path, "train"))
        assert teacher.source_name == "console"
        return [teacher.example(stacks[index], 3) for index in range(70, 100)]

    return examples


def test_froggers_logs_are_objects(examples):
    for example in examples("Frogger"):
        logs, boxed = (example.frame == (105, 105, 15)).all(axis=2), np.zeros((210, 160), bool)
        for x0, y0, x1, y1 in example.boxes:
            boxed[y0:y1, max(x0, 0) : x1] = True
        assert logs.sum() > 300 and boxed[logs].mean() > 0.7


def test_the_opponents_fishing_line_is_found_in_parts(examples):
    """It has the colour of the pier, which it touches."""
    parts = [np.array(own.boxes)[np.array(own.identities) >= FIRST_PART] for own in examples("FishingDerby")]
    assert np.mean([((own[:, 0] > 80) & (own[:, 2] < 132) & (own[:, 1] > 50)).sum() >= 3 for own in parts]) > 0.8


def test_surrounds_heads_are_apart_from_their_trails(examples):
    found = []
    for example in examples("Surround"):
        rows, columns = np.nonzero((example.frame[30:] == (200, 72, 72)).all(axis=2))
        if len(rows):
            found.append((columns.min(), rows.min() + 30, columns.max() + 1, rows.max() + 31) in example.boxes)
    assert len(found) > 15 and np.mean(found) > 0.9


def test_lines_all_over_the_screen_are_static_and_a_formation_is_not():
    rows, columns = np.indices((210, 160))
    assert is_static((rows - columns // 4) % 24 == 0)
    assert not is_static((rows % 18 < 8) & (rows < 108) & (columns % 16 < 8) & (columns < 96))


@given(st.integers(0, 99), st.integers(0, 32))
def test_a_tall_band_of_all_colours_is_glitter_and_a_striped_sprite_is_not(seed, block):
    rng, image = np.random.default_rng(seed), np.zeros((210, 160), np.int32)
    image[50:70, 20:28] = np.arange(1, 21)[:, None]
    assert not find_glitter(image).any()
    band = np.s_[:, 4 * block : 4 * block + 28]
    image[band] = np.repeat(rng.integers(0, 2, (210, 7)), 4, axis=1) * rng.integers(1, 128, (210, 1))
    glitter = find_glitter(image)
    assert glitter[band].mean() > 0.7 and glitter.mean() < 0.4
