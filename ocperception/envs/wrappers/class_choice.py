"""What `classes=` means: which of a bundle's classes get slots."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal, get_args

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.envs.atari.inspection import warn_once
from ocperception.perception.bundle.bundle import Bundle

ClassSet = Literal["all", "ram", "shared"]
Classes = ClassSet | Sequence[str | ObjectClass | Mapping[str, Any]]
"""A mapping holds an `ObjectClass`'s fields, which is how `env.spec` records one."""


class MissingClasses(ValueError):
    """`classes=` asks for slots that the source cannot fill."""


def recordable_classes(classes: Classes) -> Any:
    """As JSON values, for `env.spec`."""
    return classes if isinstance(classes, str) else [own if isinstance(own, str) else _fields(own) for own in classes]


def _fields(kind: ObjectClass | Mapping[str, Any]) -> dict[str, Any]:
    return asdict(kind) if isinstance(kind, ObjectClass) else dict(kind)


def listed_names(classes: Classes) -> list[str]:
    """Those that are asked for one by one. Anything that is no choice of classes is refused."""
    if isinstance(classes, str) and classes in get_args(ClassSet):
        return []
    is_list = isinstance(classes, Sequence) and not isinstance(classes, str) and classes
    if not is_list or not all(isinstance(own, str | ObjectClass | Mapping) for own in classes):
        raise ValueError(
            f"classes must be 'all', 'ram', 'shared', or a sequence of names or ObjectClasses; got {classes!r}"
        )
    return [own if isinstance(own, str) else ObjectClass(**_fields(own)).name for own in classes]


def choose_classes(game: Game, classes: Classes, include: Sequence[str], source: str) -> Game:
    """`game` with the chosen classes and then the included ones. `source` names what fills them, for an error."""
    whole, names = game.including(include), listed_names(classes)
    if not names:
        return whole
    offered = {kind.name: kind for kind in game.complete.schema.classes}
    if missing := [name for name in names if name not in offered]:
        raise MissingClasses(f"{source} has no class {', '.join(missing)}. Its classes are {', '.join(offered)}.")
    kinds = [offered[own] if isinstance(own, str) else ObjectClass(**_fields(own)) for own in classes]
    return game.with_classes([*kinds, *(own for own in game.optional if own.name in include and own.name not in names)])


def twin_of(bundle: Bundle, classes: str) -> Game:
    """The bundle's game with the classes that RAM names; for "shared", only those that the bundle finds too."""
    if (twin := bundle.twin) is None:
        raise MissingClasses(
            f"The classes of this {bundle.game} bundle were found without RAM, so it has no RAM twin. Leave out "
            f"classes={classes!r}."
        )
    unseen = bundle.unseen_classes if classes == "shared" else ()
    if not (kinds := [kind for kind in twin.schema.classes if kind.name not in unseen]):
        raise MissingClasses(f"This {bundle.game} bundle finds none of the classes that RAM names. Train it again.")
    return twin.with_classes(kinds)


def choose_from_pixels(bundle: Bundle, classes: Classes) -> tuple[Bundle, SlotSchema]:
    """The bundle, which now also reports the chosen optional classes, and the schema of all that are chosen."""
    game = twin_of(bundle, classes) if isinstance(classes, str) and classes in ("ram", "shared") else bundle.spec
    schema = choose_classes(game, classes, bundle.include, f"This {bundle.game} bundle").schema
    optional = [kind.name for kind in bundle.spec.optional if kind.name in schema.class_names]
    if missed := ", ".join(name for name in optional if name in bundle.missed_classes):
        warn_once([f"This {bundle.game} bundle seldom or never finds {missed}. Do not rely on those slots."])
    return replace(bundle, include=tuple(optional)), bundle.schema.with_classes(schema.classes)


def view_of(schema: SlotSchema) -> dict[str, Any]:
    """The keywords with which a wrapper gives this schema."""
    return {"classes": schema.classes, "features": schema.chosen_features, "slot_order": schema.slot_order}
