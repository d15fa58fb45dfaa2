"""The same wrong code gets the same mistake in every variant, even where two mistakes give one value."""

from itertools import count, islice

import numpy as np
import pytest

import svmlab
from svmlab.questions import registry
from tests.classroom import NotebookBuilder, write_submission
from tests.grading.autograder.helpers import grade_class, sum_scores

pytestmark = [pytest.mark.confined, pytest.mark.slow]

SCORES = "q2.X @ q2.w + q2.b"


def find_ids(condition, id_count):
    student_ids = (f"s{index}" for index in count())
    return list(islice(filter(condition, student_ids), id_count))


def compute_scores(student_id):
    question = svmlab.question(2, student_id)
    return question.X @ question.w + question.b


def get_reasons(result, label):
    return next(part.reasons for part in result.parts if part.label == label)


def test_code_distinguishes_two_mistakes_with_equal_margins(course):
    student_ids = find_ids(lambda student_id: np.all(compute_scores(student_id) >= -1e-9), 7)  # Then |f| = f.
    typed_id, *code_ids = student_ids
    expressions = {typed_id: str(compute_scores(typed_id).round(2).tolist())}
    expressions |= dict.fromkeys(code_ids[:3], SCORES)
    expressions |= dict.fromkeys(code_ids[3:], f"abs({SCORES})")
    for student_id, expression in expressions.items():
        write_submission(
            course, student_id, NotebookBuilder(student_id).append_to_answer("2a", f"margins = {expression}")
        )
    results = grade_class(course, "soft_margin_en")
    reasons = [get_reasons(results[student_id], "margins") for student_id in student_ids]
    assert reasons == [["form.entries"], *3 * [["mistake.no_label"]], *3 * [["mistake.absolute_score"]]]
    assert {sum_scores(result) for result in results.values()} == {95}


def test_code_distinguishes_two_mistakes_with_equal_objectives(course):
    """With C = 2, leaving out the ½ and multiplying the whole objective by C give one value."""
    first_id, second_id = find_ids(
        lambda student_id: registry.generate_student_variant(1, student_id).parameters["C"] == 2, 2
    )
    without_half = "q1.w_P @ q1.w_P + q1.C * sum(q1.xi_P)"
    all_times_c = "q1.C * (q1.w_P @ q1.w_P / 2 + sum(q1.xi_P))"
    write_submission(
        course, first_id, NotebookBuilder(first_id).append_to_answer("1b", f"objective_P = {without_half}")
    )
    write_submission(
        course, second_id, NotebookBuilder(second_id).append_to_answer("1b", f"objective_P = {all_times_c}")
    )
    results = grade_class(course, "soft_margin_en")
    assert get_reasons(results[first_id], "objective_P") == ["mistake.objective_half"]
    assert get_reasons(results[second_id], "objective_P") == ["mistake.objective_c_on_both"]
