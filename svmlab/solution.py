"""The solution of one soft-margin problem, and its decision function f(x)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import translate
from svmlab.kernels import Kernel
from svmlab.kkt import KINDS, classify_alphas
from svmlab.losses import hinge_loss
from svmlab.utils.validation import Array, Columns, Points, align_columns, validate_features

KERNEL_BATCH_SIZE = 2**20  # kernel values that a prediction computes at once, which bounds its memory
MAX_DISPLAYED_WEIGHTS = 8  # entries of w in a solution's summary


def freeze_array(values: Array) -> Array:
    """Make `values` read-only, in place, and return it."""
    values.setflags(write=False)
    return values


@dataclass(frozen=True, eq=False)
class Classifier:
    """The decision function f(x) = Σⱼ weightsⱼ k(x, vectorsⱼ) + offset, or wᵀ(x − centre) + offset if k is linear.

    Attributes
    ----------
    kernel : Kernel
    vectors : ndarray or CSR matrix of shape (m, d)
        The support vectors. For the linear kernel, the single row `centre`.
    weights : ndarray of shape (m,)
        αⱼyⱼ. For the linear kernel, w, of shape (d,).
    offset : float
        b. For the linear kernel, f(centre).
    """

    kernel: Kernel
    vectors: Points
    weights: Array
    offset: float

    def __call__(self, X: Points) -> Array:
        """Return f(x) for each row of X, which must have been validated."""
        if self.kernel.name != "linear":
            return _compute_kernel_sums(self.kernel, X, vectors=self.vectors, weights=self.weights) + self.offset
        if isinstance(X, np.ndarray):
            return (X - self.vectors) @ self.weights + self.offset
        b = self.offset - self.vectors @ self.weights  # centring a sparse X would fill in its zeros
        return X @ self.weights + b


def _compute_kernel_sums(kernel: Kernel, X: Points, *, vectors: Points, weights: Array) -> Array:
    """Return kernel(X, vectors) @ weights, computed in batches of rows. Raise ValueError if a sum overflows."""
    compute_rows = kernel.prepare_matrix(X, vectors)
    rows_per_batch = 1 + KERNEL_BATCH_SIZE // len(weights)
    batches = [slice(start, start + rows_per_batch) for start in range(0, X.shape[0], rows_per_batch)]
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.concatenate([compute_rows(rows, None) @ weights for rows in batches])
    is_finite = np.isfinite(sums)
    if not is_finite.all():
        row = np.argwhere(~is_finite)[0, 0]
        raise ValueError(f"The kernel's values overflow for X[{row}]; scale it as the training points were scaled.")
    return sums


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The certified optimum of a soft-margin problem with n training points and d features. It is immutable.

    Attributes
    ----------
    C : float
        The cost of one unit of slack; ∞ for a hard margin.
    w : ndarray of shape (d,)
        The weight vector. With any kernel but the linear one, reading it raises AttributeError.
    b : float
        The intercept: the midpoint of `b_interval`.
    b_interval : (float, float)
        The lowest and the highest optimal b. They are equal if any point is free.
    alpha : ndarray of shape (n,)
        The dual variables. The support vectors are the points with αᵢ > 0.
    upper : ndarray of shape (n,)
        The upper bound Cᵢ of each αᵢ: C times the point's weight.
    kinds : ndarray of shape (n,)
        "zero" where αᵢ = 0, "bound" where αᵢ = Cᵢ > 0, and "free" in between.
    counts : dict
        The number of points of each kind.
    margins : ndarray of shape (n,)
        yᵢ f(xᵢ). It is exactly 1 for a point that is on its margin to within rounding.
    slack : ndarray of shape (n,)
        ξᵢ = max(0, 1 − yᵢ f(xᵢ)).
    norm, width : float
        ‖w‖ in the kernel's feature space, and the margin's width 2/‖w‖.
    objective, dual_objective : float
        ½‖w‖² + ΣCᵢξᵢ, and Σαᵢ − ½‖w‖².
    gap : float
        The difference of the two objectives, divided by `objective`.
    y : ndarray of shape (n,)
        The labels as ±1.
    classes : ndarray of shape (2,)
        The caller's labels for −1 and +1.
    f : Classifier
        The decision function, without the input validation that `decision_function` adds.
    columns : tuple or None
        The column names, if X was a data frame.
    """

    C: float
    upper: Array
    alpha: Array
    margins: Array
    b_interval: tuple[float, float]
    norm: float
    dual_objective: float
    y: Array
    classes: Array
    f: Classifier
    columns: Columns = None

    def __post_init__(self) -> None:
        """Make the solution's arrays, including the classifier's, read-only in place."""
        for values in (self.upper, self.alpha, self.margins, self.y, self.classes, self.f.vectors, self.f.weights):
            freeze_array(values if isinstance(values, np.ndarray) else values.data)

    @property
    def w(self) -> Array:
        """The weight vector, of shape (d,). Reading it raises AttributeError unless the kernel is linear."""
        if self.f.kernel.name != "linear":
            raise AttributeError("w exists for the linear kernel only; use alpha and decision_function.")
        return self.f.weights

    @property
    def b(self) -> float:
        """The intercept: the midpoint of `b_interval`, the interval of optimal intercepts."""
        return sum(self.b_interval) / 2

    @cached_property
    def kinds(self) -> Array:
        """A read-only array of each point's kind: "zero" if αᵢ = 0, "bound" if αᵢ = Cᵢ > 0, and otherwise "free"."""
        return freeze_array(classify_alphas(self.alpha, self.upper))

    @cached_property
    def slack(self) -> Array:
        """A read-only array of each training point's slack ξᵢ = max(0, 1 − yᵢ f(xᵢ))."""
        return freeze_array(hinge_loss(self.margins))

    @property
    def counts(self) -> dict[str, int]:
        """The number of training points of each kind, by the keys "zero", "free" and "bound"."""
        return {kind: int((self.kinds == kind).sum()) for kind in KINDS}

    @property
    def width(self) -> float:
        """The margin's width 2/‖w‖, which is infinite when w = 0."""
        return 2 / self.norm if self.norm else math.inf

    @property
    def objective(self) -> float:
        """The primal objective ½‖w‖² + ΣCᵢξᵢ, or ½‖w‖² for a hard margin (C = ∞)."""
        penalty = float(self.upper @ self.slack) if math.isfinite(self.C) else 0.0  # a hard margin has no slack
        return self.norm**2 / 2 + penalty

    @property
    def gap(self) -> float:
        """The relative duality gap |objective − dual_objective| / objective.

        No classifier's objective is lower than this solution's by more than this fraction.
        """
        objective = self.objective
        return abs(objective - self.dual_objective) / objective

    def decision_function(self, X: ArrayLike | Points) -> Array:
        """Compute the score f(x) of each point.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)
            One point per row. A data frame's columns are matched with the training data's by name.

        Returns
        -------
        ndarray of shape (m,)

        Raises
        ------
        ValueError
            If X lacks a feature of the training data, has a value that is not finite, or makes the kernel overflow.
        """
        return self.f(self._validate_points(X))

    def predict(self, X: ArrayLike | Points) -> Array:
        """Predict the label of each point: `classes[1]` where f(x) ≥ 0, as in LIBSVM, and else `classes[0]`.

        X, the result's shape and the errors are as in `decision_function`.
        """
        is_positive = self.decision_function(X) >= 0
        return self.classes[is_positive.astype(int)]

    def _validate_points(self, X: ArrayLike | Points) -> Points:
        """Return X as a float matrix with the training data's features, in their order.

        Raise ValueError if X does not have those features, or has a value that is not finite.
        """
        return validate_features(align_columns(X, self.columns), d=self.f.vectors.shape[1])

    def _format_summary(self) -> dict[str, str]:
        """Return the rows of the displayed summary as {heading: value}, in the current language."""
        rows = {"C": f"{self.C:.6g}"}
        if self.f.kernel.name == "linear":
            rows["w"] = _format_weight_vector(self.w)
        else:
            rows[translate("solution.kernel")] = str(self.f.kernel)
        rows["b"] = _format_coefficient(self.b)
        b_low, b_high = self.b_interval
        if b_low < b_high:
            rows["b"] += f" ∈ [{b_low:.4g}, {b_high:.4g}]"
        rows[translate("solution.width")] = f"{self.width:.4g}"
        rows[translate("solution.objective")] = f"{self.objective:.6g}"
        rows[translate("solution.gap")] = f"{self.gap:.0e}"
        for kind, count in self.counts.items():
            rows[translate(f"kind.{kind}")] = str(count)
        return rows

    def __repr__(self) -> str:
        """Return a translated text table of C, w or the kernel, b, the width, objective, gap and `counts`."""
        return "\n".join(f"{heading:20}{value}" for heading, value in self._format_summary().items())

    def _repr_html_(self) -> str:
        """Return the solution's summary as an HTML table for Jupyter, in the current language and text direction."""
        rows = [
            f'<tr><th>{escape(heading)}</th><td dir="ltr">{escape(value)}</td></tr>'
            for heading, value in self._format_summary().items()
        ]
        return f'<table dir="{get_direction()}">{"".join(rows)}</table>'


