"""A small nbgrader assignment, and a course that holds nothing else."""

import sqlite3
from contextlib import closing

import nbformat
from nbformat import v4

from svmlab.grading.assign import release_assignment
from svmlab.grading.course import Course
from svmlab.grading.creation import INSTRUCTOR_CONFIG
from svmlab.grading.definition import read_definition
from tests.classroom import write_submission

ASSIGNMENT = "own"
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def make_cell(grade_id, source, *, points=None, is_solution=False, is_task=False, cell_type="code"):
    metadata = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": points is not None and not is_task,
        "solution": is_solution,
        "task": is_task,
        "locked": not is_solution,
    }
    if points is not None:
        metadata["points"] = points
    new_cell = v4.new_code_cell if cell_type == "code" else v4.new_markdown_cell
    return new_cell(source, id=grade_id, metadata={"nbgrader": metadata})


def make_cells(*, points=4, hidden_test="double(21) == 42", setup="base = 1", solution="2 * x"):
    """Return cells whose order differs from the alphabetical order of their grade ids."""
    answer = f"def double(x):\n    ### BEGIN SOLUTION\n    return {solution}\n    ### END SOLUTION"
    test = f"assert double(base) == 2 * base\n### BEGIN HIDDEN TESTS\nassert {hidden_test}\n### END HIDDEN TESTS"
    return [
        make_cell("setup", setup),
        make_cell("answer", answer, is_solution=True),
        make_cell("test", test, points=points),
        make_cell("essay", "Because.", points=2, is_solution=True, cell_type="markdown"),
        make_cell("drawing", "Draw it.", points=1, is_task=True, cell_type="markdown"),
    ]


def write_source(course, cells, *, assignment=ASSIGNMENT, filename="work.ipynb"):
    path = course.root / "solutions" / assignment / filename
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC}), path)
    return path


def create_sample_course(root):
    root.mkdir(exist_ok=True)
    (root / "nbgrader_config.py").write_text(INSTRUCTOR_CONFIG.format(exchange="exchange"))
    course = Course.load(root)
    release_cells(course, make_cells())
    return course


def release_cells(course, cells, assignment=ASSIGNMENT):
    write_source(course, cells, assignment=assignment)
    return release_assignment(course, assignment)


def load_definition(course, assignment=ASSIGNMENT):
    with course.open_gradebook() as gradebook:
        return read_definition(course, gradebook, assignment)


def add_submission(gradebook, student_id):
    gradebook.add_student(student_id)
    with gradebook.db.no_autoflush:  # nbgrader adds the rows to the session last, and SQLAlchemy warns of that
        return gradebook.add_submission(ASSIGNMENT, student_id)


def add_manual_grade(course, student_id="ana", score=1.5):
    with course.open_gradebook() as gradebook:
        add_submission(gradebook, student_id)
        gradebook.find_grade("essay", "work", ASSIGNMENT, student_id).manual_score = score
        gradebook.db.commit()


def submit_correct_answer(course, student_id, timestamp="2027-01-05 11:00:00.000000 UTC"):
    notebook = nbformat.read(course.root / "exercises/own/work.ipynb", 4)
    notebook.cells[1].source = "def double(x):\n    return x + x"
    write_submission(course.root, student_id, {"work.ipynb": nbformat.writes(notebook)}, ASSIGNMENT, timestamp)


def query_database(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def take_snapshot(course):
    """Return the content of the gradebook, the releases and the records."""
    paths = [*course.root.glob("exercises/**/*"), *course.root.glob("records/**/*")]
    snapshot = {path.relative_to(course.root): path.read_bytes() for path in paths if path.is_file()}
    assert snapshot
    with closing(sqlite3.connect(course.root / "gradebook.db")) as connection:
        snapshot["gradebook"] = [line for line in connection.iterdump() if not line.startswith('INSERT INTO "course"')]
    return snapshot
