"""CPU time that adds up over the processes which work on one job in turn."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocperception.formats.files import blame, read_manifest, write_json

FORMAT_VERSION = 1
_INTERVAL = 5.0
"""Seconds between writes, and so the most that a kill loses."""


def read_seconds(path: Path) -> float | None:
    """None if nothing was counted there."""
    if not path.exists():
        return None
    with blame(path):
        return float(read_manifest(path, FORMAT_VERSION)["cpu_seconds"])


def write_seconds(path: Path, seconds: float) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, "cpu_seconds": round(seconds, 2)})


@contextmanager
def counting_cpu(path: Path) -> Iterator[None]:
    """Add this process's CPU time in the block to that in `path`."""
    origin, ended = time.process_time() - (read_seconds(path) or 0), threading.Event()

    def keep_up() -> None:
        while not ended.wait(_INTERVAL):
            write_seconds(path, time.process_time() - origin)

    writer = threading.Thread(target=keep_up, daemon=True)
    writer.start()
    try:
        yield
    finally:
        ended.set()
        writer.join()
        write_seconds(path, time.process_time() - origin)
