"""A new detector's classes: those that a few RAM labels name, and clusters of all else that it finds."""

import itertools
import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.games import find_game
from ocperception.motion.scenery.console import is_console
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.classifier import Ridge
from ocperception.training.classes.clusters import cluster_appearances, cluster_examples
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.flicker import flicker_frames
from ocperception.training.classes.merging import merge_clusters
from ocperception.training.classes.parts import found_in_parts
from ocperception.training.classes.player import PLAYER, put_player_first
from ocperception.training.classes.playfield import find_playfield
from ocperception.training.classes.ridge import Example, count_examples, fit_ridge
from ocperception.training.classes.roles import outside_play
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.slots import size_slots, trim_slots

_NAMED_SHARE = 0.85
"""Of a cluster. If RAM gives so much of it one name, the rest are that class too, at moments when RAM is off."""


@dataclass(frozen=True, kw_only=True)
class FoundClasses:
    """A detector's classes, with a first classifier that is fitted to a few examples of each."""

    spec: Game
    ridge: Ridge
    kinds: np.ndarray
    """The class of each appearance in the playfield; the number of classes for a reject."""
    has_ram_names: bool
    provenance: dict[str, Any]
    variant: dict[str, int] = field(default_factory=dict)


def classes_from_ram(
    sightings: Sightings, stacks: Stacks, shots: int, seed: int, teacher: MotionTeacher | None = None
) -> FoundClasses:
    """The classes of `RAMObjectWrapper`, and after them, unless the game is checked, those that RAM leaves out."""
    game = find_game(stacks.game)
    spec = game.describe(stacks.frame_size)
    spec = spec if game.checked else replace(spec, playfield=find_playfield(sightings, stacks))
    sightings, names = sightings.within(spec.playfield), spec.complete.schema.class_names
    named = name_appearances(sightings, Labels(stacks), names, shots, seed)
    kinds, examples = named.kinds, named.examples
    if not game.checked:
        kinds = _with_unnamed(sightings, np.where(kinds < len(names), kinds, -1), len(names), stacks, seed)
        if not game.has_module:
            spec = replace(spec, schema=trim_slots(spec.schema, sightings, kinds))
        unnamed = _new_names(kinds.max() + 1 - len(names))
        examples = [one for one in examples if one.kind < len(names)]
        spec = _with_clusters(replace(spec, unnamed=unnamed), names, unnamed, sightings, kinds, stacks, teacher)
        examples += [
            one for one in cluster_examples(sightings, kinds, len(names + unnamed), seed) if one.kind >= len(names)
        ]
        names += unnamed
    return _found(spec, names, sightings, kinds, examples, {"classes": "ram", "labels_read": named.labels_read})


def classes_from_clusters(
    sightings: Sightings, stacks: Stacks, seed: int, teacher: MotionTeacher | None = None
) -> FoundClasses:
    playfield = find_playfield(sightings, stacks)
    sightings = sightings.within(playfield)
    kinds = cluster_appearances(sightings, seed)
    steered = put_player_first(sightings, kinds, stacks.random_actions())
    kinds = merge_clusters(sightings, kinds if steered is None else steered, stacks, steered is not None)
    names = (PLAYER,) * (steered is not None) + _new_names(kinds.max() + (steered is None))
    spec = Game(stacks.game, SlotSchema({names[0]: 1}, stacks.frame_size), playfield)
    spec = _with_clusters(spec, (), names, sightings, kinds, stacks, teacher)
    examples = cluster_examples(sightings, kinds, len(names), seed)
    return _found(spec, names, sightings, kinds, examples, {"classes": "clusters"})


def _with_unnamed(sightings: Sightings, kinds: np.ndarray, named: int, stacks: Stacks, seed: int) -> np.ndarray:
    """`kinds`, in which what has no name, which is -1, has joined a class or a new cluster if it can."""
    clusters = cluster_appearances(sightings, seed)
    votes = np.zeros((clusters.max() + 2, named + 1))
    np.add.at(votes, (clusters, kinds), sightings.counts)
    is_named = votes[:, :-1].max(axis=1) > _NAMED_SHARE * votes.sum(axis=1)
    kinds = np.where((kinds < 0) & (clusters >= 0) & is_named[clusters], votes[:, :-1].argmax(axis=1)[clusters], kinds)
    if (left := kinds < 0).any():
        rest = sightings.only(left[sightings.appearances])
        if (clusters := cluster_appearances(rest, seed, at_least_one=False)).max() >= 0:
            kinds[left] = np.where(clusters < 0, -1, named + merge_clusters(rest, clusters, stacks, False))
    return kinds


def _with_clusters(
    spec: Game,
    named: Sequence[str],
    clusters: Sequence[str],
    sightings: Sightings,
    kinds: np.ndarray,
    stacks: Stacks,
    teacher: MotionTeacher | None,
) -> Game:
    """`spec` with slots for those of the `clusters` that take part in play. `kinds` counts them after the `named`."""
    names = [*named, *clusters]
    in_parts = found_in_parts(sightings, kinds, len(names), stacks, teacher)
    is_left_out = outside_play(sightings, kinds, len(names))
    is_left_out[: max(len(named), 1)] = False
    slots = size_slots(sightings, kinds, names, in_parts)
    kept = [kind for kind, is_out in zip(slots, is_left_out, strict=True) if not is_out and kind.name in clusters]
    turns = flicker_frames(sightings, np.where(np.append(is_left_out, True)[kinds], -1, kinds))
    # Only an emulator gives the frames between two steps. Elsewhere, the tracker has to bridge a flicker.
    kept = [replace(kind, hold=int(turns > 1 and not is_console(stacks.frame_size))) for kind in kept]
    return replace(
        spec,
        schema=spec.schema.with_classes([*(spec.schema.classes if named else ()), *kept]),
        renames=dict.fromkeys(itertools.compress(names, is_left_out)),
        in_parts=tuple(itertools.compress(names, in_parts)),
        flickers=turns > 1,
        turns=max(turns, 2),
    )


def _new_names(count: int) -> tuple[str, ...]:
    letters = (first + second for first in ("", "A") for second in string.ascii_uppercase)
    return tuple(f"Object{own}" for own in itertools.islice(letters, max(count, 0)))


def _found(
    spec: Game,
    names: Sequence[str],
    sightings: Sightings,
    kinds: np.ndarray,
    examples: Sequence[Example],
    made: dict[str, Any],
) -> FoundClasses:
    return FoundClasses(
        spec=spec,
        ridge=fit_ridge(sightings, examples, names),
        kinds=kinds % (len(names) + 1),
        has_ram_names=made["classes"] == "ram",
        provenance=made | {"examples": count_examples(examples, names)},
    )
