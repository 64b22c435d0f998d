"""`evaluate`."""

import tempfile
from pathlib import Path
from typing import Literal

from ocperception.cli.options import agent_option
from ocperception.cli.output import report
from ocperception.core.checks import check_int
from ocperception.data.collect import MAX_STACKS, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.envs.atari.inspection import is_ale_game, warn_once
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.detection.tables import detection_table
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import find_bundle, load_bundle


def evaluate(
    bundle: str,
    /,
    data: Path | None = None,
    split: Literal["train", "validation", "test"] = "test",
    frames: int = 1000,
    agent: str = "auto",
    seed: int = 1000,
    device: str = "auto",
    json: bool = False,
    search_steps: int | None = None,
) -> None:
    """Score a bundle against the RAM objects that are drawn, beside motion alone.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        data: A labelled data set from `collect`; by default, fresh frames are collected.
        split: The part of --data to score.
        frames: Fresh frames to collect.
        agent: Plays half of the fresh frames: auto (the shipped agent, if any), none, or an agent's folder.
        seed: Fixes the fresh episodes.
        device: Where the detector runs.
        json: Print the report as JSON.
        search_steps: Steps spent on finding later levels for the fresh frames, as in `collect`.
    """
    check_int("frames", frames, 1, MAX_STACKS)
    if data is not None and not len(Stacks(data, split)):
        raise ValueError(f"{data} has no {split} stacks. Choose another --split, or collect it again with some.")
    loaded = load_bundle(bundle, device=device)
    if data is None and not (is_ale_game(loaded.game) and find_game(loaded.game).has_ram_objects()):
        raise ValueError(
            f"Scores need RAM objects, and none can be read for {loaded.game}. The ram extra has those of some ALE "
            f"games. {find_bundle(bundle) / 'MODEL_CARD.md'} has what was measured when the bundle was made."
        )
    if data is None and loaded.provenance.get("classes") == "adapted":
        warn_once([f"{bundle} was adapted to changed looks, but is scored on the default {loaded.game}."])
    with tempfile.TemporaryDirectory() as scratch:
        if data is None:
            data, split = Path(scratch) / "data", "test"
            player = agent_option(agent, loaded.game)
            sizes = {"test": frames}
            collect_dataset(loaded.game, data, sizes, seed=seed, agent=player, labels=True, search_steps=search_steps)
        scores = evaluate_bundle(loaded, Stacks(data, split))
    report(scores, detection_table(scores), json)
