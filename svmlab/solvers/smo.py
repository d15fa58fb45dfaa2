"""Sequential minimal optimisation: maximise the dual two α at a time, until the duality gap has closed.

The formulas use vᵢ = yᵢ − Σⱼ αⱼyⱼ k(xⱼ, xᵢ): the b that would put point i on its margin, and also
the dual's slope in αᵢyᵢ. A step adds t to αᵢyᵢ and subtracts t from αⱼyⱼ, so Σαy stays 0.

The step is from J. Platt, "Sequential minimal optimization: a fast algorithm for training support
vector machines", Microsoft Research report MSR-TR-98-14, 1998. The choice of the pair is from
S. Keerthi, S. Shevade, C. Bhattacharyya and K. Murthy, "Improvements to Platt's SMO algorithm for
SVM classifier design", Neural Computation 13, 2001.
"""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from svmlab.kernels import Kernel, KernelLike, create_kernel
from svmlab.kkt import classify_alphas
from svmlab.losses import hinge_loss
from svmlab.solution import Classifier
from svmlab.solvers.exact.kernel.semidefinite import compute_validated_gram_matrix
from svmlab.utils.progress import Progress
from svmlab.utils.validation import (
    Array,
    Columns,
    align_columns,
    get_column_names,
    validate_binary_data,
    validate_dense_features,
    validate_positive,
)

MAX_POINTS = 3_000  # the whole Gram matrix is stored: 72 MB
DEFAULT_MAX_STEPS = 100_000  # a few seconds


def smo(
    X: ArrayLike,
    y: ArrayLike,
    C: float = 1.0,
    *,
    kernel: KernelLike = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 0.0,
    tolerance: float = 1e-6,
    steps: int | None = None,
) -> "Ascent":
    """Maximise the soft-margin dual by sequential minimal optimisation, from α = 0.

    It converges fastest on standardised features and with a moderate C.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One point per row. n may be up to 3,000.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    C : float, default 1.0
        The upper bound of each αᵢ.
    kernel, gamma, degree, coef0
        As in `fit`.
    tolerance : float, default 1e-6
        It stops when the relative duality gap is at most this.
    steps : int, optional
        The greatest number of steps. By default 100,000.

    Returns
    -------
    Ascent
        The last iterate, and a record of every step.

    Raises
    ------
    ValueError
        If an argument is invalid, X has too many points, or the kernel's values overflow.

    Warns
    -----
    UserWarning
        If `steps` is not given and the gap is still above `tolerance` at the end.
    """
    columns = get_column_names(X)
    X, y, classes = validate_binary_data(X, y)
    n, d = X.shape
    C = validate_positive(C, "C")
    tolerance = validate_positive(tolerance, "tolerance")
    if steps is not None and (not isinstance(steps, int | np.integer) or steps < 0):
        raise ValueError(f"steps must be a whole number from 0 up, not {steps!r}.")
    if n > MAX_POINTS:
        raise ValueError(f"X has {n:,} points and svmlab.smo takes up to {MAX_POINTS:,}; use svmlab.fit.")
    k = create_kernel(kernel, d, gamma=gamma, degree=degree, coef0=coef0)
    problem = Problem(X=X, y=y, C=C, kernel=k, classes=classes, columns=columns)

    ascent = maximize_dual(problem, tolerance, max_steps=DEFAULT_MAX_STEPS if steps is None else steps)
    if steps is None and not ascent.converged:
        warnings.warn(
            f"The gap is still {ascent.gap:.1e} after {len(ascent.pairs):,} steps; "
            "standardise the features, lower C, or use svmlab.fit.",
            stacklevel=2,
        )
    return ascent


def maximize_dual(problem: "Problem", tolerance: float, max_steps: int) -> "Ascent":
    """Run SMO from α = 0, and return the last iterate with a record of every step.

    It stops when the relative duality gap is at most `tolerance`, when α is optimal, or after `max_steps` steps.
    """
    K = problem.K
    y = problem.y
    C = problem.C
    alpha = np.zeros(len(y))
    v = y.copy()
    objectives = [compute_objectives(alpha, v, y=y, C=C)]
    pairs = []
    pair_alphas = []
    with Progress("svmlab.smo") as progress:
        for _ in range(max_steps):
            primal, dual = objectives[-1]
            i, j = select_most_violating_pair(alpha, v, y=y, C=C)
            if primal - dual <= tolerance * primal or v[i] <= v[j]:
                break
            t = update_pair(alpha, i, j, v=v, K=K, y=y, C=C)
            v -= t * (K[i] - K[j])

            objectives.append(compute_objectives(alpha, v, y=y, C=C))
            pairs.append((i, j))
            pair_alphas.append((alpha[i], alpha[j]))
            progress.advance()
    return Ascent(problem, objectives=objectives, pairs=pairs, pair_alphas=pair_alphas, tolerance=tolerance)


