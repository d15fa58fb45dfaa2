"""Task 3c: `subgradient(w, b, X, y, C)` returns a subgradient (g_w, g_b) of the objective."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import Function, ResultPredicate, is_close, match_correct_or, match_error_message
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

TOLERANCE = 1e-6  # on the distance to the subdifferential
COMMON_KINK_FACTORS = (0, 1, 0.5)  # the usual θ; testing these first avoids importing SciPy's optimizers
# Slices of the vector g = (g_w, g_b).
ALL_ENTRIES = slice(None)
W_ENTRIES = slice(-1)
B_ENTRY = slice(-1, None)


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return the arguments w, b, X, y and C for each call of the student's `subgradient`.

    Some cases have a point at the hinge's kink, where the margin is 1, and the others have none. Every number is a
    multiple of ⅛, so the margins are exact in floating point.
    """
    cases: list[Case] = [
        {"w": [0.5], "b": 0.25, "X": [[y * x]], "y": [y], "C": 2.0} for x in (1, 4, -3) for y in (1, -1)
    ]
    cases.append({"w": [0.5], "b": 0.5, "X": [[1]], "y": [1], "C": 2.0})
    for n, d in [(2, 1), (2, 2), (3, 2), (4, 2), (6, 3), (12, 4)]:
        w = [rng.sign() * rng.integer(1, 6) / 4 for _ in range(d)]
        X = [rng.point(3, d).tolist() for _ in range(n)]
        y = [rng.sign() for _ in range(n)]
        # The first b puts point 0 at the kink. The second is an odd multiple of ⅛, which puts no point there.
        has_kink = n % 3 == 0
        b = y[0] - float(np.dot(w, X[0])) if has_kink else rng.integer(-4, 4) / 4 + 1 / 8
        cases.append({"w": w, "b": b, "X": X, "y": y, "C": rng.choice([0.5, 2.0, 3.0])})
    return cases


def _parse_gradient(case: Case, result: Any) -> Array:
    """Return the student's pair (g_w, g_b) as one vector of length d + 1.

    d is the length of the case's w. Raise TypeError or ValueError if `result` is not such a pair of finite numbers.
    """
    g_w, g_b = result
    return np.append(parse_numbers(g_w, case["w"].shape), parse_numbers(g_b, ()))


def _is_in_subdifferential(case: Case, g: Array, entries: slice = ALL_ENTRIES) -> bool:
    """Return True if some subgradient of the objective equals g = (g_w, g_b) in `entries`.

    A subgradient is (w, 0) + Σ θᵢ (−C yᵢ)(xᵢ, 1), with θᵢ = 1 if zᵢ < 1, θᵢ = 0 if zᵢ > 1, and any θᵢ in [0, 1] at
    the kink zᵢ = 1.
    """
    w = case["w"]
    X = case["X"]
    y = case["y"]
    z = y * (X @ w + case["b"])
    loss_gradients = -case["C"] * y * np.vstack([X.T, np.ones(len(y))])  # one column for each point
    residual = (g - np.append(w, 0) - loss_gradients @ (z < 1))[entries]
    kink_gradients = loss_gradients[entries, z == 1]
    for theta in COMMON_KINK_FACTORS:
        if np.linalg.norm(residual - theta * kink_gradients.sum(axis=1)) < TOLERANCE:
            return True
    if not kink_gradients.size:
        return False
    from scipy.optimize import nnls

    # Solve kink_gradients θ = residual and θ + s = 1, for θ ≥ 0 and s ≥ 0.
    identity = np.eye(kink_gradients.shape[1])
    matrix = np.block([[kink_gradients, np.zeros_like(kink_gradients)], [identity, identity]])
    _, distance = nnls(matrix, np.append(residual, identity.diagonal()))
    return bool(distance < TOLERANCE)


def _is_subgradient(case: Case, result: Any) -> bool:
    """Return True if `result`, the student's pair (g_w, g_b), is a subgradient of the case's objective."""
    return _is_in_subdifferential(case, _parse_gradient(case, result))


