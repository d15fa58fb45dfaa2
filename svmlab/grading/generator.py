"""Running nbgrader's generator, with its output outside the course."""

import logging
import re
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions
from nbgrader.utils import is_solution

from svmlab.grading.course import HIDDEN_NOTEBOOK_PATTERN, Course
from svmlab.grading.course_questions import locate_question_error
from svmlab.grading.errors import CourseError
from svmlab.grading.paths import check_assignment_name
from svmlab.grading.stamping import QuestionStamper
from svmlab.questions.student_ids import ID_LINE, replace_student_id


class BlankAnswers(ClearSolutions):
    """In a notebook with svmlab's questions, a blank answer is `name = ...` and raises no error."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        """Set `has_variants` to whether `nb` calls `svmlab.question`, and clear the solutions of `nb` in place."""
        self.has_variants = any("svmlab.question(" in cell.source for cell in nb.cells)
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> tuple[NotebookNode, Any]:
        """Clear the solution in `cell` in place, as nbgrader does, and return `cell` and `resources`.

        In a notebook with svmlab's questions, a solution cell that sets the student id has only that id blanked, and
        nbgrader's code stub is removed where it follows `...`, so that a blank answer raises no error.
        """
        is_variant_answer = self.has_variants and is_solution(cell)
        if is_variant_answer and ID_LINE.search(cell.source):
            cell.source = replace_student_id(cell.source, "")
            return cell, resources
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        if is_variant_answer:
            stub_tokens = self.code_stub["python"].split()
            stub_pattern = r"\s+".join(map(re.escape, stub_tokens))
            cell.source = re.sub(rf"(?<=\.\.\.)\s+{stub_pattern}", "", cell.source)
        return cell, resources


class _ExceptionRecorder(logging.Handler):
    """Keeps the first exception that the generator logs, since it raises only a generic one afterwards."""

    exception: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        """Store the exception that is being handled in `exception`, unless one is stored. `record` is ignored."""
        if self.exception is None:
            self.exception = sys.exception()


class _Generator(GenerateAssignment):
    current_notebook: Path | None = None

    def convert_single_notebook(self, notebook_filename: str) -> None:
        """Convert the notebook as nbgrader does, after storing its path in `current_notebook` for error messages."""
        self.current_notebook = Path(notebook_filename)
        super().convert_single_notebook(notebook_filename)


def generate_assignment(course: Course, assignment: str, output_directory: Path, db_url: str | None = None) -> Path:
    """Write the students' version of `assignment` under `output_directory`, and return its directory.

    The cells, with their hidden tests, are saved in the gradebook at `db_url`, if one is given. The course's secret
    file is created if a notebook needs it and it is absent. Raises CourseError if `assignment` is not a valid name, or
    if the generator fails.
    """
    check_assignment_name(assignment)
    config = deepcopy(course.config)
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.assignment_id = assignment
    config.CourseDirectory.release_directory = str(output_directory)
    config.CourseDirectory.db_url = db_url or "sqlite://"
    config.SaveCells.enabled = db_url is not None
    config.GenerateAssignment.no_database = db_url is None
    config.GenerateAssignment.create_assignment = True
    config.GenerateAssignment.exporter_class = NotebookExporter

    recorder = _ExceptionRecorder()
    log = logging.Logger("generate_assignment", logging.ERROR)
    log.addHandler(recorder)
    directories = CourseDirectory(config=config)
    directories.ignore = [*directories.ignore, HIDDEN_NOTEBOOK_PATTERN]  # or they are copied with their solutions
    generator = _Generator(directories, config=config, log=log, force=True)
    generator.preprocessors = [QuestionStamper(course, assignment), *generator.preprocessors]
    try:
        generator.start()
    except NbGraderException as error:
        cause = _describe_exception(recorder.exception or error)
        if question_error := locate_question_error(course, recorder.exception or error):
            cause = f"{question_error.file}, line {question_error.line_number}: {cause}"
        elif generator.current_notebook is not None:
            cause = f"{generator.current_notebook.name}: {cause}"
        raise CourseError(f"nbgrader could not generate '{assignment}', and nothing was changed: {cause}") from None
    return Path(directories.format_path(directories.release_directory, ".", assignment))


def _describe_exception(exception: BaseException) -> str:
    """Return "CLASS: MESSAGE" for `exception`, with only the first line of its message."""
    first_line = str(exception).strip().partition("\n")[0]
    return f"{type(exception).__name__}: {first_line}"
