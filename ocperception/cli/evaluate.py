"""`evaluate`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ocperception.cli.options import agent_option, function_option
from ocperception.cli.output import report
from ocperception.data.dataset import Stacks
from ocperception.envs.atari.inspection import resolve_env
from ocperception.envs.make import make_env
from ocperception.evaluation.detection.own_truth import score_against, truth_table
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.detection.tables import detection_table
from ocperception.evaluation.layers.plays import PlaySettings
from ocperception.evaluation.layers.scoring import score_play
from ocperception.evaluation.layers.truth.kinds import Kinds
from ocperception.evaluation.reports.pictures import picture_path, write_picture
from ocperception.evaluation.reports.scores import score_tables, verdict
from ocperception.formats.outputs import check_output
from ocperception.perception.bundle.bundle import find_bundle, load_bundle
from ocperception.perception.bundle.grades import SCORES, faults, grade, write_scores
from ocperception.training.pipeline.card import CARD, is_card, write_card


def evaluate(
    bundle: str,
    /,
    frames: int = PlaySettings.frames,
    search_steps: int | None = None,
    agent: str = "auto",
    seed: int = PlaySettings.seed,
    kinds: Path | None = None,
    out: Path | None = None,
    save: bool = False,
    overwrite: bool = False,
    data: Path | None = None,
    split: Literal["train", "validation", "test"] = "test",
    device: str = "auto",
    json: bool = False,
    truth: str | None = None,
) -> None:
    """Grade the wrapper's vector by the emulator's layers and the RAM's names, and draw its worst misses.

    Layers need `ocperception layers build`, once. Without them, only the names are scored.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        frames: The steps to score, shared by random play, the agent's play and a searched route into the game.
        search_steps: Spent on finding that route; 20 a frame by default, and 0 for no route.
        agent: auto (the shipped agent of a checked game), none, or an agent's name or folder.
        seed: Fixes the play.
        kinds: A file of rules that sorts the game's sprites, in place of its own.
        out: The PNG of the worst misses; by default GAME-misses.png, numbered if that exists, and none with --json.
        save: Store the scores beside the bundle, and put the grade on its card.
        overwrite: Replace the file that --out names, and stored scores.
        data: In place of all that, score the detector alone against the RAM labels of this data set from `collect`.
        split: The part of --data to score.
        device: Where the detector runs.
        json: Print the report as JSON.
        truth: FILE.py:FUNCTION or MODULE:FUNCTION, which takes the unwrapped env and gives its true objects as
            `Detections`. They replace the layers and the RAM, so any registered env can be scored.
    """
    settings = PlaySettings(frames=frames, search_steps=search_steps, seed=seed)
    loaded, folder = load_bundle(bundle, device=device), find_bundle(bundle)
    if truth is not None:
        if save or out or kinds or data or search_steps:
            raise ValueError(
                "--truth only prints scores, and takes none of --save, --out, --kinds, --data, --search-steps"
            )
        true_objects, player = function_option("--truth", truth, "env"), agent_option(agent, loaded.game)
        variant: dict[str, Any] = loaded.variant
        make = player.make_env if player else partial(make_env, resolve_env(loaded.game), **variant)
        with closing(make(source="pixels", bundle=bundle, device=device)) as env:
            scores = score_against(env, true_objects, frames, agent=player, seed=seed)
        return report(scores, truth_table(scores), json)
    if data is not None:
        if save or out or kinds:
            raise ValueError("A data set has no layers, so --save, --out and --kinds do not go with --data")
        if not len(stacks := Stacks(data, split)):
            raise ValueError(f"{data} has no {split} stacks. Choose another --split, or collect it again with some.")
        scores = evaluate_bundle(loaded, stacks)
        return report(scores, detection_table(scores), json)

    if save:
        check_output(folder, [SCORES] if is_card(folder / CARD) else [SCORES, CARD], overwrite)
    path = picture_path(out, f"{loaded.game.lower()}-misses", overwrite)
    player, rules = agent_option(agent, loaded.game), Kinds.of(loaded.game, kinds)
    scores, misses = score_play(bundle, settings, agent=player, kinds=rules, device=device)
    text = f"{score_tables(scores)}\n\n{verdict(scores)}"
    if misses and (out or not json):
        write_picture(path, misses.picture())
        text += f"\nThe worst misses are in {path}."
    if save:
        write_scores(folder, scores)
        write_card(loaded, folder)
    return report({"grade": grade(scores), "faults": faults(scores), **scores}, text, json)
