"""A trained detector with its classifier and schema, and the folder that stores them."""

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import check_int
from ocperception.core.detections import Detections
from ocperception.core.files import FormatError, blame, read_manifest
from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.core.store import find_folder, read_weights, write_with_weights
from ocperception.perception.classifier import Classifier
from ocperception.perception.cpu.runtime import CpuRuntime
from ocperception.perception.cpu.weights import PackedWeights, pack_weights
from ocperception.perception.detector import Runtime
from ocperception.perception.devices import TUNED_CPU, resolve_device, torch_device

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Network:
    """A trained SPACE, as arrays."""

    settings: SpaceSettings
    tensors: dict[str, np.ndarray] = field(repr=False)

    @cached_property
    def packed(self) -> PackedWeights:
        return pack_weights(self.tensors, self.settings)

    def runtime(self, game: Game, device: str = TUNED_CPU) -> Runtime:
        """A new runtime. On the tuned path it is fastest on consecutive frames, and serves one thread."""
        if device == TUNED_CPU:
            return CpuRuntime(self.packed, self.settings, game.schema.frame_size, game.playfield)
        from ocperception.perception.torch_runtime import TorchRuntime

        return TorchRuntime(self.tensors, self.settings, game.schema.frame_size, game.playfield, torch_device(device))


@dataclass(frozen=True, eq=False)
class Bundle:
    """Get one from `load_bundle`."""

    spec: Game
    network: Network = field(repr=False)
    classifier: Classifier = field(repr=False)
    frame_skip: int
    provenance: dict[str, Any] = field(repr=False)
    """How it was made: command, seed, settings, data, examples and time."""
    scores: dict[str, Any] = field(repr=False)
    """Measured on the test split of its data set."""
    device: str = TUNED_CPU

    @property
    def game(self) -> str:
        return self.spec.name

    @property
    def schema(self) -> SlotSchema:
        return self.spec.schema

    @cached_property
    def _shared_runtime(self) -> Runtime:
        return self.network.runtime(self.spec, self.device)

    def runtime(self) -> Runtime:
        """For one stream of frames. Torch keeps nothing between frames, so there all streams share one."""
        return self.network.runtime(self.spec) if self.device == TUNED_CPU else self._shared_runtime

    def perceive(self, frames: np.ndarray) -> list[Detections]:
        """The named objects of each uint8 RGB frame of (B, H, W, 3), without the HUD. It keeps no state."""
        frames = np.asarray(frames)
        height, width = self.schema.frame_size
        if frames.dtype != np.uint8 or frames.shape[1:] != (height, width, 3):
            hint = " For one frame, pass frame[None]." if frames.ndim == 3 else ""
            raise ValueError(
                f"Expected uint8 RGB frames of shape (B, {height}, {width}, 3); "
                f"got {frames.dtype} of shape {frames.shape}.{hint}"
            )
        return [self.classifier.label(proposals) for proposals in self.runtime().propose(frames)]

    def save(self, folder: str | os.PathLike[str]) -> None:
        manifest = {
            "format_version": FORMAT_VERSION,
            "game": self.game,
            "architecture": "space",
            "settings": asdict(self.network.settings),
            "schema": self.schema.to_dict(),
            "playfield": self.spec.playfield,
            "flickers": self.spec.flickers,
            "frame_skip": self.frame_skip,
            "provenance": self.provenance,
            "scores": self.scores,
        }
        tensors = {**self.network.tensors, **self.classifier.tensors()}
        # safetensors stores an array's memory as it lies, whatever its strides.
        weights = safetensors.numpy.save({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()})
        write_with_weights(Path(folder), "bundle", manifest, weights)


def load_bundle(name_or_folder: str | os.PathLike[str], *, device: str = "auto") -> Bundle:
    """A shipped bundle by its game's name, or the bundle in a folder."""
    folder = find_folder(name_or_folder, "bundle", "ocperception train {game} --out DIR")
    path = folder / "bundle.json"
    manifest = read_manifest(path, FORMAT_VERSION)
    device = resolve_device(device)
    with blame(path):
        if manifest["architecture"] != "space":
            raise ValueError(f"this release has no architecture {manifest['architecture']!r}; upgrade ocperception")
        settings, schema = SpaceSettings(**manifest["settings"]), SlotSchema.from_dict(manifest["schema"])
        x0, y0, x1, y1 = (
            check_int("a playfield edge", edge, 0, side)
            for edge, side in zip(manifest["playfield"], schema.frame_size[::-1] * 2, strict=True)
        )
        spec = Game(str(manifest["game"]), schema, (x0, y0, x1, y1), flickers=bool(manifest["flickers"]))
        try:
            tensors = safetensors.numpy.load(read_weights(folder, manifest))
        except safetensors.SafetensorError as error:
            raise FormatError(f"The weights that {path} names are not a safetensors file: {error}") from error
        classifier = Classifier.pop_from(tensors, schema.class_names, settings.what_dim, spec.playfield)
        network = Network(settings, tensors)
        _ = network.packed  # Packing checks the tensors against the settings.
        frame_skip = check_int("frame_skip", manifest["frame_skip"], 1, 1000)
        return Bundle(spec, network, classifier, frame_skip, manifest["provenance"], manifest["scores"], device)
