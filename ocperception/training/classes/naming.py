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
from ocperception.training.classes.fewshot import name_appearances, widen_to_named
from ocperception.training.classes.flicker import flicker_frames
from ocperception.training.classes.looks import divide_by_looks
from ocperception.training.classes.merging import merge_clusters
from ocperception.training.classes.parts import found_in_parts
from ocperception.training.classes.player import PLAYER, put_player_first
from ocperception.training.classes.playfield import find_playfield, without_spare_lives
from ocperception.training.classes.ridge import Example, count_examples, fit_ridge
from ocperception.training.classes.roles import outside_play
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.slots import size_slots, trim_slots
from ocperception.training.classes.taught import taught_kinds

_NAMED_SHARE = 0.85
"""Of a cluster. If RAM gives so much of it one name, the rest are that class too, at moments when RAM is off."""
_MOST_FOUND = 80
"""Classes of the classifier, whose size grows with them."""
RARE = "Rare"
"""What is in no cluster. Most of it is the detector's slips, but a table can take a rare thing back in."""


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

    @property
    def merged_kinds(self) -> np.ndarray:
        """`kinds`, with each look as its cluster, and what is left out as a reject."""
        targets = [*map(self.spec.complete.renamed, self.ridge.names), None]
        return np.array([targets.index(own) if own else len(targets) - 1 for own in targets])[self.kinds]


def classes_from_ram(
    sightings: Sightings, stacks: Stacks, shots: int, seed: int, teacher: MotionTeacher | None = None
) -> FoundClasses:
    """The classes of `RAMObjectWrapper`, and after them, unless the game is checked, those that RAM leaves out."""
    game = find_game(stacks.game)
    spec = game.describe(stacks.frame_size)
    labels, read = Labels(stacks), 0
    if not game.checked:
        playfield = find_playfield(sightings, stacks)
        playfield, read = widen_to_named(playfield, sightings, labels, spec.schema, seed)
        spec = replace(spec, playfield=playfield)
    sightings, names = sightings.within(spec.playfield), spec.complete.schema.class_names
    named = name_appearances(sightings, labels, names, shots, seed)
    made = {"classes": "ram", "labels_read": read + named.labels_read}
    if game.checked:
        return _found(spec, names, sightings, named.kinds, named.examples, made)
    kinds = _with_unnamed(sightings, np.where(named.kinds < len(names), named.kinds, -1), len(names), stacks, seed)
    spec = spec if game.has_module else replace(spec, schema=trim_slots(spec.schema, sightings, kinds))
    clusters = _letters(kinds.max() + 1 - len(names))
    spec, found, kinds = _with_clusters(spec, names, clusters, sightings, kinds, stacks, teacher, seed)
    examples = [one for one in named.examples if one.kind < len(names)]
    examples += [one for one in cluster_examples(sightings, kinds, len(found), seed) if one.kind >= len(names)]
    return _found(replace(spec, unnamed=found[len(names) :]), found, sightings, kinds, examples, made)


def classes_from_clusters(
    sightings: Sightings, stacks: Stacks, seed: int, teacher: MotionTeacher | None = None
) -> FoundClasses:
    playfield = find_playfield(sightings, stacks)
    sightings = sightings.within(playfield)
    kinds, has_player = _clustered(sightings, stacks, seed, teacher)
    if has_player:
        players = sightings.only(kinds[sightings.appearances] == 0)
        if (narrower := without_spare_lives(playfield, players, stacks.frame_size[0])) != playfield:
            playfield, sightings = narrower, sightings.within(narrower)
            kinds, has_player = _clustered(sightings, stacks, seed, teacher)
    clusters = (PLAYER,) * has_player + _letters(kinds.max() + (not has_player))
    spec = Game(stacks.game, SlotSchema({clusters[0]: 1}, stacks.frame_size), playfield)
    spec, found, kinds = _with_clusters(spec, (), clusters, sightings, kinds, stacks, teacher, seed)
    examples = cluster_examples(sightings, kinds, len(found), seed)
    return _found(spec, found, sightings, kinds, examples, {"classes": "clusters"})


