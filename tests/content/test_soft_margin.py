"""The first assignment's checks accept correct answers, and name the mistakes in wrong ones."""

from collections import Counter

import cvxopt
import numpy as np
import pytest

import svmlab
from svmlab.i18n.language import LANGUAGES
from svmlab.questions import presentation
from svmlab.questions.functions import Function
from svmlab.questions.parts import Choice
from svmlab.questions.registry import generate_student_variant
from tests.content.helpers import get_parts_by_label, grade_value, list_named_mistakes, list_question_numbers

PARTS = get_parts_by_label("soft_margin", "ana")
# The mistakes whose message must link to a lesson's section.
LINKED_MISTAKES = """c_widens labels_01 no_label no_clipping hinge_at_zero squared_hinge objective_mean objective_c_term
    objective_half objective_square correct_no_loss slack_distance width_half gradient_outside b_regularised
    bound_misclassified support_between b_all_supports b_from_signs w_no_label solver_failed fixed_cutoff
    alpha_negative q_sign p_no_labels no_upper_bound"""


def test_every_wrong_choice_gets_a_reason():
    choice_parts = [part for part in PARTS.values() if isinstance(part, Choice)]
    assert choice_parts
    for part in choice_parts:
        results = [grade_value(part, answer) for answer in part.generate_wrong_choices()]
        assert len(results) >= 14
        assert all(result.status == "wrong" and result.reasons for result in results)


def classify_margin(z):
    """Return the option of task 2b for the margin `z`."""
    if z >= 1:
        return "A"
    if z > 0:
        return "B"
    return "C" if z == 0 else "D"


def test_mistakes_in_choices_are_named():
    q2 = svmlab.question(2, "ana")
    regions_from_scores = [classify_margin(f) for f in (q2.X @ q2.w + q2.b).round(9)]
    parts_by_key = {PARTS[f"place_{i}"].key: PARTS[f"place_{i}"] for i in (1, 2, 3)}
    for part, answer, mistake in [
        (PARTS["order"], PARTS["order"].key[::-1], "c_widens"),
        (PARTS["regions"], PARTS["regions"].key.replace("B", "A"), "correct_no_loss"),
        (parts_by_key["BCD"], "D", "bound_misclassified"),
        (parts_by_key["BCD"], "BC", "support_between"),
        (parts_by_key["AB"], "A", "forgets_margin"),
        (parts_by_key["AB"], "B", "zero_on_margin"),
        (parts_by_key["B"], "BC", "slack_below_c"),
        (parts_by_key["B"], "AB", "support_beyond"),
        (parts_by_key["BCD"], "ABCD", "support_beyond"),
        (PARTS["regions"], regions_from_scores, "no_label"),
        (PARTS["regions"], PARTS["regions"].key.replace("C", "D"), "on_the_boundary"),
    ]:
        assert grade_value(part, answer).reasons == (f"mistake.{mistake}",)


def test_mistakes_in_numbers_are_explained_for_most_ids():
    """Where a second mistake gives the same value, neither is named."""
    explained_counts = Counter()
    for student_id in map(str, range(40)):
        parts = get_parts_by_label("soft_margin", student_id)
        for name, answer, mistake in list_wrong_numbers(student_id):
            (reason,) = grade_value(parts[name], answer).reasons or ["form.right"]  # −b is correct if b = 0
            assert reason == f"mistake.{mistake}" or reason.startswith(("form.", "seen.")), (student_id, name)
            explained_counts[name, mistake] += not reason.startswith("form.")
    assert min(explained_counts.values()) > 20, explained_counts


