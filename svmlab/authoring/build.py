"""Finds the built-in notebooks that differ from their text source."""

import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from traitlets.config import Config

from svmlab.authoring.assignments import build_solution_notebooks
from svmlab.authoring.lessons import build_lesson_notebooks, has_section
from svmlab.authoring.outline import BUILTIN_CONTENT_DIRECTORY, CourseOutline, read_outline
from svmlab.grading.config import configure
from svmlab.grading.course import Course
from svmlab.grading.generator import generate_assignment
from svmlab.questions import audit
from svmlab.questions.message_audit import find_section_problems
from svmlab.questions.message_files import read_message_entries
from svmlab.utils.notebook_files import serialize_notebook


def find_stale_notebooks(output_directory: Path) -> dict[Path, str | None]:
    """Return the correct JSON of each missing or outdated built-in notebook, by its path in `output_directory`.

    The paths are relative, and `output_directory` is not changed. The value is None for an existing notebook that has
    no source. Raises ValueError if a source is invalid or the audit of the questions finds a problem.
    """
    outline = read_outline(BUILTIN_CONTENT_DIRECTORY)  # which has no course.toml, so it adapts nothing
    message_entries = read_message_entries(BUILTIN_CONTENT_DIRECTORY)
    if problems := [*audit.find_problems(), *find_section_problems(message_entries, partial(has_section, outline))]:
        raise ValueError("\n".join(["The questions are not complete:", *map(str, problems)]))
    expected = _build_notebooks(outline)
    actual = _read_built_notebooks(output_directory, outline.assignments)
    paths = sorted(expected.keys() | actual.keys())
    return {path: expected.get(path) for path in paths if expected.get(path) != actual.get(path)}


def _build_notebooks(outline: CourseOutline) -> dict[Path, str]:
    """Return the JSON of each lesson, solution and exercise notebook, by its path relative to the course's root."""
    notebooks = {}
    for name in outline.lessons:
        for path, notebook in build_lesson_notebooks(name, outline).items():
            notebooks[path] = serialize_notebook(notebook)
    for assignment in outline.assignments:
        for lang, notebook in build_solution_notebooks(assignment, outline).items():
            solution_json = serialize_notebook(notebook)
            relative_path = Path(f"{assignment}_{lang}", "questions.ipynb")
            notebooks["solutions" / relative_path] = solution_json
            notebooks["exercises" / relative_path] = _generate_exercise(solution_json, relative_path)
    return notebooks


def _generate_exercise(solution_json: str, relative_path: Path) -> str:
    """Return the JSON of the students' version of the notebook `solution_json`, without the model answers.

    nbgrader generates it in a temporary course, where the notebook has `relative_path`, ASSIGNMENT_LANG/NOTEBOOK.ipynb.
    """
    with tempfile.TemporaryDirectory() as course_directory:
        solution_path = Path(course_directory, "solutions", relative_path)
        solution_path.parent.mkdir(parents=True)
        solution_path.write_text(solution_json, encoding="utf-8")
        config = Config()
        configure(config, course_directory)
        exercises_directory = Path(course_directory, "exercises")
        generate_assignment(Course(config), relative_path.parent.name, exercises_directory)
        return (exercises_directory / relative_path).read_text(encoding="utf-8")


def _read_built_notebooks(output_directory: Path, assignments: Iterable[str]) -> dict[Path, str]:
    """Return the JSON of the existing lessons, and of the solutions and exercises of `assignments` in every language.

    The keys are paths relative to `output_directory`. The names in `assignments` have no language suffix.
    """
    patterns = ["lessons/*/*.ipynb"]
    for assignment in assignments:
        patterns += [f"solutions/{assignment}_*/*.ipynb", f"exercises/{assignment}_*/*.ipynb"]
    return {
        path.relative_to(output_directory): path.read_text(encoding="utf-8")
        for pattern in patterns
        for path in output_directory.glob(pattern)
    }
