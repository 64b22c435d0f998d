"""A trained network with its classes and final classifier: all of a bundle but its records."""

from dataclasses import dataclass, replace
from typing import Any

from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.shrink import Shrink
from ocperception.data.dataset import Stacks
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.bundle.network import Network
from ocperception.perception.bundle.small import is_small
from ocperception.perception.health.calibration import Calibration, find_palette
from ocperception.training.classes.broadening import broaden
from ocperception.training.classes.calibration import calibrate, scenery_motion
from ocperception.training.classes.naming import FoundClasses
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.signatures import FRAMES, signature_colors
from ocperception.training.settings import TrainSettings


@dataclass(frozen=True, kw_only=True)
class NamingDetector:
    """Finds objects and names them."""

    network: Network
    classes: FoundClasses
    ridge: Ridge
    calibration: Calibration
    shrink: Shrink

    def bundle(self, *, provenance: dict[str, Any], scores: dict[str, Any]) -> Bundle:
        return Bundle(
            spec=self.classes.spec,
            network=self.network,
            ridge=self.ridge,
            shrink=self.shrink,
            frame_skip=DEFAULT_FRAME_SKIP,
            provenance=provenance,
            scores=scores,
            has_ram_names=self.classes.has_ram_names,
            variant=self.classes.variant,
            calibration=self.calibration,
        )


def fit_classifier(
    network: Network,
    classes: FoundClasses,
    sightings: Sightings,
    stacks: Stacks,
    teacher: MotionTeacher,
    settings: TrainSettings,
) -> NamingDetector:
    """Fit the classifier to all sightings in the playfield, as they were and repainted, and calibrate it."""
    sightings = sightings.within(classes.spec.playfield)
    runtime = network.runtime(stacks.frame_size, classes.spec.playfield)
    ridge = broaden(classes, sightings, stacks, runtime, teacher.source if teacher.repaints else None, settings.seed)
    ridge = ridge.small() if is_small(network.tensors) else ridge
    calibration = calibrate(sightings, ridge)
    frames = stacks.sample_frames(FRAMES)
    colors = signature_colors(frames, runtime, ridge, classes.spec, calibration.constant)
    motion = scenery_motion(stacks, teacher, classes.spec.playfield)
    calibration = replace(calibration, colors=colors, palette=find_palette(frames), scenery_motion=motion)
    return NamingDetector(network=network, classes=classes, ridge=ridge, calibration=calibration, shrink=stacks.shrink)
