"""Task 5b: `dual_qp(X, y, C)` returns the dual as cvxopt's six matrices, which are graded in three pairs.

cvxopt minimises ½αᵀPα + qᵀα subject to Gα ≤ h and Aα = b.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import Function, ResultPredicate, is_close, match_correct_or, match_error_message
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

MATRIX_NAMES = ("P", "q", "G", "h", "A", "b")  # in the order of the result
MIN_ROW_SCALE = 1e-6  # a smaller multiple of the row A counts as zero

type MatrixFormula = Callable[[Array, Array], Array]  # takes X and y
type ValueFormula = Callable[[Case], Any]  # returns a scalar, or one value for each point


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return the arguments X, y and C for each call of the student's `dual_qp`.

    Each case has points of both classes. The cases have fewer points than features, as many, and more.
    """
    cases: list[Case] = [{"X": [[1], [2]], "y": [1, -1], "C": 3.0}]
    for n, d in [(2, 2), (3, 1), (3, 2), (3, 5), (7, 3)]:
        y = rng.shuffled([1, -1] + [rng.sign() for _ in range(n - 2)])
        X = [(rng.point(9, d) / 2).tolist() for _ in range(n)]
        cases.append({"X": X, "y": y, "C": rng.integer(1, 99) / 8})
    return cases


def _get_zero(case: Case) -> float:
    """Return 0 for every `case`, as a `ValueFormula`."""
    return 0


def _get_C(case: Case) -> float:
    """Return the argument C of `case`, as a `ValueFormula`."""
    return case["C"]


def _match_shape(name: str, get_shape: Callable[[int, int], tuple[int, ...]]) -> ResultPredicate:
    """Return a predicate that holds if the matrix `name` has the shape `get_shape(n, d)`, where X is n × d."""
    index = MATRIX_NAMES.index(name)
    return lambda case, result: np.shape(result[index]) == get_shape(*case["X"].shape)


def _describe_wrong_shape(result: Any, expected_shapes: dict[str, tuple[int, ...]]) -> Remark | None:
    """Return a remark if the list `result` does not have six items, or on the first matrix with an unexpected shape.

    `expected_shapes` has the matrices to check, by their name in `MATRIX_NAMES`. Axes of length 1 are ignored. Return
    None if the shapes match, or if `result` is not a list.
    """
    if not isinstance(result, list):
        return None
    if len(result) != len(MATRIX_NAMES):
        return Remark("seen.not_six", {"count": len(result)})
    for name, expected_shape in expected_shapes.items():
        actual_shape = np.shape(result[MATRIX_NAMES.index(name)])
        if [size for size in actual_shape if size != 1] != [size for size in expected_shape if size != 1]:
            return Remark("seen.shape", {"name": name, "theirs": actual_shape, "shape": expected_shape})
    return None


# The objective: P and q


def compute_P(X: Array, y: Array) -> Array:
    """Return the matrix Pᵢⱼ = yᵢ yⱼ xᵢᵀxⱼ."""
    return np.outer(y, y) * (X @ X.T)


def _match_objective(
    P_formula: MatrixFormula = compute_P, q_formula: ValueFormula = lambda case: -1
) -> ResultPredicate:
    """Return a predicate that holds if P and q have these formulas' values. The defaults are the correct ones."""

    def matches_objective(case: Case, result: Any) -> bool:
        """Return True if P and q, the first two of the six matrices in `result`, are close to the formulas' values."""
        P, q, _, _, _, _ = result
        y = case["y"]
        return is_close(P, P_formula(case["X"], y)) and is_close(q, q_formula(case) * np.ones(len(y)))

    return matches_objective


def _is_correct_objective(case: Case, result: Any) -> bool:
    """Return True if P and q in `result` are the correct ones times one positive factor, which keeps the optimum."""
    P, q, *constraints = result
    n = len(case["y"])
    P = parse_numbers(P, (n, n))
    q = parse_numbers(q, (n,))
    scale = -q[0]
    return scale > 0 and _match_objective()(case, [(P / scale).tolist(), (q / scale).tolist(), *constraints])


def _match_P_or_broadcast_error(P_formula: MatrixFormula) -> ResultPredicate:
    """Return a predicate that identifies `P_formula`, a wrong formula for P that raises for some shapes of X.

    In a case where `P_formula` raises ValueError, it holds if the student's function raised a broadcasting error. In
    any other case, it holds if the student's P is the formula's and q is correct.
    """

    def matches_P_or_error(case: Case, result: Any) -> bool:
        """Return True if `result` has the formula's P and the correct q, or a broadcasting error where it raises."""
        try:
            P_formula(case["X"], case["y"])
        except ValueError:
            return match_error_message("broadcast")(case, result)
        return _match_objective(P_formula)(case, result)

    return matches_P_or_error


