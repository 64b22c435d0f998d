"""A trained detector with its classifier and schema, and the folder that stores them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import safetensors.numpy

from ocperception.core.architecture import ARCHITECTURES, ModelSettings, SpaceSettings
from ocperception.core.checks import check_int
from ocperception.core.detections import Detections
from ocperception.core.files import FormatError, blame, read_manifest
from ocperception.core.fingerprints import fingerprint
from ocperception.core.games import Game
from ocperception.core.interrupts import interruptible
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.core.shrink import Shrink
from ocperception.core.store import find_folder, read_weights, write_with_weights
from ocperception.perception.calibration import Calibration
from ocperception.perception.classifier import Classifier, Ridge
from ocperception.perception.cpu.runtime import CpuRuntime
from ocperception.perception.cpu.weights import PackedWeights, pack_weights
from ocperception.perception.detector import FrameDetector, Runtime
from ocperception.perception.devices import TORCH_CPU, TUNED_CPU, resolve_device, torch_device
from ocperception.perception.health import Sight

FORMAT_VERSION = 1


def _by_fields(instance: Any) -> tuple[Any, ...]:
    """A `__reduce__` that leaves caches behind: the kernels need arrays that are aligned and writable."""
    return type(instance), tuple(getattr(instance, own.name) for own in fields(instance))


@dataclass(frozen=True, eq=False)
class Network:
    """A trained model, as arrays."""

    settings: ModelSettings
    tensors: dict[str, np.ndarray] = field(repr=False)

    @classmethod
    def of(cls, model: Any) -> "Network":
        return cls(model.settings, {name: own.cpu().contiguous().numpy() for name, own in model.state_dict().items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return _by_fields(self)

    @property
    def architecture(self) -> str:
        return next(name for name, kind in ARCHITECTURES.items() if isinstance(self.settings, kind))

    @cached_property
    def packed(self) -> PackedWeights | None:
        """None for a network that the tuned path does not serve. Packing checks the tensors against the settings."""
        served = isinstance(self.settings, SpaceSettings) and not self.settings.pixel_channels
        return pack_weights(self.tensors, self.settings) if served else None  # type: ignore[arg-type]

    def runtime(self, frame_size: tuple[int, int], area: tuple[int, int, int, int], device: str = TUNED_CPU) -> Runtime:
        """A new runtime. On the tuned path it is fastest on consecutive frames, and serves one thread."""
        if device == TUNED_CPU and self.packed is not None:
            return CpuRuntime(self.packed, self.settings, frame_size, area)  # type: ignore[arg-type]
        from ocperception.perception.torch_runtime import TorchRuntime

        return TorchRuntime(self.tensors, self.settings, frame_size, area, torch_device(device))


_LOADED: WeakValueDictionary[tuple[str, ModelSettings], Network] = WeakValueDictionary()
"""Envs that use the same weights share them, in memory and in the processor's caches."""


class _Stream:
    def __init__(self, bundle: "Bundle") -> None:
        self._bundle = bundle
        self.runtime, self.classifier, self.shrink = bundle.runtime(), bundle.classifier, bundle.shrink

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bundle,)  # What a runtime remembers never changes a result.

    def sight(self, frame: np.ndarray) -> Sight:
        if self._bundle.device != TUNED_CPU:
            return self._bundle.sights(frame[None])[0]
        return self.classifier.sight(self.runtime.propose_one(self.shrink(frame)))

    def objects(self, frame: np.ndarray) -> Detections:
        return self.sight(frame).objects


