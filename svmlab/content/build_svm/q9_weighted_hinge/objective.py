"""Task 9a: `weighted_objective(w, b, X, y, C, weight)` returns the objective with a weight on the positive class."""

from collections.abc import Callable

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_labels, generate_points
from svmlab.content.build_svm.parts import create_function_part, match_formula
from svmlab.losses import hinge_loss
from svmlab.questions.functions import ResultPredicate
from svmlab.questions.parts import Case
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

CASE_SHAPES = [(2, 1), (2, 2), (3, 2), (4, 2), (5, 3), (8, 3), (20, 4)]  # of X


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return random arguments of `weighted_objective` for each shape of X in `CASE_SHAPES`."""
    return [
        create_case(
            w=generate_points(rng, 1, d, max_coordinate=3)[0] / 2 + 0.25,
            b=rng.sign() * rng.integer(1, 4) / 4,
            X=generate_points(rng, n, d),
            y=generate_labels(rng, n),
            C=rng.choice([0.5, 2.0, 10.0]),
            weight=rng.choice([3.0, 4.0]),
        )
        for n, d in CASE_SHAPES
    ]


class _ObjectiveTerms:
    """One case and the terms of its objective ½‖w‖² + C Σ sample_weightsᵢ ξᵢ, from which the formulas are built."""

    def __init__(self, w: Array, b: float, X: Array, y: Array, C: float, weight: float) -> None:
        """Store the case, and compute its scores `f`, margins `z`, hinge losses and the objective's two terms.

        `weight` multiplies the loss of each positive point. `total_loss` is that weighted sum, without the factor C.
        """
        self.w = w
        self.b = b
        self.y = y
        self.C = C
        self.weight = weight
        self.f: Array = X @ w + b
        self.z: Array = y * self.f
        self.losses = hinge_loss(self.z)
        self.sample_weights: Array = np.where(y > 0, weight, 1)
        self.regularizer = w @ w / 2
        self.total_loss = self.sample_weights @ self.losses


type Formula = Callable[[_ObjectiveTerms], Array | float]


def _match_objective(formula: Formula) -> ResultPredicate:
    """Return a predicate that holds if the result is close to `formula`'s value for the case."""
    return match_formula(lambda **case: formula(_ObjectiveTerms(**case)))


def _match_total_loss(formula: Formula) -> ResultPredicate:
    """Return a predicate for the objective with `formula` in place of the weighted sum of the losses."""
    return _match_objective(lambda terms: terms.regularizer + terms.C * formula(terms))


def _match_losses(formula: Formula) -> ResultPredicate:
    """Return a predicate for the objective with `formula` in place of the points' hinge losses."""
    return _match_total_loss(lambda terms: np.dot(terms.sample_weights, formula(terms)))


_MISTAKES = [
    ("no_label", _match_losses(lambda terms: hinge_loss(terms.f))),
    ("no_clipping", _match_losses(lambda terms: 1 - terms.z)),
    ("hinge_at_zero", _match_losses(lambda terms: np.maximum(0, -terms.z))),
    ("squared_hinge", _match_losses(lambda terms: terms.losses**2)),
    ("weight_in_hinge", _match_total_loss(lambda terms: np.sum(hinge_loss(terms.sample_weights * terms.z)))),
    ("weight_unused", _match_total_loss(lambda terms: np.sum(terms.losses))),
    ("weight_on_all", _match_total_loss(lambda terms: terms.weight * np.sum(terms.losses))),
    ("weight_other_class", _match_total_loss(lambda terms: np.where(terms.y < 0, terms.weight, 1) @ terms.losses)),
    (
        "weight_without_c",  # a positive point's loss costs weight, and not C × weight
        _match_total_loss(lambda terms: np.where(terms.y > 0, terms.weight / terms.C, 1) @ terms.losses),
    ),
    ("objective_mean", _match_total_loss(lambda terms: terms.total_loss / len(terms.y))),
    ("objective_no_c", _match_objective(lambda terms: terms.regularizer + terms.total_loss)),
    ("objective_c_term", _match_objective(lambda terms: terms.C * terms.regularizer + terms.total_loss)),
    ("objective_half", _match_objective(lambda terms: 2 * terms.regularizer + terms.C * terms.total_loss)),
    ("objective_square", _match_objective(lambda terms: np.linalg.norm(terms.w) / 2 + terms.C * terms.total_loss)),
    ("b_regularised", _match_objective(lambda terms: terms.regularizer + terms.b**2 / 2 + terms.C * terms.total_loss)),
]
PARTS = [
    create_function_part(
        "weighted_objective",
        6,
        cases=_generate_cases,
        accepts=_match_objective(lambda terms: terms.regularizer + terms.C * terms.total_loss),
        mistakes=_MISTAKES,
    )
]
