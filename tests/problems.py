"""Seeded generators of numerically difficult problems, and a KKT check in exact arithmetic."""

from fractions import Fraction

import numpy as np


def generate_blobs(rng, n=80, d=2, shift=1.0, share=0.5):
    """Return X and y (±1) of two Gaussians, 2 × `shift` apart. `share` is the expected fraction of positives."""
    y = np.where(rng.random(n) < share, 1.0, -1.0)
    y[:2] = 1, -1
    return rng.normal(size=(n, d)) + shift * y[:, None] / np.sqrt(d), y


def _generate_random_size(rng, **options):
    """Return blobs of 4 to 149 points and 1 to 6 features."""
    n = int(rng.integers(4, 150))
    d = int(rng.integers(1, 7))
    return generate_blobs(rng, n, d, **options)


def _with_transform(transform, **options):
    """Return a generator of blobs whose X is replaced by transform(rng, X)."""

    def generate_problem(rng):
        X, y = _generate_random_size(rng, **options)
        return transform(rng, X), y

    return generate_problem


def _with_duplicates(label_sign=1, noise=0.0):
    """Return a generator of blobs plus random copies, moved by `noise`, with labels multiplied by `label_sign`."""

    def generate_problem(rng):
        X, y = _generate_random_size(rng)
        copied_indices = rng.integers(len(y), size=len(y))
        copies = X[copied_indices] + noise * rng.normal(size=X.shape)
        return np.vstack([X, copies]), np.r_[y, label_sign * y[copied_indices]]

    return generate_problem


def _generate_symmetric(rng):
    """Each point has a mirror image in its own class, so w = 0."""
    X, y = _generate_random_size(rng)
    return np.vstack([X, -X]), np.r_[y, y]


def _generate_minority_inside(rng):
    X, y = generate_blobs(rng, 150, shift=0, share=0.15)
    return X * np.where(y > 0, 0.1, 1)[:, None], y


def _generate_balanced(rng):
    X, _ = generate_blobs(rng, 60)
    y = np.tile([1.0, -1.0], 30)
    return X + y[:, None], y


def _generate_grid(rng):
    X = np.indices((8, 8)).reshape(2, -1).T.astype(float)
    return X, np.where(X @ rng.integers(1, 3, 2) + rng.integers(2) * rng.normal(size=64) > 8, 1.0, -1.0)


PROBLEM_GENERATORS = {
    "ordinary": _generate_random_size,
    "separable": lambda rng: _generate_random_size(rng, shift=6),
    "separable_large": _with_transform(lambda rng, X: 1e3 * X, shift=6),
    "duplicates": _with_duplicates(),
    "near_duplicates": _with_duplicates(noise=1e-9),
    "contradictory": _with_duplicates(label_sign=-1),
    "integers": _with_transform(lambda rng, X: np.round(X)),
    "tenths": _with_transform(lambda rng, X: np.round(X, 1) + 5),
    "binary": _with_transform(lambda rng, X: 1.0 * (X > 0)),
    "grid": _generate_grid,
    "collinear": _with_transform(lambda rng, X: X[:, :1] * rng.normal(size=3) + 1),
    "constant_column": _with_transform(lambda rng, X: np.c_[X, np.full(len(X), 7.3)]),
    "one_place": _with_transform(lambda rng, X: 0 * X + 2),
    "symmetric": _generate_symmetric,
    "minority_inside": _generate_minority_inside,
    "balanced": _generate_balanced,
    "imbalanced": lambda rng: generate_blobs(rng, 400, share=0.01, shift=1.5),
    "wide": lambda rng: generate_blobs(rng, int(rng.integers(3, 30)), 120),
    "raw_units": _with_transform(lambda rng, X: (X + 3) * 10 ** rng.uniform(-3, 3, X.shape[1])),
    "offset": _with_transform(lambda rng, X: X + 1e6),
    "tiny": _with_transform(lambda rng, X: 1e-4 * X),
    "far_outlier": _with_transform(lambda rng, X: np.vstack([1e5 * X[:1], X[1:]])),
}


def assert_optimal(solution, X, y):
    """Assert the KKT conditions, recomputed from solution.alpha, solution.w and solution.b without rounding."""
    to_fractions = np.vectorize(Fraction, otypes=[object])
    centre = X.mean(axis=0)
    alpha = to_fractions(solution.alpha)
    w = to_fractions(solution.w)
    signs = y.astype(int)
    margins = (signs * (to_fractions(X) @ w + Fraction(solution.b))).astype(float)
    tolerance = 1e-8 + 1e-14 * (abs(X) @ abs(solution.w))
    assert ((solution.alpha >= 0) & (solution.alpha <= solution.upper)).all()
    assert abs(alpha @ signs) <= 1e-12 * solution.alpha.sum()
    assert (margins >= 1 - tolerance)[solution.alpha < solution.upper].all()
    assert (margins <= 1 + tolerance)[solution.alpha > 0].all()
    assert (abs(margins - solution.margins) <= tolerance).all()
    w_error = ((alpha * signs) @ (to_fractions(X) - to_fractions(centre)) - w).astype(float)
    w_tolerance = 1e-8 * np.linalg.norm(solution.w) + 1e-11 * solution.alpha @ abs(X - centre) + 1e-300
    assert (abs(w_error) <= w_tolerance).all()
    expected_kinds = np.select([solution.alpha == 0, solution.alpha == solution.upper], ["zero", "bound"], "free")
    assert (solution.kinds == expected_kinds).all()
    assert solution.gap < 1e-8


def assert_same_classifier(first, second, X):
    """Assert that two linear solutions have the same w, and the same f on X, to 1e-6."""
    assert np.linalg.norm(first.w - second.w) <= 1e-6 * np.linalg.norm(first.w) + 1e-12
    np.testing.assert_allclose(first.decision_function(X), second.decision_function(X), rtol=1e-6, atol=1e-6)
