"""Short import paths that cost nothing until they are used."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ocperception.core.extras import needs


def lazy_exports(
    package: str, homes: Mapping[str, str], extra: str = "train"
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`. `homes` has each name's module, relative to the package."""
    getter = lazy_getattr(package, {name: f"{package}.{home}" for name, home in homes.items()}, extra)
    return getter, lambda: sorted({*vars(sys.modules[package]), *homes}), sorted(homes)


def lazy_getattr(module: str, homes: Mapping[str, str], extra: str = "train") -> Callable[[str], Any]:
    """A module's `__getattr__` that imports each name from its home. If a package is missing, it asks for `extra`."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        with needs(extra, f"{module}.{name}"):
            return getattr(importlib.import_module(homes[name]), name)

    return get
