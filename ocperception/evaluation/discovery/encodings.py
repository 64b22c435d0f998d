"""How well encodings tell classes apart. Scores are from 0 to 1, and 0 if under two classes were found."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_mutual_info_score

SHOTS = (1, 4, 16, 64)
NO_OBJECT = ""
_DRAWS = 20
_MAP_POINTS = 40
"""Of each class."""


@dataclass(frozen=True)
class Encoded:
    encodings: np.ndarray
    """(N, D) of unit length."""
    labels: np.ndarray
    """The class of each one's true object, or `NO_OBJECT`."""

    @property
    def matched(self) -> "Encoded":
        return Encoded(self.encodings[self.labels != NO_OBJECT], self.labels[self.labels != NO_OBJECT])

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.matched.labels)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` rows of each class."""
        return np.concatenate([rng.permutation(np.flatnonzero(self.labels == name))[:count] for name in self.classes])


def _k_means(found: Encoded) -> KMeans:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Sprites repeat exactly.
        return KMeans(len(found.classes), n_init=10, random_state=0).fit(found.encodings)


def clustering_ami(found: Encoded) -> float:
    """K-means with one cluster a class, against the true classes. False objects count as a further class."""
    return float(adjusted_mutual_info_score(found.labels, _k_means(found).labels_)) if len(found.classes) > 1 else 0.0


def few_shot_accuracy(known: Encoded, test: Encoded, shots: int) -> float:
    """Of a linear ridge classifier with scikit-learn's defaults: the mean over random draws of its examples."""
    if len(known.classes) < 2 or not len(test.classes):
        return 0.0
    rng, test, scores = np.random.default_rng(0), test.matched, []
    for _ in range(_DRAWS):
        rows = known.draw(shots, rng)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # One row a class looks like regression.
            ridge = RidgeClassifier().fit(known.encodings[rows], known.labels[rows])
        scores.append(ridge.score(test.encodings, test.labels))
    return float(np.mean(scores))


def cluster_accuracy(known: Encoded, test: Encoded) -> float:
    """Each object gets the commonest class of the nearest cluster."""
    if len(known.classes) < 2 or not len(test.classes):
        return 0.0
    known, test = known.matched, test.matched
    means, votes = _k_means(known), np.zeros((len(known.classes),) * 2)
    np.add.at(votes, (means.labels_, known.classes.searchsorted(known.labels)), 1)
    return float(np.mean(known.classes[votes.argmax(axis=1)][means.predict(test.encodings)] == test.labels))


def encoding_maps(found: Encoded) -> dict[str, list] | None:
    """`labels`, and the `pca` and `tsne` points, of a sample."""
    if len(found.matched.labels) < 4 or found.encodings.shape[1] < 2 or not np.ptp(found.matched.encodings, 0).any():
        return None
    rows = found.draw(_MAP_POINTS, np.random.default_rng(0))
    methods = {"pca": PCA(2), "tsne": TSNE(perplexity=min(15, (len(rows) - 1) / 3), max_iter=300, random_state=0)}
    points = {name: own.fit_transform(found.encodings[rows]).astype(float).round(3) for name, own in methods.items()}
    return {"labels": found.labels[rows].tolist()} | {name: own.tolist() for name, own in points.items()}
