"""Keeps two processes from writing one result."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import filelock

_OUTPUT = "output"


def _lock_path(folder: Path, name: str) -> Path:
    return folder / f".{name}.lock"


def lock_output(folder: Path) -> AbstractContextManager[None]:
    """For all that changes a bundle or an agent in `folder`."""
    return locked(folder, _OUTPUT, f"Another process is training in {folder}. Wait for it, or choose another folder.")


def is_output_locked(folder: Path) -> bool:
    """Whether some process holds that lock, or was killed while it did."""
    return _lock_path(folder, _OUTPUT).exists()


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