def list_wrong_numbers(student_id):
    """Return (part name, answer, mistake) for wrong formulas that are applied to this student's parameters."""
    q1, q2, q3, q4 = (svmlab.question(number, student_id) for number in range(1, 5))
    z2 = q2.y * (q2.X @ q2.w + q2.b)
    z3 = q3.y * (q3.X @ q3.w + q3.b)
    regularizer = q3.w @ q3.w / 2
    losses = (1 - z3).clip(0)
    w = (q4.alpha * q4.y) @ q4.X
    is_free = (q4.alpha > 0) & (q4.alpha < q4.C)
    return [
        ("width_P", 1 / np.linalg.norm(q1.w_P), "width_half"),
        ("margins", z2 * q2.y, "no_label"),
        ("slacks", (1 - z2).clip(0) * (z2 < 1e-9), "correct_no_loss"),
        ("slacks", 1 - z2, "negative_slack"),
        ("distance", 1 - z2.min(), "slack_distance"),
        ("losses", (1 - z3 * (q3.y > 0)).clip(0), "labels_01"),
        ("objective", regularizer + q3.C * losses.mean(), "objective_mean"),
        ("objective", q3.C * regularizer + losses.sum(), "objective_c_term"),
        ("objective", 2 * regularizer + q3.C * losses.sum(), "objective_half"),
        ("objective", np.linalg.norm(q3.w) / 2 + q3.C * losses.sum(), "objective_square"),
        ("w_optimal", q4.alpha @ q4.X, "w_no_label"),
        ("b_optimal", np.mean((q4.y - q4.X @ w)[q4.alpha > 0]), "b_all_supports"),
        ("b_optimal", np.mean((q4.y - np.sign((q4.X @ w).round(9)))[is_free]), "b_from_signs"),
        ("b_interval", [], "solver_failed"),
        ("alpha_and_label", [q4.dual_coef, 1], "alpha_negative"),
        ("b_optimal", -np.mean((q4.y - q4.X @ w)[is_free]), "b_reversed"),
        ("objective", q3.C * losses.sum(), "objective_no_norm"),
    ]


def create_subgradient(get_point_factors=lambda z: z < 1, w_factor=1, b_factor=0, get_C=lambda C, y: C):
    """Return an answer to task 3c. The defaults give a correct one.

    The regularizer's gradient is (`w_factor` w, `b_factor` b), and `get_point_factors` scales each point's term.
    """

    def subgradient(w, b, X, y, C):
        coefficients = get_C(C, y) * get_point_factors(y * (X @ w + b)) * y
        return w_factor * w - coefficients @ X, b_factor * b - coefficients.sum()

    return subgradient


def create_dual_qp(convert=np.array, **transforms):
    """Return an answer to task 5b. `transforms` maps a matrix's name to a function of its correct value and K."""

    def dual_qp(X, y, C):
        n = len(y)
        K = X @ X.T
        matrices = {
            "P": np.outer(y, y) * K,
            "q": -np.ones(n),
            "G": np.r_[-np.eye(n), np.eye(n)],
            "h": np.repeat([0, C], n),
            "A": y[None],
            "b": np.zeros(1),
        }
        for name, transform in transforms.items():
            matrices[name] = transform(matrices[name], K)
        return [convert(matrix) for matrix in matrices.values()]

    return dual_qp


def transform_matrices(transform, *names):
    """Return an answer to task 5b that applies `transform` to the correct matrices with these `names`."""
    return create_dual_qp(**dict.fromkeys(names, lambda matrix, _: transform(matrix)))


def create_read_alpha(
    get_tolerance=lambda C: 1e-5 * C,
    compute_scores=lambda alpha, X, y: X @ (alpha * y @ X),
    averaged_kinds=("free",),
    fallback="middle",
    names=("zero", "free", "bound"),
):
    """Return an answer to task 5c. The defaults give a correct one.

    b is the mean of y − wᵀx over the points of `averaged_kinds`. If there are none, `fallback` selects the formula:
    None takes the empty mean, and an unknown name raises KeyError.
    """

    def read_alpha(alpha, X, y, C):
        tolerance = get_tolerance(C)
        kind_indices = (alpha > tolerance) * (1 + (alpha > C - tolerance))
        kinds = np.array(["zero", "free", "bound"])[kind_indices]
        candidates = y - compute_scores(alpha, X, y)
        is_averaged = np.isin(kinds, averaged_kinds)
        if is_averaged.any() or fallback is None:
            return np.array(names)[kind_indices], candidates[is_averaged].mean()
        is_lower_limit = (y > 0) == (kinds == "zero")
        fallbacks = {
            "middle": lambda: (candidates[is_lower_limit].max() + candidates[~is_lower_limit].min()) / 2,
            "lowest": lambda: candidates[is_lower_limit].max(),
            "above": lambda: candidates[is_lower_limit].max() + candidates[~is_lower_limit].min() + 1,
            "median": lambda: np.median(candidates),
            "bound": lambda: candidates[kinds == "bound"].mean(),
        }
        return [names[index] for index in kind_indices], fallbacks[fallback]()

    return read_alpha


