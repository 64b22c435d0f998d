"""A trained detector with its classifier and schema."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.core.shrink import Shrink
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.store import find_folder
from ocperception.formats.upgrades.bundle import assumed_turns, class_facts, schema_facts
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.classifier import Classifier
from ocperception.perception.bundle.storage import StoredBundle, read_bundle, write_bundle
from ocperception.perception.detector import FrameDetector
from ocperception.perception.runtimes import Placement, Runtime, View, place
from ocperception.perception.runtimes.fastest import FastestRuntime, Timings

_CPU = Placement("tuned", "cpu")
_LEAST_F_SCORE = 50


@dataclass(frozen=True, eq=False)
class Bundle(StoredBundle):
    """A detector, its classifier and its schema. Get one from `load_bundle`, `train_bundle` or `adapt_bundle`.

    Attributes:
        frame_skip: That of the play which it was made for.
        provenance: How it was made: command, seed, settings, data and examples.
        scores: Measured on the test split of its data set; empty if that has no labels.
    """

    placement: Placement = _CPU
    include: tuple[str, ...] = ()
    """The optional classes that it reports."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Caches stay behind: the kernels need arrays that are aligned and writable.
        return type(self), tuple(getattr(self, own.name) for own in fields(self))

    @property
    def game(self) -> str:
        """Its name."""
        return self.spec.name

    @property
    def device(self) -> str:
        """Where it runs, such as "cpu" or "cuda". Under "auto", where the latest batch ran."""
        return self._timings.device if self._timings else self.placement.name

    @cached_property
    def _timings(self) -> Timings | None:
        """Kept here since `perceive` takes a new runtime each time. A copy, which may be elsewhere, starts afresh."""
        return Timings() if self.placement.runtime == "fastest" else None

    @cached_property
    def schema(self) -> SlotSchema:
        """The classes that it reports, and their slots."""
        own = self.spec.including(self.include).schema
        return SlotSchema(own.classes, self.shrink.frame_size, own.chosen_features, own.slot_order)

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self.ridge, self.spec.including(self.include), self.calibration, self.shrink.factor)

    @cached_property
    def network_classifier(self) -> Classifier:
        """For the frames of a data set: all classes, in the network's pixels."""
        return Classifier(self.ridge, self.spec.complete, self.calibration)

    @property
    def unseen_classes(self) -> list[str]:
        """Those of which training found no example."""
        return self._classes_without(name for name in self.ridge.names if self.provenance["examples"][name])

    @property
    def missed_classes(self) -> list[str]:
        """Those that it seldom or never finds: the unseen ones, and those with an F-score under 50."""
        scores = self.scores.get("class_f_scores", {}) | self.scores.get("scenery_f_scores", {})
        seen = (name for name in self.ridge.names if self.provenance["examples"][name])
        return self._classes_without(name for name in seen if scores.get(name, _LEAST_F_SCORE) >= _LEAST_F_SCORE)

    @property
    def pixel_only_classes(self) -> list[str]:
        """Those that RAM does not name."""
        named = self.ridge.names if self.has_ram_names else ()
        return self._classes_without(name for name in named if name not in self.spec.unnamed)

    @cached_property
    def twin(self) -> Game | None:
        """`spec` with only the classes that RAM names, if there are any."""
        spec, unnamed = self.spec, self.pixel_only_classes
        kinds, optional = (
            [own for own in row if own.name not in unnamed] for row in (spec.schema.classes, spec.optional)
        )
        return replace(spec.with_classes(kinds), optional=tuple(optional)) if kinds else None

    def _classes_without(self, found: Iterable[str]) -> list[str]:
        complete = self.spec.complete
        filled = set(map(complete.renamed, found))
        return [name for name in complete.schema.class_names if name not in filled]

    @property
    def fingerprint(self) -> str:
        """Equal for bundles that see alike, wherever they lie and however they were made."""
        spec = self.spec
        facts = schema_facts(spec.schema), [class_facts(kind) for kind in spec.optional], spec.playfield, spec.flickers
        names = [spec.complete.renamed(name) for name in self.ridge.names]
        readings = [spec.readings.to_dict()] if spec.readings else []
        names += [*spec.in_parts]
        turns = [spec.turns] if spec.flickers and spec.turns != assumed_turns(spec.schema) else []
        return fingerprint(
            [facts, names, asdict(self.shrink), *readings, *turns], {**self.network.tensors, **self.ridge.tensors()}
        )

    def including(self, names: Sequence[str]) -> "Bundle":
        """With these optional classes too. One whose slots would stay empty is refused."""
        missed = self.missed_classes if names else []
        offered = tuple(kind for kind in self.spec.optional if kind.name not in missed)
        try:
            replace(self.spec, optional=offered).including(names)
        except ValueError as error:
            if refused := ", ".join(kind.name for kind in self.spec.optional if kind not in offered):
                choice = ", ".join(kind.name for kind in offered) or "nothing"
                raise ValueError(
                    f"From pixels, include for {self.game} can name {choice}; got {names!r}. The bundle seldom or "
                    f"never finds {refused}: for those, use source='ram'."
                ) from error
            raise
        return replace(self, include=tuple(names))

    def for_frames(self, shape: Sequence[int] | None) -> "Bundle":
        """One that was trained on enlarged frames also serves frames of the network's own size.

        `shape` is that of the frames, or of a stack of them. Sizes that do not fit are left for the caller to refuse.
        """
        fits = self.shrink.factor > 1 and tuple(shape or ())[-3:-1] == self.shrink.size
        return replace(self, shrink=Shrink(self.shrink.size)) if fits else self

    def runtime(self, threads: int = 1) -> Runtime:
        """One for a single caller, for frames in the network's pixels."""
        view = View(self.shrink.size, self.spec.playfield)
        if self._timings:
            return FastestRuntime(self.network, view, self.placement.device, threads, self._timings)
        return self.network.runtime(*view, self.placement.name, threads)

    @interruptible
    def perceive(self, frames: np.ndarray) -> list[Detections]:
        """The named objects of each frame, without the HUD. It keeps no state, so the track ids are -1.

        Args:
            frames: uint8 RGB, of shape (B, H, W, 3).
        """
        frames = np.asarray(frames)
        if (fitted := self.for_frames(frames.shape)) is not self:
            return fitted.perceive(frames)
        height, width = self.schema.frame_size
        if frames.dtype != np.uint8 or frames.shape[1:] != (height, width, 3):
            hint = " For one frame, pass frame[None]." if frames.ndim == 3 else ""
            raise ValueError(
                f"Expected uint8 RGB frames of shape (B, {height}, {width}, 3); "
                f"got {frames.dtype} of shape {frames.shape}.{hint}"
            )
        return [self.classifier.label(proposals) for proposals in self.runtime().propose(self.shrink(frames))]

    def stream(self) -> FrameDetector:
        """A function of one frame, which is fastest on a single env's consecutive frames."""
        runtime = self.runtime()
        own = self.for_frames((*self.shrink.size, 3))

        def detect(frame: np.ndarray) -> Detections:
            bundle = own if frame.shape[:2] == self.shrink.size else self
            return bundle.classifier.label(runtime.propose_one(bundle.shrink(frame)))

        return detect

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the manifest and the weights.

        Args:
            folder: It is made if it is missing.
            overwrite: Whether a bundle that is already there may be replaced.
        """
        write_bundle(self, Path(folder), overwrite)


def find_bundle(name_or_folder: str | os.PathLike[str]) -> Path:
    return find_folder(name_or_folder, "bundle", "ocperception train {game} --out DIR")


def load_bundle(name_or_folder: str | os.PathLike[str], *, device: str = "auto", include: Sequence[str] = ()) -> Bundle:
    """Load a trained detector, to run on frames without an env.

    Args:
        name_or_folder: A shipped game's name, or a bundle's folder.
        device: Where it runs, as for `MOCObjectWrapper`.
        include: Optional classes to report, such as `("Pill",)` in MsPacman.

    Example:
        >>> import gymnasium as gym
        >>> frame, _ = gym.make("ALE/Boxing-v5").reset(seed=0)
        >>> (objects,) = load_bundle("Boxing").perceive(frame[None])
        >>> sorted(objects.labels.tolist())
        ['Enemy', 'Player']
    """
    stored = read_bundle(find_bundle(name_or_folder))
    return Bundle(**vars(stored), placement=place(stored.network.settings, device)).including(include)
