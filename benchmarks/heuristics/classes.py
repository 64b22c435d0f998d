"""Takes the heuristics that find and name classes away one at a time, on the shipped detectors' sightings.

python benchmarks/heuristics/classes.py runs/heuristics
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import tyro
from ablation import GAMES, WHOLE, Frames, Heuristic, Scores, ablate, changes_table, replaced
from scipy.optimize import linear_sum_assignment

from ocperception import load_bundle
from ocperception.core.boxes import centers
from ocperception.data import Labels
from ocperception.data.dataset import STACK
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.training.classes import clusters
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.inheritance import _inherit
from ocperception.training.classes.merging import merge_clusters
from ocperception.training.classes.player import put_player_first
from ocperception.training.classes.playfield import find_playfield
from ocperception.training.classes.ridge import fit_ridge
from ocperception.training.classes.sightings import Sightings


def without(target: str, value: Any, games: str = GAMES) -> Heuristic:
    return Heuristic(replaced(f"training.classes.{target}", value), games)


def no_joins(sightings: Sightings, kinds: np.ndarray, _: Any) -> np.ndarray:
    return np.zeros((kinds.max() + 1,) * 2, bool)


def any_sightings(sightings: Sightings, appearances: list[int], count: int, seed: int) -> list[int]:
    order = np.lexsort((np.random.default_rng(seed).random(len(sightings.appearances)), sightings.appearances))
    starts = np.cumsum(sightings.counts) - sightings.counts
    return [row for own in appearances for row in order[starts[own] :][: min(count, sightings.counts[own])].tolist()]


CLUSTERING = {
    "Joining poses along tracks": without("clusters._MIN_CHANGES", np.inf),
    "Dropping rare clusters": without("clusters._MIN_SIGHTINGS", 0),
    "Dropping fleeting and fixed clusters": without("clusters._MIN_DOUBTFUL_SIGHTINGS", 0),
    "Joining one shape in several colours": without("merging._same_shape", no_joins),
    "Joining a thing and its ruins": without("merging._remains", no_joins),
    "Player: specks apart": without("player._SPECK_AREA", 1e-9),
    "Player: fixed things apart": without("player._FIXED_PLACES", 0),
    "Player: finer clusters": without("player._POSES", 1),
}
NAMING = {
    "Small boxes are strays": without("fewshot._SCRAP_SHARE", 0),
    "The largest piece names a thing": without("fewshot._PIECE_SHARE", np.inf),
    "Labels of sightings at rest": without("sightings.Sightings.steadiest_sightings", any_sightings),
}
ADAPTING = {
    "Large clusters are shared out": without("inheritance._MAIN_SHARE", np.inf),
    "Appearances leave their cluster": without("inheritance._PLAIN_LEAD", np.inf),
}


class Exam:
    """A shipped detector's sightings, and the RAM's class of those in every other stack's last frame."""

    def __init__(self, folder: Path, game: str) -> None:
        bundle, self.frames = load_bundle(game, device="cpu"), Frames(folder, game)
        everywhere = Sightings.in_whole_frames(bundle.network, self.frames)
        self.sightings = everywhere.within(find_playfield(everywhere, self.frames))
        self.labels, self.names = Labels(self.frames), bundle.ridge.names
        self.labels.read = cache(self.labels.read)
        rows, truth, boxes = [], [], []
        for index in range(0, len(self.frames), 2):
            own = np.arange(*self.sightings.frames.searchsorted([STACK * index + 3, STACK * index + 4]))
            true, kinds = self.labels[index, 3].visible, np.full(len(own), -1)
            true = true[np.isin(true.labels, self.names)]
            found, matched = match_boxes(self.sightings.boxes[own], true.boxes)
            kinds[found] = list(map(self.names.index, true.labels[matched]))
            boxes.append(true.boxes[matched])
            rows.append(own)
            truth.append(kinds)
        self.rows, self.truth = np.concatenate(rows), np.concatenate(truth)
        self.true_boxes = np.concatenate(boxes)
        self.scored = np.flatnonzero(np.bincount(self.truth + 1)[1:] >= 8)
        self.first_clusters = cache(lambda first=clusters._by_encoding: first(self.sightings, 0))
        self.novel = cache(lambda limit, seed, pick=Sightings.by_novelty: pick(self.sightings, limit, seed))

    def f_scores(self, kinds: np.ndarray) -> np.ndarray:
        """(true classes, found classes), from the class of each appearance."""
        found = (
            kinds[self.sightings.appearances[self.rows]] == np.arange(max(kinds.max() + 1, len(self.names)))[:, None]
        )
        true = self.truth == self.scored[:, None]
        return 200 * (true.astype(float) @ found.T) / (true.sum(axis=1)[:, None] + found.sum(axis=1))

    def named_score(self, kinds: np.ndarray) -> float:
        return float(self.f_scores(kinds)[np.arange(len(self.scored)), self.scored].mean())

    def clusters(self) -> np.ndarray:
        with patch.object(clusters, "_by_encoding", lambda *_: self.first_clusters()):
            return clusters.cluster_appearances(self.sightings, 0)

    def clustering(self) -> Scores:
        kinds = self.clusters()
        steered = put_player_first(self.sightings, kinds, self.frames.random_actions())
        kinds = merge_clusters(self.sightings, kinds if steered is None else steered, self.frames, steered is not None)
        scores = self.f_scores(kinds)
        return {
            "clusters": float(scores[linear_sum_assignment(-scores)].mean()),
            "player": 0.0 if steered is None else float(scores[0, 0]),
            "classes": int(kinds.max() + 1),
        }

    def naming(self) -> Scores:
        with patch.object(Sightings, "by_novelty", lambda _, *own: self.novel(*own)):
            named = name_appearances(self.sightings, self.labels, self.names, 16, 0)
        offsets = fit_ridge(self.sightings, named.examples, self.names).offsets
        own, rows, kinds = (
            named.kinds.clip(0, len(self.names) - 1),
            self.rows[self.truth >= 0],
            self.truth[self.truth >= 0],
        )
        own[[example.appearance for example in named.examples]] = len(self.names) + np.arange(len(named.examples))
        boxes = self.sightings.boxes[rows] + offsets[own[self.sightings.appearances[rows]]]
        exact = (np.abs(centers(boxes) - centers(self.true_boxes)) <= 0.5).all(axis=1)
        placed = np.mean([100 * exact[kinds == kind].mean() for kind in self.scored])
        return {"names": self.named_score(named.kinds), "placed": float(placed)}

    def adapting(self) -> Scores:
        """To the same game, where each cluster should get its own class back."""
        old_boxes = [self.sightings.boxes[self.rows[self.truth == kind]] for kind in range(len(self.names))]
        return {"adapted": self.named_score(_inherit(self.sightings, self.clusters(), old_boxes, 0))}


def main(folder: Path, /, games: tuple[str, ...] = tuple(GAMES.split())) -> None:
    """Print the changes in the mean F-score of the classes, in the player's, and in the number of classes."""

    def examiner(game: str) -> Callable[[str], Scores]:
        exam = Exam(folder, game)
        exam.first_clusters()
        parts = ((CLUSTERING, exam.clustering), (NAMING, exam.naming), (ADAPTING, exam.adapting))
        return lambda name: {
            key: score for own, part in parts if name in (WHOLE, *own) for key, score in part().items()
        }

    results = ablate(folder / "classes.json", CLUSTERING | NAMING | ADAPTING, games, examiner)
    for score in ("clusters", "player", "classes", "names", "placed", "adapted"):
        print(changes_table(results, score))


if __name__ == "__main__":
    tyro.cli(main)