def _clustered(
    sightings: Sightings, stacks: Stacks, seed: int, teacher: MotionTeacher | None
) -> tuple[np.ndarray, bool]:
    """Each appearance's class, and whether the first is the player."""
    if teacher is not None and teacher.source_name == "shapes":
        return taught_kinds(sightings, stacks, teacher, seed)
    kinds = cluster_appearances(sightings, seed)
    steered = put_player_first(sightings, kinds, stacks.random_actions())
    has_player = steered is not None
    return merge_clusters(sightings, kinds if steered is None else steered, stacks, has_player), has_player


def _with_unnamed(sightings: Sightings, kinds: np.ndarray, named: int, stacks: Stacks, seed: int) -> np.ndarray:
    """`kinds`, in which what has no name, which is -1, has joined a class or a new cluster if it can."""
    clusters = cluster_appearances(sightings, seed)
    votes = np.zeros((clusters.max() + 2, named + 1))
    np.add.at(votes, (clusters, kinds), sightings.counts)
    is_named = votes[:, :-1].max(axis=1) > _NAMED_SHARE * votes.sum(axis=1)
    # Only scraps join. A whole look that RAM never names, such as an enemy's shots, is a kind of its own.
    looks = divide_by_looks(sightings, clusters, 0, _MOST_FOUND, seed) * (clusters.max() + 2) + clusters + 1
    is_scrap = (np.bincount(looks, sightings.counts * (kinds < 0)) < np.bincount(looks, sightings.counts) / 2)[looks]
    joins = (kinds < 0) & (clusters >= 0) & is_named[clusters] & is_scrap
    kinds = np.where(joins, votes[:, :-1].argmax(axis=1)[clusters], kinds)
    if (left := kinds < 0).any():
        rest = sightings.only(left[sightings.appearances])
        if (clusters := cluster_appearances(rest, seed, at_least_one=False)).max() >= 0:
            kinds[left] = np.where(clusters < 0, -1, named + merge_clusters(rest, clusters, stacks, False))
    return kinds


def _with_clusters(
    spec: Game,
    named: tuple[str, ...],
    clusters: tuple[str, ...],
    sightings: Sightings,
    kinds: np.ndarray,
    stacks: Stacks,
    teacher: MotionTeacher | None,
    seed: int,
) -> tuple[Game, tuple[str, ...], np.ndarray]:
    """`spec` with slots for the `clusters` that take part in play, which `kinds` counts after the `named`.

    Also the found classes, in which each further look of a cluster is one more, and the kinds by those.
    """
    names = named + clusters + (RARE,) * bool((kinds < 0).any())
    kinds = np.where(kinds < 0, len(names) - 1, kinds)
    looks = divide_by_looks(sightings, kinds, len(named), _MOST_FOUND - len(named), seed)
    further, numbers = np.unique(np.column_stack([kinds, looks])[looks > 0], axis=0, return_inverse=True)
    fine, parents = kinds.copy(), np.append(np.arange(len(names)), further[:, 0])
    fine[looks > 0] = len(names) + numbers.ravel()
    found = names + tuple(f"{names[kind]}_{look + 1}" for kind, look in further.tolist())

    in_parts = found_in_parts(sightings, fine, len(found), stacks, teacher)
    is_left_out = outside_play(sightings, kinds, len(names)) | (np.array(names) == RARE)
    is_left_out[: max(len(named), 1)] = False
    turns = flicker_frames(sightings, np.where((is_left_out[parents] | in_parts)[fine], -1, kinds))
    slots = size_slots(sightings, kinds, names, np.bincount(parents, in_parts) > 0, turns > 1)
    # Only an emulator gives the frames between two steps. Elsewhere, the tracker has to bridge a flicker.
    hold = int(turns > 1 and not is_console(stacks.frame_size))
    kept = [replace(kind, hold=hold) for kind in itertools.compress(slots, ~is_left_out) if kind.name in clusters]
    targets = {own: None if is_left_out[kind] else names[kind] for own, kind in zip(found, parents, strict=True)}
    spec = replace(
        spec,
        schema=spec.schema.with_classes([*(spec.schema.classes if named else ()), *kept]),
        renames={own: target for own, target in targets.items() if own != target},
        in_parts=tuple(itertools.compress(found, in_parts)),
        flickers=turns > 1,
        turns=max(turns, 2),
    )
    return spec, found, fine


def _letters(count: int) -> tuple[str, ...]:
    return tuple(f"Object{letter}" for letter in string.ascii_uppercase[: max(count, 0)])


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
