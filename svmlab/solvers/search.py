"""Cross-validation: of the choice of C and γ, and of the scores that Platt scaling learns from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab.calibration import Platt, platt
from svmlab.model_selection import Scaling, compute_variances, create_stratified_folds
from svmlab.solution import evaluate_decision_functions
from svmlab.solvers.exact.dual import NotCertified
from svmlab.solvers.fit import fit, fit_each
from svmlab.solvers.multiclass import Samples, count_votes, iter_pair_samples, select_and_reencode
from svmlab.solvers.path import c_path
from svmlab.utils.progress import Progress
from svmlab.utils.validation import (
    Array,
    Points,
    compute_sample_weights,
    encode_classes,
    encode_signs,
    validate_dense_features,
    validate_features,
    validate_positive,
)

type KernelOptions = dict[str, Any]  # the keyword arguments kernel, gamma, degree and coef0 of `fit`

MEASURES = ("error", "balanced")
LINEAR_CS_PER_DECADE = 10
KERNEL_CS_PER_DECADE = 1  # a kernel's fits cost more, and each is repeated for every γ
# The default γ are these over X's total variance. At 1, a typical exp(−γ‖x − x′‖²) is e⁻².
RELATIVE_GAMMAS = np.array([0.01, 0.1, 1, 10])

# A path's breakpoints grow with n and d. It is faster than separate fits only on small data, and for many values of C.
PATH_MAX_POINTS = 1_000
PATH_MAX_VALUES = 30_000
PATH_MIN_CS = 10


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """The held-out error over a grid of C and γ.

    Attributes
    ----------
    Cs : ndarray of shape (p,)
        The values of C, increasing.
    gammas : ndarray of shape (q,), or None
        The values of γ, increasing; None for a kernel that has no γ.
    error : ndarray of shape (p, q), or (p,) without `gammas`
        The held-out error. It is NaN where a fit could not be certified.
    measure : str
        "error" if `error` is the fraction of points misclassified, or "balanced" if it is 1 − the mean recall.
    C : float
        The smallest C with the lowest error.
    gamma : float or None
        The smallest γ with the lowest error at that C.
    """

    Cs: Array
    gammas: Array | None
    error: Array
    measure: str

    @property
    def C(self) -> float:
        """The C with the lowest error. A tie goes to the smallest, which has the widest margin."""
        return float(self.Cs[self._best_index[0]])

    @property
    def gamma(self) -> float | None:
        """The γ with the lowest error at the best C, or None for a kernel without γ.

        A tie goes to the smallest γ, which has the smoothest boundary.
        """
        return None if self.gammas is None else float(self.gammas[self._best_index[1]])

    @property
    def _best_index(self) -> tuple[Any, ...]:
        """The index of the first minimum of `error`, ignoring NaN."""
        return np.unravel_index(np.nanargmin(self.error), self.error.shape)

    def __repr__(self) -> str:
        fields = [f"C={self.C:.3g}"]
        if self.gamma is not None:
            fields.append(f"gamma={self.gamma:.3g}")
        measure_name = "error" if self.measure == "error" else "balanced error"
        fields.append(f"{measure_name}={self.error[self._best_index]:.1%}")
        return f"CrossValidation({', '.join(fields)})"


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    C_min: float = 1e-3,
    C_max: float = 1e3,
    *,
    kernel: Any = "linear",
    Cs: ArrayLike | None = None,
    gammas: ArrayLike | None = None,
    degree: int = 3,
    coef0: float = 0.0,
    weights: ArrayLike | None = None,
    class_weight: Any = None,
    measure: str | None = None,
    folds: int = 5,
    standardise: bool = False,
    seed: int = 0,
) -> CrossValidation:
    """Estimate the error at each C, and each γ of the RBF or polynomial kernel, by stratified cross-validation.

    Each fold learns its scaling and its "balanced" class weights from its own training rows, so that nothing leaks
    from the held-out rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        One point per row.
    y : array-like of shape (n,)
        Labels of two or more classes, each with at least two points.
    C_min, C_max : float, default 0.001 and 1000
        The ends of the logarithmic grid of C, which has ten values per decade for the linear kernel, and else one.
    kernel, degree, coef0
        As in `fit`. `degree` and `coef0` may be changed for "poly" only.
    Cs : array-like, optional
        The values of C, in place of that grid.
    gammas : array-like, optional
        The values of γ, for "rbf" and "poly" only. By default 0.01, 0.1, 1 and 10 over the features' total variance.
    weights : array-like of shape (n,), optional
        Each point's weight, both in the fits and in the error.
    class_weight : dict or "balanced", optional
        As in `fit`, but each weight must be positive.
    measure : "error" or "balanced", optional
        The fraction of points misclassified, or 1 − the mean recall. By default "balanced" if `class_weight` is given.
    folds : int, default 5
        The number of folds.
    standardise : bool, default False
        Whether each fold scales the features to mean 0 and standard deviation 1.
    seed : int, default 0
        Fixes the assignment of points to folds.

    Returns
    -------
    CrossValidation
        The `error` over `Cs` and `gammas`, and the best `C` and `gamma`.

    Raises
    ------
    ValueError
        If an argument is invalid.
    NotCertified
        If no point of the grid could be certified in every fold.
    """
    if not measure:
        measure = "error" if class_weight is None else "balanced"
    if measure not in MEASURES:
        raise ValueError(f"measure must be 'error' or 'balanced', not {measure!r}.")
    check_poly_options(kernel, degree, coef0)
    if isinstance(class_weight, Mapping) and 0 in class_weight.values():
        raise ValueError(
            f"class_weight is {class_weight!r}, but a class's weight must be positive here; "
            "to leave its points out, give them weights of 0."
        )
    samples, classes = _validate_samples(validate_features_for_scaling(X, kernel) if standardise else X, y, weights)
    points = samples.X

    C_grid = _create_default_C_grid(C_min, C_max, kernel) if Cs is None else _validate_grid(Cs, "C")
    gamma_grid = _create_gamma_grid(gammas, kernel, Scaling.from_data(points)(points) if standardise else points)
    kernel_grid = [
        {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": coef0}
        for gamma in ([None] if gamma_grid is None else gamma_grid)
    ]

    misclassified_weight = np.zeros((len(C_grid), len(kernel_grid), len(classes)))
    held_out_masks = create_stratified_folds(samples.class_index, folds, seed)
    with Progress("svmlab.cross_validate", len(held_out_masks) * len(kernel_grid)) as progress:
        for is_held_out in held_out_masks:
            training, held_out = _split_samples(samples, is_held_out, standardise)
            training_weights = compute_sample_weights(
                training.weights, class_weight, index=training.class_index, classes=classes
            )
            training = training._replace(weights=training_weights)
            for column, kernel_options in enumerate(kernel_grid):
                misclassified_weight[:, column] += _compute_misclassified_weight(
                    training, held_out, Cs=C_grid, kernel_options=kernel_options, class_count=len(classes)
                )
                progress.advance()
    if np.isnan(misclassified_weight).all():
        raise NotCertified("floating-point precision was insufficient at every value of C")

    class_totals = np.bincount(samples.class_index, samples.weights)
    error: Array
    if measure == "error":
        error = misclassified_weight.sum(axis=-1) / class_totals.sum()
    else:
        error = (misclassified_weight / class_totals).mean(axis=-1)
    if gamma_grid is None:
        error = error[:, 0]
    return CrossValidation(Cs=C_grid, gammas=gamma_grid, error=error, measure=measure)


def check_poly_options(kernel: Any, degree: int, coef0: float) -> None:
    """Raise ValueError if `degree` or `coef0` differs from its default while `kernel`, not being "poly", ignores it."""
    if kernel != "poly" and (degree, coef0) != (3, 0):
        raise ValueError("degree and coef0 are for the kernel poly; name it, or leave them out.")


def validate_features_for_scaling(X: ArrayLike, kernel: Any) -> Points:
    """Return X as a validated float matrix for `Scaling`, which does not centre sparse points.

    A sparse X stays sparse for "linear" and "rbf", whose classifiers do not depend on the origin, and is otherwise made
    dense. Raise ValueError if X is invalid.
    """
    return validate_features(X) if kernel in ("linear", "rbf") else validate_dense_features(X)


def _validate_samples(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None) -> tuple[Samples, Array]:
    """Return the validated samples and their classes. Points of weight 0 are dropped, so that no fold counts them.

    `weights` None gives every point the weight 1. Raise ValueError if X, y or `weights` is invalid.
    """
    points = validate_features(X)
    class_index, classes = encode_classes(y, points.shape[0])
    weights = compute_sample_weights(weights, class_weight=None, index=class_index, classes=classes)
    samples = Samples(points, class_index, weights)
    has_weight = weights > 0
    if has_weight.all():
        return samples, classes
    return select_and_reencode(samples, classes, rows=has_weight)


def _split_samples(samples: Samples, is_held_out: Array, standardise: bool) -> tuple[Samples, Samples]:
    """Return the training and the held-out samples. With `standardise`, both get the training samples' scaling."""
    if standardise:
        scaling = Scaling.from_data(samples.X[~is_held_out])
        samples = samples._replace(X=scaling(samples.X))
    return samples.select_rows(~is_held_out), samples.select_rows(is_held_out)


