"""An instructor edits the check cells of svmlab's questions, in a new course or in one that version 1.0 stored."""

import nbformat
import pytest

from svmlab.grading.assign import release_assignment
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.course import Course
from tests.classroom import NotebookBuilder, write_submission
from tests.grading.autograder.helpers import (
    CUSTOM_ASSIGNMENT,
    create_answer_cell,
    create_cell,
    fill_released_notebook,
    grade_class,
    sum_scores,
    write_source_notebook,
)

pytestmark = [pytest.mark.confined, pytest.mark.slow]

ASSIGNMENT = "soft_margin_en"
REWRITTEN_CELLS = {
    "q1a-check": "q1.check('a')",
    "q1b-check": 'q1.check("b")  # worth the most',
    "q1c-check": '# Run this\nprint("checking")\nq1.check(\n    letter="c",\n)',
    "q2a-check": 'sheet = q2\nsheet.check("A".lower());',
    "q2b-check": '%%time\nq2.check("b")',
    "q2c-check": 'q2.check("c")\nassert not isinstance(distance, str)',
    "q3a-check": 'getattr(q3, "check")("a")',
    "q3a-task": "q3 = svmlab.question(3, student_id); q3.show('a')  # the task",
}


def release_edited_source(course, sources, *, added_cells=(), has_metadata=True):
    file = course / "solutions" / ASSIGNMENT / "questions.ipynb"
    notebook = nbformat.read(file, 4)
    for cell in notebook.cells:
        cell.source = sources.get(cell.id, cell.source)
    if not has_metadata:
        for node in [notebook, *notebook.cells]:
            node.metadata.pop("svmlab", None)
    notebook.cells += added_cells
    nbformat.write(notebook, file)
    release_assignment(Course.load(course), ASSIGNMENT)


@pytest.mark.parametrize("has_metadata", [True, False])
def test_check_is_recognized_in_any_spelling(course, has_metadata):
    release_edited_source(course, REWRITTEN_CELLS, has_metadata=has_metadata)
    write_submission(course, "right", NotebookBuilder("right"))
    write_submission(course, "blank", NotebookBuilder("blank", is_blank=True))
    write_submission(course, "text", NotebookBuilder("text").append_to_answer("2c", "distance = str(distance)"))
    results = grade_class(course, ASSIGNMENT)
    assert {name: sum_scores(result) for name, result in results.items()} == {"right": 100, "blank": 0, "text": 96}
    assert [result.review_reasons for result in results.values()] == [[], [], []]
    outdated_cells = "q1a-check, q1b-check, q1c-check, q2a-check …"
    assert results["right"].repairs == [Note(NoteCode.OUTDATED_CELLS_REPLACED, {"cells": outdated_cells})]


def test_copied_new_or_replaced_check_is_graded_by_its_code(course):
    added_cells = [
        create_cell("both", "q1.check('a')\nq1.check('c')", 6),
        create_cell("unclear", "for t in 'ab':\n    q1.check(t)", 5),
    ]
    sources = {"q1c-check": 'q1.check("a")', "q2c-check": "assert distance == 42"}
    release_edited_source(course, sources, added_cells=added_cells)
    write_submission(course, "ana", NotebookBuilder("ana").set_answer("1c", "").set_answer("2c", "distance = 42"))
    result = grade_class(course, ASSIGNMENT)["ana"]
    assert [result.scores[name] for name in ("q1c-check", "q2c-check", "both", "unclear")] == [3, 4, 3, 0]
    arguments = {"cell": "unclear", "affected_cells": "both, unclear"}
    assert result.review_reasons == [Note(NoteCode.UNIDENTIFIED_CHECK, arguments)]


def test_ordinary_notebook_may_use_the_same_names(course):
    cells = [
        create_cell("set-up", "class q1:\n    def check(letter):\n        assert x == 1"),
        create_answer_cell("q1a-answer"),
        create_cell("q1a-check", 'q1.check("a")', 2),
    ]
    write_source_notebook(course, cells)
    release_assignment(Course.load(course), CUSTOM_ASSIGNMENT)
    for student_id, source in {"wrong": "x = 0", "right": "x = 1"}.items():
        notebook = fill_released_notebook(course, {"q1a-answer": source})
        write_submission(course, student_id, {"work.ipynb": nbformat.writes(notebook)}, CUSTOM_ASSIGNMENT)
    results = grade_class(course, CUSTOM_ASSIGNMENT, "work")
    assert results["wrong"].scores == {"q1a-check": 0}
    assert results["right"].scores == {"q1a-check": 2}
    assert results["right"].parts == []
