import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import TINY_MODEL, TOY_SIZE, toy_stack, write_toy_dataset

from ocperception.data.dataset import Stacks
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.models.space.model import Space
from ocperception.motion import MotionTeacher
from ocperception.motion.sources import ModeImage
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.runs.run_folder import RunFolder, open_run
from ocperception.training import settings_for
from ocperception.training.moc.objective import MOCObjective, MOCSettings
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer import loop
from ocperception.training.trainer.batches import Batches
from ocperception.training.trainer.fitting import train_detector
from ocperception.training.trainer.options import RunOptions

TINY = TrainSettings(steps=8, pairs=2, pasted=8, space=TINY_MODEL)


def train(data, folder, settings=TINY, motion_source=None, watch=None, device="cpu", **options):
    run, options = RunFolder(folder, folder / "logs"), RunOptions(device=device, progress=False, **options)
    return train_detector(Stacks(data, "train"), settings, run, options, motion_source=motion_source, watch=watch)


def same_weights(first, second):
    return all(
        torch.equal(a, b) for a, b in zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    )


@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))],
)
def test_a_tiny_model_learns_a_toy_scene(toy_data, tmp_path, device):
    model = train(toy_data, tmp_path, replace(TINY, steps=350), device=device).cpu()
    rng = np.random.default_rng(99)
    found, errors, encodings, kinds = 0, [], [], []
    for stack, truth in (toy_stack(rng) for _ in range(50)):
        objects = model.detect(torch.from_numpy(stack[-1:]), (0, 0, *TOY_SIZE[::-1]))
        rows, columns = match_boxes(objects.boxes.numpy(), truth)
        found += len(objects.boxes)
        errors += list(np.abs(objects.boxes.numpy()[rows] - truth[columns]))
        encodings.append(torch.nn.functional.normalize(objects.encodings[rows]))
        kinds += list(columns)
    assert 2 * len(errors) / (found + 100) > 0.95
    assert np.mean(errors) < 0.5
    similarities, alike = torch.cat(encodings) @ torch.cat(encodings).T, np.equal.outer(kinds, kinds)
    assert similarities[alike].mean() > 0.9 and similarities[~alike].mean() < 0.3


def test_reconstruction_alone_finds_objects_in_a_toy_scene(toy_data, tmp_path):
    settings = settings_for("Pong", scheme="base")
    model = train(toy_data, tmp_path, replace(settings, steps=400))
    rng = np.random.default_rng(99)
    found = matched = 0
    for stack, truth in (toy_stack(rng) for _ in range(50)):
        boxes = model.detect(torch.from_numpy(stack[-1:]), (0, 0, *TOY_SIZE[::-1])).boxes.numpy()
        found, matched = found + len(boxes), matched + len(match_boxes(boxes, truth)[0])
    assert matched > 30 and found < 200


def test_mixed_precision_trains_to_nearly_the_same_float32_weights(toy_data, tmp_path):
    full, mixed = (train(toy_data, tmp_path / kind, replace(TINY, precision=kind)) for kind in ("full", "mixed"))
    first, second = (model.proposer.fine.conv.weight for model in (full, mixed))
    assert second.dtype == torch.float32 and 0 < (first - second).abs().mean() < 0.1 * first.abs().mean()


def test_a_training_step_makes_every_tensor_on_the_models_device(toy_data):
    stacks = Stacks(toy_data, "train")
    scenes = Batches(stacks, MotionTeacher.fit(stacks, "mode")).draw(2, 4, np.random.default_rng(0))
    objective = MOCObjective(Space(TINY_MODEL, TOY_SIZE), MOCSettings())
    with torch.device("meta"):  # A tensor made without naming a device would clash with the model's.
        loss = objective(scenes, 0.3)["loss"]
        loss.backward()
    assert loss.is_cpu and loss.isfinite()


def test_the_detector_trains_the_same_with_the_labels_deleted(pong_data, tmp_path):
    bare = shutil.copytree(pong_data, tmp_path / "bare", ignore=shutil.ignore_patterns("labels"))
    assert same_weights(train(bare, tmp_path / "a"), train(pong_data, tmp_path / "b"))
    assert not same_weights(train(bare, tmp_path / "a"), train(bare, tmp_path / "c", replace(TINY, seed=1)))
    assert list((tmp_path / "a" / "logs").glob("events.out.tfevents.*"))


def test_an_interrupted_run_resumes_to_the_same_weights(toy_data, tmp_path, monkeypatch):
    def save_then_interrupt(path, state):
        save_checkpoint(path, state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_then_interrupt)
        train(toy_data, tmp_path / "broken", checkpoint_every=3)
    assert load_checkpoint(tmp_path / "broken" / "checkpoint.safetensors")["step"] == 3
    whole, saved = train(toy_data, tmp_path / "whole"), []
    monkeypatch.setattr(loop, "save_checkpoint", lambda path, state: saved.append(state["step"]))
    assert same_weights(train(toy_data, tmp_path / "broken", checkpoint_every=1), whole)
    assert saved == [4, 5, 6, 7, 8]


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    save_checkpoint(tmp_path / "checkpoint", {"step": 1})
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"Could not write .*checkpoint: No space"):
        save_checkpoint(tmp_path / "checkpoint", {"step": 2})
    assert load_checkpoint(tmp_path / "checkpoint") == {"step": 1} and len(list(tmp_path.iterdir())) == 1


