"""The two ways in which a new detector gets its classes: from a few RAM labels, or from clusters."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.games import find_game
from ocperception.perception.bundle.classifier import Ridge
from ocperception.training.classes.clusters import cluster_appearances, cluster_examples
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.merging import merge_clusters
from ocperception.training.classes.player import put_player_first
from ocperception.training.classes.playfield import find_playfield
from ocperception.training.classes.ridge import count_examples, fit_ridge
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.slots import flickering, size_slots, trim_slots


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


def classes_from_ram(sightings: Sightings, stacks: Stacks, shots: int, seed: int) -> FoundClasses:
    """The schema is that of `RAMObjectWrapper`, but for the large classes of a game without a module."""
    game = find_game(stacks.game)
    spec, labels = game.describe(stacks.frame_size), Labels(stacks)
    if not game.checked:
        spec = replace(spec, playfield=find_playfield(sightings, stacks))
    sightings, names = sightings.within(spec.playfield), spec.complete.schema.class_names
    if not game.checked:
        spec = replace(spec, flickers=bool(flickering(sightings, cluster_appearances(sightings, seed)).any()))
    named = name_appearances(sightings, labels, names, shots, seed)
    if not game.has_module:
        spec = replace(spec, schema=trim_slots(spec.schema, sightings, named.kinds, spec.flickers))
    made = {"classes": "ram", "examples": count_examples(named.examples, names), "labels_read": named.labels_read}
    ridge = fit_ridge(sightings, named.examples, names)
    return FoundClasses(spec=spec, ridge=ridge, kinds=named.kinds, has_ram_names=True, provenance=made)


def classes_from_clusters(sightings: Sightings, stacks: Stacks, seed: int) -> FoundClasses:
    playfield = find_playfield(sightings, stacks)
    sightings = sightings.within(playfield)
    kinds = cluster_appearances(sightings, seed)
    steered = put_player_first(sightings, kinds, stacks.random_actions())
    kinds = merge_clusters(sightings, kinds if steered is None else steered, stacks, steered is not None)
    schema = SlotSchema(size_slots(sightings, kinds, steered is not None), stacks.frame_size)
    spec = Game(stacks.game, schema, playfield, bool(np.any([kind.hold for kind in schema.classes])))
    examples = cluster_examples(sightings, kinds, len(schema.classes), seed)
    made = {"classes": "clusters", "examples": count_examples(examples, schema.class_names)}
    ridge = fit_ridge(sightings, examples, schema.class_names)
    kinds = kinds % (len(schema.classes) + 1)
    return FoundClasses(spec=spec, ridge=ridge, kinds=kinds, has_ram_names=False, provenance=made)
