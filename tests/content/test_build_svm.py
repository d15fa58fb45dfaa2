"""The second assignment's checks accept correct answers, name mistakes correctly, and reject library calls."""

from hashlib import sha256

import numpy as np
import pytest
from sklearn.svm import SVC

import svmlab
from svmlab.content.build_svm.q7_smo.solver import compute_duality_gap
from svmlab.content.build_svm.q10_rare_class.question import HELD_OUT_COUNT, measure_held_out_errors
from svmlab.questions.answer_extraction import build_arguments
from svmlab.questions.functions import Function
from svmlab.questions.messages import translate_message
from svmlab.questions.parameters import QuestionParameters
from svmlab.questions.registry import generate_student_variant, get_registry
from tests.answers import read_independent_solutions, read_public_solutions
from tests.content.helpers import get_parts_by_label, grade_namespace, list_named_mistakes, list_question_numbers

INDEPENDENT_SOLUTIONS = read_independent_solutions("build_svm_functions")
PARTS = {label: part for label, part in get_parts_by_label("build_svm", "ana").items() if isinstance(part, Function)}

# The parts' labels.
GRAM = "rbf_gram: values"
VECTORIZED_GRAM = "rbf_gram: values without a loop"
SMO_STEP = "smo_step: η > 0"
ZERO_CURVATURE_STEP = "smo_step: η = 0"
PAIR = "choose_pair"
SMALL_DUAL = "solve_dual: n ≤ 6"
LARGE_DUAL = "solve_dual: n ≤ 50"
FREE_INTERCEPT = "find_intercept: free points"
BOUND_INTERCEPT = "find_intercept: no free point"
SCORES = "kernel_scores"
OBJECTIVE = "weighted_objective"
GRADIENT_CHECK = "passes_check"


def execute_code(code):
    """Run `code` with `np` defined, and return its namespace."""
    namespace = {"np": np}
    exec(code, namespace)
    return namespace


def grade_code(label, code, secret=None):
    return grade_namespace(PARTS[label], execute_code(code), secret)


def list_public_cases(label):
    return [build_arguments(case) for case in PARTS[label].generate_calls(None)]


def test_points_sum_to_100():
    variants = [generate_student_variant(number, "") for number in list_question_numbers("build_svm")]
    tasks = [task for variant in variants for task in variant.tasks.values()]
    assert sum(task.points for task in tasks) == 100
    assert [task.points for task in tasks if task.is_written] == [8]


@pytest.mark.parametrize("solution_index", range(len(INDEPENDENT_SOLUTIONS) + 1))
def test_every_correct_solution_passes(solution_index):
    public_solution = "\n".join(code for task, code in read_public_solutions("build_svm").items() if task != "10a")
    code = [*INDEPENDENT_SOLUTIONS, public_solution][solution_index]
    results = {label: grade_code(label, code, f"secret {solution_index % 2}") for label in PARTS}
    assert len(results) == 12
    for label, result in results.items():
        assert (result.status, result.reasons) == ("right", ()), label