def _validate_grid(values: ArrayLike, name: str) -> Array:
    """Return the distinct numbers in `values` as a flat array in increasing order.

    Raise ValueError if `values` is empty, or if a value is not a positive finite number. `name`, "C" or "gamma", is the
    parameter name for the error message.
    """
    if not np.size(values):
        raise ValueError(f"{name}s is empty; give at least one value.")
    return np.unique([validate_positive(value, name) for value in np.ravel(values).tolist()])


def _create_default_C_grid(C_min: float, C_max: float, kernel: Any) -> Array:
    """Return logarithmically spaced values from `C_min` to `C_max`, with both ends.

    There are about LINEAR_CS_PER_DECADE values per decade if `kernel` is "linear", and otherwise KERNEL_CS_PER_DECADE.
    Raise ValueError unless 0 < C_min < C_max < ∞.
    """
    decades = math.log10(validate_positive(C_max, "C_max") / validate_positive(C_min, "C_min"))
    if decades <= 0:
        raise ValueError(f"C_min ({C_min:g}) must be below C_max ({C_max:g}); for a single value use Cs=[{C_min:g}].")
    values_per_decade = LINEAR_CS_PER_DECADE if kernel == "linear" else KERNEL_CS_PER_DECADE
    interval_count = max(1, round(decades * values_per_decade))
    return np.geomspace(C_min, C_max, interval_count + 1)


