"""The plug-in through which `nbgrader generate_assignment` and formgrader's Generate button release an assignment."""

import tempfile
from copy import deepcopy
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment, NbGraderException

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.generator import generate_assignment
from svmlab.grading.question_sets import archive_question_sets
from svmlab.grading.workflows.assignment import assign_to_class
from svmlab.utils.directories import stage_directory


class AssignmentReleaser(NotebookExporter):
    """The value of `GenerateAssignment.exporter_class`.

    nbgrader deletes the old release before it runs any hook or preprocessor, but after it constructs the exporter.
    The constructor therefore releases the assignments, and leaves the converter none to process.
    """

    def __init__(self, **kwargs: Any) -> None:
        """Release each assignment of the converter `kwargs["parent"]`, and empty the converter's `assignments`.

        The converter is thus left nothing to process. A CourseError or OSError is logged and raised as
        NbGraderException.
        """
        super().__init__(**kwargs)
        converter = kwargs["parent"]
        assignments = converter.assignments
        converter.assignments = {}
        try:
            for source_directory, notebooks in sorted(assignments.items()):
                converter.notebooks = sorted(notebooks)
                _process_assignment(converter, Path(source_directory).name)
        except (CourseError, OSError) as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None


def _process_assignment(converter: GenerateAssignment, assignment: str) -> None:
    """Release `assignment` with the settings of `converter`, and run the converter's post-convert hook.

    An existing release is skipped unless `converter.force` is set. With `converter.no_database`, the release is
    replaced but the gradebook is not updated. Raises CourseError if the converter selects individual notebooks.
    """
    if converter.coursedir.notebook_id != "*":
        raise CourseError(f"An assignment is generated as a whole; omit --notebook to generate '{assignment}'.")
    config = deepcopy(converter.config)
    config.GenerateAssignment.post_convert_hook = None  # runs below, once the release is replaced
    course = Course(config, converter.coursedir)
    release_directory = course.get_directory("release", assignment)
    if release_directory.exists() and not converter.force:
        converter.log.info("Skipping existing assignment: %s", release_directory)
        return

    if converter.no_database:
        with tempfile.TemporaryDirectory() as output_directory:
            generated_directory = generate_assignment(course, assignment, Path(output_directory))
            archive_question_sets(course, assignment, generated_directory)
            with stage_directory(generated_directory, release_directory):
                converter.log.warning("The gradebook is not updated; run `svmlab assign %s` to grade.", assignment)
    else:
        with course.acquire_lock():
            for line in assign_to_class(course, assignment, with_files=True):
                converter.log.warning("%s", line)
    for path in sorted(release_directory.rglob("*")):
        converter.log.info("Generated %s", path)
    converter.run_post_convert_hook()
