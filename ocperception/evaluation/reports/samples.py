"""The frames and sprites that a bundle's report shows, stored so that it can follow an edit of the classes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.data.dataset import STACK, Stacks
from ocperception.formats.files import FormatError, blame, check_version, write_atomically
from ocperception.formats.fingerprints import fingerprint
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.classifier import Classifier

FILE_NAME = "report-samples.safetensors"
FORMAT_VERSION = 1
COMMON_APPEARANCES = 60
"""Kept of each class, beside a few rarer ones."""
_RARE_APPEARANCES = 12
_SHOWN = 12
_FRAMES = 400
_OVERLAYS = 6


@dataclass(frozen=True)
class ReportSamples:
    """Classes are numbered as training found them. An appearance is one distinct encoding; the commonest come first."""

    frames: np.ndarray
    objects_a_frame: np.ndarray
    """(classes,)"""
    classes: np.ndarray
    """(appearances,)"""
    counts: np.ndarray
    encodings: np.ndarray
    sprites: list[np.ndarray]

    @classmethod
    def take(cls, bundle: Bundle, stacks: Stacks) -> "ReportSamples":
        names, runtime = bundle.ridge.names, bundle.runtime()
        classifier = Classifier(bundle.ridge, Game("", SlotSchema(dict.fromkeys(names, 1)), bundle.spec.playfield))
        indices = np.unique(np.linspace(0, len(stacks) - 1, _FRAMES).astype(int)).tolist()
        counts: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
        sprites: dict[bytes, np.ndarray] = {}
        for index in indices:
            frame = stacks[index][index % STACK]
            found = classifier.label(runtime.propose_one(frame))
            assert found.encodings is not None
            boxes = (found.boxes.round() + np.array([-1, -1, 1, 1])).clip(0).astype(int).tolist()
            for (x0, y0, x1, y1), label, encoding in zip(boxes, found.labels.tolist(), found.encodings, strict=True):
                counts[label][appearance := encoding.tobytes()] += 1
                if appearance not in sprites:
                    sprites[appearance] = frame[y0:y1, x0:x1].copy()
        kept = [
            (count, kind, appearance) for kind, name in enumerate(names) for appearance, count in _thinned(counts[name])
        ]
        kept.sort(key=lambda row: -row[0])
        shown = indices[len(indices) // (2 * _OVERLAYS) :: max(1, len(indices) // _OVERLAYS)][:_OVERLAYS]
        encodings = np.frombuffer(b"".join(appearance for _, _, appearance in kept), np.float32)
        return cls(
            frames=np.stack([stacks[index][index % STACK] for index in shown]),
            objects_a_frame=np.array([counts[name].total() / len(indices) for name in names]),
            classes=np.array([kind for _, kind, _ in kept], np.int64),
            counts=np.array([count for count, _, _ in kept], np.int64),
            encodings=encodings.reshape(len(kept), bundle.ridge.examples.shape[1]),
            sprites=[sprites[appearance] for _, _, appearance in kept],
        )

    def shown(self, kind: int) -> np.ndarray:
        """The appearances of a found class that the report shows: the commonest, then some of the rarer ones."""
        common, rest = np.split(np.flatnonzero(self.classes == kind), [_SHOWN // 2])
        return np.append(common, rest[:: max(1, 2 * len(rest) // _SHOWN)][: _SHOWN // 2])

    def save(self, bundle: Bundle, folder: Path) -> None:
        arrays = {name: own for name, own in vars(self).items() if name != "sprites"}
        arrays |= {f"sprite.{index}": sprite for index, sprite in enumerate(self.sprites)}
        facts = {"format_version": str(FORMAT_VERSION), "classifier": _owner(bundle)}
        write_atomically(folder / FILE_NAME, safetensors.numpy.save(arrays, facts))

    @classmethod
    def load(cls, bundle: Bundle, folder: Path) -> "ReportSamples | None":
        """None if the folder has none of this bundle."""
        if not (path := folder / FILE_NAME).exists():
            return None
        try:
            with blame(path), safetensors.safe_open(path, "np") as file:
                check_version(path, int(file.metadata()["format_version"]), FORMAT_VERSION)
                if file.metadata()["classifier"] != _owner(bundle):
                    return None
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                sprites = [arrays.pop(f"sprite.{index}") for index in range(len(arrays["counts"]))]
                return cls(**arrays, sprites=sprites)
        except safetensors.SafetensorError as error:
            raise FormatError(f"{path} is cut off or altered ({error}). Delete it; only the report uses it.") from error


def _thinned(counts: Counter[bytes]) -> list[tuple[bytes, int]]:
    appearances = counts.most_common()
    rare = appearances[COMMON_APPEARANCES:]
    return appearances[:COMMON_APPEARANCES] + rare[:: max(1, len(rare) // _RARE_APPEARANCES)][:_RARE_APPEARANCES]


def _owner(bundle: Bundle) -> str:
    return fingerprint(bundle.ridge.names, bundle.ridge.tensors())
