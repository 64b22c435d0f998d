import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import toy_stack

from ocperception.motion.augment.repainting import count_colors, repaint
from ocperception.motion.targets import TrainingExample


@given(st.integers(0, 2**32 - 1))
def test_sprites_keep_their_pixels_and_stand_out(seed):
    rng = np.random.default_rng(seed)
    frame = toy_stack(rng)[0][0]
    example = TrainingExample(frame.copy(), (frame != 70).any(axis=2))
    repaint(example, rng)
    np.testing.assert_array_equal(example.frame[example.mask], frame[example.mask])
    sprites, scenery = (np.unique(example.frame[part], axis=0).astype(int) for part in (example.mask, ~example.mask))
    assert np.abs(sprites[:, None] - scenery).max(axis=2).min() >= 30


def test_scenery_gets_other_colours_and_walls():
    rng = np.random.default_rng(0)
    examples = [TrainingExample(np.full((64, 72, 3), 70, np.uint8), np.zeros((64, 72), bool)) for _ in range(40)]
    for example in examples:
        repaint(example, rng)
    assert 20 < sum(not (example.frame == 70).all(axis=2).any() for example in examples) < 40
    assert 4 < sum(len(np.unique(example.frame.reshape(-1, 3), axis=0)) > 1 for example in examples) < 20


def test_colors_are_counted_as_numpy_counts_them():
    rng = np.random.default_rng(0)
    image = rng.integers(4, size=(9, 7), dtype=np.int32)
    for counted in (rng.random(image.shape) < 0.6, np.zeros(image.shape, bool)):
        np.testing.assert_equal(count_colors(image, counted), np.unique(image[counted], return_counts=True))
