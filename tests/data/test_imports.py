from support import run_python


def test_reading_frames_loads_neither_labels_nor_envs():
    program = "import sys; from ocperception.data import Stacks; print(*sys.modules)"
    loaded = set(run_python("-c", program).stdout.split())
    assert "ocperception.data.dataset" in loaded
    assert not loaded & {"ocperception.data.labels", "ocperception.envs", "ocperception.games"}
