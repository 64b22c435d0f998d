"""The command that checks a GPU against the CPU path, here on CPU tensors."""

import runpy

import pytest
from support import ROOT

from ocperception.perception.runtimes import graph


def test_it_passes_the_batched_path_and_fails_one_that_errs(tmp_path, monkeypatch):
    main = runpy.run_path(str(ROOT / "benchmarks" / "gpu.py"))["main"]
    for name in ("_OPENING_STEPS", "_WARM_UP_SECONDS"):
        monkeypatch.setitem(main.__globals__, name, 0)
    options = {"games": ("Boxing",), "sizes": (3,), "seconds": 0.01, "frames": 5, "tests": False}
    main("cpu", out=tmp_path / "gpu.md", **options)
    assert (text := (tmp_path / "gpu.md").read_text()).count("| 100.00 ") == 2 and "NO GPU" in text

    propose = graph.GraphRuntime.propose
    monkeypatch.setattr(
        graph.GraphRuntime, "propose", lambda *given: [(boxes + 1, *rest) for boxes, *rest in propose(*given)]
    )
    with pytest.raises(SystemExit, match="differ from the CPU path in Boxing"):
        main("cpu", out=tmp_path / "gpu.md", **options)