# For each function part: correct answers, and wrong ones with the mistake that must be named, or None.
FUNCTION_ANSWERS = {
    "hinge": (
        [
            lambda y, f: np.maximum(0, 1 - y * f),
            lambda y, f: [max(0, 1 - label * score) for label, score in zip(y, f, strict=True)],
            lambda y, f: np.where(y * f < 1, 1 - y * f, 0)[:, None],
        ],
        [
            (lambda y, f: np.maximum(0, 1 - (y > 0) * f), "labels_01"),
            (lambda y, f: np.maximum(0, 1 - f), "no_label"),
            (lambda y, f: 1 - y * f, "no_clipping"),
            (lambda y, f: np.maximum(0, -y * f), "hinge_at_zero"),
            (lambda y, f: np.maximum(0, 1 - y * f) ** 2, "squared_hinge"),
            (lambda y, f: np.maximum(0, 1 - y * f).sum(), "summed"),
            (lambda y, f: max(0, 1 - y * f), "array_as_condition"),
            (lambda y, f: np.max(0, 1 - y * f), "max_of_all"),
            (lambda y, f: np.zeros(y), None),
        ],
    ),
    "subgradient": (
        [
            create_subgradient(),
            create_subgradient(lambda z: z <= 1),
            create_subgradient(lambda z: np.heaviside(1 - z, 0.3)),
        ],
        [
            (create_subgradient(np.ones_like), "gradient_outside"),
            (create_subgradient(b_factor=1), "b_regularised"),
            (create_subgradient(lambda z: z < 0), "correct_no_loss"),
            (create_subgradient(get_C=lambda C, y: C / len(y)), "objective_mean"),
            (create_subgradient(w_factor=2), "objective_half"),
            (create_subgradient(w_factor=0), "gradient_no_w"),
            (create_subgradient(lambda z: np.heaviside(1 - z, 2)), None),
        ],
    ),
    "dual_qp: P, q": (
        [create_dual_qp(), create_dual_qp(cvxopt.matrix), create_dual_qp(P=lambda P, _: P + 1e-10 * np.eye(len(P)))],
        [
            (transform_matrices(np.negative, "q"), "q_sign"),
            (create_dual_qp(P=lambda _, K: K), "p_no_labels"),
            (transform_matrices(lambda P: P / 2, "P"), "p_halved"),
            (transform_matrices(np.negative, "P"), "p_negated"),
            (transform_matrices(np.diag, "P"), None),
        ],
    ),
    "dual_qp: G, h": (
        [
            create_dual_qp(),
            transform_matrices(lambda rows: rows[::-1], "G", "h"),
            create_dual_qp(lambda array: cvxopt.sparse(cvxopt.matrix(array))),
        ],
        [
            (transform_matrices(lambda rows: rows[: len(rows) // 2], "G", "h"), "no_upper_bound"),
            (transform_matrices(np.negative, "G"), "box_mismatched"),
            (transform_matrices(lambda h: h[::-1], "h"), "box_mismatched"),
            (transform_matrices(np.sign, "h"), "upper_bound_value"),
            (transform_matrices(np.abs, "G"), "lower_bound_sign"),
            (transform_matrices(lambda rows: rows[len(rows) // 2 :], "G", "h"), "no_lower_bound"),
        ],
    ),
    "dual_qp: A, b": (
        [
            create_dual_qp(),
            transform_matrices(np.negative, "A"),
            create_dual_qp(lambda array: array.tolist(), b=lambda b, _: np.float64(0)),
        ],
        [
            (transform_matrices(np.ravel, "A"), "a_flat"),
            (transform_matrices(np.abs, "A"), "a_no_labels"),
            (transform_matrices(np.transpose, "A"), "a_column"),
            (transform_matrices(np.ones_like, "b"), "b_not_zero"),
            (transform_matrices(np.zeros_like, "A"), None),
        ],
    ),
    "read_alpha: kinds": (
        [
            create_read_alpha(),
            create_read_alpha(lambda C: 1e-7 * C),
            create_read_alpha(lambda C: 1e-3 * C, names=("Zero", "FREE", "bound")),
        ],
        [
            (create_read_alpha(lambda C: 1e-5), "fixed_cutoff"),
            (create_read_alpha(lambda C: 0), "no_tolerance"),
            (create_read_alpha(lambda C: 0.03 * C), "tolerance_too_wide"),
            (create_read_alpha(names=("bound", "free", "zero")), "kinds_swapped"),
            (create_read_alpha(names=("zero", "free", "free")), "no_tolerance"),
        ],
    ),
    "read_alpha: b": (
        [
            create_read_alpha(),
            create_read_alpha(fallback="lowest"),
            create_read_alpha(compute_scores=lambda alpha, X, y: (X @ X.T) @ (alpha * y)),
        ],
        [
            (create_read_alpha(averaged_kinds=("free", "bound")), "b_all_supports"),
            (create_read_alpha(fallback=None), "solver_failed"),
            (create_read_alpha(fallback="bound"), "interval_bound_only"),
            (create_read_alpha(compute_scores=lambda alpha, X, y: np.sign(X @ (alpha * y @ X))), "b_from_signs"),
            (create_read_alpha(compute_scores=lambda alpha, X, y: X @ (alpha @ X)), "w_no_label"),
            (create_read_alpha(fallback="median"), "interval_bound_only"),
            (create_read_alpha(fallback="above"), "no_free_point"),
            (create_read_alpha(fallback="mistyped"), "no_free_point"),
        ],
    ),
}


@pytest.mark.parametrize("label", [label for label, part in PARTS.items() if isinstance(part, Function)])
def test_function_part_accepts_correct_answers_and_names_mistakes(label):
    part = PARTS[label]
    correct_functions, wrong_functions = FUNCTION_ANSWERS[label]
    assert len(correct_functions) >= 3
    assert len(wrong_functions) >= 5
    for secret in (None, *map(str, range(8))):
        statuses = [grade_value(part, function, secret).status for function in correct_functions]
        assert statuses == ["right"] * len(correct_functions), secret
    for function, mistake in wrong_functions:
        result = grade_value(part, function)
        assert result.status == "wrong"
        assert result.call.startswith(f"{part.name}(")
        assert list_named_mistakes(result) == ([mistake] if mistake else [])
        assert grade_value(part, function, "secret").status == "wrong"


def test_wrong_function_gets_the_smallest_failing_call():
    def compute_unclipped_hinge(y, f):
        return 1 - y * f

    call = grade_value(PARTS["hinge"], compute_unclipped_hinge).call
    assert eval(call, {"np": np, "hinge": compute_unclipped_hinge}) == [-1]


def test_function_that_calls_svmlab_is_rejected():
    assert grade_value(PARTS["hinge"], lambda y, f: svmlab.hinge_loss(y * f)).reasons == ("form.borrowed",)


def test_function_with_empty_body_is_unanswered():
    def hinge(y, f): ...

    assert grade_value(PARTS["hinge"], hinge).status == "unanswered"


def test_function_without_return_is_reported():
    def hinge(y, f):
        np.maximum(0, 1 - y * f)

    assert grade_value(PARTS["hinge"], hinge).reasons == ("form.no_return",)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_practice_has_fields_and_a_new_variant_each_time(lang):
    for number in list_question_numbers("soft_margin"):
        widget = svmlab.practice(number, lang=lang)
        assert widget.fields
        assert widget.variant.serialize_parameters() != svmlab.practice(number).variant.serialize_parameters()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_task_has_two_hints_and_no_unfilled_placeholder(lang):
    for number in list_question_numbers("soft_margin"):
        variant = generate_student_variant(number, "ana")
        for letter, task in variant.tasks.items():
            assert "{" not in presentation.render_statement(variant, letter, lang)
            one_hint = presentation.render_hints(variant, letter, 1, lang)
            two_hints = presentation.render_hints(variant, letter, 2, lang)
            assert len(one_hint) < len(two_hints)
            if not isinstance(task.parts[0], Function):
                assert "{" not in presentation.render_solution(variant, letter, lang)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_common_mistakes_link_to_a_lesson(lang):
    for mistake in LINKED_MISTAKES.split():
        link = presentation.render_lesson_link(f"mistake.{mistake}", lang, "../")
        assert f'href="../lessons/{lang}/' in link, mistake
