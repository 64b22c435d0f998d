"""What the commands share in their output."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any


def shell_words(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def command_line() -> str:
    """The running command, to be recorded beside what it makes."""
    return shell_words(["ocperception", *sys.argv[1:]])


def report(content: Mapping[str, Any], table: str, as_json: bool) -> None:
    print(json.dumps(content, indent=2) if as_json else table)


def raise_failures(jobs: Sequence[tuple[object, str | None]], noun: str) -> None:
    """`jobs` has each one's folder, and its error if it failed."""
    if failed := [f"\n  {folder}: {error}" for folder, error in jobs if error]:
        raise ValueError(
            f"{len(failed)} of {len(jobs)} {noun} failed. Repeat the command to try them again.{''.join(failed)}"
        )
