"""What the commands share in their output."""

import json
import shlex
import sys
from collections.abc import Mapping
from typing import Any


def command_line() -> str:
    """The running command, to be recorded beside what it makes."""
    return shlex.join(["ocperception", *sys.argv[1:]])


def report(content: Mapping[str, Any], table: str, as_json: bool) -> None:
    print(json.dumps(content, indent=2) if as_json else table)