def _create_gamma_grid(gammas: ArrayLike | None, kernel: Any, X: Points) -> Array | None:
    """Return the values of γ to search, in increasing order, or None unless `kernel` is "rbf" or "poly".

    If `gammas` is None, they are RELATIVE_GAMMAS divided by the sum of the variances of X's features, or by 1 if that
    sum is 0. Raise ValueError if `gammas` is invalid, or is given for a kernel without γ.
    """
    if kernel not in ("rbf", "poly"):
        if gammas is not None:
            raise ValueError("gammas are for kernel='rbf' or kernel='poly'; name one of them, or leave gammas out.")
        return None
    if gammas is not None:
        return _validate_grid(gammas, "gamma")
    total_variance = compute_variances(X).sum() or 1
    return RELATIVE_GAMMAS / total_variance


def _compute_misclassified_weight(
    training: Samples, held_out: Samples, *, Cs: Array, kernel_options: KernelOptions, class_count: int
) -> Array:
    """Fit each pair of classes to `training`, and total the weights of the `held_out` points that the vote gets wrong.

    The result has one row for each of `Cs`, and one column for each true class. A row is NaN if any of its fits could
    not be certified.
    """
    pair_scores = [
        _compute_held_out_scores(pair, held_out.X, Cs=Cs, kernel_options=kernel_options)
        for pair in iter_pair_samples(training, class_count)
    ]
    predicted_index = count_votes(pair_scores).argmax(axis=-1)  # of shape (len(Cs), number of held-out points)
    error_weights = np.where(predicted_index != held_out.class_index, held_out.weights, 0.0)
    totals = np.array([np.bincount(held_out.class_index, row, minlength=class_count) for row in error_weights])
    for scores in pair_scores:
        is_uncertified = np.isnan(scores[:, 0])
        totals[is_uncertified] = np.nan
    return totals


