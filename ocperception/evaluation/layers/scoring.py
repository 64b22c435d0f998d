"""Scores the vector that `MOCObjectWrapper` gives on a plain `-v5` env."""

import os
import warnings
from collections import defaultdict
from typing import Any, NamedTuple

import gymnasium as gym

from ocperception.core.policy import Policy
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.evaluation.layers.emulator.build import is_built
from ocperception.evaluation.layers.emulator.lockstep import SET_UP
from ocperception.evaluation.layers.misses import WorstMisses
from ocperception.evaluation.layers.names import NameCheck
from ocperception.evaluation.layers.plays import Moment, PlaySettings, moments
from ocperception.evaluation.layers.tally import StepScore, Tally
from ocperception.evaluation.layers.truth.kinds import Kinds
from ocperception.evaluation.layers.truth.objects import blinking_objects, true_objects
from ocperception.games import find_game
from ocperception.games.levels import Levels
from ocperception.perception.bundle.bundle import find_bundle, load_bundle


class Evaluation(NamedTuple):
    scores: dict[str, Any]
    """docs/guides/scoring.md lists its entries."""
    misses: WorstMisses | None


def score_play(
    bundle: str | os.PathLike[str],
    settings: PlaySettings | None = None,
    *,
    agent: Policy | None = None,
    kinds: Kinds | None = None,
    device: str = "auto",
) -> Evaluation:
    """Against the layers if their emulator is built, and against the RAM's names if the bundle has those.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        settings: How much to play.
        agent: Adds a play.
        kinds: In place of the game's own.
        device: Where the detector runs.
    """
    loaded, settings, has_layers = load_bundle(bundle, device=device), settings or PlaySettings(), is_built()
    if loaded.provenance.get("classes") == "adapted" and not loaded.variant:
        raise ValueError(
            f"{bundle} was adapted to another env than ALE's own {loaded.game}, which alone can be played here. Score "
            "it on a labelled data set with --data, or look at it with show_objects=True."
        )
    game = find_game(loaded.game)
    names = NameCheck(loaded.twin) if loaded.twin and game.has_ram_objects() else None
    if not is_ale_game(game.name) or not (has_layers or names):
        remedy = f"Run: {SET_UP}" if is_ale_game(game.name) else "Only ALE's games have those: give your own --truth."
        raise ValueError(
            f"Scores need layers or RAM objects, and neither is at hand for {game.name}. {remedy}\n"
            f"{find_bundle(bundle) / 'MODEL_CARD.md'} has what was measured when the bundle was made."
        )
    kinds = Kinds.of(game.name) if kinds is None else kinds

    def wrap(env: gym.Env) -> gym.Env:
        with warnings.catch_warnings(action="ignore"):  # An earlier grade's warning is no news here.
            return MOCObjectWrapper(env, bundle, device=device)

    progress, tallies, misses = _Progress(game.levels), defaultdict[str, Tally](Tally), WorstMisses()
    for moment in moments(game.name, settings, variant=loaded.variant, wrap=wrap, agent=agent, layers=has_layers):
        progress.add(moment)
        if names:
            names.add(moment)
        if moment.is_sample and has_layers:
            score = _score_step(moment, kinds)
            misses.add(score, moment.step)
            for part in ("all", moment.play, *["later_levels"] * (progress.level > 1)):
                tallies[part].add(score)
    whole = tallies.pop("all", None)
    parts = {name: tally.summary() for name, tally in tallies.items()}
    scores = {
        "game": game.name,
        "frames": sum(play["frames"] for play in progress.plays.values()),
        "seed": settings.seed,
        "search_steps": settings.search,
        "plays": progress.plays,
        "never_found": [name for name in loaded.unseen_classes if name in loaded.schema.class_names],
        "layers": whole and {"sorted": bool(kinds), **whole.summary(), **whole.details(), "parts": parts},
        **(names.summary() if names else {}),
    }
    return Evaluation(scores, misses if has_layers else None)


def _score_step(moment: Moment, kinds: Kinds) -> StepScore:
    reported, frames = moment.step.info["objects"], moment.step.frames
    score = StepScore.of(reported, truth := true_objects(frames, moment.later, kinds, moment.changed))
    # What blinks is slow to find, and matters only to a box that lies on nothing else.
    if not score.all_credits.real.all() and (dark := blinking_objects(moment.earlier, frames, moment.later, kinds)):
        return StepScore.of(reported, truth + dark)
    return score


class _Progress:
    """How far each play gets. Where a game's levels are unknown, play stays in the first."""

    def __init__(self, levels: Levels | None) -> None:
        self.plays: dict[str, dict[str, float]] = {}
        self.level = 1
        self._levels, self._ram = levels, list[int]()

    def add(self, moment: Moment) -> None:
        step = moment.step
        play = self.plays.setdefault(moment.play, {"episodes": 0, "steps": 0, "frames": 0, "highest_score": step.score})
        play["episodes"] += step.is_first
        play["steps"] += 1
        play["frames"] += moment.is_sample
        play["highest_score"] = max(play["highest_score"], step.score)
        if self._levels is not None:
            before, self._ram = self._ram, step.ram.tolist()
            self.level = 1 if step.is_first else self._levels.advance(self.level, before, self._ram)
            play["highest_level"] = max(play.get("highest_level", 1), self.level)
