"""A change of coordinates that preserves every distance and reduces rounding error."""

import numpy as np
from scipy import sparse

from svmlab.utils.validation import Array, Points, to_dense

MAX_SAMPLE_ROWS = 256  # the centre and the scales need only be approximate
TRIM_DIVISOR = 10  # a feature's scale ignores one value in this many at each end, so that outliers do not set it
MAX_UNSORTED_SCALE_RATIO = 100  # scales within this ratio cost QR at most two digits, so sorting is not worth its time


class Coordinates:
    """The points in the solver's coordinates.

    The origin moves to the median, so that offsets cost no digits. Constant features are dropped. The rest
    are sorted by decreasing scale, which QR needs to keep the small ones accurate. If more than n features
    remain, dense points are rotated into n dimensions.

    Attributes
    ----------
    X : array or sparse matrix of shape (n, r)
        The transformed points, with r ≤ d.
    feature_scales : array of shape (r,)
        The typical magnitude of each transformed feature.
    centre : array of shape (d,)
        The new origin, in the original coordinates.
    feature_order : array of int
        The original indices of the retained features.
    rotation : array of shape (len(feature_order), n), or None
        An orthonormal basis of the space that the points span, if they were rotated.
    """

    def __init__(self, X: Points) -> None:
        """Store as `self.X` a copy of X that is centred on an approximate median, without its constant features.

        Features of very different scales are sorted by decreasing scale. If more than n features remain, dense points
        are rotated into n dimensions.
        """
        n, d = X.shape
        self.original_feature_count = d
        self.centre, scales = _estimate_centre_and_scales(X)

        retained_count = max(1, np.count_nonzero(scales))
        order = (-scales).argsort(kind="stable")[:retained_count]
        keeps_order = len(order) == d and scales[order[0]] < MAX_UNSORTED_SCALE_RATIO * scales[order[-1]]
        if keeps_order:
            order = np.arange(d)
        self.feature_order = order
        self.feature_scales = scales[order] if scales[order[0]] else np.ones(1)  # 1 if every feature is constant
        self.rotation = None

        if not isinstance(X, np.ndarray):
            repeated_centre = sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(self.centre[None, order])
            self.X = sparse.csr_array(X[:, order]) - repeated_centre
            return
        if keeps_order:
            self.X = np.subtract(X, self.centre, order="C")
        else:
            self.X = X.take(order, axis=1)
            self.X -= self.centre[order]
        if len(order) > n:
            self.rotation, R = np.linalg.qr(self.X.T)
            self.X = np.ascontiguousarray(R.T)
            self.feature_scales = abs(self.X).max(axis=0) + abs(self.rotation.T) @ self.feature_scales

    def to_original(self, w: Array) -> Array:
        """Return `w`, of shape (r,), in the original coordinates, with shape (d,)."""
        original_w = np.zeros(self.original_feature_count)
        original_w[self.feature_order] = w if self.rotation is None else self.rotation @ w
        return original_w


def _estimate_centre_and_scales(X: Points) -> tuple[Array, Array]:
    """Return each feature's median and trimmed range, from a sample of rows.

    A trimmed range of 0 is replaced with the range over all rows, so only a constant feature has the scale 0.
    """
    n, d = X.shape
    stride = 1 + n // MAX_SAMPLE_ROWS
    sorted_sample = np.sort(to_dense(X[::stride]), axis=0)
    sample_size = len(sorted_sample)
    centre = sorted_sample[sample_size // 2].copy()  # a data value, so integers stay integers and sparse X sparse
    trimmed_count = sample_size // TRIM_DIVISOR
    scales = sorted_sample[-1 - trimmed_count] - sorted_sample[trimmed_count]
    if np.count_nonzero(scales) < d:  # some features are constant, or nearly so
        full_ranges = to_dense(X.max(axis=0) - X.min(axis=0)).ravel()
        scales = np.where(scales > 0, scales, full_ranges)
    return centre, scales
