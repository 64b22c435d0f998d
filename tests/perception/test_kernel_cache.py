"""The cache of compiled kernels can never stop a program."""

import errno
import importlib
import os

import numba
import pytest

from ocperception.kernels.compiling import _say_compiling, compile_beside, kernel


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


@pytest.mark.parametrize(("rehearsal", "hits"), [("double(1)", 1), ("raise SystemExit(1)", 0)])
def test_another_process_can_compile_a_kernel_and_may_fail(rehearsal, hits, tmp_path, monkeypatch):
    (tmp_path / f"beside{hits}.py").write_text(
        "from ocperception.kernels.compiling import kernel\n"
        f"@kernel\ndef double(x):\n    return 2 * x\ndef rehearse():\n    {rehearsal}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("ocperception.kernels.compiling.usable_cores", lambda: 2)
    module = importlib.import_module(f"beside{hits}")
    compile_beside(module.double, module.rehearse)
    assert module.double(2) == 4 and len(module.double.stats.cache_hits) == hits
