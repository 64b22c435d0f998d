"""The cache of compiled kernels can never stop a program."""

import errno
import importlib
import os

import numba
import pytest

from ocperception.kernels import prebuilt
from ocperception.kernels.compiling import _say_compiling, kernel


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Gives the same kernel as a new process would see it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "double.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    function = importlib.reload(importlib.import_module("double")).double
    return lambda: kernel(function)


@pytest.mark.parametrize(("pattern", "content"), [("*.nbi", b""), ("*.nbi", b"junk"), ("*.nbc", b"")])
def test_a_damaged_file_is_replaced(fresh_kernel, pattern, content, tmp_path):
    fresh_kernel()(1)
    (damaged,) = tmp_path.rglob(pattern)
    damaged.write_bytes(content)
    assert fresh_kernel()(2) == 4
    mended = fresh_kernel()
    assert mended(3) == 6 and mended.stats.cache_hits


def test_a_full_disk(fresh_kernel, monkeypatch, tmp_path):
    def full(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert fresh_kernel()(2) == 4 and not list(tmp_path.rglob("*.nb?"))


def test_compiling_is_announced_and_loading_is_not(fresh_kernel, caplog):
    for announced in (True, False):
        _say_compiling.cache_clear()
        caplog.clear()
        fresh_kernel()(1)
        assert ("compiling" in caplog.text) == announced


@pytest.mark.parametrize("change", [None, "sources", "numba", "processor", "damage"])
def test_a_prebuilt_kernel_serves_only_where_it_fits(fresh_kernel, change, tmp_path, monkeypatch):
    monkeypatch.setattr(prebuilt, "FOLDER", tmp_path / "built")
    built = fresh_kernel()
    built(1)
    prebuilt.save(built)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "empty"))
    if change == "sources":
        monkeypatch.setattr(prebuilt, "shared_sources", lambda: "edited")
    elif change == "numba":
        monkeypatch.setattr(numba, "__version__", "9.0.0")
    elif change == "processor":
        monkeypatch.setattr(prebuilt, "_features", lambda: "+other")
    elif change == "damage":
        next(prebuilt.FOLDER.iterdir()).write_bytes(b"junk")
    loaded = fresh_kernel()
    assert loaded(2) == 4 and bool(loaded.stats.cache_hits) == (change is None)