def _describe_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark that names g_w or g_b if exactly one of them is wrong, and otherwise None."""
    g = _parse_gradient(case, result)
    is_w_correct = _is_in_subdifferential(case, g, W_ENTRIES)
    is_b_correct = _is_in_subdifferential(case, g, B_ENTRY)
    if is_w_correct == is_b_correct:
        return None
    return Remark("seen.one_is_wrong", {"wrong": "g_b" if is_w_correct else "g_w"})


class _GradientTerms:
    """The terms of the correct subgradient, from which the wrong formulas are built.

    With coefficientsᵢ = C yᵢ [zᵢ < 1], it is g_w = w − Σ coefficientsᵢ xᵢ and g_b = −Σ coefficientsᵢ. `is_below` is
    the comparison, `np.less` or `np.less_equal`: both give a subgradient, so a mistake may come with either.
    """

    def __init__(self, case: Case, is_below: Callable[[Any, Any], Array]) -> None:
        """Compute the case's scores, margins and correct subgradient (`g_w`, `g_b`), with its intermediate terms.

        A point contributes if `is_below(z, 1)` holds for its margin z; `is_below` is `np.less` or `np.less_equal`.
        """
        self.w = case["w"]
        self.b = case["b"]
        self.X = case["X"]
        self.y = case["y"]
        self.C = case["C"]
        self.is_below = is_below
        self.n = len(self.y)
        self.f = self.X @ self.w + self.b
        self.z = self.y * self.f
        self.is_active = is_below(self.z, 1)
        self.coefficients = self.C * self.y * self.is_active
        self.loss_gradient = -self.coefficients @ self.X  # with respect to w
        self.g_w = self.w + self.loss_gradient
        self.g_b = -self.coefficients.sum()


type CoefficientFormula = Callable[[_GradientTerms], Array]
type GradientFormula = Callable[[_GradientTerms], tuple[Array, float]]


def _compute_gradient_with_aliased_w(terms: _GradientTerms) -> tuple[Array, float]:
    """Return the result of a loop that accumulates g_w in w itself, so that later margins use the changed w."""
    w = terms.w
    g_b = 0.0
    for x, y in zip(terms.X, terms.y, strict=True):
        if terms.is_below(y * (x @ w + terms.b), 1):
            w = w - terms.C * y * x
            g_b -= terms.C * y
    return w, g_b


# Wrong formulas for the coefficients C yᵢ [zᵢ < 1].
_COEFFICIENT_MISTAKES: list[tuple[str, CoefficientFormula]] = [
    ("gradient_sign", lambda terms: -terms.coefficients),
    ("gradient_outside", lambda terms: terms.C * terms.y),
    ("gradient_wrong_side", lambda terms: terms.C * terms.y - terms.coefficients),
    ("gradient_no_label", lambda terms: terms.C * terms.is_active),
    ("gradient_no_c", lambda terms: terms.coefficients / terms.C),
    ("objective_mean", lambda terms: terms.coefficients / terms.n),
    ("objective_mean", lambda terms: terms.coefficients / max(1, terms.is_active.sum())),
    ("correct_no_loss", lambda terms: terms.C * terms.y * terms.is_below(terms.z, 0)),
    ("misclassified_pull", lambda terms: terms.coefficients * terms.is_below(0, terms.z)),
    ("misclassified_pull", lambda terms: terms.coefficients * terms.is_below(-1, terms.z)),
    ("no_label", lambda terms: terms.C * terms.y * terms.is_below(terms.f, 1)),
    ("labels_01", lambda terms: terms.coefficients * (terms.y > 0)),
    ("no_intercept", lambda terms: terms.C * terms.y * terms.is_below(terms.z - terms.y * terms.b, 1)),
    ("intercept_subtracted", lambda terms: terms.C * terms.y * terms.is_below(terms.z - 2 * terms.y * terms.b, 1)),
    (
        "label_misses_intercept",
        lambda terms: terms.C * terms.y * terms.is_below(terms.z - terms.y * terms.b + terms.b, 1),
    ),
    ("squared_hinge", lambda terms: 2 * terms.coefficients * (1 - terms.z)),
    ("gradient_times_loss", lambda terms: terms.coefficients * (1 - terms.z)),
    ("one_point_only", lambda terms: terms.coefficients * (np.cumsum(terms.is_active) == 1)),
    ("one_point_only", lambda terms: terms.coefficients * (np.cumsum(terms.is_active[::-1])[::-1] == 1)),
    ("one_point_only", lambda terms: terms.coefficients * (np.arange(terms.n) == 0)),
]
# Wrong formulas for the pair (g_w, g_b).
_GRADIENT_MISTAKES: list[tuple[str, GradientFormula]] = [
    ("b_regularised", lambda terms: (terms.g_w, terms.g_b + terms.b)),
    ("w_changed", _compute_gradient_with_aliased_w),
    ("gradient_no_w", lambda terms: (terms.loss_gradient, terms.g_b)),
    ("gradient_no_b", lambda terms: (terms.g_w, 0)),
    ("gradient_no_loss", lambda terms: (terms.w, 0)),
    ("gradient_negated", lambda terms: (-terms.g_w, -terms.g_b)),
    ("gradient_w_repeated", lambda terms: (terms.n * terms.w + terms.loss_gradient, terms.g_b)),
    ("gradient_w_repeated", lambda terms: (terms.is_active.sum() * terms.w + terms.loss_gradient, terms.g_b)),
    ("gradient_of_norm", lambda terms: (terms.w / 2 + terms.loss_gradient, terms.g_b)),
    ("gradient_of_norm", lambda terms: (terms.w / np.linalg.norm(terms.w) + terms.loss_gradient, terms.g_b)),
    ("gradient_of_norm", lambda terms: (terms.w @ terms.w / 2 + terms.loss_gradient, terms.g_b)),
    ("gradient_of_norm", lambda terms: (np.sign(terms.w) + terms.loss_gradient, terms.g_b)),
    ("gradient_no_x", lambda terms: (terms.w + terms.g_b, terms.g_b)),
    ("gradient_no_axis", lambda terms: (terms.w + terms.loss_gradient.sum(), terms.g_b)),
    ("objective_half", lambda terms: (terms.w + terms.g_w, terms.g_b)),
    ("objective_c_term", lambda terms: (terms.C * terms.w + terms.loss_gradient / terms.C, terms.g_b / terms.C)),
    ("objective_c_on_both", lambda terms: (terms.C * terms.w + terms.loss_gradient, terms.g_b)),
    ("objective_mean", lambda terms: (terms.g_w / terms.n, terms.g_b / terms.n)),
]


def _match_gradient(formula: GradientFormula) -> ResultPredicate:
    """Return a predicate that holds if the result is `formula`'s pair, with either z < 1 or z ≤ 1 as the condition."""

    def matches_gradient(case: Case, result: Any) -> bool:
        """Return True if `result` is close to the (g_w, g_b) of `formula`, with z < 1 or z ≤ 1 as the condition."""
        g = _parse_gradient(case, result).tolist()
        for is_below in (np.less, np.less_equal):
            g_w, g_b = formula(_GradientTerms(case, is_below))
            if is_close(g, np.append(g_w, g_b)):
                return True
        return False

    return matches_gradient


