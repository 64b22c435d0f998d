"""Short import paths that cost nothing until they are used."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from ocperception.core.extras import needs


def lazy_exports(module: str, homes: Mapping[str, str], extra: str = "train") -> Callable[[str], Any]:
    """A module's `__getattr__` that imports each name on first use.

    Args:
        module: The exporting module's name.
        homes: For each name, the module that defines it.
        extra: The one to install if a name needs a package that is missing.
    """

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        with needs(extra, f"{module}.{name}"):
            return getattr(importlib.import_module(homes[name]), name)

    return get
