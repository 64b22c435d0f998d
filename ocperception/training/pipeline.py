"""From nothing to a bundle: collect, train, name the classes, score."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from ocperception.core.checks import check_int, require_extra
from ocperception.core.files import write_atomically
from ocperception.core.games import DEFAULT_FRAME_SKIP, GAMES
from ocperception.core.policy import Policy
from ocperception.data.collect import PRESETS, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.envs.inspection import resolve_game
from ocperception.envs.ram import describe_game
from ocperception.evaluation.detection import evaluate_bundle
from ocperception.motion.sources import MotionSource
from ocperception.perception.bundle import Bundle, Network
from ocperception.perception.devices import torch_device
from ocperception.training.card import model_card
from ocperception.training.fewshot import MAX_SHOTS, count_examples, fit_ridge, labelled_examples
from ocperception.training.isolation import isolated
from ocperception.training.looks import Looks
from ocperception.training.run_folder import open_run
from ocperception.training.trainer import TrainSettings, train_detector


def train_bundle(
    game: str,
    out: str | os.PathLike[str],
    settings: TrainSettings | None = None,
    *,
    data: str | os.PathLike[str] | None = None,
    agent: Policy | None = None,
    motion_source: MotionSource | None = None,
    shots: int = 16,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> Bundle:
    """Train a bundle and save it in `out`, with its model card. The same call resumes an interrupted run.

    Without `data`, frames are collected first: random play, and half `agent`'s play if there is one.
    """
    game, folder, settings = resolve_game(game), Path(out), settings or TrainSettings()
    check_int("shots", shots, 1, MAX_SHOTS)
    check_int("threads", threads, 1, 1024)
    check_int("checkpoint_every", checkpoint_every, 1, 10**8)
    device = torch_device(device)
    if data is None and game not in GAMES:
        require_extra("ocatari", "ram", "Naming a new detector's classes")
    if data is not None:
        _check_dataset(Path(data), game, agent)
    identity = {
        "game": game,
        "data": data and str(Path(data).resolve()),
        "agent": agent is not None,
        **asdict(settings),
    }
    with open_run(folder, "bundle", identity, overwrite) as run:
        dataset = run.work / "data" if data is None else Path(data)
        if not dataset.exists():
            collect_dataset(
                game,
                dataset,
                PRESETS["default"] | {"validation": 0},
                seed=settings.seed,
                agent=agent,
                progress=progress,
            )
        stacks = Stacks(dataset, "train")
        spec = describe_game(game, stacks.frame_size)
        model = train_detector(
            stacks,
            settings,
            run,
            motion_source=motion_source,
            device=device,
            threads=threads,
            checkpoint_every=checkpoint_every,
            progress=progress,
        )
        tensors = {name: tensor.cpu().contiguous().numpy() for name, tensor in model.state_dict().items()}
        network = Network(settings.model, tensors)
        with isolated(settings.seed, threads):
            names = spec.complete.schema.class_names
            looks = Looks.find(network.runtime(spec), stacks, spec.playfield, settings.seed)
            examples = labelled_examples(looks, Labels(stacks), names, shots, settings.seed)
            ridge = fit_ridge(looks, examples, len(names))
        provenance = {
            "command": command,
            "seed": settings.seed,
            "settings": asdict(settings),
            "data": {"stacks": len(stacks), "seed": stacks.manifest["seed"], "play": stacks.manifest["play"]},
            "examples": count_examples(examples, names),
        }
        bundle = Bundle(spec, network, ridge, DEFAULT_FRAME_SKIP, provenance, scores={})
        bundle = replace(bundle, scores=evaluate_bundle(bundle, Stacks(dataset, "test")))
        bundle.save(folder)
        write_atomically(folder / "MODEL_CARD.md", model_card(bundle).encode())
    return bundle


def _check_dataset(folder: Path, game: str, agent: Policy | None) -> None:
    """Refuse now what would otherwise fail after minutes of training."""
    if agent is not None:
        raise ValueError("An agent plays only while frames are collected. Pass either data or agent.")
    for split in ("train", "test"):
        stacks = Stacks(folder, split)
        if stacks.game != game:
            raise ValueError(f"{folder} holds frames of {stacks.game}, not of {game}")
        if not len(stacks):
            raise ValueError(f"{folder} has no {split} stacks; collect it again with some")
        Labels(stacks)
