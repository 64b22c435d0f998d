"""From the words of a command line to a call of the command's function."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import tyro
from tyro.constructors import ConstructorRegistry, PrimitiveConstructorSpec, PrimitiveTypeInfo

from ocperception.formats.paths import user_path

Flag = Annotated[bool, tyro.conf.FlagCreatePairsOff]
"""For a command with `defaults_from`, whose other flags come in pairs, since either may be the default."""
Defaults = Callable[[dict[str, Any]], dict[str, Any]]

_DEFAULTS: dict[Callable[..., None], Defaults] = {}
_TYPES = ConstructorRegistry()


@_TYPES.primitive_rule
def _paths(option: PrimitiveTypeInfo) -> PrimitiveConstructorSpec[Path] | None:
    if option.type is not Path:
        return None
    return PrimitiveConstructorSpec(
        nargs=1,
        metavar="PATH",
        instance_from_str=lambda words: user_path(words[0]),
        is_instance=lambda value: isinstance(value, Path),
        str_from_instance=lambda path: [str(path)],
    )


def defaults_from(choose: Defaults) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a command whose defaults follow some of its flags: `choose` gets its arguments, and gives new defaults."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        _DEFAULTS[function] = choose
        return function

    return register


def call(function: Callable[..., None], name: str, words: list[str]) -> None:
    _refuse_repeated_lists(function, words)
    parse = functools.partial(tyro.cli, prog=f"ocperception {name}", args=words, registry=_TYPES)
    if function not in _DEFAULTS:
        parse(function, config=(tyro.conf.FlagCreatePairsOff,))
        return

    @functools.wraps(function)
    def arguments(*args: Any, **kwargs: Any) -> dict[str, Any]:
        return inspect.signature(function).bind(*args, **kwargs).arguments

    parse(functools.partial(function, **_DEFAULTS[function](parse(arguments))))


def _refuse_repeated_lists(function: Callable[..., None], words: list[str]) -> None:
    """The parser would silently keep the last one alone."""
    flags = [word.partition("=")[0].replace("_", "-") for word in words]
    for name, parameter in inspect.signature(function).parameters.items():
        if str(parameter.annotation).startswith("tuple") and flags.count(flag := f"--{name.replace('_', '-')}") > 1:
            raise ValueError(f"{flag} is given twice. Write it once, followed by all its values.")
