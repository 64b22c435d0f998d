"""Readings that are found in random play follow the RAM in other play."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import TOY_SIZE, toy_stack, write_toy_dataset

from ocperception import MOCObjectWrapper, SlotSchema, load_bundle
from ocperception.core.games import Game
from ocperception.core.readings import Readings
from ocperception.data import Stacks, collect_dataset
from ocperception.training.classes.sightings import Sightings
from ocperception.training.readings import find_readings


def found_and_played(game, folder):
    """The default features, and from other play the vectors' entries and the RAM."""
    collect_dataset(game, folder / "data", {"train": 400}, search_steps=0, labels=False, progress=False)
    bundle, stacks = load_bundle(game, device="cpu"), Stacks(folder / "data", "train")
    sightings, ridge = Sightings.of(bundle.runtime(), stacks).within(bundle.spec.playfield), bundle.ridge
    kinds = (1 / (1 + cdist(sightings.encodings, ridge.examples)) @ ridge.weights.T).argmax(axis=1)
    readings, wanted = find_readings(stacks, sightings, kinds, bundle.spec, ridge.names)
    schema = bundle.spec.schema.with_features(("present", *wanted))
    replace(bundle, spec=replace(bundle.spec, schema=schema, readings=readings)).save(folder / "bundle")
    env, vectors, ram = MOCObjectWrapper(gym.make(f"ALE/{game}-v5"), folder / "bundle"), [], []
    env.reset(seed=5)
    for action in np.random.default_rng(5).integers(env.action_space.n, size=60).repeat(6).tolist():
        vectors.append(env.step(action)[0])
        ram.append(env.unwrapped.ale.getRAM())
    return wanted, dict(zip(env.schema.feature_names, np.transpose(vectors), strict=True)), np.transpose(ram)


def test_seaquests_oxygen_and_facing(tmp_path):
    wanted, entries, ram = found_and_played("Seaquest", tmp_path)
    assert entries["Gauge.GaugeA"] == pytest.approx(ram[102] / 64, abs=0.05)
    present = entries["Player.present"] > 0
    assert (entries["Player.facing"] == np.where(ram[86] == 0, 1, -1))[present].mean() > 0.9
    assert "camera" not in wanted


def test_chopper_commands_camera_goes_where_the_chopper_faces(tmp_path):
    wanted, entries, ram = found_and_played("ChopperCommand", tmp_path)
    assert np.corrcoef(entries["Camera.dx"], ram[66])[0, 1] > 0.6 and not entries["Camera.dy"].any()
    assert "facing" in wanted and "terrain" not in wanted


def in_toy_footage(folder, frames, boxes):
    stacks = Stacks(write_toy_dataset(folder, frames), "train")
    places = np.arange(4 * len(stacks))
    sightings = Sightings(places, np.repeat(boxes, 4, axis=0), places * 0, np.ones((1, 1)), len(places))
    spec = Game("Toy", SlotSchema({"Player": 1}, TOY_SIZE), (0, 0, *TOY_SIZE[::-1]))
    return find_readings(stacks, sightings, np.zeros(1, int), spec, ["Player"])


@pytest.mark.parametrize(("count", "noise"), [(1, 0), (80, 0), (80, 256)])
def test_plain_footage_and_noise_have_nothing_to_read(tmp_path, count, noise):
    rng = np.random.default_rng(0)
    frames, boxes = zip(*(toy_stack(rng) for _ in range(count)), strict=True)
    frames = [own + rng.integers(noise + 1, size=own.shape).astype(np.uint8) for own in frames]
    assert in_toy_footage(tmp_path, frames, np.array(boxes)[:, 0])[0] == Readings()


def test_lasting_looks_are_states_and_icons_count_in_equal_steps(tmp_path):
    frames = np.zeros((120, 4, *TOY_SIZE, 3), np.uint8)
    for index, stack in enumerate(frames):
        stack[:, 30:36, 30:36, int(index % 3 == 0)] = 250
        for icon in range(3 - index // 10 % 4):
            stack[:, 2:6, 10 + 8 * icon : 14 + 8 * icon] = 200
    readings, wanted = in_toy_footage(tmp_path, frames, np.tile([30.0, 30, 36, 36], (120, 1)))
    assert readings.states == {"Player": (0xFA0000, 0x00FA00)} and wanted == ("state", "Gauge.GaugeA")
    assert (readings.gauges[0].columns, readings.gauges[0].color) == ((11, 19, 27), 0)
