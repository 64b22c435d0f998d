"""Tokens and planes, and the motion and slots of `info["objects"]`."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_util import make_vec_env
from support import play, vectors

from ocperception import Detections, MOCVectorWrapper, SlotSchema, VecMOCWrapper, make_env
from ocperception.perception.encoders import make_encoder
from ocperception.perception.tracking.tracker import Tracker

SCHEMA = SlotSchema({"Player": 1, "Alien": 3})
corners = st.tuples(st.integers(-20, 170), st.integers(-20, 220), st.integers(1, 30), st.integers(1, 30))
scenes = st.lists(st.tuples(corners, st.sampled_from(SCHEMA.class_names)), max_size=6)


def tracked(scene):
    boxes = [(x, y, x + w, y + h) for (x, y, w, h), _ in scene]
    return Tracker(SCHEMA).track(Detections(boxes, [name for _, name in scene]))


@pytest.mark.parametrize("source", ["pixels", "ram"])
def test_objects_know_their_slots_and_motion(source):
    env = make_env("SpaceInvaders", source=source)
    moved = 0
    for vector, info in play(env, 80):
        objects, rows = info["objects"], vector.reshape(-1, 5)
        assert objects.slots.tolist() == np.flatnonzero(rows[:, 0]).tolist()
        np.testing.assert_allclose(objects.motion, rows[objects.slots, 3:] * 8, atol=1e-5)
        moved += objects.motion.any()
    assert moved > 20


@given(scenes)
def test_a_token_is_its_class_and_its_block_of_the_vector(scene):
    tracks, encoder = tracked(scene), make_encoder("tokens", SCHEMA)
    tokens = encoder.encode(tracks)
    assert tokens in encoder.space and tokens[::-1] in encoder.space and tokens.shape == (4, 7)
    assert np.array_equal(tokens[:, 2:].ravel(), make_encoder("vector", SCHEMA).encode(tracks))
    filled = tokens.any(axis=1)
    assert np.flatnonzero(filled).tolist() == tracks.objects.slots.tolist()
    assert np.array_equal(tokens[filled, :2], tracks.objects.labels[:, None] == np.array(SCHEMA.class_names))


@given(scenes)
def test_a_plane_has_every_cell_that_a_box_touches(scene):
    tracks = tracked(scene)
    full = np.zeros((2, 210, 160), np.uint8)
    for name, (x0, y0, x1, y1) in zip(tracks.objects.labels, tracks.objects.boxes.astype(int).clip(0), strict=True):
        full[SCHEMA.class_names.index(name), y0:y1, x0:x1] = 255
    assert np.array_equal(make_encoder("planes:210x160", SCHEMA).encode(tracks), full)
    small = make_encoder("planes:42x40", SCHEMA).encode(tracks)
    assert np.array_equal(small, full.reshape(2, 42, 5, 40, 4).max(axis=(2, 4)))


@pytest.mark.parametrize(
    ("form", "shape", "dtype"), [("tokens", (3, 8), np.float32), ("planes", (3, 84, 84), np.uint8)]
)
def test_every_wrapper_gives_the_same(form, shape, dtype):
    single = make_env("Pong", observation=form)
    pixels, ram = (vectors(env, 60).astype(float) for env in (single, make_env("Pong", source="ram", observation=form)))
    assert (single.observation_space.shape, single.observation_space.dtype) == (shape, dtype)
    assert abs(pixels - ram)[20:].sum() < 0.1 * abs(ram)[20:].sum()

    whole = MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 1, vectorization_mode="sync"), observation=form)
    sb3 = VecMOCWrapper(make_vec_env("ALE/Pong-v5", 1, seed=0), observation=form)
    single.reset(seed=0), whole.reset(seed=0), sb3.reset()
    for _ in range(25):
        one, batches = single.step(2)[0], [envs.step(np.array([2]))[0] for envs in (whole, sb3)]
        assert all(batch.dtype == dtype and np.array_equal(batch, [one]) for batch in batches)


@pytest.mark.parametrize(
    ("form", "message"),
    [("planes:42", "HEIGHTxWIDTH"), ("planes:0x5", "side"), ("tokens:3", "colon"), (None, "planes, tokens, vector")],
)
def test_a_bad_form_is_named(form, message):
    with pytest.raises(ValueError, match=message):
        make_encoder(form, SCHEMA)
