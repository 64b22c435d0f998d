from support import run_python


def modules_after(statement):
    return run_python("-c", f"import sys; {statement}; print(*sys.modules)").stdout.split()


def test_editing_classes_does_not_load_torch():
    assert "torch" not in modules_after("from ocperception.training import edit_classes")


def test_the_trainer_loads_no_ram_reader():
    """Import-linter cannot see through lazy exports."""
    assert "ocperception.games" not in modules_after("import ocperception.training.trainer")
