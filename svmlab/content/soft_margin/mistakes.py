"""Wrong formulas for the score, the hinge loss and the objective, which several questions share.

Each formula comes with its mistake's name, which is a key of the section [mistake] in a words.toml.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from svmlab.content.soft_margin.formulas import compute_norm, hinge
from svmlab.questions.parts import Numbers
from svmlab.utils.validation import Array

type Mistake = tuple[str, Any]  # a mistake's name, and the answer that it gives
type LossFormula = Callable[[Array, Array], Any]  # takes the labels y and the scores f


def compute_logistic_loss(y: Array, f: Array) -> Array:
    """Return log(1 + exp(−y f)), the loss of logistic regression."""
    margins: Array = np.array(y * f, float)
    exponentials: Array = np.exp(-margins)
    losses: Array = np.log1p(exponentials)
    return losses


# These decide which variants of question 3 are kept, so the list can never change.
COMMON_HINGE_MISTAKES: list[tuple[str, LossFormula]] = [
    ("labels_01", lambda y, f: hinge((y + 1) // 2, f)),
    ("no_label", lambda y, f: hinge(abs(y), f)),
    ("no_clipping", lambda y, f: 1 - y * f),
    ("hinge_at_zero", lambda y, f: np.maximum(0, -y * f)),
    ("squared_hinge", lambda y, f: hinge(y, f) ** 2),
    ("correct_no_loss", lambda y, f: hinge(y, f) * (y * f <= 0)),
    ("zero_one", lambda y, f: 1 * (y * f <= 0)),
]
HINGE_MISTAKES: list[tuple[str, LossFormula]] = [
    *COMMON_HINGE_MISTAKES,
    ("correct_no_loss", lambda y, f: hinge(y, f) * (y * f < 0)),
    ("zero_one", lambda y, f: 1 * (y * f < 0)),
    ("violations_counted", lambda y, f: 1 * (y * f < 1)),
    ("violations_counted", lambda y, f: 1 * (y * f <= 1)),
    ("absolute_loss", lambda y, f: abs(1 - y * f)),
    ("misclassified_loss", lambda y, f: np.maximum(0, 1 - abs(f))),
    ("hinge_mirrored", lambda y, f: np.maximum(0, y * f - 1)),
    ("hinge_plus", lambda y, f: np.maximum(0, 1 + y * f)),
    ("minimum_for_maximum", lambda y, f: np.minimum(0, 1 - y * f)),
    ("loss_negated", lambda y, f: -hinge(y, f)),
    ("misclassified_loss", lambda y, f: np.minimum(1, hinge(y, f))),
    ("predicted_label", lambda y, f: hinge(y, np.sign(f))),
    ("predicted_label", lambda y, f: hinge(y, 2 * (f > 0) - 1)),
    ("predicted_label", lambda y, f: hinge(y, 2 * (f >= 0) - 1)),
    ("residual", lambda y, f: np.maximum(0, y - f)),
    ("residual", lambda y, f: y - f),
    ("misclassified_loss", lambda y, f: hinge(y, f) * (y * f >= 0)),
    ("misclassified_loss", lambda y, f: hinge(y, f) * (y * f > 0)),
    ("logistic_loss", compute_logistic_loss),
    ("margins_for_losses", lambda y, f: y * f),
    ("margins_for_losses", lambda y, f: np.maximum(0, y * f)),
]


def generate_score_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield a mistake's name and the scores that replace f(x) = wᵀx + b, for each wrong way to compute y f(x)."""
    yield "no_intercept", X @ w
    yield "intercept_subtracted", X @ w - b
    yield "label_misses_intercept", X @ w + y * b  # times y, this is y wᵀx + b
    yield "coordinates_swapped", X @ w[::-1] + b


def generate_loss_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield a mistake's name and the points' losses for each wrong hinge formula and each wrong score.

    The last wrong score is f(x)/‖w‖.
    """
    f = X @ w + b
    for name, formula in HINGE_MISTAKES:
        yield name, formula(y, f)
    for name, wrong_scores in generate_score_mistakes(w, b, X, y):
        yield name, hinge(y, wrong_scores)
    yield "geometric_margin", hinge(y, f / compute_norm(w))


def create_objective_part(
    name: str,
    points: int,
    *,
    w: Array,
    losses: Array,
    C: Fraction,
    mistakes: Sequence[Mistake] = (),
    also: Iterable[Mistake],
    rests_on: str = "",
) -> Numbers:
    """Return the part whose key is the objective ½‖w‖² + C Σ`losses`, with the usual wrong formulas for it.

    `mistakes` and `also` are appended to the usual ones in the `Numbers` fields of the same names; only `mistakes`
    affects which variants are kept. `rests_on` names the earlier part from which the student computes this one.
    """
    regularizer = w @ w / 2
    total_loss = sum(losses)
    common_mistakes = [
        ("objective_mean", regularizer + C * total_loss / len(losses)),
        ("objective_c_term", C * regularizer + total_loss),
        ("objective_half", 2 * regularizer + C * total_loss),
        ("objective_no_c", regularizer + total_loss),
        ("objective_square", compute_norm(w) / 2 + C * total_loss),
    ]
    return Numbers(
        name,
        points,
        key=regularizer + C * total_loss,
        mistakes=[*common_mistakes, *mistakes],
        also=chain(_generate_rare_objective_mistakes(w, losses, C), also),
        observations=[("seen.norm_twice", 2 * regularizer + C * total_loss), ("seen.norm_short", C * total_loss)],
        rests_on=rests_on,
    )


def _generate_rare_objective_mistakes(w: Array, losses: Array, C: Fraction) -> Iterator[Mistake]:
    """Yield the names and wrong values of ½‖w‖² + C Σ`losses` for the rare mistakes.

    They are for `Numbers.also`, so they do not affect which variants are kept.
    """
    regularizer = w @ w / 2
    total_loss = sum(losses)
    yield "objective_no_norm", C * total_loss
    yield "objective_no_norm", total_loss
    yield "objective_no_slack", regularizer
    yield "objective_plain_norm", compute_norm(w) + C * total_loss
    yield "objective_c_on_both", C * (regularizer + total_loss)
    yield "objective_half_on_both", regularizer + C * total_loss / 2
    yield "objective_minus", regularizer - C * total_loss
    yield "square_of_sum", sum(w) ** 2 / 2 + C * total_loss
    yield "negative_square", w @ abs(w) / 2 + C * total_loss  # (−a)² is taken as −a²
    yield "squared_hinge", regularizer + C * sum(losses**2)
    yield "violations_counted", regularizer + C * sum(losses > 0)
    yield "correct_no_loss", regularizer + C * sum(losses[losses > 1])