CLIP_CODE = "np.clip((v[i] - v[j]) / eta, lo, hi)"
V_CODE = "v = y - K @ (alpha * y)"
HINGE_CODE = "np.maximum(0, 1 - y * (X @ w + b))"
COMPARISON_CODE = "back - 1e-3 <= g[k] <= forward + 1e-3"
# The part's label, an index into INDEPENDENT_SOLUTIONS, the code to replace in that solution, its replacement, and the
# mistake that must be named. None is a mistake that the check does not know.
MUTATIONS = [
    (GRAM, 0, "exp(-gamma", "exp(gamma", "rbf_sign"),
    (GRAM, 0, "gamma * d2", "gamma * np.sqrt(d2)", "rbf_not_squared"),
    (GRAM, 0, "np.exp(-gamma * d2)", "d2", "rbf_no_exp"),
    (GRAM, 0, "gamma * d2", "d2", "rbf_no_gamma"),
    (GRAM, 0, "gamma * d2", "d2 / (2 * gamma**2)", "rbf_width"),
    (GRAM, 0, "gamma * d2", "gamma * d2 / 2", "rbf_halved"),
    (GRAM, 0, "- 2 * A", "- A", "rbf_cross_term"),
    (GRAM, 0, "gamma * d2", "gamma * d2.T", "rbf_transposed"),
    (GRAM, 1, "- B[None", "- A[None", "rbf_one_set"),
    (GRAM, 0, "gamma * d2", "gamma * np.linalg.norm(A - B) ** 2", "rbf_row_by_row"),
    (GRAM, 1, "(differences**2).sum(axis=2)", "differences.sum(axis=2) ** 2", "rbf_squared_sum"),
    (GRAM, 3, ", axis=-1", "", "rbf_no_axis"),
    (SMO_STEP, 0, "alpha[i] += y[i] * t", "pass", "step_one_moved"),
    (PAIR, 0, "np.argmax(np.where(up, v, -np.inf)), np.argmin(", "v[up].argmax(), v[down].argmin()  #", "pair_masked"),
    (OBJECTIVE, 0, "C * np.where(y > 0, weight, 1)", "np.where(y > 0, weight, C)", "weight_without_c"),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "back <= g[k] <= forward", "check_no_allowance"),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "back - 0.01 <= g[k] <= forward + 0.01", None),
    (GRAM, 0, "gamma * d2", "gamma * d2**2", None),
    (GRAM, 0, "(B**2).sum(1)[None, :]", "0", None),
    (SMO_STEP, 0, "((v[i] - v[j]) / eta", "((v[j] - v[i]) / eta", "step_backwards"),
    (SMO_STEP, 0, "- 2 * K[i, j]", "- K[i, j]", "step_curvature"),
    (SMO_STEP, 0, "/ eta", "", "step_curvature"),
    (SMO_STEP, 0, V_CODE, "v = y - K @ alpha", "kernel_no_label"),
    (SMO_STEP, 0, CLIP_CODE, "(v[i] - v[j]) / eta", "step_unclipped"),
    (SMO_STEP, 5, "max(w[0] for w in walls), min(w[1] for w in walls)", "-1e9, 1e9", "step_each_clipped"),
    (SMO_STEP, 0, "eta, lo, hi", "eta, 0, hi", "step_one_way"),
    (SMO_STEP, 0, CLIP_CODE, "min((v[i] - v[j]) / eta, hi)", "step_one_way"),
    (SMO_STEP, 0, "max(lo_i, lo_j), min(hi_i, hi_j)", "lo_j, hi_j", "step_one_box"),
    (SMO_STEP, 0, "c[j]", "c[i]", "one_bound"),
    (SMO_STEP, 0, "* t\n    return alpha", "* t\n    return alpha[i], alpha[j]", "step_two_only"),
    (SMO_STEP, 0, "alpha[j] -= y[j] * t", "alpha[j] -= t", None),
    (SMO_STEP, 0, "/ eta", "/ eta / 2", None),
    (SMO_STEP, 0, "eta = K[i, i]", "eta = k[i, i]", None),
    (ZERO_CURVATURE_STEP, 0, "hi if v[i] > v[j] else lo", "0", "flat_skipped"),
    (ZERO_CURVATURE_STEP, 0, "eta > 1e-12", "True", "flat_divided"),
    (ZERO_CURVATURE_STEP, 0, "hi if v[i] > v[j] else lo", "hi", None),
    (
        PAIR,
        0,
        "np.argmax(np.where(up, v, -np.inf)), np.argmin(np.where(down, v, np.inf))",
        "v.argmax(), v.argmin()",
        "pair_ignores_box",
    ),
    (PAIR, 0, "np.where(y > 0, alpha", "np.where(True, alpha", "pair_ignores_labels"),
    (PAIR, 0, V_CODE, "v = K @ (alpha * y) - y", "pair_reversed"),
    (PAIR, 0, V_CODE, "v = y - K @ alpha", "kernel_no_label"),
    (PAIR, 0, "alpha < c -", "alpha < c.max() -", "one_bound"),
    (PAIR, 0, "return np.argmax(", "return 0, 1  # ", None),
    (PAIR, 0, "return np.argmax(", "return -1, np.argmax(", None),
    (SMALL_DUAL, 2, "np.zeros(n), c]", "np.zeros(n), np.full(n, c.max())]", "one_bound"),
    (SMALL_DUAL, 2, "m(np.outer(y, y) * K)", "m(K)", "dual_no_labels"),
    (LARGE_DUAL, 2, "m(np.outer(y, y) * K)", "m(np.outer(y, y) * K / 2)", "dual_half"),
    (LARGE_DUAL, 2, ", m(y[None]), m(0.0)", "", "dual_no_equality"),
    (SMALL_DUAL, 2, 'qp["x"]', 'np.ravel(qp["x"]) * y', "alpha_signed"),
    (SMALL_DUAL, 2, 'qp["x"]', "0 * c", "alpha_unmoved"),
    (LARGE_DUAL, 0, "range(100000)", "range(10)", None),
    (FREE_INTERCEPT, 1, "v[free].mean()", "v[alpha > 0].mean()", "b_all_supports"),
    (FREE_INTERCEPT, 1, "v[free].mean()", "v.mean()", "b_all_points"),
    (FREE_INTERCEPT, 1, "alpha < c - 1e-9", "alpha < c.max() - 1e-9", "one_bound"),
    (FREE_INTERCEPT, 1, V_CODE, "v = y - K @ alpha", "kernel_no_label"),
    (FREE_INTERCEPT, 1, "v[free].mean()", "-v[free].mean()", "b_negated"),
    (FREE_INTERCEPT, 1, "v[free].mean()", "v[free].sum()", None),
    (BOUND_INTERCEPT, 1, "free.any()", "True", "b_needs_free"),
    (BOUND_INTERCEPT, 1, "(v[lower].max() + v[~lower].min()) / 2", "0", "b_zero"),
    (BOUND_INTERCEPT, 1, "(v[lower].max() + v[~lower].min()) / 2", "v[lower].min()", None),
    (SCORES, 0, "X) @ (alpha * y)", "X) @ alpha", "kernel_no_label"),
    (SCORES, 0, "y) + b", "y)", "score_no_b"),
    (SCORES, 0, "y) + b", "y) - b", "score_minus_b"),
    (SCORES, 3, "y, axis=1) + b", "y + b, axis=1)", "score_b_in_sum"),
    (SCORES, 0, "k(X_new, X)", "X_new @ X.T", "score_linear"),
    (SCORES, 0, "k(X_new, X) @ (alpha * y) + b", "np.sign(k(X_new, X) @ (alpha * y) + b)", "score_signs"),
    (SCORES, 0, "k(X_new, X)", "k(X, X)", "score_training"),
    (SCORES, 0, "k(X_new, X)", "k(X, X_new)", None),
    (OBJECTIVE, 0, "weight, 1)", "1, 1)", "weight_unused"),
    (OBJECTIVE, 0, "weight, 1)", "weight, weight)", "weight_on_all"),
    (OBJECTIVE, 0, "weight, 1)", "1, weight)", "weight_other_class"),
    (
        OBJECTIVE,
        0,
        f"prices @ {HINGE_CODE}",
        "C * np.maximum(0, 1 - prices / C * y * (X @ w + b)).sum()",
        "weight_in_hinge",
    ),
    (OBJECTIVE, 0, "w @ w / 2", "w @ w", "objective_half"),
    (OBJECTIVE, 0, HINGE_CODE, HINGE_CODE + " ** 2", "squared_hinge"),
    (OBJECTIVE, 0, HINGE_CODE, HINGE_CODE + " / len(y)", "objective_mean"),
    (OBJECTIVE, 0, "X @ w + b", "X @ w", None),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "abs(g[k] - (back + forward) / 2) <= 1e-3", "check_one_slope"),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "g[k] <= forward + 1e-3", "check_one_side"),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "forward - 1e-3 <= g[k] <= back + 1e-3", "check_kinks"),
    (
        GRADIENT_CHECK,
        0,
        "            return False\n",
        "            return False\n        return True\n",
        "check_not_all",
    ),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "True", None),
    (GRADIENT_CHECK, 0, COMPARISON_CODE, "False", None),
]


