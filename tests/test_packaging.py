import doctest
import importlib.util
import os
import pkgutil
import shutil
import subprocess
import zipfile

import pytest
from support import ROOT, run_python

import ocperception


@pytest.fixture(scope="module")
def tracked():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.fixture(scope="module")
def wheel(tracked, tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in tracked:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name, follow_symlinks=False)
    run_python("-m", "build", "--no-isolation", cwd=source)  # The wheel is built from the sdist.
    return zipfile.ZipFile(next((source / "dist").glob("*.whl")))


def test_the_wheel_holds_every_tracked_file_under_one_name(wheel, tracked):
    expected = {name for name in tracked if name.startswith("ocperception/") and not (ROOT / name).is_symlink()}
    expected |= {f"ocperception/{name}" for name in tracked if name.startswith(("agents/", "pretrained/"))}
    assert {
        name for name in wheel.namelist() if ".dist-info/" not in name and "/kernels/built/" not in name
    } == expected


def test_the_one_liner_runs_from_the_wheel_offline_with_no_compiling_and_no_extra(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    program = """
import socket, sys
def refuse(*args): raise OSError("offline")
socket.socket.connect = refuse
sys.modules.update(dict.fromkeys("ocatari torch scipy sklearn PIL pydantic stable_baselines3 tyro".split()))
import gymnasium as gym, ocperception
env = ocperception.MOCObjectWrapper(gym.make("ALE/Boxing-v5"))
print(ocperception.__file__, *env.reset(seed=0)[1]["objects"].labels)
for env in (env, ocperception.make_env("Tutankham"), ocperception.make_env("Pong", source="ram")):
    env.reset(), env.step(0), env.step(0)
envs = ocperception.MOCVectorWrapper(gym.make_vec("ALE/Seaquest-v5", 2, "sync"))
envs.reset(), envs.step([0, 0])
"""
    variables = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "HOME": str(tmp_path),
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    run = run_python("-c", program, cwd=tmp_path, env=variables)
    assert run.stdout.startswith(str(tmp_path / "site")) and run.stdout.split()[-2:] == ["Player", "Enemy"]
    assert "compiling" not in run.stderr and not list(tmp_path.rglob("*.nbc"))


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(ocperception.__path__, "ocperception.")]
    names = [name for name in names if "pettingzoo" not in name or importlib.util.find_spec("pettingzoo")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names if not name.endswith("__main__")]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
