"""Builds an assignment's solution notebook from its cells.md and its questions, which are in the current registry."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from svmlab.authoring.notebooks import add_course_title, build_nbgrader_metadata, build_notebook
from svmlab.authoring.outline import CourseOutline
from svmlab.authoring.source import Cell, CellKind, CellOption, check_distinct_ids, read_source
from svmlab.material.errors import SourceError
from svmlab.material.settings import ASSIGNMENTS_KEY
from svmlab.questions.directories import CELLS_FILE
from svmlab.questions.registry import get_registry
from svmlab.questions.student_ids import ID_LINE
from svmlab.questions.variant import Task
from svmlab.utils.notebook_files import Notebook

CLOSING_CELL_ID = "handing-in"  # in an assignment's cells.md; the questions are inserted before this cell
BUILD_SEED = "build"  # any variant will do, since all have the same tasks and points
ROLE_BY_ID_SUFFIX = {"task": "show", "answer": "answer", "check": "check"}  # the roles are stored in notebooks
# The first code cell of each question starts with this, since a student may begin at any question.
QUESTION_SETUP_TEMPLATE = """\
from svmlab.questions.start import set_up

set_up(globals(), "{lang}")
q{number} = svmlab.question({number}, student_id)
"""
_SOLUTION_MARKER_PATTERN = re.compile(r"(BEGIN|END) SOLUTION")
_TASK_CELL_ID_PATTERN = re.compile(rf"q(?P<number>\d+)(?P<letter>\w+)-(?P<suffix>{'|'.join(ROLE_BY_ID_SUFFIX)})")


def build_solution_notebooks(assignment: str, outline: CourseOutline) -> dict[str, Notebook]:
    """Return the solution notebook of `assignment`, a name without a language suffix, by each language of `outline`.

    The questions come from the current registry. Raises SourceError if a source or course.toml is invalid.
    """
    points_by_task_id = _compute_task_points(assignment, outline)
    cells = _build_assignment_cells(assignment, outline, points_by_task_id)
    notebooks = {}
    for lang in outline.languages:
        notebook = build_notebook(cells, lang=lang, outline=outline, is_lesson=False)
        notebook["metadata"]["svmlab"] = {"assignment": assignment, "lang": lang}
        _add_task_metadata(notebook, points_by_task_id)
        add_course_title(notebook, lang, outline)
        notebooks[lang] = notebook
    return notebooks


def _compute_task_points(assignment: str, outline: CourseOutline) -> dict[str, float]:
    """Return the points of each task by its id, such as "1b": those in course.toml, or else the question's own.

    Raises SourceError if course.toml sets the points of a task that `assignment` does not have.
    """
    points_by_task_id: dict[str, float] = {}
    for number in outline.assignments[assignment]:
        points_by_task_id |= {f"{number}{letter}": task.points for letter, task in _get_tasks(number).items()}
    assignment_settings = outline.settings.assignments.get(assignment)
    configured_points = assignment_settings.points if assignment_settings else {}
    for task_id in configured_points:
        if task_id not in points_by_task_id:
            keys = (ASSIGNMENTS_KEY, assignment, "points", task_id)
            remedy = f"choose from {', '.join(points_by_task_id)}"
            raise outline.settings.create_error(*keys, problem=f"{assignment} has no task '{task_id}'", remedy=remedy)
    return points_by_task_id | configured_points


def _build_assignment_cells(assignment: str, outline: CourseOutline, points_by_task_id: dict[str, float]) -> list[Cell]:
    """Return the cells of the assignment's cells.md, with its questions' cells before CLOSING_CELL_ID or at the end.

    Raises SourceError if a source is invalid, or if two cells have the same id.
    """
    assignment_cells = _read_assignment_cells(assignment, outline.languages)
    question_cells = []
    for question_number in outline.assignments[assignment]:
        question_cells += _build_question_cells(question_number, outline.languages, points_by_task_id)
    cell_ids = [cell.id for cell in assignment_cells]
    closing_index = cell_ids.index(CLOSING_CELL_ID) if CLOSING_CELL_ID in cell_ids else len(cell_ids)
    cells = assignment_cells[:closing_index] + question_cells + assignment_cells[closing_index:]
    check_distinct_ids(cells)
    return cells


def _read_assignment_cells(assignment: str, languages: Collection[str]) -> list[Cell]:
    """Return the cells of ASSIGNMENT/cells.md. Raise SourceError if it is missing or does not set `student_id`."""
    registry = get_registry()
    remedy = "add the lines '::: code student-id answer' and 'student_id = \"instructor\"' to it"
    try:
        file = registry.find_assignment_file(assignment, CELLS_FILE)
    except ValueError:
        file = registry.search_paths[-1] / assignment / CELLS_FILE
        raise SourceError(
            file, 1, problem="a new assignment needs this file", remedy=f"create it, and {remedy}"
        ) from None
    cells = read_source(file, languages)
    answer_code = [code for cell in cells if cell.option is CellOption.ANSWER for code in cell.content.values()]
    if not any(map(ID_LINE.search, answer_code)):
        raise SourceError(file, 1, problem="no answer cell sets `student_id`", remedy=remedy)
    return cells


def _get_tasks(question_number: int) -> Mapping[str, Task]:
    """Return the question's tasks by letter, from its variant for BUILD_SEED, which the current registry generates."""
    return get_registry().generate_variant(question_number, BUILD_SEED).tasks


