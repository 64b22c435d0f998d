"""Wherever a save is killed or fails, the folder holds the earlier result or the new one, and a repeat mends it."""

import errno
import itertools
import multiprocessing
import os
import shutil
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT
from toy_game import ToyGame

from ocperception import load_bundle
from ocperception.agents import load_agent
from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import SPLITS, Stacks

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")

V1 = ROOT / "tests/fixtures/v1"
UNHARMED, HARMED = 0, 3


def at_step(number, kills):
    """Each call that changes the file system is a step."""

    def arm(harm):
        steps = itertools.count()

        def hook(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir")) and next(steps) == number:
                harm()
                if kills:
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(errno.ENOSPC, "No space left on device")

        sys.addaudithook(hook)

    return arm


def at_byte(number, kills):
    """In the middle of whichever file first grows so long."""

    def arm(harm):
        signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL) if kills else harm())
        resource.setrlimit(resource.RLIMIT_FSIZE, (number, number))

    return arm


def is_harmed(save, arm):
    """Runs `save` in a process of its own, and says whether the fault struck."""

    def run():
        struck = []
        arm(lambda: struck.append(True))
        try:
            save()
        except OSError:
            assert struck
        os._exit(HARMED if struck else UNHARMED)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (UNHARMED, HARMED, -signal.SIGKILL)
    return process.exitcode != UNHARMED


def stored(load, earlier, later):
    new = replace(load(later), provenance={"new": True})
    return (
        lambda folder: shutil.copytree(earlier, folder),
        lambda folder: new.save(folder, overwrite=True),
        lambda folder: ((own := load(folder)).fingerprint, own.provenance),
    )


def bundle():
    return stored(lambda folder: load_bundle(folder, device="cpu"), V1 / "bundle", V1 / "slot-bundle")


def agent():
    return stored(load_agent, V1 / "agents/dueling-dqn", V1 / "agents/mirror")


def data_set():
    """None is ever replaced, so the new one grows beside the earlier."""

    def save(folder):
        if not (folder / "new").exists():
            collect_dataset(ToyGame(), folder / "new", {"train": 3, "test": 1}, progress=False)

    def read(folder):
        splits = [Stacks(own, split) for own in sorted(folder.glob("[!.]*")) for split in SPLITS]
        return [stack.tobytes() for stacks in splits for stack in stacks]

    return lambda folder: shutil.copytree(V1 / "dataset", folder / "earlier"), save, read


@pytest.mark.parametrize("kills", [True, False], ids=["killed", "disk full"])
@pytest.mark.parametrize("kind", [bundle, agent, data_set])
def test_the_earlier_result_always_opens(kind, kills, tmp_path):
    prepare, save, read = kind()
    prepare(model := tmp_path / "unharmed")
    earlier, known = read(model), set(model.rglob("*"))
    save(model)
    later, longest = read(model), max(path.stat().st_size for path in set(model.rglob("*")) - known if path.is_file())
    assert earlier != later

    def survives(arm):
        prepare(folder := tmp_path / "harmed")
        harmed = is_harmed(lambda: save(folder), arm)
        assert read(folder) in ([earlier, later] if harmed else [later])
        save(folder)
        assert read(folder) == later and not list(folder.glob("*.partial"))
        shutil.rmtree(folder)
        return harmed

    assert next(step for step in itertools.count() if not survives(at_step(step, kills))) >= 5
    for length in np.random.default_rng([22, kills]).integers(longest, size=3).tolist():
        assert survives(at_byte(length, kills))
