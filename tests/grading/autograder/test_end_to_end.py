"""A sample of the cases through the commands, as far as grades.csv and the feedback pages."""

import re
import shutil

import pytest

from svmlab.questions.messages import translate_message
from tests.classroom import read_grades, run_program
from tests.grading.autograder.cases import CASES, write_case

pytestmark = [pytest.mark.confined, pytest.mark.slow]

EXPECTED_STATUSES = {
    "correct": "graded",
    "partial": "graded",
    "renamed": "graded",
    "persian_notebook": "graded",
    "persian_digit": "graded",
    "memorized": "graded",
    "script": "graded",
    "plots": "graded",
    "large_outputs": "graded",
    "zipped": "graded",
    "علی123": "graded",
    "other_id": "review",
    "extra_module": "review",
    "os_exit": "review",
    "truncated": "failed",
}


@pytest.fixture(scope="module")
def graded_course(new_course):
    course = new_course()
    for student_id in EXPECTED_STATUSES:
        write_case(course, student_id)
    run_program(course, "svmlab", "grade", "soft_margin_en")
    return course


def read_feedback(course, student_id):
    return (course / "feedback" / student_id / "soft_margin_en" / "questions.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("student_id", EXPECTED_STATUSES)
def test_row_has_score_and_status(graded_course, student_id):
    row = read_grades(graded_course)[student_id]
    score = float(row["score"]) if row["score"] else None
    assert (score, row["status"]) == (CASES[student_id].score, EXPECTED_STATUSES[student_id]), row["note"]


def test_row_has_a_column_for_each_question(graded_course):
    rows = read_grades(graded_course)
    assert [rows["partial"][f"q{number}"] for number in range(1, 6)] == ["20", "14", "20", "20", "12"]
    assert rows["correct"]["note"] == ""
    assert "mine.py" in rows["extra_module"]["note"]


@pytest.mark.parametrize(("student_id", "language"), [("partial", "en"), ("persian_notebook", "fa")])
def test_feedback_names_the_mistake_in_the_students_language(graded_course, student_id, language):
    page = read_feedback(graded_course, student_id)
    message_start = re.split(r"[.:,،]", translate_message("mistake.negative_slack", language))[0]
    assert message_start in page
    assert message_start not in read_feedback(graded_course, "correct")
    assert f'<html lang="{language}"' in page


def test_feedback_loads_nothing_from_the_network(graded_course):
    urls = re.findall(r'(?:src|href)="([^"]*)', read_feedback(graded_course, "partial"))
    assert {url.partition(":")[0] for url in urls} == {"data"}


def test_feedback_shows_a_visible_error_and_no_hidden_input(graded_course):
    assert "SyntaxError" in read_feedback(graded_course, "persian_digit")
    page = read_feedback(graded_course, "memorized")
    assert translate_message("form.hidden", "en") in page
    assert "KeyError" not in page


def test_output_is_escaped_and_truncated(graded_course):
    script_page = read_feedback(graded_course, "script")
    assert "<script" not in script_page
    assert script_page.count("&lt;script&gt;") >= 3
    large_page = read_feedback(graded_course, "large_outputs")
    assert 10_000 * "x" in large_page
    assert len(large_page) < 200_000


def test_students_figure_is_shown(graded_course):
    correct_count, plots_count = (
        read_feedback(graded_course, name).count("image/png") for name in ("correct", "plots")
    )
    assert plots_count == correct_count + 1


def test_nbgrader_autograde_gives_the_same_rows(graded_course, course, run_nbgrader):
    student_ids = ["correct", "partial", "renamed", "truncated", "persian_notebook", "extra_module", "os_exit"]
    for student_id in student_ids:
        shutil.copytree(graded_course / "submitted" / student_id, course / "submitted" / student_id)
    run_nbgrader(course, "autograde", "soft_margin_en")
    run_nbgrader(course, "export", "--assignment", "soft_margin_en")
    for student_id in student_ids:
        for column in ("score", "status", "note"):
            assert read_grades(course)[student_id][column] == read_grades(graded_course)[student_id][column]
