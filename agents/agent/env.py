"""The env that an agent was trained for, as data from which it is made again."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from ocperception.agents.agent.class_names import ClassLabels, class_labels, named_as_in
from ocperception.core.checks import check_choice, check_int
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import IMPORT_HINT, is_ale_game
from ocperception.envs.atari.no_ops import NoopReset
from ocperception.envs.foreign.registered import make_visible
from ocperception.envs.make import ObjectSource, make_frame_env, make_variant
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.envs.wrappers.bundle_choice import NO_BUNDLE, BundleName, bundle_path
from ocperception.envs.wrappers.class_choice import Classes, MissingClasses, view_of
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.envs.wrappers.ram import RAMObjectWrapper
from ocperception.envs.wrappers.twin_choice import has_twin
from ocperception.formats.store import shipped
from ocperception.perception.bundle.bundle import Bundle, find_bundle, load_bundle

SOURCES = ("pixels", "ram")


@dataclass(frozen=True, kw_only=True)
class EnvDescription:
    """`agent.json` stores it under `env`.

    Args:
        game: The ALE game, or the name of another env or a task.
        gym_id: What Gymnasium knows it by; None if it cannot be made again.
        options: Keywords for `gym.make`, such as `repeat_action_probability`.
        frame_skip: Emulator frames a step.
        no_ops: The most idle frames with which an episode starts.
        source: Where the objects came from in training.
        bundle: Its folder; None for the game's shipped one, and "none" for OCAtari's own classes.
        schema: That of the vectors; None for an agent that takes frames.
        class_labels: Those of a bundle of the user's, by which its classes are known after they are renamed.
    """

    game: str
    gym_id: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    frame_skip: int = DEFAULT_FRAME_SKIP
    no_ops: int = 0
    source: ObjectSource = "pixels"
    bundle: str | None = None
    schema: SlotSchema | None = None
    class_labels: ClassLabels | None = None

    def __post_init__(self) -> None:
        check_int("frame_skip", self.frame_skip, 1, 1000)
        check_int("no_ops", self.no_ops, 0, 1000)
        check_choice("source", self.source, SOURCES)

    @classmethod
    def of_game(cls, game: str, **fields: Any) -> "EnvDescription":
        """`ALE/<game>-v5`, or the registered env of that id. `with_objects` adds its objects."""
        return cls(game=game, gym_id=f"ALE/{game}-v5" if is_ale_game(game) else game, **fields)

    def with_objects(
        self,
        source: ObjectSource | None = None,
        bundle: BundleName = None,
        features: Sequence[str] | None = None,
        classes: Classes | None = None,
    ) -> "EnvDescription":
        """The same game with other objects, and the schema that they really have. What is left out stays."""
        folder = self.bundle if bundle is None else stored_bundle(self.game, bundle)
        changed = replace(self, source=source or self.source, bundle=folder)
        if folder != self.bundle and (place := changed.bundle_folder):
            changed = replace(changed, schema=self._schema_in(place))
        view = {name: own for name, own in (("features", features), ("classes", classes)) if own is not None}
        own = changed._own_bundle()
        with closing(changed.make(**view)) as env:
            return replace(changed, schema=env.schema, class_labels=class_labels(own, env.schema) if own else None)

    def holding_player(self, steps: int) -> "EnvDescription":
        """With that `hold` for the class that has the player's role."""
        if self.schema is None or self.schema.player_slot is None:
            raise ValueError(f"No class of {self.game} has the role player. Leave out player_hold.")
        kinds = [replace(kind, hold=steps) if kind.role == "player" else kind for kind in self.schema.classes]
        return replace(self, schema=self.schema.with_classes(kinds))

    def with_present_names(self) -> "EnvDescription":
        """With the names that its classes have since got in its bundle."""
        if self.schema is None or (bundle := self._own_bundle()) is None:
            return self
        return replace(self, schema=named_as_in(bundle, self.schema, self.class_labels))

    def _schema_in(self, bundle: str | os.PathLike[str]) -> SlotSchema | None:
        """With the names that its classes have in another bundle."""
        if self.schema is None or bundle == NO_BUNDLE:
            return self.schema
        bundle_path(bundle)
        return named_as_in(load_bundle(bundle, device="cpu"), self.schema, self.labels)

    @property
    def labels(self) -> ClassLabels | None:
        """Those of its classes in its bundle, shipped or not. None if that does not have them all."""
        if self.bundle is None and (folder := self.bundle_folder) and self.schema:
            labels = class_labels(load_bundle(folder, device="cpu"), self.schema)
            return labels if all(labels) else None
        return self.class_labels

    def _own_bundle(self) -> Bundle | None:
        is_there = self.bundle not in (None, NO_BUNDLE) and Path(self.bundle, "bundle.json").is_file()
        return load_bundle(Path(str(self.bundle)), device="cpu") if is_there else None

    @property
    def is_atari(self) -> bool:
        return self.gym_id == f"ALE/{self.game}-v5"

    @property
    def bundle_folder(self) -> Path | None:
        """None if there is no bundle."""
        if self.bundle is None:
            return shipped("bundle").get(self.game)
        return None if self.bundle == NO_BUNDLE else Path(self.bundle)

    @property
    def default_source(self) -> ObjectSource:
        """Pixels, unless no bundle can fill the slots."""
        if self.source == "pixels" or self.schema is None or self.bundle not in (None, NO_BUNDLE):
            return "pixels"
        folder = self.bundle_folder
        twin = load_bundle(folder, device="cpu").twin if folder else None
        return "pixels" if twin and set(self.schema.class_names) <= set(twin.complete.schema.class_names) else "ram"

    def make(self, **options: Any) -> BaseObjectWrapper:
        """The env as it is in training. `options` are the wrapper's."""
        return self.wrap(self.frames(), self.source, "cpu", **options)

    def frames(self, variant: str | Sequence[str] = (), **changes: Any) -> gym.Env:
        """The env without objects. `variant` names HackAtari's modifications, and `changes` go to `gym.make`."""
        options = {**self.options, **changes}
        if not self.is_atari:
            if self.gym_id not in gym.registry:
                raise ValueError(
                    f"This agent learned in {self.game}, which Gymnasium cannot make by name here. Make it yourself "
                    f"and call agent.make_env(env=...), or {IMPORT_HINT}."
                )
            if variant:
                raise ValueError(f"Only ALE games have variants, and this agent plays {self.game}. Leave it out.")
            return make_visible(self.gym_id, **options)
        mode, difficulty = options.pop("mode", None), options.pop("difficulty", None)
        skip, variants = options.pop("frameskip", self.frame_skip), [variant] if isinstance(variant, str) else variant
        if variants or mode is not None or difficulty is not None:
            env = make_variant(self.game, mode, difficulty, variants, skip, **options)
        else:
            env = make_frame_env(self.game, frameskip=skip, **options)
        return NoopReset(env, self.no_ops) if self.no_ops else env

    def wrap(self, frames: gym.Env, source: ObjectSource, device: str = "auto", **options: Any) -> BaseObjectWrapper:
        """`frames` with the agent's vectors. `options` are the wrapper's, and replace the stored ones."""
        check_choice("source", source, SOURCES)
        bundle = options.pop("bundle", None) or self._present_bundle()
        options = self.view(bundle) | options
        try:
            if source == "pixels":
                return MOCObjectWrapper(frames, bundle, device=device, **options)
            return RAMObjectWrapper(frames, bundle=bundle, **options)
        except MissingClasses as error:
            if self.schema is None:
                raise
            raise ValueError(f"This {self.game} agent does not fit the env. {error}") from error

    def view(self, bundle: BundleName = None) -> dict[str, Any]:
        """The keywords with which a wrapper gives the agent's vectors, with its own bundle or this one."""
        schema = self.schema if bundle is None or bundle == self.bundle else self._schema_in(bundle)
        return {} if schema is None else view_of(schema)

    def _present_bundle(self) -> str | None:
        if self.bundle not in (None, NO_BUNDLE) and not Path(self.bundle, "bundle.json").is_file():
            raise FileNotFoundError(
                f"This agent was trained with the bundle in {self.bundle}, which is gone. Name its new place with "
                "bundle= or --bundle."
            )
        return self.bundle

    def to_dict(self, folder: Path) -> dict[str, Any]:
        """As JSON values, for the agent in `folder`."""
        fields = vars(self) | {"options": dict(self.options), "schema": self.schema and self.schema.to_dict()}
        is_own = self.bundle not in (None, NO_BUNDLE) and Path(self.bundle).anchor == folder.resolve().anchor
        return fields | {"relative_bundle": os.path.relpath(str(self.bundle), folder.resolve()) if is_own else None}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], folder: Path) -> "EnvDescription":
        """What `to_dict` gave. The agent and its bundle may have been moved or copied together since."""
        own = {**fields, "schema": fields["schema"] and SlotSchema.from_dict(fields["schema"])}
        if (relative := own.pop("relative_bundle")) and (folder.resolve() / relative / "bundle.json").is_file():
            own["bundle"] = str((folder.resolve() / relative).resolve())
        return cls(**own)


