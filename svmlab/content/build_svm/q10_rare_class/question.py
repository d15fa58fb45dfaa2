"""Question 10: choose C, γ and a class weight for one's own imbalanced data, and explain the effect of C."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

from svmlab.content.build_svm.q10_rare_class.population import (
    COMMON_TRAINING_COUNT,
    RARE_TRAINING_COUNT,
    Population,
    generate_population,
)
from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.parts import Custom, Remark, Written
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant
from svmlab.solvers.fit import fit

HELD_OUT_COUNT = 4_000  # for each class; two classifiers' difference in balanced error is then known to about 0.003
HELD_OUT_SEED = "held out"  # changing it can change grades
SETTING_RANGES = {"C": (1e-3, 1e4), "gamma": (1e-7, 1e7), "weight": (0.1, 100)}  # in the order of the answer
# How far the balanced error may exceed that of the reference settings on the same points, for each of the two parts.
FAIR_EXCESS_ERROR = 0.08
GOOD_EXCESS_ERROR = 0.035
# The visible check uses other points than the grader. It is stricter by this much, so that passing it suffices.
VISIBLE_CHECK_ERROR_REDUCTION = 0.015


class ClassErrors(NamedTuple):
    """The fraction of misclassified points in each class."""

    common: float
    rare: float

    @property
    def balanced(self) -> float:
        """The unweighted mean of the two classes' error rates."""
        return (self.common + self.rare) / 2


def draw(rng: RandomGenerator) -> Variant:
    """Return a variant with a random training set: task a asks for [C, γ, weight], and b for a written explanation."""
    population = generate_population(rng)
    X, y = population.sample_training_set()
    settings_parts = [
        Custom("settings", 6, test=partial(_check_settings, population, FAIR_EXCESS_ERROR), aspect="fair"),
        Custom("settings", 6, test=partial(_check_settings, population, GOOD_EXCESS_ERROR), aspect="good"),
    ]
    return Variant(
        parameters={"X": X, "y": y},
        tasks={
            "a": Task(settings_parts, variables="X y", figure=partial(_plot_training_set, population)),
            "b": Task([Written("explanation", 8)]),
        },
    )


def _check_settings(population: Population, max_excess_error: float, answer: Any, secret: str | None) -> Remark | None:
    """Return None if `answer`, [C, γ, weight], meets the target for the balanced held-out error, or else a remark.

    The target is the reference settings' error plus `max_excess_error`. `secret` seeds the held-out points; without
    one, as in a visible check, the target is lower by `VISIBLE_CHECK_ERROR_REDUCTION`. The remark names a setting if it
    is outside `SETTING_RANGES`, or if it is the only one whose replacement by its reference value meets the target.
    Raise AnswerFormatError if `answer` is not three numbers.
    """
    settings = dict(zip(SETTING_RANGES, parse_numbers(answer, (3,)).tolist(), strict=True))
    for name, (low, high) in SETTING_RANGES.items():
        if not low <= settings[name] <= high:
            return Remark("seen.out_of_range", {"name": name, "low": f"{low:g}", "high": f"{high:g}"})

    measure_errors = partial(measure_held_out_errors, population, secret)
    reference_settings = _compute_reference_settings(population)
    target = measure_errors(**reference_settings).balanced + max_excess_error
    if not secret:
        target -= VISIBLE_CHECK_ERROR_REDUCTION
    errors = measure_errors(**settings)
    if errors.balanced <= target:
        return None

    rates = {"missed": errors.rare, "alarms": errors.common, "error": errors.balanced, "target": target}
    values = {name: f"{rate:.3f}" for name, rate in rates.items()}
    decisive_names = [
        name
        for name, reference_value in reference_settings.items()
        if measure_errors(**settings | {name: reference_value}).balanced <= target
    ]
    if len(decisive_names) != 1:
        return Remark("seen.held_out", values)
    name = decisive_names[0]
    reason = "seen.setting_large" if settings[name] > reference_settings[name] else "seen.setting_small"
    return Remark(reason, values | {"name": name})


def _compute_reference_settings(population: Population) -> dict[str, float]:
    """Return {"C": 1, "gamma": …, "weight": …}, the settings whose held-out error defines the grading targets.

    γ is 4 divided by the variance of the training set's coordinates. The weight balances the classes: it is the ratio
    of the common class's training count to the rare class's.
    """
    X, _ = population.sample_training_set()
    return {"C": 1, "gamma": 4 / X.var(), "weight": COMMON_TRAINING_COUNT / RARE_TRAINING_COUNT}


@lru_cache(maxsize=8)
def measure_held_out_errors(
    population: Population, secret: str | None, *, C: float, gamma: float, weight: float
) -> ClassErrors:
    """Fit an RBF classifier to the training set, and return each class's error rate on held-out points.

    `weight` multiplies C for the rare class. `secret` seeds the held-out points, and is None in a visible check. The
    result is cached.
    """
    X_train, y_train = population.sample_training_set()
    solution = fit(X_train, y_train, C, class_weight={1: weight}, kernel="rbf", gamma=gamma)
    X, y = population.sample_points(HELD_OUT_COUNT, HELD_OUT_COUNT, HELD_OUT_SEED, secret)
    is_misclassified = solution.predict(X) != y
    return ClassErrors(common=float(is_misclassified[y < 0].mean()), rare=float(is_misclassified[y > 0].mean()))


def _plot_training_set(population: Population, lang: str) -> Any:
    """Return a scatter plot of the student's training set from `population`, with its text in `lang`."""
    from svmlab.visualization import plots

    X, y = population.sample_training_set()
    return plots.points(X, y, lang=lang)
