"""Runs `svmlab assign` in this process, and edits a course's notebooks as an instructor does in JupyterLab."""

import json
from contextlib import contextmanager

from svmlab.utils.notebook_files import read_notebook
from tests.classroom import read_files
from tests.grading.cli_runner import run_svmlab, stub_autograder

ONE_ASSIGNMENT = "[assignments.build_svm]\nquestions = []\n"


def run_assign(course, *arguments, expected_status=0):
    """Return the output of `svmlab assign ARGUMENTS`, without the check of the model answers."""
    with stub_autograder():
        return run_svmlab(course, "assign", *arguments, expected_status=expected_status)


def run_refused_assign(course, *arguments):
    """Return the output of `svmlab assign ARGUMENTS`, which must fail and change no notebook or source."""

    def read_course():
        ignored_names = ("__pycache__", ".lock", "gradebook.db", "class.json", "for_students")
        files = read_files(course).items()
        return {path: content for path, content in files if not any(name in str(path) for name in ignored_names)}

    files_before = read_course()
    output = run_assign(course, *arguments, expected_status=1)
    assert read_course() == files_before
    return output


def write_settings(course, text):
    (course / "course.toml").write_text(text, encoding="utf-8")


def read_cells(file):
    return {cell["id"]: cell for cell in read_notebook(file)["cells"]}


def read_release(course, language="en"):
    return read_cells(course / f"exercises/soft_margin_{language}/questions.ipynb")


def read_points(course, language="en"):
    """Return the points of each graded cell in the released soft_margin, by cell id."""
    metadata = {key: cell["metadata"].get("nbgrader", {}) for key, cell in read_release(course, language).items()}
    return {key: values["points"] for key, values in metadata.items() if values.get("grade")}


@contextmanager
def edit_cells(file):
    """Yield the cells of the notebook `file` by id, and save them when the block ends."""
    notebook = read_notebook(file)
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    yield cells
    file.write_text(json.dumps(notebook | {"cells": list(cells.values())}), encoding="utf-8")


def edit_solution(course, language="en"):
    return edit_cells(course / f"solutions/soft_margin_{language}/questions.ipynb")


def set_points(course, points, language="en"):
    with edit_solution(course, language) as cells:
        cells["q1b-check"]["metadata"]["nbgrader"]["points"] = points


def delete_question(course, number, language="en"):
    with edit_solution(course, language) as cells:
        for key in [key for key in cells if key.startswith(f"q{number}")]:
            del cells[key]


def create_cell(key, source, cell_type="code", points=None):
    cell = {"cell_type": cell_type, "id": key, "metadata": {}, "source": source}
    if cell_type == "code":
        cell |= {"outputs": [], "execution_count": None}
    if points is not None:
        flags = {"grade": True, "locked": True, "solution": False, "task": False}
        cell["metadata"]["nbgrader"] = {"grade_id": key, "points": points, "schema_version": 3, **flags}
    return cell
