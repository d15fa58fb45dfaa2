"""Task 7b: `choose_pair(alpha, K, y, c)` returns any pair of indices on which a step increases the dual objective."""

from collections.abc import Callable
from itertools import combinations, cycle
from typing import Any, NamedTuple

import numpy as np

from svmlab.content.build_svm.cases import create_case
from svmlab.content.build_svm.formulas import compute_intercept_candidates
from svmlab.content.build_svm.parts import create_function_part, skip_raised_errors
from svmlab.content.build_svm.q7_smo.states import SolverState, generate_distinct_points, generate_state
from svmlab.questions.answer_parsing import AnswerFormatError, parse_numbers
from svmlab.questions.functions import ResultPredicate
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

CASE_SIZES = [3, 4, 4, 4, 5, 5, 5, 6, 6, 6]
MAX_VIOLATING_FRACTION = 1 / 3  # of a case's pairs, so that guessing fails


class Candidates(NamedTuple):
    """The input of the selection: i has the largest `v` where `can_increase`, and j the smallest where `can_decrease`.

    In the correct rule, the masks say in which direction each point's αy can move.
    """

    v: Array
    can_increase: Array
    can_decrease: Array


type SelectionRule = Callable[[SolverState], Candidates]


def _find_candidates(state: SolverState) -> Candidates:
    """Return v = y − K(αy), and the masks of the points whose αy can increase and can decrease within 0 ≤ α ≤ c.

    This is the correct rule, from which the maximal violating pair is selected.
    """
    alpha, K, y, c = state
    return Candidates(
        v=compute_intercept_candidates(alpha, K, y),
        can_increase=np.where(y > 0, alpha < c, alpha > 0),
        can_decrease=np.where(y > 0, alpha > 0, alpha < c),
    )


def _find_candidates_ignoring_bounds(state: SolverState) -> Candidates:
    """Return the candidates of a wrong rule: v is correct, but both masks are True for every point."""
    all_points = np.ones(len(state.y), bool)
    return _find_candidates(state)._replace(can_increase=all_points, can_decrease=all_points)


def _find_candidates_ignoring_labels(state: SolverState) -> Candidates:
    """Return the candidates of a wrong rule: the masks are α < c and α > 0 for both classes."""
    return _find_candidates(state)._replace(can_increase=state.alpha < state.c, can_decrease=state.alpha > 0)


def _find_candidates_with_negated_v(state: SolverState) -> Candidates:
    """Return the candidates of a wrong rule: v is negated, so i gets the smallest v and j the largest."""
    candidates = _find_candidates(state)
    return candidates._replace(v=-candidates.v)


def _find_candidates_with_unsigned_alpha(state: SolverState) -> Candidates:
    """Return the candidates of a wrong rule: v is y − Kα in place of y − K(αy)."""
    return _find_candidates(state)._replace(v=state.y - state.K @ state.alpha)


def _find_candidates_with_largest_bound(state: SolverState) -> Candidates:
    """Return the candidates of a wrong rule: every α is compared with max(c) in place of its own bound."""
    return _find_candidates(state._replace(c=state.c.max()))


_WRONG_RULES: dict[str, SelectionRule] = {
    "pair_ignores_box": _find_candidates_ignoring_bounds,
    "pair_ignores_labels": _find_candidates_ignoring_labels,
    "pair_reversed": _find_candidates_with_negated_v,
    "kernel_no_label": _find_candidates_with_unsigned_alpha,
    "one_bound": _find_candidates_with_largest_bound,
}


def _list_selected_pairs(candidates: Candidates) -> list[set[int]]:
    """Return each pair {i, j} where i has the largest v in `can_increase`, and j the smallest in `can_decrease`.

    There are several if there are ties, and none if a mask is all False.
    """
    v, can_increase, can_decrease = candidates
    i_choices = np.flatnonzero(can_increase & (v == v.max(where=can_increase, initial=-np.inf)))
    j_choices = np.flatnonzero(can_decrease & (v == v.min(where=can_decrease, initial=np.inf)))
    return [{int(i), int(j)} for i in i_choices for j in j_choices]