def _generate_coefficient_predicates(formula: CoefficientFormula) -> Iterator[ResultPredicate]:
    """Yield the predicates for `formula`'s wrong coefficients in both g_w and g_b, in g_w only, and in g_b only."""
    yield _match_gradient(lambda terms: (terms.w - formula(terms) @ terms.X, -formula(terms).sum()))
    yield _match_gradient(lambda terms: (terms.w - formula(terms) @ terms.X, terms.g_b))
    yield _match_gradient(lambda terms: (terms.g_w, -formula(terms).sum()))


def _is_single_array(case: Case, result: Any) -> bool:
    """Return True if the result is not a pair but one vector that starts with a correct g_w."""
    g = parse_numbers(result, (len(result),))
    g_w = g[: len(case["w"])]
    return _is_in_subdifferential(case, np.append(g_w, 0), W_ENTRIES)


SUBGRADIENT = Function(
    "subgradient",
    7,
    cases=_generate_cases,
    accepts=_is_subgradient,
    mistakes=[
        *(
            (name, predicate)
            for name, formula in _COEFFICIENT_MISTAKES
            for predicate in _generate_coefficient_predicates(formula)
        ),
        *((name, _match_gradient(formula)) for name, formula in _GRADIENT_MISTAKES),
        ("pair_swapped", lambda case, result: _is_subgradient(case, result[::-1])),
        ("not_a_pair", _is_single_array),
        ("array_as_condition", match_correct_or(_is_subgradient, match_error_message("truth value of an array"))),
    ],
    observations=_describe_failure,
    patterns=[
        ("shapes_clash", match_correct_or(_is_subgradient, match_error_message("broadcast", "matmul", "not aligned")))
    ],
)