@dataclass(frozen=True, eq=False)
class Bundle:
    """Get one from `load_bundle`."""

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
    has_ram_names: bool = True
    """Whether the classes that training found are the RAM's, so that there is a twin."""
    variant: dict[str, int] = field(default_factory=dict)
    """The ALE mode and difficulty that it was made for, where they are not the defaults."""
    device: str = TUNED_CPU
    include: tuple[str, ...] = ()
    """The optional classes that it reports."""
    calibration: Calibration | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _by_fields(self)

    @property
    def game(self) -> str:
        return self.spec.name

    @cached_property
    def schema(self) -> SlotSchema:
        own = self.spec.including(self.include).schema
        return SlotSchema(own.classes, self.shrink.frame_size, own.features)

    @cached_property
    def limits(self) -> Calibration:
        return self.calibration or Calibration.assumed(self.spec, self.ridge.names, self.scores)

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self.ridge, self.spec.including(self.include), self.limits, self.shrink.factor)

    @cached_property
    def network_classifier(self) -> Classifier:
        """For the frames of a data set: all classes, in the network's pixels."""
        return Classifier(self.ridge, self.spec.complete, self.limits)

    @property
    def unseen_classes(self) -> list[str]:
        """Those of which training found no example."""
        complete = self.spec.complete
        seen = {complete.renamed(name) for name in self.ridge.names if self.provenance["examples"][name]}
        return [name for name in complete.schema.class_names if name not in seen]

    @property
    def fingerprint(self) -> str:
        """Equal for bundles that see alike, wherever they lie and however they were made."""
        spec = self.spec
        facts = spec.schema.to_dict(), [asdict(kind) for kind in spec.optional], spec.playfield, spec.flickers
        names = [spec.complete.renamed(name) for name in self.ridge.names]
        return fingerprint([facts, names, asdict(self.shrink)], {**self.network.tensors, **self.ridge.tensors()})

    def including(self, names: Sequence[str]) -> "Bundle":
        self.spec.including(names)  # Refuses unknown names.
        return replace(self, include=tuple(names))

    @cached_property
    def _shared_runtime(self) -> Runtime:
        return self.network.runtime(self.shrink.size, self.spec.playfield, self.device)

    def runtime(self) -> Runtime:
        """For one stream of frames. Torch keeps nothing between frames, so there all streams share one."""
        if self.device != TUNED_CPU:
            return self._shared_runtime
        return self.network.runtime(self.shrink.size, self.spec.playfield)

    @interruptible
    def perceive(self, frames: np.ndarray) -> list[Detections]:
        """The named objects of each uint8 RGB frame of (B, H, W, 3), without the HUD. It keeps no state."""
        return [sight.objects for sight in self.sights(frames)]

    def sights(self, frames: np.ndarray) -> list[Sight]:
        frames = np.asarray(frames)
        height, width = self.schema.frame_size
        if frames.dtype != np.uint8 or frames.shape[1:] != (height, width, 3):
            hint = " For one frame, pass frame[None]." if frames.ndim == 3 else ""
            raise ValueError(
                f"Expected uint8 RGB frames of shape (B, {height}, {width}, 3); "
                f"got {frames.dtype} of shape {frames.shape}.{hint}"
            )
        frames = self.shrink(frames)
        if self.device == TUNED_CPU:
            return [self.classifier.sight(proposals) for proposals in self.runtime().propose(frames)]
        found = self._shared_runtime.propose_and_classify(frames, self.ridge)  # type: ignore[attr-defined]
        return [self.classifier.sight(proposals, choices) for proposals, choices in found]

    def stream(self) -> FrameDetector:
        """A function of one frame, which is fastest on a single env's consecutive frames."""
        return _Stream(self).objects

    def sight_stream(self) -> Callable[[np.ndarray], Sight]:
        """`stream`, with what the health signal needs."""
        return _Stream(self).sight

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        manifest = {
            "format_version": FORMAT_VERSION,
            "game": self.game,
            "architecture": self.network.architecture,
            "settings": asdict(self.network.settings),
            "schema": self.spec.schema.to_dict(),
            "optional": [asdict(kind) for kind in self.spec.optional],
            "found_classes": self.ridge.names,
            "renames": dict(self.spec.renames),
            "has_ram_names": self.has_ram_names,
            "shrink": asdict(self.shrink),
            "variant": self.variant,
            "playfield": self.spec.playfield,
            "flickers": self.spec.flickers,
            "frame_skip": self.frame_skip,
            "provenance": self.provenance,
            "scores": self.scores,
            "calibration": self.calibration and asdict(self.calibration),
        }
        tensors = {**self.network.tensors, **self.ridge.tensors()}
        # safetensors stores an array's memory as it lies, whatever its strides.
        weights = safetensors.numpy.save({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()})
        write_with_weights(Path(folder), "bundle", manifest, weights, overwrite)


