"""Question 3: the hinge loss."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from svmlab.content.soft_margin.formulas import hinge
from svmlab.content.soft_margin.mistakes import (
    COMMON_HINGE_MISTAKES,
    HINGE_MISTAKES,
    LossFormula,
    Mistake,
    create_objective_part,
    generate_loss_mistakes,
)
from svmlab.content.soft_margin.q3_hinge.subgradient import SUBGRADIENT
from svmlab.questions.functions import Function, ResultPredicate, is_close, match_correct_or, match_error_message
from svmlab.questions.parts import Case, Numbers
from svmlab.questions.random_generator import RandomGenerator, to_exact_array
from svmlab.questions.variant import Task, Variant
from svmlab.utils.validation import Array

WEIGHT_TENTHS = [2, 4, 5, 6, 8, 12, 15]  # the choices for |wₖ|


def draw(rng: RandomGenerator) -> Variant:
    """Sample a linear classifier and four points with distinct scores, for task a. Tasks b and c have no parameters."""
    w = to_exact_array([rng.sign() * rng.choice(WEIGHT_TENTHS) for _ in range(2)]) / Fraction(10)
    b = rng.sign() * rng.tenths(3, 15)
    C = Fraction(rng.choice([1, 4, 6, 8, 10]), 2)
    X = to_exact_array([rng.point(3) for _ in range(4)])
    y = to_exact_array(rng.shuffled([-1, -1, 1, 1]))
    f = X @ w + b
    z = y * f
    if not _has_margin_in_each_region(z) or len(set(f)) < len(f):
        return draw(rng)

    losses = hinge(y, f)
    losses_part = Numbers(
        "losses",
        4,
        key=losses,
        mistakes=[(name, formula(y, f)) for name, formula in COMMON_HINGE_MISTAKES],
        also=_generate_loss_list_mistakes(w=w, b=b, X=X, y=y, C=C),
    )
    objective_part = create_objective_part(
        "objective",
        4,
        w=w,
        losses=losses,
        C=C,
        mistakes=[("b_regularised", (w @ w + b * b) / 2 + C * sum(losses))],
        also=_generate_objectives_from_wrong_losses(w=w, b=b, X=X, y=y, C=C),
        rests_on="losses",
    )
    return Variant(
        parameters={"w": w, "b": b, "C": C, "X": X, "y": y},
        tasks={
            "a": Task([losses_part, objective_part], variables="w b C X y", table={"i": range(1, 5), "x": X, "y": y}),
            "b": Task([HINGE]),
            "c": Task([SUBGRADIENT]),
        },
        intermediate_values={"f": f, "z": z, "regularizer": w @ w / 2, "total_loss": sum(losses)},
    )


def _has_margin_in_each_region(z: Array) -> bool:
    """Return True if the smallest margin is in [−3, 0), another is in (0, 1), and another exceeds 1."""
    return -3 <= min(z) < 0 and max(z) > 1 and any(0 < margin < 1 for margin in z)


def _generate_loss_list_mistakes(w: Array, b: Fraction, X: Array, y: Array, C: Fraction) -> Iterator[Mistake]:
    """Yield (mistake name, wrong answer) pairs for the list of the points' hinge losses.

    They are the mistakes of `generate_loss_mistakes`, the losses times C, their sum and their mean.
    """
    losses = hinge(y, X @ w + b)
    yield from generate_loss_mistakes(w, b, X, y)
    yield "loss_times_c", C * losses
    yield "summed", sum(losses)
    yield "summed", sum(losses) / len(losses)


def _generate_objectives_from_wrong_losses(w: Array, b: Fraction, X: Array, y: Array, C: Fraction) -> Iterator[Mistake]:
    """Yield each common mistake's name, and the correct formula ½‖w‖² + C Σ losses applied to its wrong losses."""
    common_names = {"no_intercept", *(name for name, _ in COMMON_HINGE_MISTAKES)}
    for name, wrong_losses in generate_loss_mistakes(w, b, X, y):
        if name in common_names:
            yield name, w @ w / 2 + C * sum(wrong_losses)


def _generate_hinge_cases(rng: RandomGenerator) -> list[Case]:
    """Return the arguments {"y": labels, "f": scores} for the calls of the student's `hinge`.

    Single points of both classes with the margins 0.5, 2, −1.5, 1 and 0 come first, and then arrays of 2 to 12 points.
    """
    cases: list[Case] = [{"y": [y], "f": [y * z]} for z in (0.5, 2, -1.5, 1, 0) for y in (1, -1)]
    cases.append({"y": [1, -1], "f": [0.5, 2]})
    for n in (2, 3, 12):
        labels = [rng.sign() for _ in range(n)]
        scores = [rng.integer(-300, 300) / 64 for _ in range(n)]
        cases.append({"y": labels, "f": scores})
    return cases


def _match_loss(formula: LossFormula) -> ResultPredicate:
    """Return a predicate that holds if the result is close to `formula(y, f)`."""
    return lambda case, result: is_close(result, formula(case["y"], case["f"]))


def _is_error_in_numpy_max(case: Case, result: Any) -> bool:
    """Return True if the error `result` was raised inside np.max, as for np.max(0, z) in place of np.maximum.

    It looks for a function named max or amax in the traceback. Raise AttributeError if `result` is not a RaisedError.
    """
    return bool({"max", "amax"} & set(result.function_names))


# Mistakes that occur only in code, and not on paper.
_CODE_MISTAKES: list[tuple[str, LossFormula]] = [
    ("summed", lambda y, f: hinge(y, f).sum()),
    ("summed", lambda y, f: hinge(y, f).mean()),
    ("max_of_all", lambda y, f: hinge(y, f).max()),
    ("max_of_all", lambda y, f: (1 - y * f).max()),
    ("inner_product", lambda y, f: max(0, 1 - y @ f)),
    ("returns_early", lambda y, f: hinge(y, f)[0]),
    ("returns_early", lambda y, f: hinge(y, f)[-1]),
    ("broadcast", lambda y, f: hinge(y[:, None], f)),
    ("broadcast", lambda y, f: hinge(y, f[:, None])),
    ("whole_numbers", lambda y, f: np.floor(hinge(y, f))),
    ("zeros_dropped", lambda y, f: hinge(y, f)[y * f < 1]),
    ("zeros_dropped", lambda y, f: hinge(y, f)[y * f <= 1]),
]

HINGE = Function(
    "hinge",
    5,
    cases=_generate_hinge_cases,
    accepts=_match_loss(hinge),
    mistakes=[
        *((name, _match_loss(formula)) for name, formula in HINGE_MISTAKES + _CODE_MISTAKES),
        ("array_as_condition", match_correct_or(_match_loss(hinge), match_error_message("truth value of an array"))),
        ("max_of_all", _is_error_in_numpy_max),
    ],
)