def select_most_violating_pair(alpha: Array, v: Array, y: Array, C: float) -> tuple[int, int]:
    """Return the pair (i, j) with the greatest slope vᵢ − vⱼ among the steps that 0 ≤ α ≤ C allows.

    vᵢ = yᵢ − wᵀxᵢ is the dual's slope in αᵢyᵢ. A step increases αᵢyᵢ and decreases αⱼyⱼ equally. α is optimal exactly
    when even this pair has vᵢ ≤ vⱼ.
    """
    can_rise = np.where(y > 0, alpha < C, alpha > 0)  # αy can increase
    can_fall = np.where(y > 0, alpha > 0, alpha < C)  # αy can decrease
    i = np.where(can_rise, v, -np.inf).argmax()
    j = np.where(can_fall, v, np.inf).argmin()
    return int(i), int(j)


def update_pair(alpha: Array, i: int, j: int, *, v: Array, K: Array, y: Array, C: float) -> float:
    """Add the best feasible t to αᵢyᵢ and subtract it from αⱼyⱼ, in place. Return t; `v` is not updated.

    With vᵢ = yᵢ − wᵀxᵢ and η = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ, the dual objective gains t (vᵢ − vⱼ) − ½ηt². That gain is greatest at
    t = (vᵢ − vⱼ) / η, or at t = ∞ if η = 0. That t is clipped where αᵢ or αⱼ reaches 0 or C.
    """
    bound_i = C if y[i] > 0 else 0.0  # the bound that αᵢ moves towards
    bound_j = 0.0 if y[j] > 0 else C
    distance_i = abs(bound_i - alpha[i])
    distance_j = abs(bound_j - alpha[j])

    eta = K[i, i] + K[j, j] - 2 * K[i, j]  # the two points' squared distance; 0 if they coincide
    unclipped_t = (v[i] - v[j]) / eta if eta > 0 else np.inf
    t = min(unclipped_t, distance_i, distance_j)

    # Assigning the bound itself keeps a clipped α exactly 0 or C, despite rounding.
    alpha[i] = bound_i if t == distance_i else alpha[i] + y[i] * t
    alpha[j] = bound_j if t == distance_j else alpha[j] - y[j] * t
    return t


def compute_best_intercept(v: Array, y: Array) -> float:
    """Return the midpoint of the interval of b with the least total slack, given vᵢ = yᵢ − wᵀxᵢ.

    That total's slope in b is #{vᵢ < b} − #{yᵢ = +1}, so it is least where as many vᵢ lie below b as yᵢ are +1.
    """
    positive_count = np.count_nonzero(y > 0)
    b_low, b_high = np.sort(v)[positive_count - 1 : positive_count + 1]
    return float(b_low + b_high) / 2


def compute_objectives(alpha: Array, v: Array, y: Array, C: float) -> tuple[float, float]:
    """Return the primal ½‖w‖² + CΣξ at the best b, and the dual Σα − ½‖w‖². The optimum lies between them.

    `v` holds vᵢ = yᵢ − wᵀxᵢ, for the w of `alpha`.
    """
    scores = y - v  # wᵀx, without b
    half_squared_norm = (alpha * y) @ scores / 2
    b = compute_best_intercept(v, y)
    slack = hinge_loss(y * (scores + b))
    primal = half_squared_norm + C * slack.sum()
    dual = alpha.sum() - half_squared_norm
    return float(primal), float(dual)


@dataclass(eq=False)
class Problem:
    """Validated training data and its Gram matrix K. Construction subtracts `origin` from X."""

    X: Array
    y: Array  # ±1
    C: float
    kernel: Kernel
    classes: Array  # the caller's labels for −1 and +1
    columns: Columns
    origin: Array = field(init=False)
    K: Array = field(init=False)

    def __post_init__(self) -> None:
        """Centre X on its mean if the kernel is linear, and compute the Gram matrix K.

        Raise ValueError if K overflows, or a user-defined kernel is not symmetric and positive semidefinite.
        """
        # For the linear kernel, centring changes only b, and preserves the precision of data far from the origin.
        self.origin = self.X.mean(axis=0) if self.kernel.name == "linear" else np.zeros(self.X.shape[1])
        self.X = self.X - self.origin
        with np.errstate(over="ignore"):
            if self.kernel.function:
                self.K = compute_validated_gram_matrix(self.kernel, self.X)
            else:
                self.K = self.kernel(self.X, self.X)
        if not np.isfinite(self.K).all():
            raise ValueError("The kernel's values overflow; standardise the features, or lower gamma or the degree.")


