"""Reading gauges, looks, terrain and the camera from frames, and storing what that needs."""

import json
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from ocperception import Detections, SlotSchema, load_bundle
from ocperception.core.games import Game
from ocperception.core.readings import Gauge, Readings, Scroll
from ocperception.core.schema import ObjectClass
from ocperception.formats.files import FormatError
from ocperception.perception.readings import FrameReader
from ocperception.perception.tracking.tracker import Tracker

BAR = Gauge("GaugeA", "GaugeA", tuple(range(40, 80)), (200,) * 40, 0)
READINGS = Readings(
    (BAR,), {"Player": (-1,) * 32}, {"Player": (0xFF0000, 0x00FF00)}, {"x": Scroll((20, 22), 0, 160, 8)}
)
BOX = (78, 96, 86, 104)


def read(frames, features, box=BOX, previous=None, readings=READINGS, scale=1):
    own = SlotSchema([ObjectClass("Hero", role="player")])
    spec = Game("Picture", own, (0, 0, 160, 210), renames={"Player": "Hero"}, readings=readings)
    schema = SlotSchema(own.classes, (210 * scale, 160 * scale), ("x", *features))
    frames, previous = (None if own is None else own.repeat(scale, -3).repeat(scale, -2) for own in (frames, previous))
    tracks = Tracker(schema).track(Detections([np.multiply(box, scale)], ["Hero"]))
    tracks = FrameReader(schema, spec, whole_terrain=True).added_to(tracks, frames, previous)
    return tracks, dict(zip(schema.reading_names, () if tracks.readings is None else tracks.readings, strict=True))


def picture(channel=0):
    """An L, a wall to its left, a pill to its right, a bar that is a quarter full, and hills."""
    frame = np.zeros((210, 160, 3), np.uint8)
    frame[96:104, 78:80, channel] = frame[103, 78:86, channel] = 255
    frame[40:180, 60:68] = frame[99:101, 100:104] = frame[199:202, 40:50] = 200
    frame[20:24, 30:41] = frame[20:24, 90:97] = 90
    return frame


@pytest.mark.parametrize("scale", [1, 3])
def test_a_worked_picture(scale):
    features = ("facing", "state", "terrain", "camera", "Gauge.GaugeA")
    tracks, named = read(picture(1)[None], features, previous=np.roll(picture(), 4, axis=1), scale=scale)
    assert tracks.appearance[0, 4:6].tolist() == [1, 1]
    assert (named["Gauge.GaugeA"], named["Camera.dx"], named["Camera.dy"]) == (0.25, 0.5, 0)
    rays = [named[f"Terrain.{way}"] for way in ("left", "right", "up", "down")]
    assert rays == pytest.approx([9 / 160, 73 / 160, 95 / 210, 105 / 210])
    assert (named["Terrain.level_left2"], named["Terrain.level_middle"], named["Terrain.level_right2"]) == (0.75, 0, 0)
    middle = tracks.terrain[40 * scale : 180 * scale]
    assert middle[:, 60 * scale : 68 * scale].all() and middle.sum() == 140 * 8 * scale**2


def test_looks_survive_a_box_that_is_off_and_a_flicker():
    mirrored = np.roll(picture()[:, ::-1], 4, axis=1)
    for frames, box in (([mirrored], np.add(BOX, (2, -2, 2, -2))), ([mirrored, mirrored * 0], BOX)):
        assert read(np.array(frames), ("facing", "state"), box)[0].appearance[0, 4:6].tolist() == [-1, 0]


@pytest.mark.parametrize("box", [(-30, -30, -20, -20), (150, 200, 170, 220), (0, 0, 160, 210), (400, 50, 410, 60)])
def test_boxes_beyond_the_frame_give_values_in_range(box):
    _, named = read(picture()[None], ("facing", "terrain", "camera"), box)
    assert all(0 <= value <= 1 for value in named.values())


def test_kangaroos_ladder_and_platforms_are_terrain():
    frame, _ = gym.make("ALE/Kangaroo-v5").reset(seed=0)
    terrain = read(frame[None], (), box=(17, 148, 25, 172))[0].terrain
    assert np.array_equal(terrain[130:176, 100:144], (frame != frame[150, 80]).any(axis=2)[130:176, 100:144])
    assert terrain[172:176, 30:140].all() and 0.3 < terrain[132:172, 132:140].mean() < 0.7


def test_what_is_not_offered_is_refused():
    assert FrameReader.wanted_by(SlotSchema({"Player": 1}), None) is None
    with pytest.raises(ValueError, match="camera, which only a bundle"):
        FrameReader.wanted_by(SlotSchema({"Player": 1}, features=("x", "camera")), None)
    with pytest.raises(ValueError, match=r"Gauge\.Petrol, which training did not find.*Gauge\.Fuel"):
        read(picture()[None], ("Gauge.Petrol",), readings=READINGS.renamed({"GaugeA": "Fuel"}))


def test_a_named_gauge_still_serves_an_agent_from_before():
    named = READINGS.renamed({"GaugeA": "Fuel"})
    before, after = (read(picture()[None], (name,), readings=named)[0] for name in ("Gauge.GaugeA", "Gauge.Fuel"))
    assert np.array_equal(before.readings, after.readings) and len(after.readings) == 1


def test_a_gauge_can_be_ignored_and_brought_back():
    ignored = READINGS.renamed({"GaugeA": None})
    assert ignored.offered == ("facing", "state", "terrain", "camera")
    assert ignored.renamed({"GaugeA": "GaugeA"}) == READINGS
    for names, message in (({"Fuel": "Air"}, "no gauge was found"), ({"GaugeA": "My air"}, "one word")):
        with pytest.raises(ValueError, match=message):
            READINGS.renamed(names)


def test_readings_are_stored_and_checked(tmp_path):
    plain = load_bundle("Pong", device="cpu")
    bundle = replace(plain, spec=replace(plain.spec, readings=READINGS))
    bundle.save(tmp_path)
    loaded, manifest = load_bundle(tmp_path, device="cpu"), json.loads((tmp_path / "bundle.json").read_text())
    assert loaded.spec.readings == READINGS and loaded.fingerprint == bundle.fingerprint != plain.fingerprint
    gauge, scroll = manifest["readings"]["gauges"][0], manifest["readings"]["scrolls"]["x"]
    for parts, message in (
        ({"gauges": [gauge | {"columns": "160"}]}, "columns of GaugeA"),
        ({"gauges": [gauge | {"rows": "3"}]}, "rows of GaugeA"),
        ({"gauges": [gauge, gauge]}, "two gauges"),
        ({"facing": {"Player": "1 2"}}, "32 whole numbers"),
        ({"states": {"Dragon": "1 2"}}, "Dragon"),
        ({"scrolls": {"x": scroll | {"end": 161}}}, "scroll's end"),
    ):
        (tmp_path / "bundle.json").write_text(json.dumps(manifest | {"readings": parts}))
        with pytest.raises(FormatError, match=message):
            load_bundle(tmp_path, device="cpu")