def _build_question_cells(number: int, languages: Collection[str], points_by_task_id: dict[str, float]) -> list[Cell]:
    """Return the cells of question `number`, with generated code cells around each task's answer cell.

    A locked cell that shows the task precedes the answer, and a graded cell that checks the answer follows it. A
    written (prose) answer has no check cell. The cell that shows the first task starts with QUESTION_SETUP_TEMPLATE.
    Each check cell gets its task's points from `points_by_task_id`, whose keys are ids such as "1b". Raises SourceError
    if the question's cells.md is missing or invalid.
    """
    tasks = _get_tasks(number)
    variable = f"q{number}"
    letter_by_answer_id = {f"{variable}{letter}-answer": letter for letter in tasks}
    cells = []
    setup_code = {lang: QUESTION_SETUP_TEMPLATE.format(lang=lang, number=number) for lang in languages}
    for cell in _read_question_cells(number, languages):
        letter = letter_by_answer_id.get(cell.id)
        if letter is None:
            cells.append(cell)
            continue
        show_code = {lang: f'{setup_code[lang]}{variable}.show("{letter}")' for lang in languages}
        setup_code = dict.fromkeys(languages, "")  # only the first task has it
        cells.append(
            replace(
                cell, kind=CellKind.CODE, id=f"{variable}{letter}-task", content=show_code, option=CellOption.LOCKED
            )
        )
        cells.append(cell)
        if not tasks[letter].is_written:
            check_id = f"{variable}{letter}-check"
            check_code = dict.fromkeys(languages, f'{variable}.check("{letter}")')
            points = points_by_task_id[f"{number}{letter}"]
            cells.append(replace(cell, id=check_id, content=check_code, option=CellOption.POINTS, points=points))
    return cells


def _read_question_cells(number: int, languages: Collection[str]) -> list[Cell]:
    """Return the cells of the cells.md of question `number`.

    Raises SourceError if the file is missing or invalid, if a task has no answer cell of the right type, if a cell's id
    is reserved for a task but is not that of an answer, or if a code answer lacks the solution markers.
    """
    file = get_registry().get_question(number).directory / CELLS_FILE
    if not file.is_file():
        remedy = f"create it, with a heading and the cell '::: code q{number}a-answer answer'"
        raise SourceError(file, 1, problem="a question needs this file", remedy=remedy)
    cells = read_source(file, languages)
    cells_by_id = {cell.id: cell for cell in cells}
    tasks_by_answer_id = {f"q{number}{letter}-answer": task for letter, task in _get_tasks(number).items()}
    for answer_id, task in tasks_by_answer_id.items():
        directive = f"::: text {answer_id}" if task.is_written else f"::: code {answer_id} answer"
        cell = cells_by_id.get(answer_id)
        if cell is None:
            problem = f"there is no cell {answer_id}"
            raise SourceError(file, cells[-1].line_number, problem=problem, remedy=f"add '{directive}'")
        has_expected_type = cell.kind is CellKind.TEXT if task.is_written else cell.option is CellOption.ANSWER
        if not has_expected_type:
            raise cell.create_error(problem="the type does not suit the task", remedy=f"write '{directive}'")
    for cell in cells:
        if _TASK_CELL_ID_PATTERN.fullmatch(cell.id) and cell.id not in tasks_by_answer_id:
            remedy = f"use one of {', '.join(tasks_by_answer_id)}, add the task to question.py, or remove the cell"
            raise cell.create_error(problem="the id is that of no task's answer", remedy=remedy)
        if cell.option is CellOption.ANSWER:
            _check_solution_markers(cell)
    return cells


def _check_solution_markers(cell: Cell) -> None:
    """Raise SourceError unless the answer `cell` has its solution between nbgrader's markers.

    Without them, students would get the model answer.
    """
    for code in cell.content.values():
        markers = _SOLUTION_MARKER_PATTERN.findall(code)
        if not markers or markers != ["BEGIN", "END"] * (len(markers) // 2):
            remedy = "put it between the lines '### BEGIN SOLUTION' and '### END SOLUTION'"
            raise cell.create_error(problem="the model answer is not marked", remedy=remedy)


def _add_task_metadata(notebook: Notebook, points_by_task_id: dict[str, float]) -> None:
    """Add `metadata.svmlab` to the task cells of `notebook`, so that the grader identifies them without their code.

    A Markdown answer cell also gets nbgrader's metadata for a manually graded answer.
    """
    for cell in notebook["cells"]:
        match = _TASK_CELL_ID_PATTERN.fullmatch(cell["id"])
        if not match:
            continue
        number = int(match["number"])
        letter = match["letter"]
        metadata = cell["metadata"]
        metadata["svmlab"] = {"question": number, "task": letter, "role": ROLE_BY_ID_SUFFIX[match["suffix"]]}
        if cell["cell_type"] == "markdown":
            points = points_by_task_id[f"{number}{letter}"]
            metadata["nbgrader"] = build_nbgrader_metadata(cell["id"], is_answer=True, is_graded=True, points=points)
