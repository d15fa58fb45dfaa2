"""Every submission in CASES, graded together in one batch."""

import gc
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
import pytest

from svmlab.grading.autograder.batch import grade_submissions
from svmlab.grading.autograder.format_2_notes import parse_format_2_notes
from svmlab.grading.autograder.grader import Grader
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.submission import compute_directory_digest
from svmlab.grading.course import Course
from tests.classroom import NotebookBuilder, write_submission
from tests.grading.autograder.cases import CASES, CPU_SECONDS, write_case
from tests.grading.autograder.helpers import grade_notebooks, sum_scores

pytestmark = [pytest.mark.confined, pytest.mark.slow]

ASSIGNMENT = "soft_margin_en"


@dataclass
class GradedClass:
    """Both dictionaries are by student id."""

    results: dict
    notebook_texts: dict


@pytest.fixture(scope="module")
def graded_class(new_course):
    course = new_course()
    with (course / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Grader.seconds = {CPU_SECONDS}\nc.Grader.memory_mb = 300\n")
    for student_id in CASES:
        write_case(course, student_id)
    notebooks = grade_notebooks(course, ASSIGNMENT)
    return GradedClass(
        results={student_id: result for (student_id, _), (result, _) in notebooks.items()},
        notebook_texts={student_id: text for (student_id, _), (_, text) in notebooks.items()},
    )


@pytest.mark.parametrize("student_id", CASES)
def test_submission_gets_expected_score_and_notes(graded_class, student_id):
    result = graded_class.results[student_id]
    case = CASES[student_id]
    score = None if result.failures else sum_scores(result)
    codes = {note.code for note in result.failures + result.review_reasons}
    expected_codes = {case.code} if case.code else set()
    assert (score, codes) == (case.score, expected_codes), result.failures + result.review_reasons
    assert not result.is_retryable


@pytest.mark.parametrize(
    ("student_id", "code", "arguments"),
    [
        ("renamed", NoteCode.FILE_RENAMED, {"file": "questions (1).ipynb", "expected_file": "questions.ipynb"}),
        ("zipped", NoteCode.FILE_RENAMED, {"file": "work.zip/hw/questions.ipynb", "expected_file": "questions.ipynb"}),
        ("bom", NoteCode.ENCODING_DETECTED, {"file": "questions.ipynb", "encoding": "utf-8-sig"}),
        ("duplicated", NoteCode.DUPLICATE_CELLS_RUN, {"cells": "q3a-answer, q3a-check"}),
        ("check_edited", NoteCode.EDITED_CELLS_RESTORED, {"cells": "q1b-check"}),
        ("older_notebook", NoteCode.MISSING_CELLS_RESTORED, {"cells": "q2c-task, q2c-answer, q2c-check"}),
        ("infinite_loop", NoteCode.CELL_OMITTED, {"cell": "q2c-answer", "cause": "cpu_timeout"}),
        ("persian_digit", NoteCode.NON_ASCII_DIGIT, {"cell": "q2c-answer", "digit": "۱", "ascii_digit": "1"}),
    ],
)
def test_repair_is_reported(graded_class, student_id, code, arguments):
    assert graded_class.results[student_id].repairs == [Note(code, arguments)]


def test_stripped_metadata_is_reported(graded_class):
    assert [note.code for note in graded_class.results["no_metadata"].repairs] == [NoteCode.CELLS_WITHOUT_METADATA]
    assert graded_class.results["correct"].repairs == []


def test_notes_equal_those_that_format_2_stored(graded_class):
    """format_2_records.json holds what svmlab 2.0 stored for these cases. Stored acceptances depend on it."""
    records = json.loads(Path(__file__).with_name("format_2_records.json").read_bytes())
    assert len(records) > 30
    for student_id, sentences in records.items():
        result = graded_class.results[student_id]
        expected = [note for sentence in sentences for note in parse_format_2_notes(sentence)]
        assert expected, student_id
        assert result.failures + result.review_reasons == expected, student_id


def test_variant_is_that_of_the_normalized_id_in_the_notebook(graded_class):
    expected = {"other_id": "correct", "علی123": "علی123", "upper": "upper", "blank_no_id": "blank_no_id"}
    assert {student_id: graded_class.results[student_id].variant_id for student_id in expected} == expected


def test_parts_name_their_cause(graded_class):
    expected = {"partial": "mistake.negative_slack", "calls_svmlab": "form.borrowed", "memorized": "form.hidden"}
    for student_id, reason in expected.items():
        wrong_parts = [part for part in graded_class.results[student_id].parts if part.status == "wrong"]
        assert [part.reasons for part in wrong_parts] == [[reason]]


def test_filled_in_id_is_not_blank(graded_class):
    assert graded_class.results["correct"].blank_cells == []
    assert graded_class.results["blank"].blank_cells
    assert graded_class.results["blank_no_id"].blank_cells == ["student-id", *graded_class.results["blank"].blank_cells]


def test_language_is_that_of_the_submitted_notebook(graded_class):
    assert graded_class.results["persian_notebook"].language == "fa"
    assert graded_class.results["partial"].language == "en"


def test_every_graded_notebook_is_valid(graded_class):
    assert graded_class.notebook_texts.keys() == CASES.keys()
    for text in graded_class.notebook_texts.values():
        nbformat.validate(json.loads(text))


def list_processes_in(directory):
    """Return the processes whose working directory is inside `directory`."""
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(directory)):
                processes.append(process)
    return processes


def test_batch_leaves_no_process_file_or_gc_state_behind(course, tmp_path, monkeypatch):
    for student_id in ("correct", "os_exit", "plots"):
        write_case(course, student_id)
    loaded_course = Course.load(course)
    assert loaded_course.secret
    course_digest = compute_directory_digest(course)
    freeze_count = gc.get_freeze_count()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    submissions = [(ASSIGNMENT, student_id) for student_id in loaded_course.list_submitters(ASSIGNMENT)]
    results = grade_submissions(loaded_course, submissions, jobs=2)
    next(results)
    assert list_processes_in(tmp_path)
    assert list(tmp_path.iterdir())
    assert len(list(results)) == 2

    psutil.wait_procs(list_processes_in(tmp_path), timeout=5)
    assert list_processes_in(tmp_path) == []
    assert list(tmp_path.iterdir()) == []
    assert compute_directory_digest(course) == course_digest
    assert gc.get_freeze_count() == freeze_count


def test_internal_error_is_a_retryable_failure(course):
    write_submission(course, "ana", NotebookBuilder("ana"))
    grader = Grader(Course.load(course))
    grader.run_self_test().close()  # No worker can be started without the fork server.
    ((result, _),) = grader.grade_submission(ASSIGNMENT, "ana").notebooks
    assert [note.code for note in result.failures] == [NoteCode.INTERNAL_ERROR]
    assert result.is_retryable
    assert result.scores == {}


def test_model_answers_are_graded_from_their_directory(course):
    grader = Grader(Course.load(course))
    ((result, _),) = grader.grade_directory(course / "solutions" / ASSIGNMENT, ASSIGNMENT, "anyone").notebooks
    assert sum_scores(result) == 100
