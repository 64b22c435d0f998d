"""Our own recipe, with one part taken out at a time."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ocperception.evaluation.discovery.scores import score_model
from ocperception.models.build import build_model
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds
from ocperception.training.classes.sightings import NothingFound
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.settings import TrainSettings

WHOLE = "The whole recipe"
VARIANTS: dict[str, Callable[[TrainSettings], TrainSettings]] = {
    WHOLE: lambda own: own,
    "No ELBO": lambda own: replace(own, moc=replace(own.moc, base_weight=0)),
    "No continuity": lambda own: replace(own, scheme="motion"),
    "No sprite splitting": lambda own: replace(own, teacher=replace(own.teacher, max_sprites_in_blob=1)),
    "No pasting": lambda own: replace(own, pasted=0),
    "No scenery changes": lambda own: replace(own, repainted=0),
    "Untrained encoder": lambda own: replace(own, untrained_encoder=True),
}
SCORES = {
    "f_score": "F-score",
    "class_f_score": "Class F-score",
    "repainted": "Class F-score, repainted",
    "ami": "AMI",
    "1_shot": "1-shot accuracy",
}


def train_variant(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Train one of `Plan.ablations` as `train` would, and return its `SCORES` and its teacher's F-score."""
    data, clock = folder.parent / job["game"] / "data", folder / "cpu-time.json"
    settings = VARIANTS[job["variant"]](TrainSettings(steps=job["steps"], seed=job["seed"]))
    if not (folder / "bundle.json").exists() or (folder / "unfinished-bundle").exists():
        try:
            with counting_cpu(clock):
                train_bundle(job["game"], folder, settings, data=data)
        except NothingFound:
            return dict.fromkeys(SCORES, 0.0) | {"teacher": None, "cpu_minutes": (read_seconds(clock) or 0) / 60}
    bundle = load_bundle(folder, device="cpu")
    scores, network = bundle.scores, bundle.network
    model = build_model(network.settings, bundle.schema.frame_size)
    model.load_state_dict({name: torch.tensor(own) for name, own in network.tensors.items()})
    encodings = score_model(model.eval(), data)["relevant"]
    return {
        "f_score": scores["overall"]["f_score"] or 0.0,
        "class_f_score": scores["class_f_score"] or 0.0,
        "repainted": scores["repainted"]["class_f_score"] or 0.0,
        "ami": encodings["ami"],
        "1_shot": encodings["1_shot"],
        "teacher": scores["teacher_only"]["f_score"],
        "cpu_minutes": (read_seconds(clock) or 0) / 60,
    }
