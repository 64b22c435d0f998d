import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

from ocperception import load_bundle
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.readings import FrameReader
from ocperception.perception.tracking.tracker import Tracker
from ocperception.training import TrainSettings, train_bundle

V2 = ROOT / "tests/fixtures/v2"


def test_a_small_bundle_is_stored_as_it_was_scored_and_sees_like_the_full_one(tmp_path):
    full = load_bundle(ROOT / "tests/fixtures/v1/bundle", device="cpu")
    small = replace(full, network=full.network.small(), ridge=full.ridge.small())
    small.save(tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 300_000
    assert load_bundle(tmp_path).fingerprint == small.fingerprint != full.fingerprint
    frames = np.load(ROOT / "tests/fixtures/v1/frame.npy")[None]
    expected = [sorted(own.labels) for own in full.perceive(frames)]
    assert all(expected)
    for device in ("cpu", "torch-cpu"):
        assert [sorted(own.labels) for own in load_bundle(tmp_path, device=device).perceive(frames)] == expected


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_old_bundle_is_saved_as_it_was_read(version, tmp_path):
    old = load_bundle(ROOT / "tests/fixtures" / version / "bundle")
    old.save(tmp_path)
    new = load_bundle(tmp_path)
    assert (new.fingerprint, new.schema, new.calibration) == (old.fingerprint, old.schema, old.calibration)
    assert json.loads((tmp_path / "bundle.json").read_text())["small"] == (version == "v2")


def test_the_frames_that_a_bundle_reads_count_in_its_fingerprint():
    bundle = load_bundle("MsPacman")
    assert len({replace(bundle, spec=replace(bundle.spec, turns=turns)).fingerprint for turns in (2, 3, 4)}) == 3


def test_an_old_bundle_keeps_its_slots_by_arrival(tmp_path):
    folder = shutil.copytree(V2 / "bundle", tmp_path / "bundle")
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["schema"]["classes"][1]["capacity"] = 9
    (folder / "bundle.json").write_text(json.dumps(manifest))
    assert load_bundle(folder).schema.slot_order == "arrival"


def test_version_3_opens_whole_and_fills_the_same_slots():
    folder, frame = V2.with_name("v3"), np.load(ROOT / "tests/fixtures/v1/frame.npy")
    bundle = load_bundle(folder / "bundle")
    assert [(kind.name, kind.role) for kind in bundle.schema.classes] == [("Bat", "player"), ("Box", "shot")]
    frames = np.stack([np.roll(frame, (8 * step, 20 * step), (0, 1)) for step in range(6)])
    steps = [tracks.objects for tracks in map(Tracker(bundle.schema).track, bundle.perceive(frames))]
    found = {"boxes": steps[0].boxes.tolist(), "slots": [step.slots.tolist() for step in steps]}
    assert found == json.loads((folder / "expected.json").read_text())


def test_version_4_opens_whole_and_gives_the_same_readings():
    folder, frame = V2.with_name("v4"), np.load(ROOT / "tests/fixtures/v1/frame.npy")
    bundle = load_bundle(folder / "bundle")
    assert (bundle.pixel_only_classes, len(bundle.spec.in_parts)) == (["Box"], 1)
    frames = np.stack([np.roll(frame, (8 * step, 20 * step), (0, 1)) for step in range(3)])
    reader, encoder = FrameReader(bundle.schema, bundle.spec), VectorEncoder(bundle.schema)
    steps = map(Tracker(bundle.schema).track, bundle.perceive(frames))
    vectors = [encoder.encode(reader.added_to(own, frames[[at]], frames[0])) for at, own in enumerate(steps)]
    assert np.allclose(vectors, json.loads((folder / "expected.json").read_text()), atol=1e-4)


def test_version_2_opens_whole():
    (found,) = load_bundle(V2 / "bundle").perceive(np.load(ROOT / "tests/fixtures/v1/frame.npy")[None])
    assert {"labels": found.labels.tolist(), "boxes": found.boxes.tolist()} == json.loads(
        (V2 / "expected.json").read_text()
    )


def test_slot_attention_is_refused_before_any_training(tmp_path):
    with pytest.raises(ValueError, match="Leave out small"):
        train_bundle("Pong", tmp_path, TrainSettings(model="slot-attention"), small=True)
