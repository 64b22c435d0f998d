"""The two ways in which a new detector gets its classes: from a few RAM labels, or from clusters."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ocperception.core.games import GAMES, Game
from ocperception.core.schema import SlotSchema
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.envs.ram import describe_game
from ocperception.perception.classifier import Ridge
from ocperception.training.classes.clusters import cluster_examples, cluster_looks
from ocperception.training.classes.fewshot import name_looks
from ocperception.training.classes.layout import find_playfield, flickering, size_slots
from ocperception.training.classes.ridge import count_examples, fit_ridge
from ocperception.training.classes.survey import Survey


@dataclass(frozen=True)
class Classes:
    spec: Game
    ridge: Ridge
    kinds: np.ndarray
    """The class of each look in the playfield; the number of classes for a reject."""
    has_ram_names: bool
    provenance: dict[str, Any]
    variant: dict[str, int] = field(default_factory=dict)


def classes_from_ram(survey: Survey, stacks: Stacks, shots: int, seed: int) -> Classes:
    """The schema is that of `RAMObjectWrapper`."""
    spec = describe_game(stacks.game, stacks.frame_size)
    if spec.name not in GAMES:
        spec = replace(spec, playfield=find_playfield(survey, stacks.frame_size))
    survey, names = survey.within(spec.playfield), spec.complete.schema.class_names
    if spec.name not in GAMES:
        spec = replace(spec, flickers=bool(flickering(survey, cluster_looks(survey, seed)).any()))
    named = name_looks(survey, Labels(stacks), names, shots, seed)
    made = {"classes": "ram", "examples": count_examples(named.examples, names), "labels_read": named.labels_read}
    return Classes(spec, fit_ridge(survey, named.examples, names), named.kinds, True, made)


def classes_from_clusters(survey: Survey, stacks: Stacks, seed: int) -> Classes:
    playfield = find_playfield(survey, stacks.frame_size)
    survey = survey.within(playfield)
    kinds = cluster_looks(survey, seed)
    schema = SlotSchema(size_slots(survey, kinds), stacks.frame_size)
    spec = Game(stacks.game, schema, playfield, bool(np.any([kind.hold for kind in schema.classes])))
    examples = cluster_examples(survey, kinds, len(schema.classes), seed)
    made = {"classes": "clusters", "examples": count_examples(examples, schema.class_names)}
    ridge = fit_ridge(survey, examples, schema.class_names)
    return Classes(spec, ridge, kinds % (len(schema.classes) + 1), False, made)