def test_training_leaves_the_callers_generator_and_threads_alone(toy_data, tmp_path):
    before = torch.get_rng_state().tolist(), torch.get_num_threads()
    train(toy_data, tmp_path, replace(TINY, steps=1), threads=2)
    assert (torch.get_rng_state().tolist(), torch.get_num_threads()) == before


@pytest.mark.parametrize(
    "changes", [{"scheme": "base"}, {"scheme": "motion"}, {"moc": MOCSettings(form="paper", neighbours_only=True)}]
)
def test_other_schemes_train_to_other_finite_weights(toy_data, tmp_path, changes):
    settings = replace(TINY, steps=40, learning_rate=0.02)  # Continuity starts with the first object found.
    model = train(toy_data, tmp_path / "other", replace(settings, **changes))
    assert all(weight.isfinite().all() for weight in model.parameters())
    assert not same_weights(model, train(toy_data, tmp_path / "default", settings))


@pytest.mark.parametrize("model", ["space", "slot-attention"])
def test_the_paper_preset_trains(toy_data, tmp_path, model):
    settings = settings_for("Riverraid", model, preset="paper")
    assert (settings.steps, settings.moc.beta, settings.motion) == (5000, 5, "auto")
    one, two = (train(toy_data, tmp_path / str(n), replace(settings, steps=n, pairs=1)) for n in (1, 2))
    assert all(weight.isfinite().all() for weight in two.parameters()) and not same_weights(one, two)
    if model == "space":
        assert two.background.components == 4
    else:  # ResNet18 has 11,176,512 weights before its head.
        assert sum(weight.numel() for weight in two.encoder[:-1].parameters()) == 11_176_512


def test_the_motion_source_is_replaceable_and_stillness_is_refused(toy_data, tmp_path):
    class Blind(ModeImage):
        def mask(self, stack, time):
            return np.zeros(TOY_SIZE, bool)

    with pytest.raises(ValueError, match="Nothing moves"):
        train(toy_data, tmp_path, motion_source=Blind())
    with pytest.raises(ValueError, match="Nothing moves"):
        train(write_toy_dataset(tmp_path / "still", np.zeros((5, 4, *TOY_SIZE, 3), np.uint8)), tmp_path)


def test_a_run_folder_refuses_what_would_lose_work(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_run(tmp_path, "bundle", {"steps": 5}, overwrite=False) as run:
        save_checkpoint(run.checkpoint, {})
        with pytest.raises(FileExistsError, match="Another process"), open_run(tmp_path, "bundle", {}, overwrite=True):
            pass
        raise KeyboardInterrupt
    with pytest.raises(FileExistsError, match="steps: 5, now 6"), open_run(tmp_path, "bundle", {"steps": 6}, False):
        pass
    with open_run(tmp_path, "bundle", {"steps": 5}, overwrite=True) as run:
        assert run.checkpoint.exists()
        (tmp_path / "bundle.json").touch()
    with pytest.raises(FileExistsError, match="--overwrite"), open_run(tmp_path, "bundle", {"steps": 5}, False):
        pass


def test_refused_input_leaves_no_new_folder_but_keeps_the_users_own(tmp_path):
    for out in (tmp_path / "new", tmp_path):
        with pytest.raises(ValueError, match="bad input"), open_run(out, "agent", {}, overwrite=False):
            raise ValueError("bad input")
    assert list(tmp_path.iterdir()) == []


def test_only_the_compact_recipe_skips_decoding(toy_data, tmp_path):
    others = (
        settings_for("Pong", preset="plain"),
        settings_for("Pong", preset="paper"),
        settings_for("Pong", scheme="base"),
    )
    assert [settings.elbo.every for settings in others] == [1, 1, 1]
    stills = []
    train(toy_data, tmp_path, watch=lambda _, model: stills.append(model.background.still.detach().clone()))
    assert [step for step in range(1, TINY.steps) if not torch.equal(stills[step], stills[step - 1])] == [6]


def test_the_encoder_and_the_elbo_can_be_left_out_of_training(toy_data, tmp_path):
    settings = replace(TINY, untrained_encoder=True, moc=MOCSettings(base_weight=0))
    early, late = (train(toy_data, tmp_path / str(steps), replace(settings, steps=steps)) for steps in (1, 5))
    assert same_weights(early.coder.encoder, late.coder.encoder) and same_weights(early.background, late.background)
    assert not same_weights(early.proposer, late.proposer)


def test_a_games_settings_do_not_depend_on_its_spelling():
    pong = settings_for("Pong", "slot-attention")
    assert settings_for("ALE/pong-v5", "slot-attention") == pong != settings_for("Freeway", "slot-attention")
