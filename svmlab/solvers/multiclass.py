"""More than two classes: one SVM for each pair of classes, and then a vote, as in LIBSVM. k counts the classes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from svmlab.solution import Solution
from svmlab.solvers.fit import fit
from svmlab.utils.progress import Progress
from svmlab.utils.validation import (
    Array,
    Columns,
    Points,
    align_columns,
    compute_sample_weights,
    encode_classes,
    get_column_names,
    validate_features,
)

MAX_CLASSES = 200  # which make 19,900 pairs; more usually means that y is a continuous quantity


class Samples(NamedTuple):
    """Validated points of shape (n, d), each point's index into a sorted array of classes, and each point's weight."""

    X: Points
    class_index: Array
    weights: Array

    def select_rows(self, rows: Array) -> "Samples":
        """Return the points, class indices and weights at `rows`, which is a Boolean mask or an array of indices."""
        return Samples(self.X[rows], self.class_index[rows], self.weights[rows])


def list_class_pairs(k: int) -> list[tuple[int, int]]:
    """Return (0, 1), (0, 2), …, (k − 2, k − 1). Every sequence with one entry per pair has this order."""
    return list(combinations(range(k), 2))


def iter_pair_samples(samples: Samples, k: int) -> Iterator[Samples]:
    """Yield, for each pair of the k classes, the samples of those two. Raise ValueError if k > `MAX_CLASSES`."""
    if k > MAX_CLASSES:
        raise ValueError(
            f"y has {k:,} classes and the limit is {MAX_CLASSES}; an SVM predicts a class, not a quantity."
        )
    if k == 2:
        yield samples  # without a copy
        return
    for i, j in list_class_pairs(k):
        yield samples.select_rows((samples.class_index == i) | (samples.class_index == j))


def count_votes(scores: Sequence[Array]) -> Array:
    """Count each class's votes. `scores` has one array of f(x) per pair; the result adds a last axis of length k.

    The pair (i, j) votes for j where f(x) ≥ 0, and for i where f(x) < 0.
    """
    k = math.isqrt(2 * len(scores)) + 1  # there are k(k − 1)/2 pairs
    vote_counts = np.zeros((k, *scores[0].shape), np.int16)
    for (i, j), f in zip(list_class_pairs(k), scores, strict=True):
        vote_counts[i] += f < 0
        vote_counts[j] += f >= 0
    return np.moveaxis(vote_counts, 0, -1)


def compute_class_scores(scores: Sequence[Array]) -> Array:
    """Convert each pair's f(x) to one score per class, on a new last axis, as scikit-learn's SVC does.

    A class's score is its number of votes, plus its pairs' total f(x) mapped into (−⅓, ⅓), which only breaks ties.
    """
    vote_counts = count_votes(scores)
    k = vote_counts.shape[-1]
    confidence = np.zeros(vote_counts.shape)
    for (i, j), f in zip(list_class_pairs(k), scores, strict=True):
        confidence[..., i] -= f
        confidence[..., j] += f
    return vote_counts + confidence / (3 * (abs(confidence) + 1))


@dataclass(frozen=True, eq=False, repr=False)
class OneAgainstOne:
    """A classifier for k classes, made of k(k − 1)/2 two-class SVMs.

    Its methods take X of shape (m, d), and raise ValueError as `Solution.decision_function` does.

    Attributes
    ----------
    classes : ndarray of shape (k,)
        The labels, sorted.
    pairs : list of (int, int)
        Each pair's indices (i, j) into `classes`, of which j is +1.
    solutions : tuple of Solution
        One for each of `pairs`, fitted to the points of those two classes.
    columns : tuple or None
        The column names, if X was a data frame.
    """

    classes: Array
    solutions: tuple[Solution, ...]
    columns: Columns

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each pair's indices (i, j) into `classes`, of which j is +1."""
        return list_class_pairs(len(self.classes))

    def scores(self, X: ArrayLike) -> list[Array]:
        """Return f(x) for each row of X: one array of shape (m,) for each of `pairs`."""
        d = self.solutions[0].f.vectors.shape[1]
        points = validate_features(align_columns(X, self.columns), d)
        return [solution.f(points) for solution in self.solutions]

    def votes(self, X: ArrayLike) -> Array:
        """Return the number of pairs that vote for each class, in an array of shape (m, k)."""
        return count_votes(self.scores(X))

    def predict(self, X: ArrayLike) -> Array:
        """Return the label with the most votes for each row of X. A tie goes to the first in `classes`."""
        return self.classes[self.votes(X).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"OneAgainstOne({len(self.classes)} classes, {len(self.solutions)} pairs)"


def one_against_one(
    X: ArrayLike,
    y: ArrayLike,
    C: float = 1.0,
    weights: ArrayLike | None = None,
    class_weight: Any = None,
    **kernel: Any,
) -> OneAgainstOne:
    """Fit one SVM to each pair of classes.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        One point per row.
    y : array-like of shape (n,)
        Labels of 2 to 200 classes.
    C : float, default 1.0
        The cost of one unit of slack.
    weights : array-like of shape (n,), optional
        As in `fit`. A class whose points all have weight 0 is left out of the result.
    class_weight : dict or "balanced", optional
        As in `fit`. "balanced" is computed once over all classes, and not for each pair.
    **kernel
        `kernel`, `gamma`, `degree` and `coef0`, as in `fit`.

    Returns
    -------
    OneAgainstOne
        `classes`, `pairs`, `solutions`, `votes` and `predict`.

    Raises
    ------
    ValueError
        If an argument is invalid, or there are too many classes.
    NotCertified
        As in `fit`.
    """
    points = validate_features(X)
    class_index, classes = encode_classes(y, points.shape[0])
    weights = compute_sample_weights(weights, class_weight, index=class_index, classes=classes)
    samples = Samples(points, class_index, weights)

    class_has_weight = np.bincount(class_index, weights) > 0
    if not class_has_weight.all():
        samples, classes = select_and_reencode(samples, classes, rows=class_has_weight[class_index])

    k = len(classes)
    solutions = []
    with Progress("svmlab.one_against_one", math.comb(k, 2), shown=k > 2) as progress:
        for pair in iter_pair_samples(samples, k):
            solutions.append(fit(pair.X, classes[pair.class_index], C, weights=pair.weights, **kernel))
            progress.advance()
    return OneAgainstOne(classes, tuple(solutions), get_column_names(X))


def select_and_reencode(samples: Samples, classes: Array, rows: Array) -> tuple[Samples, Array]:
    """Return the samples where the mask `rows` is True, and the sorted labels of `classes` that occur among them.

    The returned samples' `class_index` is renumbered to index those remaining labels. Raise ValueError if fewer than
    two classes remain.
    """
    selected = samples.select_rows(rows)
    labels = classes[selected.class_index]
    class_index, remaining_classes = encode_classes(labels, len(labels))
    return selected._replace(class_index=class_index), remaining_classes