@pytest.mark.parametrize(("label", "solution_index", "old_code", "new_code", "mistake"), MUTATIONS)
def test_mutation_fails_a_public_case_and_gets_its_mistake(label, solution_index, old_code, new_code, mistake):
    solution = INDEPENDENT_SOLUTIONS[solution_index]
    assert old_code in solution
    for secret in (None, "secret 0", "secret 1"):
        result = grade_code(label, solution.replace(old_code, new_code), secret)
        assert result.status == "wrong"
        assert list_named_mistakes(result) == ([mistake] if mistake else [])
        assert "form.hidden" not in result.reasons
        assert all("{" not in translate_message(reason, "fa", **result.values) for reason in result.reasons)


def test_loop_fails_only_the_vectorization_part():
    code = "def rbf_gram(A, B, gamma): return [[np.exp(-gamma * (a - b) @ (a - b)) for b in B] for a in A]"
    assert grade_code(GRAM, code).status == "right"
    assert grade_code(VECTORIZED_GRAM, code).reasons == ("form.loops",)


@pytest.mark.parametrize(
    ("label", "code"),
    [
        (GRAM, "from sklearn.metrics.pairwise import rbf_kernel as rbf_gram"),
        (GRAM, "from svmlab.kernels import Kernel\ndef rbf_gram(A, B, gamma): return Kernel('rbf', gamma)(A, B)"),
        (
            SMALL_DUAL,
            "from sklearn.svm import SVC\ndef solve_dual(K, y, c):\n"
            " s, alpha = SVC(kernel='precomputed', tol=1e-9).fit(K, y, c), 0 * c\n"
            " alpha[s.support_] = abs(s.dual_coef_[0])\n return alpha",
        ),
    ],
)
def test_correct_result_from_banned_package_is_rejected(label, code):
    part = PARTS[label]
    function = execute_code(code)[part.name]
    assert all(part.accepts(case, function(*case.values()).tolist()) for case in list_public_cases(label))
    assert grade_code(label, code).reasons == ("form.borrowed",)


