"""The checks name the cause of most answers in wrong_task_answers.py, and never name a false one."""

from collections import Counter
from enum import Enum, auto
from functools import cache

import pytest

import svmlab
from svmlab.questions.messages import translate_message
from svmlab.questions.parts import resolve_dependent_results
from svmlab.questions.registry import generate_student_variant
from tests.content.helpers import grade_namespace, list_named_mistakes
from tests.content.wrong_task_answers import BUILD_SVM_ANSWERS, SETUP_CODE, SOFT_MARGIN_ANSWERS

STUDENT_IDS = [f"student{index}" for index in range(150)]
TASK_10A_ID_COUNT = 3  # each check of this task fits several SVMs
MIN_NAMED_FRACTION = 0.9

# For each task's answers in order, the explanations that are true of it. Model-labelled, by comparing each message
# with the cause. "|" separates alternatives, "-" is a cause that no message names, and after "?" come messages that
# are true but do not name the cause.
VALID_EXPLANATIONS = {
    "1a": "c_widens order_by_width",
    "1b": """width_half width_squared width_grows_with_norm norm_by_sum other_classifier width_grows_with_norm
        objective_half|flip_doubled objective_square squared_hinge objective_mean objective_c_term|flip_inverted
        objective_no_c objective_half_on_both|flip_doubled flip_inverted flip_sign flip_doubled flip_uses_c
        other_classifier negative_square""",
    "1c": "counts_monotone counts_monotone c_widens -?norm_grows|slack_shrinks|margin_narrows",
    "2a": """no_label no_intercept intercept_subtracted label_misses_intercept geometric_margin negative_slack
        hinge_at_zero correct_no_loss absolute_loss misclassified_loss misclassified_loss hinge_mirrored""",
    "2b": "no_label slack_is_no_error on_the_boundary slack_read_as_margin correct_no_loss",
    "2c": "slack_distance wrong_line distance_squared distance_times_norm distance_doubled other_margin",
    "3a": """no_label no_intercept no_clipping zero_one loss_times_c objective_no_norm b_regularised objective_mean
        objective_c_on_both""",
    "3b": "array_as_condition max_of_all summed no_return residual returns_early",
    "3c": """gradient_sign gradient_no_w gradient_outside correct_no_loss gradient_no_c gradient_w_repeated
        no_intercept w_changed""",
    "4a": "forgets_margin bound_misclassified free_on_margin kinds_swapped",
    "4b": "w_no_label w_free_only b_from_bound b_all_supports b_reversed b_wrong_target b_wrong_target",
    "4c": "solver_failed interval_bound_only interval_zero_only interval_one_value",
    "4d": "alpha_negative swapped",
    "5a": "p_no_labels p_halved p_by_features",
    "5b": "q_sign no_upper_bound box_mismatched p_no_labels a_no_labels",
    "5c": "no_tolerance fixed_cutoff solver_failed b_all_supports",
    "6a": "rbf_not_squared rbf_width rbf_squared_sum rbf_cross_term rbf_no_axis",
    "7a": "step_unclipped step_one_box one_bound step_backwards flat_skipped step_curvature step_one_moved",
    "7b": "pair_ignores_box pair_ignores_labels pair_masked",
    "7c": "- one_bound alpha_unmoved dual_no_equality",
    "8a": "b_all_supports b_zero kernel_no_label one_bound",
    "8b": "kernel_no_label score_signs score_b_in_sum score_linear",
    "9a": "weight_on_all weight_other_class weight_without_c",
    "9b": "check_one_slope check_not_all check_no_allowance",
    "10a": "- -",
}
EXPLANATIONS_BY_ANSWER = dict(
    zip(SOFT_MARGIN_ANSWERS + BUILD_SVM_ANSWERS, " ".join(VALID_EXPLANATIONS.values()).split(), strict=True)
)


class Outcome(Enum):
    ACCEPTED = auto()  # the mistake gives the key in this variant
    CAUSE_NAMED = auto()
    CAUSE_NOT_NAMED = auto()


@cache
def get_question_and_variant(number, student_id):
    return svmlab.question(number, student_id), generate_student_variant(number, student_id)


def grade_task(task, code, student_id="ana"):
    """Run `code` after the setup code of `task`, such as "4b", and return the results of the task's parts."""
    question, variant = get_question_and_variant(int(task[:-1]), student_id)
    namespace = {"q": question}
    exec(SETUP_CODE[task] + code, namespace)
    parts = variant.tasks[task[-1]].parts
    return resolve_dependent_results(parts, [grade_namespace(part, namespace) for part in parts])


