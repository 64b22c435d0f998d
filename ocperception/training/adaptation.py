"""A bundle for a game whose looks have changed, with the classes and slots of the old one. It needs no labels."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np

from ocperception.core.architecture import SpaceSettings
from ocperception.core.games import Game
from ocperception.core.interrupts import interruptible
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema
from ocperception.data.atari_play import Reach
from ocperception.data.dataset import Stacks
from ocperception.data.sources import Source, open_footage
from ocperception.envs.inspection import AtariSetup
from ocperception.perception.bundle import Bundle, load_bundle
from ocperception.perception.classifier import Classifier
from ocperception.training.classes.clusters import cluster_examples, cluster_looks
from ocperception.training.classes.inheritance import inherit_classes
from ocperception.training.classes.naming import Classes
from ocperception.training.classes.ridge import count_examples, fit_ridge
from ocperception.training.classes.survey import Survey
from ocperception.training.pipeline import Frames, RunOptions, build_bundle
from ocperception.training.run_folder import check_output
from ocperception.training.settings import TrainSettings, settings_for

_ORIGINAL_STACKS = 1000


@interruptible
def adapt_bundle(
    bundle: str | os.PathLike[str],
    changed: Source,
    out: str | os.PathLike[str],
    settings: TrainSettings | None = None,
    *,
    original: Source | None = None,
    agent: Policy | None = None,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> Bundle:
    """Train a detector on `changed`, an env or a recording, and give it `bundle`'s schema, so that agents play on.

    Its clusters get the old class whose objects have their size and place in `original`, by default the bundle's game.
    In an ALE game, `agent` plays half of the frames. The same call resumes an interrupted run.
    """
    old = load_bundle(bundle, device="cpu")
    chosen = settings or adaptation_settings(old)
    options = RunOptions(device, threads, checkpoint_every, overwrite, progress, command)
    check_output(Path(out), "bundle", overwrite)
    with closing(open_footage(changed, agent, labels=False)) as footage:
        _check_size(old, footage.name, footage.frame_size)
    if original is None and old.provenance["data"]["play"] == "recorded":
        raise ValueError(f"{bundle} was trained on a recording. Pass that recording as original.")
    old_boxes = _boxes_by_class(old, old.game if original is None else original, agent if original is None else None)
    setup = AtariSetup.of(changed) if isinstance(changed, gym.Env) else None

    def find_classes(survey: Survey, stacks: Stacks) -> Classes:
        survey, names = survey.within(old.spec.playfield), old.ridge.names
        kinds = inherit_classes(survey, cluster_looks(survey, chosen.seed), old_boxes, chosen.seed)
        if kinds.max() < 0:
            raise ValueError(f"Nothing in {stacks.game} has the size and place of a class of {bundle}. Train it anew.")
        examples = cluster_examples(survey, kinds, len(names), chosen.seed)
        ridge = fit_ridge(survey, examples, names)
        usual = np.vstack([old.ridge.offsets[: len(names)], np.zeros(4)])
        ridge = replace(ridge, offsets=usual[[*range(len(names)), *(example.kind for example in examples)]])
        made = {"classes": "adapted", "examples": count_examples(examples, names), "adapts": old.provenance}
        return Classes(
            old.spec, ridge, kinds % (len(names) + 1), old.has_ram_names, made, setup.variant if setup else {}
        )

    return build_bundle(
        Frames(changed, None, agent, False, old.shrink.factor), Path(out), chosen, options, find_classes
    )


def adaptation_settings(old: Bundle) -> TrainSettings:
    """The default recipe, for a network like `old`'s."""
    sizes = old.network.settings
    if isinstance(sizes, SpaceSettings):
        return TrainSettings(space=sizes)
    return replace(settings_for(old.game, "slot-attention"), slots=sizes)


def _check_size(old: Bundle, name: str, frame_size: tuple[int, int]) -> None:
    if tuple(frame_size) != old.shrink.frame_size:
        raise ValueError(
            f"The bundle takes frames of {old.shrink.frame_size}, but {name} has {frame_size}. Train it anew."
        )


def _boxes_by_class(old: Bundle, source: Source, agent: Policy | None) -> list[np.ndarray]:
    """The boxes that the old network finds, without the offsets that fit them to RAM."""
    unedited = Game(old.game, SlotSchema(dict.fromkeys(old.ridge.names, 1)), old.spec.playfield)
    classifier = Classifier(replace(old.ridge, offsets=np.zeros_like(old.ridge.offsets)), unedited)
    runtime = old.runtime()
    with closing(open_footage(source, agent, False, Reach(search_steps=0))) as footage:
        _check_size(old, footage.name, footage.frame_size)
        samples = footage.samples("train", _ORIGINAL_STACKS, 0, {})
        found = [
            classifier.label(runtime.propose_one(old.shrink(stack[turn % len(stack)])))
            for turn, (stack, _) in enumerate(samples)
        ]
    return [np.concatenate([own.boxes[own.labels == name] for own in found]) for name in old.ridge.names]
