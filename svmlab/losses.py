"""The three losses, as functions of the margin z = y f(x), and the objective built on the hinge loss."""

import numpy as np
from numpy.typing import ArrayLike

from svmlab.utils.validation import Array, align_columns, encode_signs, validate_dense_features


def hinge_loss(z: ArrayLike) -> Array:
    """Compute the hinge loss max(0, 1 − z).

    Parameters
    ----------
    z : float or array-like of any shape
        Margins y f(x).

    Returns
    -------
    ndarray of the shape of z
        The loss at each margin, which equals the slack ξ.
    """
    return np.maximum(0.0, 1.0 - np.asarray(z, dtype=float))


def logistic_loss(z: ArrayLike, base: float = np.e) -> Array:
    """Compute the logistic loss log(1 + exp(−z)), without overflow.

    Parameters
    ----------
    z : float or array-like of any shape
        Margins y f(x).
    base : float, default e
        The base of the logarithm. The loss is an upper bound on the 0-1 loss with base 2, but not with base e.

    Returns
    -------
    ndarray of the shape of z
        The loss at each margin.

    Raises
    ------
    ValueError
        If `base` is not a finite number above 1.
    """
    if not 1 < base < np.inf:
        raise ValueError(f"base must be above 1, not {base!r}; try base=2.")
    return np.logaddexp(0.0, -np.asarray(z, dtype=float)) / np.log(base)


def zero_one_loss(z: ArrayLike) -> Array:
    """Compute the 0-1 loss: 1 where z ≤ 0, and 0 elsewhere.

    Parameters
    ----------
    z : float or array-like of any shape
        Margins y f(x). A point on the decision boundary, z = 0, counts as an error.

    Returns
    -------
    ndarray of the shape of z
        The loss at each margin.
    """
    return np.heaviside(-np.asarray(z, dtype=float), 1.0)


def objective(w: ArrayLike, b: float, X: ArrayLike, y: ArrayLike, C: float, weights: ArrayLike | None = None) -> float:
    """Compute the primal objective ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ f(xᵢ)) of the classifier f(x) = wᵀx + b.

    Parameters
    ----------
    w : array-like of shape (d,)
        The weight vector. A pandas Series is matched with the columns of a data frame X by name.
    b : float
        The intercept.
    X : array-like of shape (n, d)
        One point per row.
    y : array-like of shape (n,)
        ±1, or any two labels, of which the later in sorted order is +1.
    C : float
        The cost of one unit of slack; 0 or more.
    weights : array-like of shape (n,), optional
        Cᵢ is C × weights[i]. By default every weight is 1.

    Returns
    -------
    float
        The objective's value.

    Raises
    ------
    ValueError
        If the shapes disagree, a value is not finite, a Cᵢ is negative, or y is neither ±1 nor of two classes.
    """
    feature_names = tuple(w.keys()) if hasattr(w, "keys") else None
    X = validate_dense_features(align_columns(X, feature_names))
    n, d = X.shape
    w = _validate_vector(w, d, "w")
    b = _validate_vector(b, 1, "b")[0]
    y = _convert_to_signs(y, n)
    C = _validate_vector(C, 1, "C")[0]
    weights = np.ones(n) if weights is None else _validate_vector(weights, n, "weights")
    costs = C * weights
    if (costs < 0).any():
        raise ValueError(f"C and weights must not be negative, but C is {C:g} and the least weight {weights.min():g}.")

    slack = hinge_loss(y * (X @ w + b))
    return float(w @ w / 2 + costs @ slack)


def _convert_to_signs(y: ArrayLike, n: int) -> Array:
    """Return the `n` labels `y` as a flat array of ±1, where the later of two labels in sorted order is +1.

    Labels that are ±1 already are kept, and may all be of one class. Otherwise raise ValueError unless there are `n`
    labels of exactly two classes.
    """
    if np.size(y) == n and np.isin(y, (-1, 1)).all():
        return np.ravel(y)
    signs, _ = encode_signs(y, n)
    return signs


def _validate_vector(values: ArrayLike, length: int, name: str) -> Array:
    """Return `values` as a flat array of `length` finite floats, or raise ValueError that names the parameter `name`.

    It is flattened because NumPy would silently broadcast a column against a row.
    """
    vector = np.asarray(values, dtype=float).ravel()
    if len(vector) != length or not np.isfinite(vector).all():
        expected = "one finite number" if length == 1 else f"{length} finite numbers"
        raise ValueError(f"{name} must be {expected}, not {np.array2string(vector, threshold=6)}.")
    return vector
