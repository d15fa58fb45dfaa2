"""The checks name the cause of most answers in wrong_part_answers.py, and never name a false one."""

from collections import Counter

import numpy as np
import pytest

import svmlab
from svmlab.questions.registry import generate_student_variant
from tests.content.helpers import grade_namespace, list_question_numbers
from tests.content.wrong_part_answers import WRONG_ANSWERS

STUDENT_IDS = [f"student{index}" for index in range(150)]
MIN_NAMED_FRACTION = 0.9

# For each cause, the explanations that are true of it. Model-labelled, by comparing each message with the answer.
VALID_EXPLANATIONS = {
    "Believes a larger C gives a wider margin, so reverses the order.": "c_widens",
    "Misjudges the two narrower margins by eye and swaps them.": "order_by_width",
    "Misjudges the two wider margins by eye and swaps them.": "order_by_width",
    "Gives only the picture with the smallest price.": "form.length",
    "Gives the half width 1/||w||.": "width_half",
    "Forgets the square root in the norm.": "width_squared",
    "Takes the norm of w itself as the width.": "width_grows_with_norm",
    "Computes the norm as the sum of absolute values.": "norm_by_sum",
    "Drops the half in front of the squared norm.": "objective_half",
    "Forgets to multiply the slacks by C.": "objective_no_c",
    "Squares the slacks.": "squared_hinge",
    "Charges only the misclassified points, whose slack exceeds 1.": "correct_no_loss",
    "Does not square the norm.": "objective_square",
    "Averages the slacks instead of summing them.": "objective_mean",
    "Squares a negative weight without brackets, so its square stays negative.": "negative_square",
    "Loses a sign when moving terms across the equation.": "flip_sign",
    "Divides the wrong way round when solving for C.": "flip_inverted",
    "Drops the half in front of both squared norms.": "flip_doubled",
    "Reuses the slack terms already multiplied by the given C.": "flip_uses_c",
    "Thinks less total slack must mean no more training errors.": "counts_monotone",
    "Thinks a narrower margin must hold no more support vectors.": "counts_monotone",
    "Takes every usual tendency for a guarantee.": "counts_monotone",
    "Reads C as the strength of regularisation, so every direction is reversed.": "c_widens",
    "Thinks the margin width grows with the norm of w.": "margin_narrows",
    "Lists f(x) without multiplying by the label.": "no_label",
    "Leaves out the intercept.": "no_intercept",
    "Uses the convention f(x) = w.x - b.": "intercept_subtracted",
    "Omits the brackets, so the label does not multiply b.": "label_misses_intercept",
    "Gives geometric margins, divided by the norm of w.": "geometric_margin",
    "Thinks a margin cannot be negative and takes absolute values.": "absolute_score",
    "Does not clip negative slack at zero.": "negative_slack",
    "Measures slack from the decision boundary instead of the margin boundary.": "hinge_at_zero",
    "Thinks only misclassified points need slack.": "correct_no_loss",
    "Thinks slack cannot exceed 1.": "misclassified_loss",
    "Takes the absolute gap to the margin boundary on either side.": "absolute_loss",
    "Treats slack as a distance in the plane.": "slack_distance",
    "Ignores the minus sign of a negative margin when subtracting it from 1.": "misclassified_loss",
    "Classifies by f(x) without the label.": "no_label",
    "Counts a point on the decision boundary as on the wrong side.": "on_the_boundary",
    "Thinks a point inside the margin is misclassified.": "slack_is_no_error",
    "Thinks every correctly classified point is beyond its margin.": "correct_no_loss",
    "Applies the thresholds for y f(x) to the slacks.": "slack_read_as_margin",
    "Confuses the decision boundary with the margin boundary in options A and C.": "on_the_boundary",
    "Takes the slack itself as the distance.": "slack_distance",
    "Measures to the decision boundary.": "wrong_line",
    "Divides by the squared norm.": "distance_squared",
    "Multiplies by the norm instead of dividing.": "distance_times_norm",
    "Scales the slack by the full margin width.": "distance_doubled",
    "Measures to the other class's margin boundary.": "other_margin",
    "Leaves the label out of the hinge.": "no_label",
    "Does not clip at zero.": "no_clipping",
    "Leaves the intercept out of the score.": "no_intercept",
    "Gives the zero-one loss.": "zero_one",
    "Multiplies each loss by C already.": "loss_times_c",
    "Leaves out the regulariser.": "objective_no_norm",
    "Averages the losses instead of summing them.": "objective_mean",
    "Puts C on the regulariser instead of the losses.": "objective_c_term",
    "Regularises the intercept too.": "b_regularised",
    "Uses Python's max on an array.": "array_as_condition",
    "Confuses np.max with np.maximum.": "max_of_all",
    "Returns the mean loss instead of one loss per point.": "summed",
    "Writes the perceptron loss, without the 1.": "hinge_at_zero",
    "Prints the result instead of returning it.": "form.no_return",
    "Uses the predicted label instead of the score.": "predicted_label",
    "Takes a dot product of labels and scores.": "inner_product",
    "Forgets the regulariser's gradient w.": "gradient_no_w",
    "Loses the minus sign when differentiating the hinge.": "gradient_sign",
    "Counts only misclassified points as active.": "correct_no_loss",
    "Forgets C in the derivative in b.": "gradient_no_c",
    "Averages over the points instead of summing.": "objective_mean",
    "Sums over all points, ignoring the flat part of the hinge.": "gradient_outside",
    "Sums without axis=0, collapsing the features into one number.": "gradient_no_axis",
    "Leaves b out of the test for active points.": "no_intercept",
    "Returns the descent direction instead of the subgradient.": "gradient_negated",
    "Adds w once per point, as in a per-sample update.": "gradient_w_repeated",
    "Reads the KKT conditions as strict, so only a free point can be on the margin boundary.": "forgets_margin",
    "Swaps the meanings of alpha = 0 and alpha = C.": "kinds_swapped",
    "Thinks alpha measures the violation: none at 0, inside the margin when free, misclassified at C.": (
        "bound_misclassified free_on_margin"
    ),
    "Thinks every support vector is on the margin boundary, as in the hard margin.": "support_on_margin",
    "Thinks any positive alpha allows slack.": "slack_below_c",
    "Thinks a support vector cannot be misclassified.": "support_between",
    "Leaves the labels out of the sum.": "w_no_label",
    "Sums over the free support vectors only.": "w_free_only",
    "Adds the support vectors without weighting them by alpha.": "w_no_alpha",
    "Subtracts the positive class from the negative class.": "w_negated",
    "Averages over the support vectors instead of summing.": "w_averaged",
    "Reads b from a support vector at the bound C.": "b_from_bound",
    "Averages over all support vectors, bound ones included.": "b_all_supports",
    "Flips the sign when solving for b.": "b_reversed",
    "Sets f(x) = 1 on a free point whose label is -1.": "b_wrong_target",
    "Takes a point with alpha = 0 to be the one on the margin boundary.": "b_from_zero",
    "Puts the free support vector on the decision boundary.": "b_wrong_target",
    "Thinks a solution with no free support vector means the solver failed.": "solver_failed",
    "Uses only the points at the bound and ignores those with alpha = 0.": "interval_bound_only",
    "Uses only the points with alpha = 0 and ignores those at the bound.": "interval_zero_only",
    "Thinks b is unique and gives the average over the support vectors for both ends.": "interval_one_value",
    "Takes the loosest limit on each side instead of the tightest.": "interval_loosest",
    "Types the ends as [highest, lowest].": "swapped",
    "Takes dual_coef_ to be alpha itself, keeping its sign.": "alpha_negative",
    "Gives the label before alpha.": "swapped",
    "Writes the negative class as 0.": "label_from_sign",
    "Gives the Gram matrix without the labels.": "p_no_labels",
    "Keeps the minus sign of the maximised dual.": "p_negated",
    "Folds the half into P.": "p_halved",
    "Multiplies by only one of the two labels.": "p_one_label",
    "Multiplies in the wrong order and gets a features-by-features matrix.": "p_by_features",
    "Does not negate the linear term when turning max into min.": "q_sign",
    "Writes the hard-margin dual, without the upper bound C.": "no_upper_bound",
    "Stacks the halves of h in the opposite order to G.": "box_mismatched",
    "Leaves the labels out of P.": "p_no_labels",
    "Leaves A as a flat vector.": "a_flat",
    "Assumes alpha >= 0 is automatic and writes only the upper bound.": "no_lower_bound",
    "Does not negate the rows for alpha >= 0.": "lower_bound_sign",
    "Uses a matrix product between the labels and the Gram matrix.": "p_matrix_product",
    "Leaves the labels out of the equality constraint.": "a_no_labels",
    "Hard-codes the three points of task 5a as the size.": "sized_for_three",
    "Compares solver output with 0 and C exactly.": "no_tolerance",
    "Uses an absolute tolerance that does not scale with C.": "fixed_cutoff",
    "Does not handle the case with no free point.": "solver_failed",
    "Averages b over all support vectors, bound ones included.": "b_all_supports",
    "Falls back to b = 0 when no point is free.": "no_free_point",
    "Falls back to the average over bound points when no point is free.": "interval_bound_only",
    "Builds w from the free support vectors only.": "w_free_only",
    "Picks a tolerance so wide that it swallows free points near a bound.": "tolerance_too_wide",
    "Leaves the labels out of w.": "w_no_label",
}


