"""svmlab.fit as a scikit-learn classifier, with SVC's attribute names, layout and signs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmlab.solution import Solution
from svmlab.solvers.multiclass import compute_class_scores, count_votes, list_class_pairs, one_against_one
from svmlab.utils.validation import Array, Points, compute_sample_weights, encode_classes

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("SoftMarginSVC needs scikit-learn: pip install scikit-learn") from error


class SoftMarginSVC(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier for k ≥ 2 classes, which fits one SVM to each of the p = k(k − 1)/2 pairs.

    Parameters
    ----------
    C : float, default 1.0
        The cost of one unit of slack.
    kernel : "linear", "rbf", "poly" or callable, default "linear"
        As in `svmlab.fit`. SVC's default is "rbf".
    gamma : float, "scale" or "auto", default "scale"
        γ of "rbf" and "poly". "auto" is 1/d. "scale" is 1 / (d × the variance of all entries of X), where,
        unlike in SVC, each row counts with its sample weight.
    degree : int, default 3
        The degree of "poly".
    coef0 : float, default 0.0
        The constant term of "poly"; 0 or more.
    class_weight : dict or "balanced", optional
        A factor on C for each class. As in SVC, "balanced" counts the points and ignores their sample weights.
    decision_function_shape : "ovr" or "ovo", default "ovr"
        For k > 2, whether `decision_function` has a column for each class or for each pair.

    Attributes
    ----------
    classes_ : ndarray of shape (k,)
        The labels, sorted, without any class whose total weight is 0.
    class_weight_ : ndarray
        The factor on C for each class of y.
    support_ : ndarray of shape (m,)
        The support vectors' indices into X, grouped by class.
    support_vectors_ : ndarray or sparse matrix of shape (m, d)
    n_support_ : ndarray of shape (k,)
        The number of support vectors of each class.
    dual_coef_ : ndarray of shape (k − 1, m)
        αᵢyᵢ of each support vector against each other class, in LIBSVM's layout.
    coef_ : ndarray of shape (p, d)
        Each pair's w, for the linear kernel only.
    intercept_ : ndarray of shape (p,)
        Each pair's b.
    solutions_ : tuple of Solution
        Each pair's result of `svmlab.fit`.
    solution_ : Solution
        The only one, for k = 2.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        decision_function_shape: str = "ovr",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit one SVM to each pair of classes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            A factor on C for each point. A weight of 0 leaves the point out.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an argument or a parameter of the estimator is invalid.
        NotCertified
            As in `svmlab.fit`.
        """
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError(f"decision_function_shape must be 'ovr' or 'ovo', not {self.decision_function_shape!r}.")
        points, labels = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        check_classification_targets(labels)
        class_index, classes = encode_classes(labels, len(labels))

        if self.class_weight is None:
            self.class_weight_ = np.ones(len(classes))
        else:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=classes, y=labels)
        if sample_weight is not None:
            sample_weight = np.asanyarray(sample_weight)
        point_weights = compute_sample_weights(sample_weight, class_weight=None, index=class_index, classes=classes)
        weights = point_weights * self.class_weight_[class_index]

        rows = np.flatnonzero(weights)  # leaves out the points of weight 0, and so any class that has no others
        classifier = one_against_one(
            points[rows],
            labels[rows],
            C=self.C,
            weights=weights[rows],
            kernel=self.kernel,
            gamma=self._resolve_gamma(points, point_weights),
            degree=self.degree,
            coef0=self.coef0,
        )
        self.classes_ = classifier.classes.copy()
        self.solutions_ = classifier.solutions

        fitted_class_index = np.searchsorted(self.classes_, labels[rows])
        coefficients = self._compute_dual_coefficients(fitted_class_index)
        support = np.flatnonzero(coefficients.any(axis=0))
        support = support[np.argsort(fitted_class_index[support], kind="stable")]  # grouped by class
        self.support_ = rows[support]
        self.support_vectors_ = points[self.support_]
        self.n_support_ = np.bincount(fitted_class_index[support], minlength=len(self.classes_))
        self.dual_coef_ = coefficients[:, support]
        self.intercept_ = self._svc_sign * np.array([solution.b for solution in self.solutions_])
        return self

    @property
    def solution_(self) -> Solution:
        """The result of svmlab.fit, for two classes.

        With more classes it raises AttributeError; `solutions_` has one result for each pair. Before `fit` it raises
        NotFittedError.
        """
        check_is_fitted(self)
        if len(self.solutions_) > 1:
            raise AttributeError("There is one solution for each pair of classes; use solutions_.")
        return self.solutions_[0]

    @property
    def coef_(self) -> Array:
        """The weight vector w of each pair of classes, with shape (n_pairs, d) and the signs of scikit-learn's SVC.

        It raises AttributeError unless the kernel is linear, and NotFittedError before `fit`.
        """
        check_is_fitted(self)
        return self._svc_sign * np.array([solution.w for solution in self.solutions_])

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the scores of the rows of X. With two classes they are f(x), which is positive for `classes_[1]`.

        With more classes, `decision_function_shape="ovr"` gives a column for each class: its vote count plus a
        tie-breaking term in (−⅓, ⅓). "ovo" gives a column for each pair of classes, which is positive for the pair's
        earlier class.
        """
        pair_scores = self._compute_pair_scores(X)
        if len(pair_scores) == 1:
            return pair_scores[0]
        if self.decision_function_shape == "ovr":
            return compute_class_scores(pair_scores)
        return self._svc_sign * np.transpose(pair_scores)

    def predict(self, X: ArrayLike) -> Array:
        """Return the label with the most votes for each row of X. A tie goes to the first in `classes_`."""
        vote_counts = count_votes(self._compute_pair_scores(X))
        return self.classes_[vote_counts.argmax(axis=1)]

    def _compute_pair_scores(self, X: ArrayLike) -> list[Array]:
        """Validate X, and return f(x) for its rows from each of `solutions_`."""
        check_is_fitted(self)
        points = validate_data(self, X, accept_sparse="csr", reset=False)
        return [solution.decision_function(points) for solution in self.solutions_]

    def _compute_dual_coefficients(self, class_index: Array) -> Array:
        """Return αᵢyᵢ in LIBSVM's layout: a column for each fitted point, and a row for each class but its own."""
        k = len(self.classes_)
        coefficients = np.zeros((k - 1, len(class_index)))
        for (i, j), solution in zip(list_class_pairs(k), self.solutions_, strict=True):
            coefficients[j - 1, class_index == i] = -self._svc_sign * solution.alpha[solution.y < 0]
            coefficients[i, class_index == j] = self._svc_sign * solution.alpha[solution.y > 0]
        return coefficients

    @property
    def _svc_sign(self) -> int:
        """The factor from svmlab's signs to SVC's. With more than two classes, SVC makes the earlier of a pair +1."""
        return 1 if len(self.classes_) == 2 else -1

    def _resolve_gamma(self, X: Points, weights: Array) -> Any:
        """Return the `gamma` to pass to `svmlab.fit`: None for "auto", which means 1/d, or for a kernel without γ.

        "scale" gives 1 / (d × the variance of all entries of X), with the rows weighted by `weights`, or 1 if that
        variance is 0. Any other `self.gamma` is returned unchanged.
        """
        if self.kernel not in ("rbf", "poly") or self.gamma == "auto":
            return None
        if self.gamma != "scale":
            return self.gamma

        def compute_mean(values: Points) -> float:
            """Return the mean of all entries of the matrix `values`, with its rows weighted by `weights`."""
            return float(np.mean(values.T @ weights) / weights.sum())

        mean = compute_mean(X)
        is_dense = isinstance(X, np.ndarray)  # centring a sparse X would fill in its zeros
        variance = compute_mean((X - mean) ** 2) if is_dense else compute_mean(X.power(2)) - mean**2
        return 1 / (X.shape[1] * variance or 1)

    def __sklearn_tags__(self) -> Any:
        """Return scikit-learn's estimator tags, declaring that sparse input is accepted."""
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
