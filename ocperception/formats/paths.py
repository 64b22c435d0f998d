"""Paths as users write them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Shells leave it in `--out=~/b`, and Python leaves it everywhere."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for a name such as ~backup.
