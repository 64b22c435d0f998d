"""The optional packages: a missing one gets an error with the command that installs it."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager

_ON_NUMPY_1 = ("hackatari", "procgen")
_DECODERS_ALONE = "To keep numpy 2, or on Python 3.13, run instead: pip install --no-deps scipy ocatari==2.2.1"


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
    advice = f'Run{note}: pip install "ocperception[{extra}]"' + f"\n{_DECODERS_ALONE}" * (extra == "ram")
    return ModuleNotFoundError(f"{purpose} needs {module}. {advice}", name=module)