_ENTRY_TYPES = {
    "game": str,
    "flickers": bool,
    "has_ram_names": bool,
    "found_classes": list,
    **dict.fromkeys(("renames", "variant", "provenance", "scores"), dict),
}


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


def find_bundle(name_or_folder: str | os.PathLike[str]) -> Path:
    return find_folder(name_or_folder, "bundle", "ocperception train {game} --out DIR")


def load_bundle(name_or_folder: str | os.PathLike[str], *, device: str = "auto", include: Sequence[str] = ()) -> Bundle:
    """A shipped bundle by its game's name, or the bundle in a folder. `include` names optional classes to report."""
    folder = find_bundle(name_or_folder)
    path = folder / "bundle.json"
    manifest = read_manifest(path, FORMAT_VERSION)
    device = resolve_device(device)
    with blame(path):
        if manifest["architecture"] not in ARCHITECTURES:
            raise ValueError(f"this release has no architecture {manifest['architecture']!r}; upgrade ocperception")
        settings = ARCHITECTURES[manifest["architecture"]](**manifest["settings"])
        schema = SlotSchema.from_dict(manifest["schema"])
        x0, y0, x1, y1 = (
            check_int("a playfield edge", edge, 0, side)
            for edge, side in zip(manifest["playfield"], schema.frame_size[::-1] * 2, strict=True)
        )
        if x0 >= x1 or y0 >= y1:
            raise ValueError(f"the playfield must be x0, y0, x1, y1 with x0 < x1 and y0 < y1; got {[x0, y0, x1, y1]}")
        for key, kind in _ENTRY_TYPES.items():
            if not isinstance(manifest[key], kind):
                raise ValueError(f"{key} must be a {kind.__name__}; got {manifest[key]!r}")
        optional = tuple(ObjectClass(**kind) for kind in manifest["optional"])
        spec = Game(manifest["game"], schema, (x0, y0, x1, y1), manifest["flickers"], optional, manifest["renames"])
        shrink = Shrink(**manifest["shrink"])
        if shrink.size != schema.frame_size:
            raise ValueError(f"shrink gives frames of {shrink.size}, but the schema has {schema.frame_size}")
        try:
            tensors = safetensors.numpy.load(read_weights(folder, manifest))
        except safetensors.SafetensorError as error:
            raise FormatError(f"The weights that {path} names are not a safetensors file: {error}") from error
        ridge = Ridge.pop_from(tensors, manifest["found_classes"], settings.what_dim)
        _check_classes(spec.complete, ridge.names)
        network = _LOADED.setdefault((manifest["weights"]["sha256"], settings), Network(settings, tensors))
        if network.packed is None:
            device = TORCH_CPU if device == TUNED_CPU else device
            network.runtime(shrink.size, spec.playfield, TORCH_CPU)  # Checks the tensors.
        frame_skip = check_int("frame_skip", manifest["frame_skip"], 1, 1000)
        facts = manifest["provenance"], manifest["scores"], manifest["has_ram_names"], manifest["variant"]
        stored = manifest.get("calibration")
        calibration = None if stored is None else Calibration.from_dict(stored, ridge.names)
        bundle = Bundle(spec, network, ridge, shrink, frame_skip, *facts, device, calibration=calibration)
    return bundle.including(include)