def _describe_objective_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark on a wrong item count or shape in `result`, or else one that names P or q if only it is wrong.

    Return None if P and q are both correct or both wrong.
    """
    n = len(case["y"])
    if remark := _describe_wrong_shape(result, {"P": (n, n), "q": (n,)}):
        return remark
    is_P_correct = is_close(result[0], compute_P(case["X"], case["y"]))
    is_q_correct = is_close(result[1], -np.ones(n))
    if is_P_correct == is_q_correct:
        return None
    return Remark("seen.one_is_wrong", {"wrong": "q" if is_P_correct else "P"})


P_MISTAKES: list[tuple[str, MatrixFormula]] = [
    ("p_no_labels", lambda X, y: X @ X.T),
    ("p_halved", lambda X, y: compute_P(X, y) / 2),
    ("p_doubled", lambda X, y: 2 * compute_P(X, y)),
    ("p_negated", lambda X, y: -compute_P(X, y)),
    ("p_negated", lambda X, y: -compute_P(X, y) / 2),
    ("p_one_label", lambda X, y: y * (X @ X.T)),
    ("p_one_label", lambda X, y: y[:, None] * (X @ X.T)),
    ("p_labels_only", lambda X, y: np.outer(y, y)),
    ("p_labels_01", lambda X, y: compute_P(X, (y + 1) // 2)),
    ("p_by_features", lambda X, y: X.T @ X),
    ("p_not_multiplied", lambda X, y: y[:, None] * X),
    ("p_inner_labels", lambda X, y: (y @ y) * (X @ X.T)),
    ("p_matrix_product", lambda X, y: np.outer(y, y) @ (X @ X.T)),
    ("p_diagonal", lambda X, y: np.diag(np.diag(compute_P(X, y)))),
    ("p_triangle", lambda X, y: np.triu(compute_P(X, y))),
    ("p_with_intercept", lambda X, y: compute_P(X, y) + np.outer(y, y)),
]
_OBJECTIVE_MISTAKES = [
    *((name, _match_objective(formula)) for name, formula in P_MISTAKES),
    ("p_by_features", _match_P_or_broadcast_error(lambda X, y: np.outer(y, y) * (X.T @ X))),
    ("p_entrywise", _match_P_or_broadcast_error(lambda X, y: np.outer(y, y) * (X * X.T))),
    ("p_labels_on_columns", _match_P_or_broadcast_error(lambda X, y: (y * X) @ (y * X).T)),
    ("q_sign", _match_objective(q_formula=lambda case: 1)),
    ("still_maximising", _match_objective(lambda X, y: -compute_P(X, y), lambda case: 1)),
    ("sized_by_features", _match_shape("q", lambda n, d: (d,))),
    ("sized_for_three", _match_shape("q", lambda n, d: (3,))),
    ("q_entries", _match_objective(q_formula=_get_zero)),
    ("q_entries", _match_objective(q_formula=_get_C)),
    ("q_entries", _match_objective(q_formula=lambda case: -case["C"])),
    ("q_entries", _match_objective(q_formula=lambda case: case["y"])),
    ("q_entries", _match_objective(q_formula=lambda case: -case["y"])),
]


# The box constraints: G and h


def _normalize_inequalities(G: Array, h: Array) -> set[tuple[float, ...]]:
    """Return the set of rows of [G h], each divided by its largest |Gᵢⱼ| and rounded to nine decimals.

    The rows' order and scale therefore do not matter.
    """
    row_scales = abs(G).max(axis=1, keepdims=True)
    rows = np.c_[G, h] / row_scales
    return set(map(tuple, rows.round(9)))


def _match_inequalities(*constraints: tuple[int, ValueFormula]) -> ResultPredicate:
    """Return a predicate that holds if Gα ≤ h consists of exactly these `constraints`, in any order and scale.

    A constraint (sign, get_limit) stands for the n inequalities sign × αᵢ ≤ get_limit(case).
    """

    def matches_inequalities(case: Case, result: Any) -> bool:
        """Return True if G and h in `result` give exactly `constraints`, ignoring the rows' order and scale."""
        _, _, G, h, _, _ = result
        n = len(case["y"])
        row_count = len(G)
        expected_rows: set[tuple[float, ...]] = set()
        for sign, get_limit in constraints:
            expected_rows |= _normalize_inequalities(sign * np.eye(n), get_limit(case) * np.ones(n))
        actual_rows = _normalize_inequalities(parse_numbers(G, (row_count, n)), parse_numbers(h, (row_count,)))
        return actual_rows == expected_rows

    return matches_inequalities


