"""Releasing an assignment: its students' version, its definition in the gradebook and the record of both.

nbgrader's generator deletes the old release first and commits cell by cell. It therefore runs on temporary copies,
which replace the course's only after it has succeeded.
"""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.utils import find_all_files

from svmlab.grading.course import HIDDEN_NOTEBOOK_PATTERN, Course, open_gradebook_at
from svmlab.grading.definition import CACHE_DIRECTORIES, read_definition, write_generation_record
from svmlab.grading.errors import CourseError
from svmlab.grading.paths import check_assignment_name, to_sqlite_url
from svmlab.grading.question_sets import archive_question_sets
from svmlab.grading.registration import copy_assignment_definition, is_registered, list_blocked_changes
from svmlab.utils.directories import stage_directory
from svmlab.utils.files import find_unused_path

MAX_LISTED_CHANGES = 5


def release_assignment(course: Course, assignment: str, with_files: bool = False) -> list[str]:
    """Generate `assignment`, replace its release and update the gradebook. Return warnings for the instructor.

    `with_files` permits source files other than notebooks, all of which students receive.
    Raises CourseError, with the course unchanged, if the assignment cannot be released.
    """
    assignments_with_files = [assignment] if with_files else []
    return release_assignments(course, [assignment], assignments_with_files=assignments_with_files)[assignment]


def release_assignments(
    course: Course,
    assignments: list[str],
    *,
    assignments_with_files: Collection[str] = (),
    rebuilt_cell_ids: Collection[str] = (),
) -> dict[str, list[str]]:
    """Generate and release `assignments`, and update the gradebook. Return the warnings by assignment.

    All assignments are generated and checked under the course's lock before any release is replaced, so a CourseError
    from those steps leaves the course unchanged. Only `assignments_with_files` may have source files other than
    notebooks. Adding or removing a cell of an assignment that has submissions normally raises CourseError. The
    exception is a cell whose grade id is in `rebuilt_cell_ids`, which the course's source has added or dropped: that
    change is permitted if the gradebook is SQLite, and the gradebook is backed up first.
    """
    with course.acquire_lock(), ExitStack() as stack:
        generations = {}
        for assignment in assignments:
            check_assignment_name(assignment)
            if assignment not in assignments_with_files:
                _refuse_supporting_files(course, course.get_directory("source", assignment))
            generations[assignment] = stack.enter_context(_generate_temporarily(course, assignment))
        gradebook = stack.enter_context(course.open_gradebook())
        ignored_ids = rebuilt_cell_ids if _can_back_up(gradebook) else ()
        for assignment, (_, generated_gradebook) in generations.items():
            changes = list_blocked_changes(generated_gradebook, gradebook, assignment, ignored_ids=ignored_ids)
            _refuse_changed_cells(course, gradebook, assignment=assignment, changes=changes)
        return {
            assignment: _replace_release(course, assignment, gradebook=gradebook, generation=generation)
            for assignment, generation in generations.items()
        }


def register_assignment(course: Course, assignment: str) -> None:
    """Generate `assignment` temporarily, and commit its notebooks and cells to the course's gradebook.

    Do nothing if the gradebook already has a notebook of `assignment`; in a fresh clone, for example, it has none. The
    gradebook is created if absent, and the release directory is left unchanged. Raises CourseError if the generator
    fails.
    """
    with course.open_gradebook() as gradebook:
        if is_registered(gradebook, assignment):
            return
        with _generate_temporarily(course, assignment) as (_, generated_gradebook):
            copy_assignment_definition(generated_gradebook, gradebook, assignment)
        gradebook.db.commit()


@contextmanager
def _generate_temporarily(course: Course, assignment: str) -> Iterator[tuple[Path, Gradebook]]:
    """Yield the directory of a temporary release of `assignment`, and a temporary gradebook with its definition.

    Both are deleted when the block ends. Raises CourseError if the generator fails.
    """
    from svmlab.grading.generator import generate_assignment

    with tempfile.TemporaryDirectory() as temporary_directory:
        db_url = to_sqlite_url(Path(temporary_directory, "gradebook.db"))
        with open_gradebook_at(db_url, course.directory.course_id) as gradebook:
            output_directory = Path(temporary_directory, "release")
            yield generate_assignment(course, assignment, output_directory, db_url=db_url), gradebook


