"""A decoder that names nothing costs the names, not the bundle."""

import json
import shutil

import pytest
from support import needs_ram

from ocperception import load_bundle
from ocperception.data import Stacks
from ocperception.training import train_bundle


@needs_ram
def test_the_classes_are_then_unnamed(pong_data, tmp_path, monkeypatch):
    """Pong's frames and network, in a game whose decoder knows none of what they show."""
    manifest = shutil.copytree(pong_data, tmp_path / "data") / "dataset.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"game": "Freeway"}))
    monkeypatch.setattr("ocperception.training.pipeline.stages.train_network", lambda *_: load_bundle("Pong").network)
    with pytest.warns(UserWarning, match="names nothing that was found in Freeway"):
        train_bundle("Freeway", tmp_path / "out", data=manifest.parent, progress=False)
    bundle = load_bundle(tmp_path / "out")
    assert not bundle.has_ram_names and not bundle.scores and "ObjectA" in bundle.schema.class_names
    assert max(map(len, bundle.perceive(Stacks(pong_data, "test").sample_frames(10)))) == 3