def collect_reasons(answer, student_id, secret=None):
    """Return the reasons that the check gives for `answer`, or None if it is correct for this student's variant."""
    questions = {f"q{number}": svmlab.question(number, student_id) for number in list_question_numbers("soft_margin")}
    namespace = {"np": np} | questions
    exec(answer.code, namespace)
    number, letter = answer.task
    task = generate_student_variant(int(number), student_id).tasks[letter]
    results = [grade_namespace(part, namespace, secret) for part in task.parts if part.name == answer.part_name]
    assert results, answer.cause
    assert all(result.reasons for result in results if result.status == "wrong"), answer.cause
    if all(result.status == "right" for result in results):
        return None
    return {reason for result in results for reason in result.reasons}


def is_cause_named(answer, reasons):
    """Return True if `reasons` has a valid explanation of `answer`. Fail if it names any other mistake."""
    names = VALID_EXPLANATIONS[answer.cause].split()
    valid_reasons = {name if "." in name else f"mistake.{name}" for name in names}
    assert {reason for reason in reasons if reason.startswith("mistake.")} <= valid_reasons, answer.cause
    return bool(reasons & valid_reasons)


def is_function(answer):
    return answer.code.startswith("def ")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.slow
def test_most_causes_are_named_and_none_falsely():
    # A function's check is the same for every id, so it is run once.
    function_reasons = {
        answer: collect_reasons(answer, STUDENT_IDS[0]) for answer in WRONG_ANSWERS if is_function(answer)
    }
    counts = Counter()
    for student_id in STUDENT_IDS:
        for answer in WRONG_ANSWERS:
            reasons = function_reasons[answer] if is_function(answer) else collect_reasons(answer, student_id)
            if reasons is not None:
                counts[is_cause_named(answer, reasons)] += 1
    assert len(WRONG_ANSWERS) >= 100
    assert counts[True] / counts.total() >= MIN_NAMED_FRACTION


@pytest.mark.parametrize("secret", ["one", "two", "three"])
def test_hidden_cases_add_no_false_explanation(secret):
    function_answers = filter(is_function, WRONG_ANSWERS)
    are_named = [is_cause_named(answer, collect_reasons(answer, "ana", secret)) for answer in function_answers]
    assert np.mean(are_named) >= MIN_NAMED_FRACTION
