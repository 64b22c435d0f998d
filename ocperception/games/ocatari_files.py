"""Loads OCAtari's decoders from their files, without the ocatari package or what that depends on.

They need only numpy and scipy. So they load quickly, and run on numpy 2, which the package's own pins rule out.
"""

import builtins
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any

from ocperception.core.extras import needs, require_extra
from ocperception.games.decoder_faults import WORKAROUNDS

_PACKAGE = "_ocperception_ocatari"
_PURPOSE = "Reading objects from RAM"
_FOR_DRAWING = ("cv2", "matplotlib", "skimage", "termcolor")


def load_decoder(game: str) -> Any:
    """A private copy of the game's decoder module, since some keep state in globals."""
    require_extra("ocatari", "ram", _PURPOSE)
    if _PACKAGE not in sys.modules:
        found: Any = importlib.util.find_spec("ocatari")
        # Empty stand-ins for the packages let the decoders' relative imports work without running any __init__.
        for part in ((), ("ram",), ("vision",)):
            package = types.ModuleType(".".join((_PACKAGE, *part)))
            package.__path__ = [str(Path(found.origin).parent.joinpath(*part))]
            sys.modules[package.__name__] = package
    if importlib.util.find_spec(name := f"{_PACKAGE}.ram.{game.lower()}") is None:
        raise ValueError(f"OCAtari has no RAM decoder for {game}. Take its objects from pixels.")
    with needs("ram", _PURPOSE):
        module = _run(name)
    if game in WORKAROUNDS:
        WORKAROUNDS[game](module)
    return module


def _run(name: str) -> types.ModuleType:
    spec: Any = importlib.util.find_spec(name)
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    sys.modules[name] = module  # Some decoders look themselves up by name.
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


class _Absent:
    """Stands for a package that a file imports, and that no decoder calls."""

    def __getattr__(self, name: str) -> None:
        return None


def _import(name: str, scope: Any = None, local: Any = None, members: Any = (), level: int = 0) -> Any:
    """`import`, within OCAtari's files alone."""
    if name.partition(".")[0] in _FOR_DRAWING:
        return _Absent()
    if name == "ocatari.ram":  # One decoder takes its base class from the package.
        name, level = "game_objects", 1
    if level and (whole := importlib.util.resolve_name("." * level + name, scope["__package__"])) not in sys.modules:
        _run(whole)
    return builtins.__import__(name, scope, local, members, level)