def test_duality_gap_is_zero_for_libsvm_solution_and_one_for_zero_alpha():
    cases = list_public_cases(LARGE_DUAL)
    assert cases
    for case in cases:
        svc = SVC(kernel="precomputed", tol=1e-10).fit(case["K"], case["y"], sample_weight=case["c"])
        alpha = np.zeros_like(case["c"])
        alpha[svc.support_] = abs(svc.dual_coef_[0])
        assert compute_duality_gap(alpha, **case) == pytest.approx(0, abs=1e-6)
        assert compute_duality_gap(np.zeros_like(alpha), **case) == 1


@pytest.mark.parametrize("solution_index", [0, 2])  # an SMO loop, and cvxopt, which rejects integer arrays
def test_assembled_classifier_matches_exact_solver(solution_index):
    cells = (get_registry().questions[8].directory / "cells.md").read_text(encoding="utf-8")
    assembly_code = cells.split("::: code my-svm locked\n")[1].split(":::")[0]
    example_code = cells.split("```")[1].removeprefix("python")
    solution = INDEPENDENT_SOLUTIONS[solution_index]
    namespace = execute_code("\n".join(["import svmlab", solution, assembly_code, example_code]))
    X = namespace["X"]
    y = namespace["y"]

    unweighted = svmlab.fit(X, y, 1, kernel="rbf", gamma=0.5)
    assert namespace["f"](X) == pytest.approx(unweighted.decision_function(X), abs=0.05)
    weighted = svmlab.fit(X, y, 0.1, class_weight={1: 9}, kernel="rbf", gamma=1)
    assert namespace["my_svm"](X, y, 0.1, 1, 9)(X) == pytest.approx(weighted.decision_function(X), abs=0.05)