def _describe_inequality_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark if the list `result` does not have six items, or G or h has a wrong shape; otherwise None."""
    n = len(case["y"])
    return _describe_wrong_shape(result, {"G": (2 * n, n), "h": (2 * n,)})


_INEQUALITY_MISTAKES = [
    ("no_upper_bound", _match_inequalities((-1, _get_zero))),
    ("no_lower_bound", _match_inequalities((1, _get_C))),
    ("box_mismatched", _match_inequalities((1, _get_zero), (-1, _get_C))),
    ("lower_bound_sign", _match_inequalities((1, _get_zero), (1, _get_C))),
    ("lower_bound_value", _match_inequalities((-1, _get_C), (1, _get_C))),
    ("upper_bound_sign", _match_inequalities((-1, _get_zero), (-1, _get_C))),
    ("upper_bound_sign", _match_inequalities((-1, _get_zero), (1, lambda case: -case["C"]))),
    ("upper_bound_sign", _match_inequalities((1, _get_zero), (-1, lambda case: -case["C"]))),
    ("upper_bound_value", _match_inequalities((-1, _get_zero), (1, lambda case: 1))),
    ("upper_bound_value", _match_inequalities((-1, _get_zero), (1, lambda case: 1 / case["C"]))),
    ("upper_bound_value", _match_inequalities((-1, _get_zero), (1, lambda case: case["C"] / len(case["y"])))),
    ("sized_by_features", _match_shape("G", lambda n, d: (2 * d, d))),
    ("sized_for_three", _match_shape("G", lambda n, d: (6, 3))),
    ("side_by_side", _match_shape("G", lambda n, d: (n, 2 * n))),
]


# The equality constraint: A and b


def _match_equality(
    A_formula: Callable[[Array], Array] = lambda y: y[None], b_formula: ValueFormula = _get_zero
) -> ResultPredicate:
    """Return a predicate that holds if A is a nonzero multiple of `A_formula(y)` and b is `b_formula(case)`.

    A must have the formula's shape exactly. The defaults give the correct constraint, yᵀα = 0.
    """

    def matches_equality(case: Case, result: Any) -> bool:
        """Return True if A in `result` is a nonzero multiple of `A_formula(y)`, and b is `b_formula(case)`."""
        _, _, _, _, A, b = result
        expected_A = A_formula(case["y"])
        A = parse_numbers(A, np.shape(A))
        scale = np.vdot(A, expected_A) / np.vdot(expected_A, expected_A)
        is_multiple = A.shape == expected_A.shape and abs(scale) > MIN_ROW_SCALE and np.allclose(A, scale * expected_A)
        return bool(is_multiple) and is_close(b, b_formula(case))

    return matches_equality


def _describe_equality_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark if the list `result` does not have six items, or A or b has a wrong shape; otherwise None."""
    return _describe_wrong_shape(result, {"A": (1, len(case["y"])), "b": (1,)})


_EQUALITY_MISTAKES = [
    ("a_flat", _match_equality(lambda y: y)),
    ("a_column", _match_equality(lambda y: y[:, None])),
    ("a_no_labels", _match_equality(lambda y: abs(y)[None])),
    ("a_no_labels", _match_equality(lambda y: 1.0 * (y > 0)[None])),
    ("a_diagonal", _match_equality(np.diag, lambda case: 0 * case["y"])),
    ("a_diagonal", _match_equality(np.diag)),
    ("b_not_zero", _match_equality(b_formula=lambda case: 1)),
    ("b_not_zero", _match_equality(b_formula=_get_C)),
    ("b_too_long", _match_equality(b_formula=lambda case: 0 * case["y"])),
]


def _create_part(
    matrix_names: tuple[str, str],
    points: int,
    *,
    accepts: ResultPredicate,
    mistakes: list[tuple[str, ResultPredicate]],
    observations: Callable[[Case, Any], Remark | None],
) -> Function:
    """Return the part of `dual_qp` that grades `matrix_names`, two adjacent matrices of the result.

    The keywords are those of `Function`. If no mistake is identified, an error about shapes is reported as the mistake
    shapes_clash.
    """
    first_index = MATRIX_NAMES.index(matrix_names[0])
    is_shape_error = match_error_message("broadcast", "matmul", "not aligned", "dimension")
    return Function(
        "dual_qp",
        points,
        cases=_generate_cases,
        accepts=accepts,
        mistakes=mistakes,
        aspect=", ".join(matrix_names),
        shown=slice(first_index, first_index + 2),
        observations=observations,
        patterns=[("shapes_clash", match_correct_or(accepts, is_shape_error))],
    )


PARTS = [
    _create_part(
        ("P", "q"),
        points=3,
        accepts=_is_correct_objective,
        mistakes=_OBJECTIVE_MISTAKES,
        observations=_describe_objective_failure,
    ),
    _create_part(
        ("G", "h"),
        points=4,
        accepts=_match_inequalities((-1, _get_zero), (1, _get_C)),
        mistakes=_INEQUALITY_MISTAKES,
        observations=_describe_inequality_failure,
    ),
    _create_part(
        ("A", "b"),
        points=2,
        accepts=_match_equality(),
        mistakes=_EQUALITY_MISTAKES,
        observations=_describe_equality_failure,
    ),
]
