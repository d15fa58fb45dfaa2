"""Duplicate points, with equal features and equal labels, act as one point with their total weight.

Real data has many. Merging them saves their rows of K, and removes a degeneracy: any split of their α is optimal.
"""

import numpy as np

from svmlab.utils.validation import Array, Points


def group_duplicates(X: Points, y: Array) -> tuple[Array, Array]:
    """Return the index of one representative of each group of duplicates, and each point's group index.

    So X[representatives][group_indices] equals X, and likewise for y. Without duplicates, both are 0 … n − 1.
    """
    n, d = X.shape
    # Sorting by the projection on any irregular direction makes duplicates adjacent.
    direction = np.sin(np.arange(1, d + 1))
    keys = X @ direction + y
    order = np.argsort(keys)
    ties = (keys[order[1:]] == keys[order[:-1]]).nonzero()[0]
    if not len(ties):
        return np.arange(n), np.arange(n)

    # Different points can have equal keys, so compare the tied neighbours exactly.
    earlier = order[ties]
    later = order[ties + 1]
    features_differ = abs(X[earlier] - X[later]) @ np.ones(d) > 0
    starts_group = np.ones(n, bool)
    starts_group[ties + 1] = features_differ | (y[earlier] != y[later])
    if starts_group.all():
        return np.arange(n), np.arange(n)
    group_indices = np.empty(n, int)
    group_indices[order] = np.cumsum(starts_group) - 1
    return order[starts_group], group_indices
