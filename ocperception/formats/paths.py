"""Paths as users write them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Shells leave it in `--out=~/b`, and Python leaves it everywhere."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for a name such as ~backup.


def check_suffix(path: str | os.PathLike[str], *suffixes: str) -> Path:
    """The path of a file to write, unless its name promises another format than one of `suffixes`."""
    file = user_path(path)
    if file.suffix.lower() not in ("", *suffixes):
        formats = " or ".join(suffixes)
        raise ValueError(f"{file} would be a {formats} file, not {file.suffix}. Name it {file.stem}{suffixes[0]}.")
    return file