def _compute_held_out_scores(
    training: Samples, held_out_X: Points, *, Cs: Array, kernel_options: KernelOptions
) -> Array:
    """Fit the two classes of `training` at each of the increasing `Cs`, and return f(x) for the rows of `held_out_X`.

    The result has one row for each C. If a fit cannot be certified, `Cs` is bisected to isolate it, and its row is NaN.
    """
    X, y, weights = training
    try:
        if _should_use_path(training, Cs, kernel_options["kernel"]):
            w, b_intervals = c_path(X, y, C_min=Cs[0], C_max=Cs[-1]).lines(Cs)
            b = b_intervals.mean(axis=1, keepdims=True)
            return w @ held_out_X.T + b
        solutions = fit_each(X, y, Cs, weights=weights, **kernel_options)
        return evaluate_decision_functions(solutions, held_out_X)
    except NotCertified:
        if len(Cs) == 1:
            return np.full((1, held_out_X.shape[0]), np.nan)
    halves = [
        _compute_held_out_scores(training, held_out_X, Cs=half, kernel_options=kernel_options)
        for half in np.array_split(Cs, 2)
    ]
    return np.vstack(halves)


def _should_use_path(training: Samples, Cs: Array, kernel: Any) -> bool:
    """Return whether `c_path` supports this problem, and is faster than one fit for each of `Cs`."""
    n, d = training.X.shape
    is_supported = kernel == "linear" and isinstance(training.X, np.ndarray) and bool((training.weights == 1).all())
    return is_supported and n <= PATH_MAX_POINTS and n * d <= PATH_MAX_VALUES and len(Cs) >= PATH_MIN_CS


def platt_cv(
    X: ArrayLike,
    y: ArrayLike,
    C: float = 1.0,
    *,
    weights: ArrayLike | None = None,
    class_weight: Any = None,
    folds: int = 5,
    seed: int = 0,
    **kernel: Any,
) -> Platt:
    """Fit Platt's sigmoid to held-out scores: each point's score comes from an SVM that was trained without it.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        One point per row.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    C, weights, class_weight
        As in `fit`. `weights` also applies to the sigmoid's fit; `class_weight` does not.
    folds : int, default 5
        The number of stratified folds.
    seed : int, default 0
        Fixes the assignment of points to folds.
    **kernel
        `kernel`, `gamma`, `degree` and `coef0`, as in `fit`.

    Returns
    -------
    Platt
        The sigmoid for the scores of `fit` with the same arguments. Its `A` is never positive.

    Raises
    ------
    ValueError
        If an argument is invalid, or a class has a single point.
    NotCertified, ArithmeticError
        As in `fit` and in `platt`.
    """
    samples, classes = _validate_samples(X, y, weights)
    points, class_index, point_weights = samples
    n = len(class_index)
    encode_signs(classes[class_index], n)  # raises ValueError for a third class
    fit_weights = compute_sample_weights(point_weights, class_weight, index=class_index, classes=classes)
    class_totals = np.bincount(class_index, fit_weights)

    scores = np.empty(n)
    for is_held_out in create_stratified_folds(class_index, folds, seed):
        # Fewer points give a smaller w, and at a small C one more point in either class moves b from −1 to +1.
        # Restoring each class's total weight keeps the scores on the scale of the fit to all points.
        training_index = class_index[~is_held_out]
        training_weights = fit_weights[~is_held_out]
        class_factors = class_totals / np.bincount(training_index, training_weights)
        restored_weights = training_weights * class_factors[training_index]
        solution = fit(points[~is_held_out], training_index, C, weights=restored_weights, **kernel)
        scores[is_held_out] = solution.decision_function(points[is_held_out])

    sigmoid = platt(scores, class_index, point_weights)
    if sigmoid.A <= 0:
        return sigmoid
    # A > 0 would reverse the classifier's ranking. The best sigmoid with A ≤ 0 is then constant.
    return platt(np.zeros(n), class_index, point_weights)
