"""Settings types whose fields declare their checks. Types that a wrapper loads cannot use it: it needs an extra."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, dataclass_transform

import pydantic

from ocperception.core.checks import MAX_SEED

Settings = TypeVar("Settings")


def between(low: float, high: float) -> Any:
    """A number's bounds, both included, as in `steps: Annotated[int, between(1, 100)]`."""
    return pydantic.Field(ge=low, le=high)


Share = Annotated[float, between(0, 1)]
Seed = Annotated[int, between(0, MAX_SEED)]


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(dataclasses.field,))
def settings_type(cls: type[Settings]) -> type[Settings]:
    """A frozen, keyword-only dataclass that checks its annotations, and raises a plain `ValueError`."""
    checked: Any = pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config={"extra": "forbid"})
    validate = checked.__init__

    @functools.wraps(validate)
    def initialize(self: Settings, *args: Any, **values: Any) -> None:
        try:
            validate(self, *args, **values)
        except pydantic.ValidationError as error:
            raise ValueError(" ".join(_describe(cls, fault) for fault in error.errors())) from None

    checked.__init__ = initialize
    return checked


def with_values(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """A copy with these values, where a dict changes the settings that a field holds: `{"moc": {"beta": 5}}`."""
    changes = {}
    for name, value in values.items():
        held = getattr(settings, name)
        changes[name] = with_values(held, value) if dataclasses.is_dataclass(held) and type(value) is dict else value
    return dataclasses.replace(settings, **changes)  # type: ignore[type-var]


def _describe(cls: type, fault: Any) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"] == "unexpected_keyword_argument":
        return f"{cls.__name__} has no setting {name!r}."
    if fault["type"] == "missing":
        return f"{cls.__name__} needs {name}."
    return f"{name} {fault['msg'].removeprefix('Input ')}; got {fault['input']!r}."
