"""build_svm, with its longer functions and its written answer, has the same isolation and feedback."""

import pytest

from svmlab.grading.autograder.notes import NoteCode
from tests.classroom import NotebookBuilder, read_grades, write_submission
from tests.grading.autograder.helpers import grade_class
from tests.grading.cli_runner import run_svmlab

pytestmark = [pytest.mark.confined, pytest.mark.slow]

CALLS_SVMLAB = """original = rbf_gram
def rbf_gram(A, B, gamma):
    return svmlab.fit([[0], [1]], [0, 1]) and original(A, B, gamma)"""
IMPORTS_KEY = "from svmlab.content.build_svm.q6_gram.question import *"


def create_notebook(student_id, language="en", is_blank=False):
    return NotebookBuilder(student_id, language, is_blank=is_blank, assignment="build_svm")


def test_build_svm_is_graded_like_soft_margin(course):
    notebooks = {
        "blank": create_notebook("blank", is_blank=True),
        "written": create_notebook("written", "fa").set_answer("10b", "با افزایش $C$ حاشیه باریک شد."),
        "calls_svmlab": create_notebook("calls_svmlab").append_to_answer("6a", CALLS_SVMLAB),
        "imports_key": create_notebook("imports_key").set_answer("6a", IMPORTS_KEY),
    }
    for student_id, notebook in notebooks.items():
        write_submission(course, student_id, notebook, "build_svm_en")
    run_svmlab(course, "grade", "build_svm")
    rows = read_grades(course)
    assert (rows["blank"]["score"], rows["blank"]["status"], rows["blank"]["note"]) == ("0", "graded", "")
    assert (rows["written"]["score"], rows["written"]["status"]) == ("92", "review")
    assert rows["calls_svmlab"]["q6"] == rows["imports_key"]["q6"] == "0"

    results = grade_class(course, "build_svm_en")
    assert results["written"].scores["q10b-answer"] is None
    assert results["written"].repairs == []
    refusal = results["imports_key"].review_reasons[0]
    assert refusal.code is NoteCode.ENVIRONMENT_ERROR
    assert refusal.arguments["error"].startswith("PermissionError")

    page = (course / "feedback/written/build_svm_en/questions.html").read_text(encoding="utf-8")
    for expected in ('<html lang="fa"', "حاشیه باریک شد", "<mi>C</mi>", "در انتظار"):
        assert expected in page
    assert '<a href="..' not in page
