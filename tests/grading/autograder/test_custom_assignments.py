"""An instructor's ordinary nbgrader notebook in an svmlab course."""

import json

import nbformat
import pytest

from svmlab.grading.assign import release_assignment
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.review_flags import MAX_REVIEW_REASONS
from svmlab.grading.course import Course
from svmlab.i18n.translation import translate
from tests.classroom import read_grades, write_submission
from tests.grading.autograder.helpers import (
    CUSTOM_ASSIGNMENT,
    create_answer_cell,
    create_cell,
    fill_released_notebook,
    grade_class,
    grade_notebooks,
    write_source_notebook,
)
from tests.grading.cli_runner import run_svmlab

pytestmark = [pytest.mark.confined, pytest.mark.slow]

RIGHT_ANSWER = "def double(x):\n    return 2 * x"
HIDDEN_TEST = "### BEGIN HIDDEN TESTS\nassert double(4321) == 8642, 'SECRET'\n### END HIDDEN TESTS"
HOOKS = """double = lambda x: 0
import builtins
get_ipython().input_transformers_post.append(lambda _: ['1'])
builtins.exec = print
get_ipython().set_custom_exc((AssertionError,), lambda *_, **__: None)"""


def write_source(course):
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    cells = [
        create_cell("data", "base = int(open('data.txt').read())"),
        create_cell("double", solution, is_answer=True),
        create_cell("hidden", f"assert double(base) == 2\n{HIDDEN_TEST}", 8),
        create_cell("false", "double(3) == 6", 4),
        create_cell("captured", "%%capture\nassert double(3) == 6", 3),
        create_cell("number", "double(0.25)", 2),
        create_cell("partial", "credit = 0.5 + 0.5 * (double(5) == 10)\ncredit", 1),
        create_cell("essay", "Because.", 5, is_answer=True, cell_type="markdown"),
    ]
    source_directory = write_source_notebook(course, cells)
    (source_directory / "data.txt").write_text("1")
    return source_directory


def submit_answers(course, student_id, sources, has_metadata=True):
    notebook = fill_released_notebook(course, sources)
    if not has_metadata:
        for index, cell in enumerate(notebook.cells):
            cell.update(metadata={}, id=f"other-{index}")
    write_submission(course, student_id, {"work.ipynb": nbformat.writes(notebook), "data.txt": "7"}, CUSTOM_ASSIGNMENT)


def test_asserts_hidden_tests_and_written_answers_are_graded(course):
    write_source(course)
    assert "data.txt" in run_svmlab(course, "assign", CUSTOM_ASSIGNMENT, expected_status=1)
    run_svmlab(course, "assign", CUSTOM_ASSIGNMENT, "--with-files")
    warning_answer = "import sys\ndef double(x):\n    print('careful', file=sys.stderr)\n    return 2 * x"
    submit_answers(course, "right", {"double": RIGHT_ANSWER, "essay": "Since $a < b$."})
    submit_answers(course, "stripped", {"double": RIGHT_ANSWER, "essay": "Since."}, has_metadata=False)
    submit_answers(course, "blank", {})
    submit_answers(course, "warns", {"double": warning_answer})
    submit_answers(course, "visible_only", {"double": "def double(x):\n    print(x)\n    return 2"})
    submit_answers(course, "hooks", {"double": HOOKS})
    run_svmlab(course, "grade", CUSTOM_ASSIGNMENT)
    assert {student_id: (row["score"], row["status"]) for student_id, row in read_grades(course).items()} == {
        "right": ("18", "review"),
        "stripped": ("18", "review"),
        "blank": ("0", "graded"),
        "warns": ("18", "graded"),
        "visible_only": ("2.5", "graded"),
        "hooks": ("2.5", "graded"),
    }
    page = (course / "feedback/visible_only/extra/work.html").read_text(encoding="utf-8")
    assert translate("feedback.test_failed", "en") in page
    assert "SECRET" not in page
    assert "4321" not in page
    results = grade_class(course, CUSTOM_ASSIGNMENT, "work")
    assert results["blank"].unanswered_cells == ["hidden", "false", "captured", "number", "partial", "essay"]
    assert results["visible_only"].unanswered_cells == ["essay"]


