"""svmlab.train: from loaded data to a model that has been evaluated on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmlab.kernels import create_kernel
from svmlab.loading.data import Data
from svmlab.loading.labels import compute_class_key, match_class
from svmlab.metrics import Confusion
from svmlab.model_selection import Scaling, create_stratified_folds
from svmlab.models.model import NO_CLASS_INDEX, Model, compute_named_confusion
from svmlab.solvers.exact.limits import check_size
from svmlab.solvers.multiclass import one_against_one
from svmlab.solvers.search import check_poly_options, cross_validate, validate_features_for_scaling
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

FOLD_COUNT = 5
# Each held-out fold repeats a whole search, so stop once an error of 10% is known to ±2%, and each recall to ±10%.
MIN_HELD_OUT_ROWS = 200
MIN_HELD_OUT_ROWS_PER_CLASS = 25


def train(
    data: Data,
    C: Any = 1.0,
    *,
    kernel: Any = "linear",
    gamma: Any = None,
    degree: int = 3,
    coef0: float = 0.0,
    class_weight: Any = None,
    measure: str | None = None,
    standardise: bool | None = None,
    seed: int = 0,
) -> Model:
    """Scale the features, choose C and γ, and fit an SVM; then evaluate that whole pipeline on held-out rows.

    With more than two classes, one SVM is fitted for each pair, and they vote.

    Parameters
    ----------
    data : Data
        The result of `svmlab.load`.
    C : float, sequence of floats, or "cv", default 1.0
        The penalty on slack. Cross-validation chooses from a sequence or, for "cv", from the default grid.
    kernel : {"linear", "rbf", "poly"} or callable, default "linear"
        As in `svmlab.fit`.
    gamma : float, sequence of floats, or "cv", optional
        γ of "rbf" and "poly", given like `C`. By default it is chosen if `C` is, and is otherwise 1 / n_features.
    degree : int, default 3
        The degree of "poly".
    coef0 : float, default 0.0
        The constant term of "poly".
    class_weight : "balanced" or mapping, optional
        Positive multipliers of C, by class name or a unique prefix of it.
    measure : {"error", "balanced"}, optional
        What the search minimises. The default is "balanced" with `class_weight`, and otherwise "error".
    standardise : bool, optional
        Whether to give each feature mean 0 and deviation 1. The default is True unless `kernel` is "linear".
    seed : int, default 0
        The seed of the random folds.

    Returns
    -------
    Model
        Fitted on all rows. Its `held_out` is the confusion matrix of rows that were classified by models fitted
        without them, or None if a class has fewer than 2 rows (3 with a search).

    Raises
    ------
    ValueError
        If `data` is not a `Data`, an option is invalid or would have no effect, or X exceeds the solver's limits.
    ArithmeticError
        If floating point cannot certify a fit.
    """
    if not isinstance(data, Data):
        raise ValueError(
            f"data must be the result of svmlab.load, not {type(data).__name__}; "
            "for arrays use svmlab.cross_validate and svmlab.fit."
        )
    if gamma is not None and kernel not in ("rbf", "poly"):
        raise ValueError(
            f"gamma={gamma!r} is for the kernels rbf and poly, not kernel={kernel!r}; "
            "name one of them, or leave gamma out."
        )
    check_poly_options(kernel, degree, coef0)
    if standardise is None:
        standardise = kernel != "linear"
    pipeline = _Pipeline(
        data=data,
        C=C,
        gamma=gamma,
        measure=measure,
        standardise=standardise,
        seed=seed,
        svm_options={
            "kernel": kernel,
            "degree": degree,
            "coef0": coef0,
            "class_weight": _convert_class_weight(class_weight, data.classes),
        },
    )
    X = validate_features_for_scaling(data.X, kernel) if standardise else data.X
    _, class_indices = np.unique(data.y, return_inverse=True)
    class_sizes = np.bincount(class_indices)
    is_in_largest_pair = np.isin(class_indices, class_sizes.argsort()[-2:])
    check_size(X[is_in_largest_pair], create_kernel(kernel, 1).name)  # fail now, and not after a long search
    if measure and not pipeline.has_search:
        raise ValueError(f"measure={measure!r} belongs to a search; add C='cv'.")

    model = pipeline.fit_model(X, class_indices)
    # Each class needs one row to test and one to fit, and a search holds out another.
    min_class_size = 3 if pipeline.has_search else 2
    if class_sizes.min() < min_class_size:
        return model
    return replace(model, held_out=_evaluate_held_out(pipeline, X, class_indices))


@dataclass(frozen=True, kw_only=True)
class _Pipeline:
    """The search, the scaling and the fit, with the options of `train`, for use on any subset of the rows."""

    data: Data  # supplies the encoding and the class names
    C: Any
    gamma: Any
    measure: str | None
    standardise: bool
    seed: int
    svm_options: dict[str, Any]  # keywords that cross_validate and one_against_one share

    @property
    def has_search(self) -> bool:
        """True if C or gamma is a sequence or a string such as "cv", so that cross-validation chooses it."""
        return any(np.ndim(value) > 0 or isinstance(value, str) for value in (self.C, self.gamma))

    def fit_model(self, X: Any, class_indices: Array) -> Model:
        """Return a Model that is fitted to the unscaled rows X, with `held_out` None.

        If `has_search`, cross-validation first chooses C and γ. If `standardise`, the features are scaled. Both steps
        use only the rows of X.
        """
        C = self.C
        gamma = self.gamma
        search = None
        if self.has_search:
            search = cross_validate(
                X,
                class_indices,
                Cs=_to_search_grid(C),
                gammas=_to_search_grid(gamma),
                measure=self.measure,
                folds=min(FOLD_COUNT, len(class_indices)),
                standardise=self.standardise,
                seed=self.seed,
                **self.svm_options,
            )
            C = search.C
            gamma = search.gamma
        scaling = Scaling.from_data(X) if self.standardise else None
        scaled_X = scaling(X) if scaling else X
        solutions = one_against_one(scaled_X, class_indices, C, gamma=gamma, **self.svm_options).solutions
        return Model(
            encoding=self.data.encoding,
            classes=self.data.classes,
            scaling=scaling,
            classifiers=tuple(solution.f for solution in solutions),
            C=float(C),
            held_out=None,
            search=search,
            solutions=solutions,
        )


def _evaluate_held_out(pipeline: _Pipeline, X: Any, class_indices: Array) -> Confusion:
    """Return the confusion matrix from classifying each fold with a model that `pipeline` fits on the other folds.

    If `pipeline` has a search, the remaining folds are skipped once MIN_HELD_OUT_ROWS rows in total and
    MIN_HELD_OUT_ROWS_PER_CLASS rows of each class are classified. The search's own lowest error would be biased low,
    since the same rows chose C and γ.
    """
    row_count = len(class_indices)
    required_row_count = MIN_HELD_OUT_ROWS if pipeline.has_search else row_count
    predicted_indices = np.full(row_count, NO_CLASS_INDEX)
    with Progress("svmlab.train", row_count) as progress:
        for is_held_out in create_stratified_folds(class_indices, min(FOLD_COUNT, row_count), pipeline.seed):
            model = pipeline.fit_model(X[~is_held_out], class_indices[~is_held_out])
            predicted_indices[is_held_out], _ = model.classify_samples(X[is_held_out])
            progress.advance(is_held_out.sum())
            is_tested = predicted_indices != NO_CLASS_INDEX
            tested_counts = np.bincount(class_indices, weights=is_tested)
            if tested_counts.sum() >= required_row_count and tested_counts.min() >= MIN_HELD_OUT_ROWS_PER_CLASS:
                break
    return compute_named_confusion(class_indices[is_tested], predicted_indices[is_tested], pipeline.data.classes)


def _to_search_grid(value: Any) -> Any:
    """Return None, which selects cross_validate's default grid, for "cv", and any other value unchanged."""
    return None if isinstance(value, str) and value == "cv" else value


def _convert_class_weight(class_weight: Any, classes: list[Any]) -> Any:
    """Return a mapping by class name as a mapping by index into `classes`, and any other value unchanged.

    A name may be a unique prefix. Raise ValueError if a weight is 0, or a name does not match exactly one class.
    """
    if not isinstance(class_weight, Mapping):
        return class_weight
    if 0 in class_weight.values():  # the model would still list that class, with no classifier for it
        raise ValueError(
            f"Each weight in class_weight={dict(class_weight)} must be positive; "
            "to leave a class out, name the others with --classes."
        )
    names_by_key = {compute_class_key(name): name for name in classes}
    keys = list(names_by_key)
    return {
        keys.index(match_class(name, names_by_key, "--class-weight")): weight for name, weight in class_weight.items()
    }
