"""Task 5c's mistakes in the kinds. Each is a wrong rule that maps α and C to the kinds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmlab.content.soft_margin.q5_dual.reference_solution import (
    compute_correct_kinds,
    compute_scores,
    has_correct_intercept,
    has_finite_intercept,
    has_intercept_between,
    is_empty_selection_error,
    parse_kinds,
)
from svmlab.questions.functions import RaisedError
from svmlab.questions.parts import Case
from svmlab.utils.validation import Array

KIND_NAMES = ("zero", "free", "bound")
VALID_TOLERANCE = 1e-5  # relative to C: above the solver's noise, and below the smallest free α
ABSOLUTE_TOLERANCES = [factor * 10.0**-exponent for exponent in range(2, 13) for factor in (1, 5)]

type KindRule = Callable[[Array, float], Array]  # takes α and C


def _classify_by_thresholds(
    alpha: Array,
    max_zero: float,
    min_bound: float,
    *,
    names: Sequence[str] = KIND_NAMES,
    prefer_zero: bool = True,
) -> Array:
    """Return `names[0]` where α ≤ `max_zero`, `names[2]` where α ≥ `min_bound`, and `names[1]` elsewhere.

    Where both conditions hold, `prefer_zero` selects `names[0]`, as in code that tests for zero first.
    """
    is_zero = alpha <= max_zero
    is_bound = alpha >= min_bound
    if not prefer_zero:
        is_zero &= ~is_bound
    name_indices = np.where(is_zero, 0, 1 + is_bound)
    return np.array(names)[name_indices]


def _create_relative_rule(
    zero_tolerance: float = VALID_TOLERANCE, bound_tolerance: float = VALID_TOLERANCE, names: Sequence[str] = KIND_NAMES
) -> KindRule:
    """Return the rule whose tolerances at 0 and at C are these multiples of C. The defaults give a correct rule."""
    return lambda alpha, C: _classify_by_thresholds(alpha, zero_tolerance * C, C - bound_tolerance * C, names=names)


def _create_absolute_rules(tolerance: float) -> list[KindRule]:
    """Return four wrong rules from α and C to the kinds, whose `tolerance` does not scale with C.

    Two apply it at both 0 and C, and differ in which they test first. The other two apply it only at 0 and only at C.
    """
    return [
        lambda alpha, C: _classify_by_thresholds(alpha, tolerance, C - tolerance),
        lambda alpha, C: _classify_by_thresholds(alpha, tolerance, C - tolerance, prefer_zero=False),
        lambda alpha, C: _classify_by_thresholds(alpha, tolerance, C - VALID_TOLERANCE * C),
        lambda alpha, C: _classify_by_thresholds(alpha, VALID_TOLERANCE * C, C - tolerance),
    ]


def _classify_with_upper_bound_one(alpha: Array, C: float) -> Array:
    """Return the kinds if α is compared with 1 in place of C."""
    return _classify_by_thresholds(alpha, VALID_TOLERANCE * C, 1 - VALID_TOLERANCE)


def _classify_with_upper_bound_max_alpha(alpha: Array, C: float) -> Array:
    """Return the kinds if α is compared with the largest α in place of C."""
    return _classify_by_thresholds(alpha, VALID_TOLERANCE * C, alpha.max() - VALID_TOLERANCE * C)


WRONG_KIND_RULES: list[tuple[str, KindRule]] = [
    *(("fixed_cutoff", rule) for tolerance in ABSOLUTE_TOLERANCES for rule in _create_absolute_rules(tolerance)),
    ("no_tolerance", _create_relative_rule(zero_tolerance=0, bound_tolerance=0)),
    ("no_tolerance", _create_relative_rule(zero_tolerance=0)),
    ("no_tolerance", _create_relative_rule(bound_tolerance=0)),
    *(("no_tolerance", _create_relative_rule(tolerance, tolerance)) for tolerance in (2e-9, 5e-9)),
    *(
        ("tolerance_too_wide", _create_relative_rule(tolerance, tolerance))
        for tolerance in (0.005, 0.01, 0.02, 0.03, 0.05, 0.1)
    ),
    ("kinds_swapped", _create_relative_rule(names=("bound", "free", "zero"))),
    ("free_and_bound_swapped", _create_relative_rule(names=("zero", "bound", "free"))),
    ("no_free_kind", _create_relative_rule(names=("zero", "bound", "bound"))),
    ("no_zero_kind", _create_relative_rule(names=("bound", "free", "bound"))),
    ("bound_is_c", _classify_with_upper_bound_one),
    ("bound_is_c", _classify_with_upper_bound_max_alpha),
]


def matches_rule_kinds(rule: KindRule, case: Case, result: Any) -> bool:
    """Return True if the kinds in `result`, the student's pair (kinds, b), equal `rule(alpha, C)` for `case`.

    A point's kind is "zero", "free" or "bound". An error about an empty selection matches too, if the rule's kinds are
    wrong and include no free point from which b could be computed.
    """
    kinds = rule(case["alpha"], case["C"])
    if isinstance(result, RaisedError):
        return (
            "free" not in kinds
            and list(kinds) != list(compute_correct_kinds(case))
            and is_empty_selection_error(case, result)
        )
    return parse_kinds(result) == list(kinds)


def matches_rule_intercept(rule: KindRule, case: Case, result: Any) -> bool:
    """Return True if the student's kinds are those that `rule` gives, and b follows from these kinds.

    For correct kinds, b must be correct. For wrong kinds, b must be in the range of y − wᵀx over the rule's free
    points. If it has none, the range is over all points, and a missing or non-finite b matches too. w may include or
    exclude the points that the rule calls zero.
    """
    if not matches_rule_kinds(rule, case, result):
        return False
    kinds = rule(case["alpha"], case["C"])
    if list(kinds) == list(compute_correct_kinds(case)):
        return has_correct_intercept(case, result)
    if not has_finite_intercept(result):
        return "free" not in kinds
    for alpha in (case["alpha"], case["alpha"] * (kinds != "zero")):
        candidates = case["y"] - compute_scores(case, alpha)
        if "free" in kinds:
            candidates = candidates[kinds == "free"]
        if has_intercept_between(result, *candidates):
            return True
    return False


def has_renamed_kinds(case: Case, result: Any) -> bool:
    """Return True if the student classified the points correctly, but possibly with other names for the kinds.

    The names in `result`, the pair (kinds, b), must map one-to-one to the correct kinds, and "zero", "free" or "bound"
    must not name another kind. The correct names also give True.
    """
    student_names = parse_kinds(result)
    correct_kinds = compute_correct_kinds(case)
    pairs = set(zip(student_names, correct_kinds, strict=True))
    uses_name_of_other_kind = any(name != kind and name in KIND_NAMES for name, kind in pairs)
    is_one_to_one = len(pairs) == len(set(student_names)) == len(set(correct_kinds))
    return is_one_to_one and not uses_name_of_other_kind