class Iterate:
    """A feasible α, and the classifier that it gives.

    Attributes
    ----------
    alpha : ndarray of shape (n,)
    kinds : ndarray of shape (n,)
        "zero" where αᵢ = 0, "bound" where αᵢ = C, and "free" in between.
    w : ndarray of shape (d,)
        Σαᵢyᵢxᵢ. With any kernel but the linear one, reading it raises AttributeError.
    b : float
        The intercept with the least total slack for this α.
    margins : ndarray of shape (n,)
        yᵢ f(xᵢ).
    objective, dual_objective : float
        ½‖w‖² + CΣξᵢ, and Σαᵢ − ½‖w‖².
    gap : float
        The difference of the two objectives, divided by `objective`.
    """

    def __init__(self, problem: Problem, alpha: Array) -> None:
        """Compute the best b, the kinds, the margins, the objectives and the gap of the feasible `alpha`."""
        y = problem.y
        v = y - problem.K @ (alpha * y)
        self._problem = problem
        self._centred_b = compute_best_intercept(v, y)  # for points measured from problem.origin
        self.alpha = alpha
        self.kinds = classify_alphas(alpha, problem.C)
        self.margins = y * (y - v + self._centred_b)
        self.b = self._centred_b - float(problem.origin @ problem.X.T @ (alpha * y))
        self.objective, self.dual_objective = compute_objectives(alpha, v, y=y, C=problem.C)
        self.gap = abs(self.objective - self.dual_objective) / self.objective

    @property
    def w(self) -> Array:
        """The weight vector, of shape (d,). Reading it raises AttributeError unless the kernel is linear."""
        if self._problem.kernel.name != "linear":
            raise AttributeError("w exists for the linear kernel only; use alpha and decision_function.")
        return self._problem.X.T @ (self.alpha * self._problem.y)

    def decision_function(self, X: ArrayLike) -> Array:
        """Return f(x), of shape (m,), for X of shape (m, d). A data frame's columns are matched by name."""
        problem = self._problem
        if problem.kernel.name == "linear":
            f = Classifier(problem.kernel, vectors=problem.origin[None], weights=self.w, offset=self._centred_b)
        else:
            f = Classifier(problem.kernel, vectors=problem.X, weights=self.alpha * problem.y, offset=self._centred_b)
        points = validate_dense_features(align_columns(X, problem.columns), d=problem.X.shape[1])
        return f(points)

    def predict(self, X: ArrayLike) -> Array:
        """Return the caller's label for each row of X: the later of the two in sorted order where f(x) ≥ 0."""
        is_positive = self.decision_function(X) >= 0
        return self._problem.classes[is_positive.astype(int)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(b={self.b:.4g}, objective={self.objective:.6g}, gap={self.gap:.1e})"


class Ascent(Iterate):
    """The last `Iterate` of SMO, with its `alpha`, `w`, `b`, `gap` and `predict`, and a record of the T steps to it.

    Attributes
    ----------
    converged : bool
        Whether `gap` is at most the tolerance.
    pairs : ndarray of shape (T, 2)
        pairs[t] holds the indices of the two α that change between at(t) and at(t + 1).
    history : ndarray of shape (T + 1,)
        Each iterate's dual objective, which never decreases.
    primal_history : ndarray of shape (T + 1,)
        Each iterate's primal objective, which may increase.
    """

    def __init__(
        self, problem: Problem, *, objectives: ArrayLike, pairs: ArrayLike, pair_alphas: ArrayLike, tolerance: float
    ) -> None:
        """Store the record of SMO's steps, and initialise the iterate that they reach from α = 0.

        `objectives` has (primal, dual) for each iterate. `pair_alphas` has the new (αᵢ, αⱼ) for each of `pairs`.
        `converged` is whether the final gap is at most `tolerance`.
        """
        self._problem = problem
        self._pair_alphas = np.reshape(pair_alphas, (-1, 2))
        self.primal_history, self.history = np.transpose(objectives)
        self.pairs = np.array(pairs, int).reshape(-1, 2)
        super().__init__(problem, self._replay_steps(len(self.pairs)))
        self.converged = self.gap <= tolerance

    def at(self, t: int) -> Iterate:
        """Return the iterate after `t` steps. Raise ValueError unless `t` is an integer from 0 to len(pairs)."""
        if not isinstance(t, int | np.integer) or not 0 <= t <= len(self.pairs):
            raise ValueError(f"t must be a whole number from 0 to {len(self.pairs)}, not {t!r}.")
        return Iterate(self._problem, self._replay_steps(t))

    def _replay_steps(self, step_count: int) -> Array:
        """Return α after the first `step_count` steps."""
        alpha = np.zeros(len(self._problem.y))
        # Where an index repeats, NumPy keeps the last value assigned.
        alpha[self.pairs[:step_count].ravel()] = self._pair_alphas[:step_count].ravel()
        return alpha
