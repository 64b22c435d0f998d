"""Packages in which each module is one choice, so that a new choice takes one new module."""

import importlib
import pkgutil
from types import ModuleType

from ocperception.core.checks import check_choice


def plugin_names(package: str) -> tuple[str, ...]:
    """Found without importing them, since some are slow to import."""
    return tuple(sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__)))


def load_plugin(package: str, what: str, name: str) -> ModuleType:
    """`what` names the argument in the error for an unknown `name`."""
    check_choice(what, name, plugin_names(package))
    return importlib.import_module(f"{package}.{name}")
