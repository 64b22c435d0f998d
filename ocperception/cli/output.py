"""What the commands share in their output."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

_WORDS = ContextVar[Sequence[str]]("words", default=())


def shell_words(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def shell_folder(folder: Path) -> str:
    """A folder as one word of a command. A bare name would be taken for a game's."""
    return shell_words([str(folder.absolute() if len(folder.parts) == 1 else folder)])


@contextmanager
def running(words: Sequence[str]) -> Iterator[None]:
    token = _WORDS.set(words)
    try:
        yield
    finally:
        _WORDS.reset(token)


def command_line() -> str:
    """The running command, to be recorded beside what it makes."""
    return shell_words(["ocperception", *_WORDS.get()])


def report(content: Mapping[str, Any], table: str, as_json: bool) -> None:
    print(json.dumps(content, indent=2) if as_json else table)


def raise_failures(jobs: Sequence[tuple[object, str | None]], noun: str) -> None:
    """`jobs` has each one's folder, and its error if it failed."""
    if failed := [f"\n  {folder}: {error}" for folder, error in jobs if error]:
        raise ValueError(
            f"{len(failed)} of {len(jobs)} {noun} failed. Repeat the command to try them again.{''.join(failed)}"
        )
