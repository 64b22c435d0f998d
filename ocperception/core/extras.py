"""The optional packages: a missing one gets an error with the command that installs it."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager

_ON_NUMPY_1 = ("ram", "hackatari", "procgen")


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def require_extra(module: str, extra: str, purpose: str) -> None:
    if not is_installed(module):
        raise _missing(module, extra, purpose)


@contextmanager
def needs(extra: str, purpose: str = "This") -> Iterator[None]:
    """Around imports of what `extra` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "ocperception").partition(".")[0]
        if package == "ocperception":
            raise
        raise _missing(package, extra, purpose) from None


def _missing(module: str, extra: str, purpose: str) -> ModuleNotFoundError:
    note = " (on Python 3.11 or 3.12)" if extra in _ON_NUMPY_1 else ""
    return ModuleNotFoundError(f'{purpose} needs {module}. Run{note}: pip install "ocperception[{extra}]"', name=module)
