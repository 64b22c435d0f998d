"""A bundle's folder: what it holds, and how that is written, read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import safetensors.numpy

from ocperception.core.architecture import ARCHITECTURES, ModelSettings
from ocperception.core.checks import check_int
from ocperception.core.games import Game
from ocperception.core.readings import Readings
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.core.shrink import Shrink
from ocperception.formats.files import FormatError, blame, read_manifest
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.formats.upgrades.bundle import FORMAT_VERSION, upgrade_bundle
from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.bundle.network import Network
from ocperception.perception.bundle.small import is_small, pack, unpack
from ocperception.perception.health.calibration import Calibration

MANIFEST = "bundle.json"
_ENTRY_TYPES = {
    "game": str,
    **dict.fromkeys(("small", "flickers", "has_ram_names", "repaired"), bool),
    **dict.fromkeys(("found_classes", "unnamed", "in_parts"), list),
    **dict.fromkeys(("renames", "readings", "variant", "provenance", "scores"), dict),
}
_LOADED: WeakValueDictionary[tuple[str, ModelSettings], Network] = WeakValueDictionary()
"""Envs that use the same weights share them, in memory and in the processor's caches."""


@dataclass(frozen=True, eq=False)
class StoredBundle:
    spec: Game
    """In the network's pixels, which are the frame's unless it is shrunk."""
    network: Network = field(repr=False)
    ridge: Ridge = field(repr=False)
    shrink: Shrink
    frame_skip: int
    provenance: dict[str, Any] = field(repr=False)
    """How it was made: command, seed, settings, data, examples and time."""
    scores: dict[str, Any] = field(repr=False)
    """Measured on the test split of its data set; empty if that has no labels."""
    calibration: Calibration = field(repr=False)
    has_ram_names: bool = True
    """Whether the classes that training found are the RAM's, so that there is a twin."""
    variant: dict[str, int] = field(default_factory=dict)
    """The ALE mode and difficulty that it was made for, where they are not the defaults."""


def write_bundle(stored: StoredBundle, folder: Path, overwrite: bool) -> None:
    small = is_small(stored.network.tensors)
    manifest = {
        "format_version": FORMAT_VERSION,
        "small": small,
        "game": stored.spec.name,
        "architecture": stored.network.architecture,
        "settings": asdict(stored.network.settings),
        "schema": stored.spec.schema.to_dict(),
        "optional": [asdict(kind) for kind in stored.spec.optional],
        "found_classes": stored.ridge.names,
        "unnamed": stored.spec.unnamed,
        "in_parts": stored.spec.in_parts,
        "readings": stored.spec.readings.to_dict(),
        "renames": dict(stored.spec.renames),
        "has_ram_names": stored.has_ram_names,
        "repaired": stored.spec.repaired,
        "shrink": asdict(stored.shrink),
        "variant": stored.variant,
        "playfield": stored.spec.playfield,
        "flickers": stored.spec.flickers,
        "turns": stored.spec.turns,
        "frame_skip": stored.frame_skip,
        "provenance": stored.provenance,
        "scores": stored.scores,
        "calibration": asdict(stored.calibration),
    }
    tensors = {**stored.network.tensors, **stored.ridge.tensors()}
    tensors = pack(tensors) if small else tensors
    # safetensors stores an array's memory as it lies, whatever its strides.
    weights = safetensors.numpy.save({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()})
    write_with_weights(folder, "bundle", manifest, weights, overwrite)


def read_bundle(folder: Path) -> StoredBundle:
    path = folder / MANIFEST
    manifest = read_manifest(path, FORMAT_VERSION)
    with blame(path):
        manifest = {"readings": {}} | upgrade_bundle(manifest)
        if manifest["architecture"] not in ARCHITECTURES:
            raise ValueError(f"this release has no architecture {manifest['architecture']!r}; upgrade ocperception")
        for key, kind in _ENTRY_TYPES.items():
            if not isinstance(manifest[key], kind):
                raise ValueError(f"{key} must be a {kind.__name__}; got {manifest[key]!r}")
        settings = ARCHITECTURES[manifest["architecture"]](**manifest["settings"])
        spec, shrink = _read_game(manifest), Shrink(**manifest["shrink"])
        if shrink.size != spec.schema.frame_size:
            raise ValueError(f"shrink gives frames of {shrink.size}, but the schema has {spec.schema.frame_size}")
        try:
            tensors = safetensors.numpy.load(read_weights(folder, manifest))
        except safetensors.SafetensorError as error:
            raise FormatError(f"The weights that {path} names are not a safetensors file: {error}") from error
        tensors = unpack(tensors) if manifest["small"] else tensors
        ridge = Ridge.pop_from(tensors, manifest["found_classes"], settings.what_dim)
        _check_classes(spec.complete, ridge.names)
        network = _LOADED.setdefault((manifest["weights"]["sha256"], settings), Network(settings, tensors))
        network.runtime(shrink.size, spec.playfield)  # Checks the tensors.
        return StoredBundle(
            spec=spec,
            network=network,
            ridge=ridge,
            shrink=shrink,
            frame_skip=check_int("frame_skip", manifest["frame_skip"], 1, 1000),
            provenance=manifest["provenance"],
            scores=manifest["scores"],
            has_ram_names=manifest["has_ram_names"],
            variant=manifest["variant"],
            calibration=Calibration.from_dict(manifest["calibration"], ridge.names),
        )


def _read_game(manifest: Mapping[str, Any]) -> Game:
    schema = SlotSchema.from_dict(manifest["schema"])
    x0, y0, x1, y1 = (
        check_int("a playfield edge", edge, 0, side)
        for edge, side in zip(manifest["playfield"], schema.frame_size[::-1] * 2, strict=True)
    )
    if x0 >= x1 or y0 >= y1:
        raise ValueError(f"the playfield must be x0, y0, x1, y1 with x0 < x1 and y0 < y1; got {[x0, y0, x1, y1]}")
    optional = tuple(ObjectClass(**kind) for kind in manifest["optional"])
    turns = check_int("turns", manifest["turns"], 2, 4)
    return Game(
        manifest["game"],
        schema,
        (x0, y0, x1, y1),
        manifest["flickers"],
        optional,
        manifest["renames"],
        manifest["repaired"],
        turns,
        tuple(manifest["unnamed"]),
        tuple(manifest["in_parts"]),
        Readings.from_dict(manifest["readings"], schema.frame_size, manifest["found_classes"]),
    )


def _check_classes(spec: Game, found: Sequence[str]) -> None:
    """Refuse a schema that the classifier cannot fill."""
    fix = "Restore the file, and change classes with: ocperception classes FOLDER"
    if len(set(found)) < len(found):
        raise ValueError(f"found_classes repeats a name. {fix}")
    if unfilled := set(spec.schema.class_names) - set(map(spec.renamed, found)):
        raise ValueError(f"the schema has {', '.join(sorted(unfilled))}, which the classifier never reports. {fix}")
    for old, new in spec.renames.items():
        if old not in found or new not in (None, *spec.schema.class_names):
            raise ValueError(f"renames must lead from a found class to one of the schema; got {old}: {new}. {fix}")
