"""The one rule for all that writes a result: no file that is already there is replaced without `overwrite`."""

from collections.abc import Iterable
from pathlib import Path

from ocperception.formats.paths import user_path


class OutputExists(FileExistsError):
    """Writing would lose something."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        """Without the advice, for callers that have no `overwrite`."""

    def __str__(self) -> str:
        return f"{self.cause} Choose another place, or pass --overwrite (overwrite=True in Python)."


def check_output(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Refuse to write files of these `names` into `folder`, if any is there. Call it before the work."""
    folder = user_path(folder)
    for place in (folder, *folder.parents):
        if place.exists() and not place.is_dir():
            raise NotADirectoryError(f"{place} is a file; choose a folder for the output")
    taken = [name for name in dict.fromkeys(names) if (folder / name).exists()]
    for name in taken:
        if (folder / name).is_dir():
            raise IsADirectoryError(f"{folder / name} is a folder, where a file must be written. Choose another place.")
    if taken and not overwrite:
        raise OutputExists(f"{folder.absolute()} already holds {', '.join(taken)}.")


def check_output_file(path: Path, overwrite: bool) -> None:
    """`check_output`, for a result that is one file."""
    path = user_path(path).absolute()
    check_output(path.parent, [path.name], overwrite)


def unused_path(stem: str, suffix: str) -> Path:
    """A name in the working folder for a result that the user has not named. It is numbered if it is taken."""
    path, number = Path(stem + suffix), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path