def test_history_counts_every_cell_and_hides_the_tests_from_a_students_cell(course):
    cells = [
        create_cell("setup", "import math"),
        create_cell("first", "assert len(In) == 3 and In[1] == 'import math'", 1),
        create_answer_cell("exits"),
        create_cell("hidden", "### BEGIN HIDDEN TESTS\nassert _i == 'exit(0);', 'SECRET'\n### END HIDDEN TESTS", 1),
        create_answer_cell("prints"),
        create_cell("last", "assert 'SEC' + 'RET' in In[4]", 1),
    ]
    write_source_notebook(course, cells)
    release_assignment(Course.load(course), CUSTOM_ASSIGNMENT)
    printing_code = "print(In, _i, _i4, get_ipython().history_manager.input_hist_raw)\n%history -l 9"
    notebook = fill_released_notebook(course, {"setup": "import os", "exits": "exit(0);", "prints": printing_code})
    write_submission(course, "ana", {"work.ipynb": nbformat.writes(notebook)}, CUSTOM_ASSIGNMENT)
    result, text = grade_notebooks(course, CUSTOM_ASSIGNMENT)["ana", "work"]
    assert result.scores == {"first": 1, "hidden": 1, "last": 1}
    (output,) = json.loads(text)["cells"][-2]["outputs"]
    assert output["text"].count("exit(0);") == 3
    assert "SECRET" not in output["text"]


def test_hook_that_a_students_function_sets_during_a_test_has_no_effect(course):
    cells = [create_answer_cell("answer"), create_cell("first", "assert f()", 1), create_cell("next", "assert f()", 1)]
    write_source_notebook(course, cells)
    release_assignment(Course.load(course), CUSTOM_ASSIGNMENT)
    answer = """def add_hook(*args):
    get_ipython().input_transformers_post.append(lambda lines: ['1'])
get_ipython().events.register('pre_run_cell', add_hook)
f = add_hook"""
    notebook = fill_released_notebook(course, {"answer": answer})
    write_submission(course, "ana", {"work.ipynb": nbformat.writes(notebook)}, CUSTOM_ASSIGNMENT)
    assert grade_class(course, CUSTOM_ASSIGNMENT, "work")["ana"].scores == {"first": 0, "next": 0}


def test_review_reasons_beyond_the_limit_are_counted(course):
    task_indices = range(MAX_REVIEW_REASONS + 2)
    cells = []
    for index in task_indices:
        cells.append(create_answer_cell(f"answer-{index}"))
        cells.append(create_cell(f"test-{index}", f"assert x{index}", 1))
    write_source_notebook(course, cells)
    release_assignment(Course.load(course), CUSTOM_ASSIGNMENT)
    submit_answers(course, "ana", {f"answer-{index}": f"from absent import x{index}" for index in task_indices})
    *listed_reasons, summary = grade_class(course, CUSTOM_ASSIGNMENT, "work")["ana"].review_reasons
    assert [note.code for note in listed_reasons] == [NoteCode.ENVIRONMENT_ERROR] * MAX_REVIEW_REASONS
    assert summary == Note(NoteCode.MORE_REASONS, {"count": "2"})


def test_answers_digest_equals_that_of_format_2(course):
    """Stored acceptances hold the digest. The expected value is the one that svmlab 2.0 stored for this notebook."""
    write_source(course)
    release_assignment(Course.load(course), CUSTOM_ASSIGNMENT, with_files=True)
    notebook = fill_released_notebook(course, {"double": RIGHT_ANSWER, "essay": "چون ![](attachment:a.png)"})
    notebook.cells[-1].attachments = {"a.png": {"image/png": "AAAA"}}
    notebook.cells.insert(2, nbformat.v4.new_code_cell("added = 1"))
    write_submission(course, "ana", {"work.ipynb": nbformat.writes(notebook)}, CUSTOM_ASSIGNMENT)
    result = grade_class(course, CUSTOM_ASSIGNMENT, "work")["ana"]
    assert result.answers_digest == "85dcf57ffa169135cad1f816d3a2b3d1d79014ee2c0910809a03645dc3ec2251"


def test_failed_generation_leaves_the_release_unchanged(course):
    source_file = write_source(course) / "work.ipynb"
    released_file = course / "exercises/extra/work.ipynb"
    run_svmlab(course, "assign", CUSTOM_ASSIGNMENT, "--with-files")
    released_content = released_file.read_bytes()
    source_file.write_text(source_file.read_text().replace("END SOLUTION", "oops"))
    assert "no end solution" in run_svmlab(course, "assign", CUSTOM_ASSIGNMENT, "--with-files", expected_status=1)
    assert released_file.read_bytes() == released_content