def _replace_release(
    course: Course, assignment: str, *, gradebook: Gradebook, generation: tuple[Path, Gradebook]
) -> list[str]:
    """Replace the release directory of `assignment` and its definition in `gradebook`, and commit. Return warnings.

    `generation` is the directory and the gradebook from `_generate_temporarily`. The question sets are archived and the
    generation record is written. If cells are added or removed although there are submissions, `gradebook` is backed up
    first. The warnings report that backup, and each source file that was not released.
    """
    generated_directory, generated_gradebook = generation
    warnings = _describe_omitted_files(course.get_directory("source", assignment), generated_directory)
    if changes := list_blocked_changes(generated_gradebook, gradebook, assignment):
        backup_path = _back_up_gradebook(course, gradebook, assignment)
        warnings.append(
            f"The gradebook had other cells for '{assignment}' ({_summarize_changes(changes)}). "
            f"It was updated, and its previous content is in {backup_path.name}."
        )
    copy_assignment_definition(generated_gradebook, gradebook, assignment)
    archive_question_sets(course, assignment, generated_directory)
    # The record is written first, so that an interruption after it is detected as an inconsistency.
    with stage_directory(generated_directory, course.get_directory("release", assignment)):
        write_generation_record(course, assignment, gradebook=gradebook, release_directory=generated_directory)
        gradebook.db.commit()
    return warnings


def _refuse_supporting_files(course: Course, source_directory: Path) -> None:
    """Raise CourseError if `source_directory` holds a file that is neither a notebook nor in CourseDirectory.ignore."""
    excluded_patterns = [*course.directory.ignore, "*.ipynb", HIDDEN_NOTEBOOK_PATTERN]
    paths = find_all_files(str(source_directory), excluded_patterns)
    names = sorted(Path(path).relative_to(source_directory).as_posix() for path in paths)
    if names:
        raise CourseError(
            f"Students would also receive {', '.join(names)}. "
            f"Move private files out of {source_directory}, and add --with-files if the rest are meant for them."
        )


def _describe_omitted_files(source_directory: Path, generated_directory: Path) -> list[str]:
    """Return a warning for each file in `source_directory`, except caches, that `generated_directory` lacks."""
    warnings = []
    for path in sorted(source_directory.rglob("*")):
        relative_path = path.relative_to(source_directory)
        is_plain_directory = path.is_dir() and not path.is_symlink()
        is_cache = not CACHE_DIRECTORIES.isdisjoint(relative_path.parts)
        if is_plain_directory or is_cache or (generated_directory / relative_path).exists():
            continue
        if path.is_dir():
            cause = "nbgrader does not follow a symbolic link to a directory"
        elif path.suffix == ".ipynb":
            cause = f"nbgrader generates only the visible notebooks directly in {source_directory.name}"
        else:
            cause = "its path matches CourseDirectory.ignore"
        warnings.append(f"{relative_path.as_posix()} was not released: {cause}.")
    return warnings


def _refuse_changed_cells(course: Course, gradebook: Gradebook, *, assignment: str, changes: list[str]) -> None:
    """Raise CourseError unless `changes` is empty, or is needed to repair an inconsistent gradebook.

    `changes` describes the cells and notebooks that would be added to or removed from `assignment`, which has
    submissions. They are permitted only if `gradebook` is SQLite, so that it can be backed up, and is inconsistent with
    the release of `assignment`, which could not be graded otherwise.
    """
    if not changes:
        return
    definition = read_definition(course, gradebook, assignment)
    is_stale = definition is not None and not definition.is_consistent
    if not is_stale or not _can_back_up(gradebook):
        raise CourseError(
            f"'{assignment}' has submissions, so cells and notebooks cannot be added or removed "
            f"({_summarize_changes(changes)}). Nothing was changed. Undo that edit; the content and points of existing "
            "cells can still be edited, and `questions` in course.toml can drop or add a whole question."
        )


def _summarize_changes(changes: list[str]) -> str:
    """Return the first MAX_LISTED_CHANGES of `changes`, joined by "; ", followed by the count of any others."""
    summary = "; ".join(changes[:MAX_LISTED_CHANGES])
    omitted_count = len(changes) - MAX_LISTED_CHANGES
    return f"{summary}; and {omitted_count} more" if omitted_count > 0 else summary


def _can_back_up(gradebook: Gradebook) -> bool:
    """Return True if `gradebook` is an SQLite database, whose file can be copied."""
    return gradebook.engine.name == "sqlite"


def _back_up_gradebook(course: Course, gradebook: Gradebook, assignment: str) -> Path:
    """Copy the SQLite file of `gradebook` to gradebook-before-TIME-ASSIGNMENT.db in the course's root.

    Return the copy's path. Call it before cells that have grades are added or removed.
    """
    backup_path = find_unused_path(course.root / f"gradebook-before-{datetime.now():%Y-%m-%d-%H%M%S}-{assignment}.db")
    shutil.copy(gradebook.engine.url.database, backup_path)
    return backup_path