def grade_settings(student_id, settings, secret=None):
    """Return the results of task 10a's two parts, "fair" and "good", for `settings` = [C, gamma, weight]."""
    parts = generate_student_variant(10, student_id).tasks["a"].parts
    reply = {"value": [float(value) for value in settings]}
    return [part.grade_answer(reply, secret) for part in parts]


def score_settings(student_id, settings, secret=None):
    return sum(result.score for result in grade_settings(student_id, settings, secret))


def test_question_10_data_is_pinned():
    X, y = generate_student_variant(10, "ana").parameters.values()
    assert (len(y), (y > 0).sum(), 2 * HELD_OUT_COUNT) == (240, 24, 8000)  # as in the statement
    assert sha256(repr((X.tolist(), y.tolist())).encode()).hexdigest()[:12] == "1817511e6371"


@pytest.mark.parametrize("student_id", [f"s{index}" for index in range(6)])
def test_tuned_settings_pass_and_defaults_do_not(student_id):
    q10 = QuestionParameters(generate_student_variant(10, student_id).serialize_parameters())
    namespace = {"np": np, "q10": q10}
    exec(read_public_solutions("build_svm")["10a"], namespace)
    C, gamma, weight = namespace["settings"]

    assert score_settings(student_id, [C, gamma, weight]) == 12
    assert score_settings(student_id, [C, gamma, weight], "secret") == 12
    assert score_settings(student_id, [C, gamma, 1], "secret") == 0
    assert score_settings(student_id, [1, 0.5, 1], "secret") == 0
    svc_defaults_with_balanced_weights = [1, 0.5 / q10.X.var(), weight]
    assert score_settings(student_id, svc_defaults_with_balanced_weights, "secret") < 12


def test_held_out_errors_match_libsvm_on_points_seeded_by_secret():
    population = generate_student_variant(10, "ana").tasks["a"].parts[0].test.args[0]
    X, y = population.sample_training_set()
    gamma = 2 / X.var()
    svc = SVC(C=3, gamma=gamma, class_weight={1: 5}, tol=1e-8).fit(X, y)
    X_held_out, y_held_out = population.sample_points(4000, 4000, "held out", "one")
    expected = [np.mean(svc.predict(X_held_out[y_held_out == label]) != label) for label in (-1, 1)]

    errors = measure_held_out_errors(population, "one", C=3, gamma=gamma, weight=5)
    assert [errors.common, errors.rare] == pytest.approx(expected, abs=1e-3)
    X_other_secret, _ = population.sample_points(4000, 4000, "held out", "two")
    assert not np.array_equal(X_held_out, X_other_secret)


@pytest.mark.parametrize(
    ("factors", "reason", "setting_name"),
    [
        ((1, 1, 1 / 9), "seen.setting_small", "weight"),
        ((1, 100, 1), "seen.setting_large", "gamma"),
        ((1, 100, 1 / 9), "seen.held_out", None),
    ],
)
def test_setting_is_named_only_if_it_is_the_sole_cause(factors, reason, setting_name):
    X = generate_student_variant(10, "ana").parameters["X"]
    _, result = grade_settings("ana", np.multiply([1, 4 / X.var(), 9], factors))
    assert (result.reasons, result.values.get("name")) == ((reason,), setting_name)


def test_copied_settings_score_low_for_other_students():
    X = generate_student_variant(10, "ana").parameters["X"]
    scores = [score_settings(f"s{index}", [1, 4 / X.var(), 9], "secret") for index in range(12)]
    assert np.mean(scores) < 12 / 3


@pytest.mark.parametrize("settings", [[0, 1, 1], [1, -1, 1], [1, 1, 1e9], [1, 1], [1, np.nan, 1]])
def test_invalid_settings_are_rejected_with_a_reason(settings):
    result, _ = grade_settings("ana", settings)
    assert result.reasons[0] in ("seen.out_of_range", "form.shape", "form.finite")
