import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ocperception import load_bundle
from ocperception.formats import store
from ocperception.formats.files import FormatError
from ocperception.perception.bundle.network import Network


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(store.shipped("bundle")["Pong"], tmp_path / "pong")


@pytest.mark.parametrize("name", ["Pong", "pong", " PONG ", "ALE/Pong-v5", "PongNoFrameskip-v4"])
def test_spellings_of_a_game(name):
    assert load_bundle(name).game == "Pong"


def test_a_game_without_a_bundle_gets_the_training_command():
    with pytest.raises(FileNotFoundError, match="ocperception train Kaboom --out"):
        load_bundle("Kaboom")


def test_a_name_that_is_also_a_folder_is_not_guessed(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    with pytest.raises(ValueError, match=r"'\./pong'"):
        load_bundle("pong")
    assert load_bundle("./pong").game == load_bundle("ALE/Pong-v5").game == "Pong"


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_damaged_weights_are_refused(folder, damage):
    (weights,) = folder.glob("bundle-*.safetensors")
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(FormatError, match=f"{weights.name} is cut off or altered"):
        load_bundle(folder)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda m: m.update(format_version=5), "Upgrade ocperception"),
        (lambda m: m["settings"].update(trunk_channels=10**9), "trunk_channels"),
        (lambda m: m["settings"].update(trunk_channels=48), "shape"),
        (lambda m: m["schema"].update(frame_size=[10**6, 10**6]), "frame side"),
        (lambda m: m["schema"]["classes"][0].update(capacity=10**9), "capacity"),
        (lambda m: m["found_classes"].pop(), "classifier does not fit"),
        (lambda m: m["weights"].update(file="../other.safetensors"), "same folder"),
        (lambda m: m.pop("playfield"), "lacks the entry 'playfield'"),
        (lambda m: m.update(notes="x" * 2**21), "the limit is"),
    ],
)
def test_a_bad_manifest_is_refused_by_file_and_cause(folder, edit, cause):
    manifest = json.loads((folder / "bundle.json").read_text())
    edit(manifest)
    (folder / "bundle.json").write_text(json.dumps(manifest))
    with pytest.raises(FormatError, match=rf"bundle\.json.*{cause}"):
        load_bundle(folder)


def test_a_failed_save_leaves_the_old_bundle_whole(folder, monkeypatch):
    old = load_bundle(folder)
    tensors = {name: tensor + 1 for name, tensor in old.network.tensors.items()}
    new = replace(old, network=Network(old.network.settings, tensors), scores={})

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(store, "write_json", full_disk)
    with pytest.raises(OSError, match="No space"):
        new.save(folder, overwrite=True)
    assert load_bundle(folder).scores == old.scores
    monkeypatch.undo()
    with pytest.raises(FileExistsError, match="overwrite=True"):
        new.save(folder)
    new.save(folder, overwrite=True)
    assert load_bundle(folder).scores == {} and len(list(folder.glob("bundle-*.safetensors"))) == 1


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_perceive_checks_its_input(device):
    bundle = load_bundle("Pong", device=device)
    assert bundle.perceive(np.zeros((0, 210, 160, 3), np.uint8)) == []
    with pytest.raises(ValueError, match=r"frame\[None\]"):
        bundle.perceive(np.zeros((210, 160, 3), np.uint8))
    with pytest.raises(ValueError, match="uint8"):
        bundle.perceive(np.zeros((1, 210, 160, 3), np.float32))
