"""Atomic writes and guarded reads of the stored formats."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MAX_MANIFEST_BYTES = 2**20
MAX_WEIGHT_BYTES = 512 * 2**20


class FormatError(ValueError):
    """A stored file is damaged, or was written by a newer release."""


def partial_path(path: Path) -> Path:
    """A hidden name beside `path`, under which its content grows."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


def remove_partials(folder: Path, pattern: str) -> None:
    """Remove what killed writers of the files or folders that match `pattern` left behind."""
    for partial in folder.glob(f".{pattern}.{'?' * 8}.partial"):
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds its old content or `data`, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_partials(path.parent, glob.escape(path.name))
    partial = partial_path(path)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"Could not write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, (json.dumps(content, indent=2) + "\n").encode())


def flatten(content: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested dicts as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in content.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def check_version(path: Path, found: Any, supported: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise FormatError(f"{path} has no valid format_version (got {found!r}); restore it from a copy")
    if found > supported:
        raise FormatError(
            f"{path} has format version {found}; this release reads up to {supported}. Upgrade ocperception."
        )


def read_manifest(path: Path, supported_version: int) -> dict[str, Any]:
    with blame(path):
        content = json.loads(_read_limited(path, MAX_MANIFEST_BYTES))
        check_version(path, content.get("format_version"), supported_version)
    return content


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_verified(path: Path, sha256: str) -> bytes:
    data = _read_limited(path, MAX_WEIGHT_BYTES)
    if checksum(data) != sha256:
        raise FormatError(
            f"{path} is cut off or altered: its checksum differs from the recorded one. Restore it from a copy."
        )
    return data


def _read_limited(path: Path, limit: int) -> bytes:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing")
    if (size := path.stat().st_size) > limit:
        raise FormatError(f"{path} has {size:,} bytes; the limit is {limit:,}")
    return path.read_bytes()


@contextmanager
def blame(path: Path) -> Iterator[None]:
    """Report any fault met while interpreting `path` as a fault of that file."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"{path} lacks the entry {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, EOFError, RecursionError) as error:
        raise FormatError(f"{path} is not valid: {error}") from error