def _list_violating_pairs(state: SolverState) -> list[set[int]]:
    """Return the pairs on which a step, in either direction, increases the dual objective."""
    v, can_increase, can_decrease = _find_candidates(state)

    def is_violating(i: int, j: int) -> bool:
        return can_increase[i] and can_decrease[j] and v[i] > v[j]

    return [{i, j} for i, j in combinations(range(len(v)), 2) if is_violating(i, j) or is_violating(j, i)]


def _generate_counterexample(rng: RandomGenerator, n: int, wrong_rule: SelectionRule) -> SolverState:
    """Return a state of n points with α ≠ 0 and few violating pairs, none of which `wrong_rule` can select."""
    max_violating_count = MAX_VIOLATING_FRACTION * n * (n - 1) / 2
    while True:
        state = generate_state(rng, generate_distinct_points(rng, n))
        violating_pairs = _list_violating_pairs(state)
        if not state.alpha.any() or not 0 < len(violating_pairs) <= max_violating_count:
            continue
        if not any(pair in violating_pairs for pair in _list_selected_pairs(wrong_rule(state))):
            return state


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return the arguments of `choose_pair` for each of `CASE_SIZES`, and then the last problem again with α = 0.

    The cases cycle through `_WRONG_RULES`: each is a state in which that wrong rule selects no pair on which a step
    increases the dual objective.
    """
    cases = []
    for n, wrong_rule in zip(CASE_SIZES, cycle(_WRONG_RULES.values())):
        state = _generate_counterexample(rng, n, wrong_rule)
        cases.append(create_case(**state._asdict()))
    cases.append(cases[-1] | {"alpha": [0.0] * CASE_SIZES[-1]})
    return cases


def _parse_pair(case: Case, result: Any) -> list[int] | None:
    """Return the two indices in `result`, a sequence or a serialized set, or None if it is not two valid indices."""
    if isinstance(result, dict):
        result = result.get("set")
    try:
        pair = parse_numbers(result, (2,))
    except AnswerFormatError:
        return None
    if not np.isin(pair, range(len(case["y"]))).all():
        return None
    return pair.astype(int).tolist()


def _is_violating_pair(case: Case, result: Any) -> bool:
    """Return True if `result` is two valid indices, in any order, on which a step increases the dual objective."""
    pair = _parse_pair(case, result)
    return pair is not None and set(pair) in _list_violating_pairs(SolverState(**case))


def _match_rule(rule: SelectionRule) -> ResultPredicate:
    """Return a predicate that holds if the student's result is a pair of indices that `rule` can select in the case.

    It also holds, for any result, if `rule` selects no pair in that case, as some wrong rules do at α = 0.
    """

    def matches_rule(case: Case, result: Any) -> bool:
        selected_pairs = _list_selected_pairs(rule(SolverState(**case)))
        return not selected_pairs or set(_parse_pair(case, result) or []) in selected_pairs

    return matches_rule


def _uses_indices_of_masked_arrays(case: Case, result: Any) -> bool:
    """Return True if the result is `v[mask].argmax()` and `v[mask].argmin()`, which index the masked arrays."""
    v, can_increase, can_decrease = _find_candidates(SolverState(**case))
    return _parse_pair(case, result) == [v[can_increase].argmax(), v[can_decrease].argmin()]


def _describe_failure(case: Case, result: Any) -> Remark:
    """Return a remark that the rejected `result` is not a pair of indices, or that it is not a violating pair."""
    if _parse_pair(case, result) is None:
        return Remark("seen.no_pair", {"last": len(case["y"]) - 1})
    return Remark("seen.pair_idle")


PARTS = [
    create_function_part(
        "choose_pair",
        10,
        cases=_generate_cases,
        accepts=_is_violating_pair,
        mistakes=[
            *((name, _match_rule(rule)) for name, rule in _WRONG_RULES.items()),
            ("pair_masked", _uses_indices_of_masked_arrays),
        ],
        observations=skip_raised_errors(_describe_failure),
    )
]
