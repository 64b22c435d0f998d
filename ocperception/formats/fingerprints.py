"""Short digests, by which a resumed run knows its inputs."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

_DIGITS = 16


@dataclass(frozen=True)
class Fingerprinted:
    """A setting that names something stored. A run knows it by its content, so it may move but not change."""

    name: Any
    fingerprint: str | None


def file_fingerprint(*paths: Path) -> str:
    """Of the files' contents, in this order."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:_DIGITS]


def array_fingerprint(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:_DIGITS]


def visible_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))


def fingerprint(facts: Any, arrays: Mapping[str, np.ndarray]) -> str:
    """Of JSON values and named arrays."""
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()[:_DIGITS]