def classify_outcome(answer, student_id):
    """Grade `answer` and return its `Outcome`. Fail if the check gives an explanation that is not valid for it."""
    task, cause, code = answer
    results = grade_task(task, code, student_id)
    if all(result.status == "right" for result in results):
        return Outcome.ACCEPTED
    explanations = {name for result in results for name in list_named_mistakes(result)}
    if any("form.no_return" in result.reasons for result in results):
        explanations.add("no_return")
    cause_names, _, other_valid_names = EXPLANATIONS_BY_ANSWER[answer].partition("?")
    assert explanations <= {*cause_names.split("|"), *other_valid_names.split("|")}, (student_id, cause)
    return Outcome.CAUSE_NAMED if explanations & set(cause_names.split("|")) else Outcome.CAUSE_NOT_NAMED


def select_student_ids(task, code):
    """Return the ids for which an answer is graded. A function's check is the same for every id."""
    if code.startswith("def "):
        return STUDENT_IDS[:1]
    if task == "10a":
        return STUDENT_IDS[:TASK_10A_ID_COUNT]
    return STUDENT_IDS


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("answers", [SOFT_MARGIN_ANSWERS, BUILD_SVM_ANSWERS], ids=["soft_margin", "build_svm"])
@pytest.mark.slow
def test_most_causes_are_named_and_none_falsely(answers):
    counts = Counter()
    for answer in answers:
        task, cause, code = answer
        student_ids = select_student_ids(task, code)
        outcomes = [classify_outcome(answer, student_id) for student_id in student_ids]
        assert set(outcomes) != {Outcome.ACCEPTED}, cause
        weight = len(STUDENT_IDS) // len(student_ids)  # so that all answers count equally
        counts.update(outcomes * weight)
    rejected_count = counts[Outcome.CAUSE_NAMED] + counts[Outcome.CAUSE_NOT_NAMED]
    assert counts[Outcome.CAUSE_NAMED] / rejected_count >= MIN_NAMED_FRACTION


def test_visible_check_names_no_mistake_in_b_while_w_is_wrong(capsys):
    def capture_check_output(code):
        exec(SETUP_CODE["4b"] + code + "\nq.check('b')", {"q": svmlab.question(4, "ana", "en")})
        return capsys.readouterr().out

    wrong_b_code = "b_optimal = np.mean((y - X @ w)[a > 0])"
    mistake_message = translate_message("mistake.b_all_supports", "en")
    assert mistake_message in capture_check_output(wrong_b_code)

    output = capture_check_output(wrong_b_code + "; w_optimal = w + 100")
    assert translate_message("form.rests_on", "en", earlier="w_optimal") in output
    assert mistake_message not in output


DUAL_QP_PREFIX = "import cvxopt\ndef dual_qp(X, y, C):\n    p = parts(X, y, C)\n    return "


@pytest.mark.parametrize(
    ("task", "code"),
    [
        *(("1a", f"order = {separator!r}.join(by_width)") for separator in (" ≤ ", " <= ", " ⇒ ", " سپس ", "» «")),
        ("1a", "order = dict.fromkeys(by_width).keys()"),
        ("1a", "order = np.array(by_width)[:, None]"),
        ("1b", "objective_Q = np.float32(round(objective_Q, 2))"),
        ("2a", "slacks = [np.array([t]) if t else 0 for t in xi]"),
        ("2a", "slacks = dict(enumerate(xi)).values()"),
        ("3b", "def hinge(y, f):\n    for z in y * f:\n        yield max(0, 1 - z)"),
        *(("4a", f"place_1, place_2, place_3 = map({separator!r}.join, places())") for separator in (" or ", " یا ")),
        ("5b", DUAL_QP_PREFIX + "map(cvxopt.matrix, p.values())"),
        ("5b", DUAL_QP_PREFIX + "but(X, y, C, P=2 * p['P'], q=2 * p['q'])"),
        ("7b", "def choose_pair(*given):\n    return set(pair(*given))"),
    ],
)
def test_correct_answer_in_unusual_format_is_accepted(task, code):
    for student_id in STUDENT_IDS[:5]:
        assert {result.status for result in grade_task(task, code, student_id)} == {"right"}


def test_iterator_is_reported_as_unanswered():
    _, slacks_result = grade_task("2a", "slacks = map(float, xi)")
    assert (slacks_result.status, slacks_result.reasons) == ("unanswered", ("form.iterator",))


def test_svmlab_call_inside_generator_is_detected():
    code = "from svmlab.losses import hinge_loss\ndef hinge(y, f):\n    yield from hinge_loss(y * f)"
    (result,) = grade_task("3b", code)
    assert result.reasons == ("form.borrowed",)