def _format_coefficient(value: float) -> str:
    """Return `value` with up to four significant digits."""
    return f"{value:z.4g}"  # "z" prints −0.0 as 0


def _format_weight_vector(w: Array) -> str:
    """Return text such as "(1.5, -2)", with "…" for the entries after the first `MAX_DISPLAYED_WEIGHTS`."""
    entries = [_format_coefficient(value) for value in w[:MAX_DISPLAYED_WEIGHTS]]
    if len(w) > MAX_DISPLAYED_WEIGHTS:
        entries.append("…")
    return f"({', '.join(entries)})"


def evaluate_decision_functions(solutions: Sequence[Solution], X: ArrayLike | Points) -> Array:
    """Return f(x), with one row for each of `solutions` and one column for each row of X.

    The solutions must have the same training points and kernel, as those of one `fit_each` do. The kernel values
    of a support vector that several of them share are then computed once.
    """
    f = solutions[0].f
    points = solutions[0]._validate_points(X)
    if f.kernel.name == "linear":
        return np.array([solution.f(points) for solution in solutions])

    all_support_indices = np.concatenate([solution.alpha.nonzero()[0] for solution in solutions])
    support_indices, first_occurrences = np.unique(all_support_indices, return_index=True)
    stack_rows = np.vstack if isinstance(f.vectors, np.ndarray) else sparse.vstack
    vectors = stack_rows([solution.f.vectors for solution in solutions])[first_occurrences]
    weights = np.array([(solution.alpha * solution.y)[support_indices] for solution in solutions])
    offsets = [solution.f.offset for solution in solutions]
    sums = _compute_kernel_sums(f.kernel, points, vectors=vectors, weights=weights.T)
    return (sums + offsets).T
