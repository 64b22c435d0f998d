from support import run_python

from ocperception import motion, training
from ocperception.motion.sources import MotionSource
from ocperception.training import adaptation, pipeline, settings
from ocperception.training.classes import editing


def test_short_and_released_paths_give_the_same_things():
    assert training.train_bundle is pipeline.train_bundle and training.adapt_bundle is adaptation.adapt_bundle
    assert training.TrainSettings is settings.TrainSettings and training.settings_for is settings.settings_for
    assert training.edit_classes is editing.edit_classes and motion.MotionSource is MotionSource


def modules_after(statement):
    return run_python("-c", f"import sys; {statement}; print(*sys.modules)").stdout.split()


def test_editing_classes_does_not_load_torch():
    assert "torch" not in modules_after("from ocperception.training import edit_classes")


def test_the_trainer_loads_no_ram_reader():
    """Import-linter cannot see through lazy exports."""
    assert "ocperception.games" not in modules_after("import ocperception.training.trainer")
