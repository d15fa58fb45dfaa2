"""Task 1b: compare the objectives of two classifiers, P and Q, and find the C at which they are equal."""

from collections.abc import Iterator
from fractions import Fraction

from svmlab.content.soft_margin.formulas import compute_norm
from svmlab.content.soft_margin.mistakes import Mistake, create_objective_part
from svmlab.questions.parts import Numbers
from svmlab.questions.random_generator import RandomGenerator, to_exact_array
from svmlab.utils.validation import Array


class Classifier:
    """A weight vector `w` and the slacks `xi` of four points, with the two terms of their objective."""

    def __init__(self, w: Array, xi: Array) -> None:
        """Store the weights `w` and the slacks `xi`, and compute `regularizer`, ½‖w‖², and `total_slack`, Σξ."""
        self.w = w
        self.xi = xi
        self.regularizer: Fraction = w @ w / 2
        self.total_slack: Fraction = xi.sum()

    def compute_objective(self, C: Fraction) -> Fraction:
        """Return ½‖w‖² + C Σξ."""
        return self.regularizer + C * self.total_slack


def generate_classifiers(rng: RandomGenerator) -> tuple[Classifier, Classifier]:
    """Return two random classifiers, P and Q, whose weight vectors are not parallel.

    P has the wider margin, and a total slack that is larger by more than 1, so the better one depends on C.
    """
    while True:
        w_P = _generate_weights(rng, max_numerator=4)
        w_Q = _generate_weights(rng, max_numerator=8)
        P = Classifier(w_P, xi=to_exact_array([rng.tenths(2, 19) for _ in range(4)]))
        Q = Classifier(w_Q, xi=to_exact_array([rng.tenths(0, 9) for _ in range(4)]))
        if Q.regularizer <= P.regularizer or P.total_slack <= Q.total_slack + 1:
            continue
        are_parallel = w_P[0] * w_Q[1] == w_P[1] * w_Q[0]
        if not are_parallel:
            return P, Q


def _generate_weights(rng: RandomGenerator, max_numerator: int) -> Array:
    """Return two weights ±k/2, with k from 1 to `max_numerator`."""
    return to_exact_array([Fraction(rng.sign() * rng.integer(1, max_numerator), 2) for _ in range(2)])


def create_parts(P: Classifier, Q: Classifier, C: Fraction) -> list[Numbers]:
    """Return the parts for P's margin width, both objectives at `C`, and the C at which the objectives are equal."""
    width = 2 / compute_norm(P.w)
    C_flip = (Q.regularizer - P.regularizer) / (P.total_slack - Q.total_slack)
    return [
        Numbers("width_P", 2, key=width, mistakes=[("width_half", width / 2)], also=_generate_width_mistakes(P.w, Q.w)),
        create_objective_part(
            "objective_P", 4, w=P.w, losses=P.xi, C=C, also=[("other_classifier", Q.compute_objective(C))]
        ),
        create_objective_part(
            "objective_Q", 4, w=Q.w, losses=Q.xi, C=C, also=[("other_classifier", P.compute_objective(C))]
        ),
        Numbers(
            "C_flip",
            4,
            key=C_flip,
            mistakes=[
                ("flip_doubled", 2 * C_flip),
                ("flip_inverted", 1 / C_flip),
                ("objective_mean", len(P.xi) * C_flip),
            ],
            also=_generate_flip_mistakes(P, Q, C),
            rests_on="objective_P",
        ),
    ]


def _generate_width_mistakes(w: Array, other_w: Array) -> Iterator[Mistake]:
    """Yield (mistake name, wrong value) pairs for the margin width 2/‖w‖. `other_w` is the other classifier's w."""
    for numerator in (2, 1, 4):
        yield "width_squared", numerator / (w @ w)
    for factor in (0.5, 1, 2):
        yield "width_grows_with_norm", factor * compute_norm(w)
    yield "norm_by_sum", 2 / sum(abs(w))
    yield "other_classifier", 2 / compute_norm(other_w)


def _generate_flip_mistakes(P: Classifier, Q: Classifier, C: Fraction) -> Iterator[Mistake]:
    """Yield the names and wrong values of the C at which the objectives of P and Q are equal.

    The correct value is (½‖w_Q‖² − ½‖w_P‖²) / (Σξ_P − Σξ_Q). `C` is the task's given C, by which one mistake divides.
    """
    regularizer_difference = Q.regularizer - P.regularizer
    slack_difference = P.total_slack - Q.total_slack
    norm_difference = compute_norm(Q.w) - compute_norm(P.w)
    squared_slack_difference = sum(P.xi**2) - sum(Q.xi**2)
    yield "flip_uses_c", regularizer_difference / slack_difference / C
    yield "flip_sign", -regularizer_difference / slack_difference
    yield "flip_added", (Q.regularizer + P.regularizer) / slack_difference
    yield "flip_added", regularizer_difference / (P.total_slack + Q.total_slack)
    yield "objective_square", norm_difference / 2 / slack_difference
    yield "objective_plain_norm", norm_difference / slack_difference
    if squared_slack_difference != 0:
        yield "squared_hinge", regularizer_difference / squared_slack_difference