def stored_bundle(game: str, name: BundleName) -> str | None:
    """A bundle's name in a form that holds from any working directory, and for a shipped one on any machine."""
    if name is None or name == NO_BUNDLE:
        return name and NO_BUNDLE
    bundle_path(name)
    folder, own = find_bundle(name).resolve(), shipped("bundle").get(game)
    return None if own and folder == own.resolve() else str(folder)


def training_source(game: str, bundle: BundleName) -> ObjectSource:
    """RAM, unless only pixels can fill the bundle's slots."""
    has_bundle = bundle is not None or game in shipped("bundle")
    return "pixels" if not is_ale_game(game) or (has_bundle and not has_twin(game, bundle)) else "ram"


def action_names_of(env: gym.Env) -> tuple[str, ...]:
    """ALE's; another env's actions are numbered."""
    if not isinstance(space := env.action_space, gym.spaces.Discrete) or space.start:
        raise ValueError(
            f"Our agents need discrete actions that count from 0, but the env has {space}. Choose a few of its actions "
            "with gymnasium.wrappers.TransformAction."
        )
    names = env.get_wrapper_attr("get_action_meanings")() if env.has_wrapper_attr("get_action_meanings") else ()
    return tuple(names if len(names) == space.n else (f"action {number}" for number in range(space.n)))
