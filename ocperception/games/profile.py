"""One interface for what is known about a game, whether it was written by hand or comes from OCAtari."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, get_args

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.games import Game
from ocperception.games.drawn_rules import DrawnRule
from ocperception.games.levels import Levels
from ocperception.games.ocatari_decoder import OCAtariDecoder
from ocperception.games.readers import RamObject, RamReader, ReaderWithHud, ReadObjects, StatelessReader
from ocperception.games.tuning import PaperSettings, RecipeChanges


@dataclass(frozen=True, kw_only=True)
class GameProfile(ABC):
    """What is known about a game. The defaults say that nothing is.

    Args:
        in_fixed_order: A class whose objects RAM always lists in one order, which tells them apart as colours do.
        levels: How the game counts its levels.
        paper: The MOC paper's settings for it.
        recipes: By algorithm, how its agents' training differs from the usual.
        refinement: The same for a second run, from a trained agent.

    Attributes:
        name: As ALE spells it.
        checked: Whether it has a RAM reader of our own, which tests check against the screen.
        has_module: Whether anything is known of it beyond OCAtari's own table.
        may_flicker: Whether some sprites may be drawn on alternate emulator frames only.
        optional_classes: Those that are too numerous for the default schema, or are scenery or HUD.
        scenery_and_hud: The classes that the class F-score leaves out.
        has_repairs: Whether `repair` changes more than names.
    """

    checked: ClassVar[bool]
    name: str = field(init=False)
    has_module: bool = field(init=False, default=True)
    may_flicker: bool = field(init=False, default=True)
    optional_classes: tuple[str, ...] = field(init=False, default=())
    scenery_and_hud: tuple[str, ...] = field(init=False, default=())
    has_repairs: bool = field(init=False, default=False)
    in_fixed_order: str | None = None
    levels: Levels | None = None
    paper: PaperSettings = field(default_factory=PaperSettings)
    recipes: Mapping[str, RecipeChanges] = field(default_factory=dict)
    refinement: RecipeChanges = field(default_factory=RecipeChanges)

    @abstractmethod
    def has_ram_objects(self) -> bool:
        """Whether its objects can be read with the packages that are installed."""

    @abstractmethod
    def describe(self, frame_size: tuple[int, int]) -> Game:
        """Its classes and playfield, in the form that bundles store."""

    @abstractmethod
    def ram_reader(self, spec: Game, hud: bool) -> RamReader:
        """A new reader for one env, of the classes in `spec`. `hud` adds OCAtari's scores, lives and the like."""

    @abstractmethod
    def drawn(self, frame: np.ndarray, objects: Detections) -> np.ndarray:
        """For each object, whether the frame shows it."""

    def repair(self, objects: list[RamObject], frame_size: tuple[int, int]) -> list[RamObject]:
        """One frame's objects as the screen has them, from those that its reader gives and data sets store."""
        return objects

    def unrepaired(self) -> GameProfile:
        """The game with its reader's own classes and objects."""
        return self

    def ocatari_name(self, name: str) -> str:
        """OCAtari's name for one of our classes."""
        return name


@dataclass(frozen=True, kw_only=True)
class CheckedGame(GameProfile):
    """All that is written by hand about one game. It takes the keywords of `GameProfile` too.

    Args:
        spec: Its name, classes and playfield.
        read_ram: Finds the objects of the default classes.
        drawn_rules: For every class, how to tell whether a frame shows an object.
        read_optional: For every optional class, what finds its objects. It runs only when the class is included.
    """

    checked: ClassVar[bool] = True
    spec: Game
    read_ram: ReadObjects
    drawn_rules: Mapping[str, DrawnRule]
    read_optional: Mapping[str, ReadObjects] = field(default_factory=dict)

    def __post_init__(self) -> None:
        optional, classes = tuple(kind.name for kind in self.spec.optional), self.spec.complete.schema.class_names
        self.__dict__.update(name=self.spec.name, may_flicker=self.spec.flickers, optional_classes=optional)
        for table, needed in (("drawn_rules", classes), ("read_optional", optional)):
            if set(given := getattr(self, table)) != set(needed):
                raise ValueError(f"{table} of {self.name} needs an entry for each of {[*needed]}; got {[*given]}")
        for label, rule in self.drawn_rules.items():
            if not isinstance(rule, DrawnRule):
                kinds = ", ".join(kind.__name__ for kind in get_args(DrawnRule))
                raise TypeError(f"The drawn rule of {self.name}'s {label} must be one of {kinds}; got {rule!r}")
        if self.in_fixed_order not in (None, *classes):
            raise ValueError(f"in_fixed_order of {self.name} must be one of {[*classes]}; got {self.in_fixed_order!r}")

    def has_ram_objects(self) -> bool:
        return True

    def describe(self, frame_size: tuple[int, int]) -> Game:
        return self.spec

    def ram_reader(self, spec: Game, hud: bool) -> RamReader:
        included = [read for name, read in self.read_optional.items() if spec.renamed(name)]
        reader = StatelessReader([self.read_ram, *included])
        if not hud:
            return reader
        return ReaderWithHud(reader, OCAtariDecoder(self.name, hud), {*spec.complete.schema.class_names, *spec.renames})

    def drawn(self, frame: np.ndarray, objects: Detections) -> np.ndarray:
        from ocperception.games.drawn_pixels import drawn_by_rules  # It loads numba.

        return drawn_by_rules(self.drawn_rules, frame, objects)
