"""Keeps two processes from writing one result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock


def _lock_path(folder: Path, name: str) -> Path:
    return folder / f".{name}.lock"


def has_lock(folder: Path, name: str) -> bool:
    """Whether some process holds the lock, or was killed while it did."""
    return _lock_path(folder, name).exists()


@contextmanager
def locked(folder: Path, name: str, refusal: str) -> Iterator[None]:
    """Hold `name` in `folder`, or raise `refusal` at once. A killed process holds nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_lock_path(folder, name))
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(refusal) from None
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
