"""Builds an instructor's ordinary nbgrader notebook and students' copies of it, and calls the autograder."""

import nbformat
from nbformat import v4

from svmlab.grading.autograder.batch import grade_submissions
from svmlab.grading.course import Course

CUSTOM_ASSIGNMENT = "extra"
KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def create_cell(grade_id, source, points=None, *, is_answer=False, cell_type="code"):
    metadata = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": points is not None,
        "solution": is_answer,
        "locked": not is_answer,
    }
    if points is not None:
        metadata["points"] = points
    new_cell = v4.new_code_cell if cell_type == "code" else v4.new_markdown_cell
    return new_cell(source, metadata={"nbgrader": metadata})


def create_answer_cell(grade_id, signature=""):
    lines = ["### BEGIN SOLUTION", "pass", "### END SOLUTION"]
    if signature:
        lines = [signature, *(f"    {line}" for line in lines)]
    return create_cell(grade_id, "\n".join(lines), is_answer=True)


def write_source_notebook(course_directory, cells, name="work"):
    """Return the assignment's source directory."""
    source_directory = course_directory / "solutions" / CUSTOM_ASSIGNMENT
    source_directory.mkdir(parents=True, exist_ok=True)
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL_SPEC})
    nbformat.write(notebook, source_directory / f"{name}.ipynb")
    return source_directory


def fill_released_notebook(course_directory, sources, name="work"):
    """Return the released notebook, with `sources` by grade id."""
    notebook = nbformat.read(course_directory / "exercises" / CUSTOM_ASSIGNMENT / f"{name}.ipynb", 4)
    for cell in notebook.cells:
        grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
        cell.source = sources.get(grade_id, cell.source)
    return notebook


def grade_notebooks(course_directory, assignment):
    """Return the result and the graded notebook's text, by student id and notebook name."""
    course = Course.load(course_directory)
    submissions = [(assignment, student_id) for student_id in course.list_submitters(assignment)]
    return {
        (submission.student_id, result.notebook): (result, text)
        for submission in grade_submissions(course, submissions, jobs=None)
        for result, text in submission.notebooks
    }


def grade_class(course_directory, assignment, notebook="questions"):
    """Return each student's result for one notebook."""
    graded = grade_notebooks(course_directory, assignment)
    return {student_id: result for (student_id, name), (result, _) in graded.items() if name == notebook}


def sum_scores(result):
    return sum(score or 0 for score in result.scores.values())
