"""The second assignment through the real `svmlab grade`."""

import ast

import pytest

from tests.answers import read_independent_solutions
from tests.classroom import NotebookBuilder, read_grades, write_submission
from tests.grading.cli_runner import run_svmlab

pytestmark = pytest.mark.confined

TASKS_BY_FUNCTION = {
    "rbf_gram": "6a",
    "smo_step": "7a",
    "choose_pair": "7b",
    "solve_dual": "7c",
    "find_intercept": "8a",
    "kernel_scores": "8b",
    "weighted_objective": "9a",
    "passes_check": "9b",
}
SOLUTION_INDICES = {"smo": 0, "cvxopt": 2, "slsqp": 3, "gradient": 4}  # by student id, in the independent solutions


def build_notebook(student_id, code, lang="en"):
    """Return a notebook with each task's function of `code` in its answer cell, and other statements in added cells."""
    notebook = NotebookBuilder(student_id, lang, is_blank=True, assignment="build_svm")
    for node in ast.parse(code).body:
        if task := TASKS_BY_FUNCTION.get(getattr(node, "name", "")):
            notebook.set_answer(task, ast.unparse(node))
        else:
            notebook.insert_cell("set-up", ast.unparse(node))
    return notebook.set_answer("10a", "settings = [1, 3 / np.var(q10.X), 9]")


@pytest.fixture(scope="module")
def graded_course(new_course):
    course = new_course()
    solutions = read_independent_solutions("build_svm_functions")
    smo_solution = solutions[SOLUTION_INDICES["smo"]]
    wrong_step = solutions[SOLUTION_INDICES["cvxopt"]].replace("for t in ends)", "for t in [0])")
    library_import = "from sklearn.metrics.pairwise import rbf_kernel as rbf_gram"
    notebooks = {
        student_id: build_notebook(student_id, solutions[index]) for student_id, index in SOLUTION_INDICES.items()
    }
    notebooks |= {
        "blank": NotebookBuilder("blank", is_blank=True, assignment="build_svm"),
        "copy": NotebookBuilder("copy", uses_public_solutions=True, assignment="build_svm"),
        "wrong_step": build_notebook("wrong_step", wrong_step),
        "imports_kernel": build_notebook("imports_kernel", smo_solution).set_answer("6a", library_import),
        "writer": build_notebook("writer", smo_solution).set_answer("10b", "A larger $C$ narrowed the margin."),
    }
    for student_id, notebook in notebooks.items():
        write_submission(course, student_id, notebook, "build_svm_en")
    without_intercept = smo_solution.replace("y) + b", "y)")
    write_submission(course, "sara", build_notebook("sara", without_intercept, "fa"), "build_svm_fa")
    run_svmlab(course, "grade", "build_svm")
    return course


def test_each_notebook_gets_the_expected_score_and_status(graded_course):
    results = {
        student_id: (float(row["score"]), row["status"]) for student_id, row in read_grades(graded_course).items()
    }
    assert results == dict.fromkeys(SOLUTION_INDICES, (92, "graded")) | {
        "blank": (0, "graded"),
        "copy": (92, "review"),
        "wrong_step": (92 - 15, "graded"),  # a wrong smo_step loses only its own points
        "imports_kernel": (92 - 10, "graded"),
        "writer": (92, "review"),  # until the instructor has graded the written answer
        "sara": (92 - 6, "graded"),
    }
    assert {float(row["max_score"]) for row in read_grades(graded_course).values()} == {100}
    assert "7a, 7b, 7c, 8a, 9b" in read_grades(graded_course)["copy"]["note"]


def test_feedback_names_the_mistake_in_the_students_language(graded_course):
    page = (graded_course / "feedback" / "sara" / "build_svm_fa" / "questions.html").read_text(encoding="utf-8")
    assert "در امتیازها جا افتاده است" in page
