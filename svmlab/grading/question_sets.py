"""The question set of a released notebook: its tasks, and the files in questions/ that define them.

A notebook that differs from the built-in one carries a stamp, which identifies its question set and its course.
records/.questions/ keeps a copy of each stamped set, so that work done on an earlier one can be compared with the
current one. Importing this is cheap.
"""

import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from svmlab.grading.course import NOTEBOOK_PATTERN, Course, get_base_name
from svmlab.grading.course_questions import get_questions_directory
from svmlab.material.course_material import QUESTIONS_DIRECTORY, TaskKey
from svmlab.questions.source_files import hash_files, list_dependency_files
from svmlab.questions.stamps import list_called_numbers
from svmlab.utils.files import write_atomically

STAMP_LENGTH = 12  # in hexadecimal digits
METADATA_KEY = "question_set"  # in a released notebook's `metadata.svmlab`
TASKS_FILE = "tasks.json"
TASK_CELL_ID = re.compile(r"q(\d{1,9})([a-z])-(?:task|answer|check)")
_TASK_CALL = re.compile(r"""^q(\d{1,9})\.(?:show|check)\(\s*["']([a-z])["']\s*\)""", re.MULTILINE)


class QuestionSet(msgspec.Struct, frozen=True):
    """The value of METADATA_KEY. The defaults describe a notebook without a stamp."""

    stamp: str = ""
    files_digest: str = ""  # of the files in questions/ that the notebook's questions use
    # False if the source is adapted in course.toml or questions/. A notebook that was only edited in solutions/ may
    # have been released without a stamp by an earlier svmlab.
    accepts_unstamped: bool = True


@dataclass(frozen=True)
class ArchivedSet:
    """A question set as it was released."""

    tasks: set[TaskKey]
    search_path: Path | None  # None if all its questions were built in


def get_question_set(notebook_metadata: Mapping[str, Any]) -> QuestionSet:
    """Return the QuestionSet in a released notebook's metadata, or a default one, whose stamp is "", if it has none.

    A QuestionSet holds the stamp (a digest that identifies the notebook's tasks, question files and course), a digest
    of those files alone, and whether work without a stamp is accepted. Raises msgspec.ValidationError if the entry is
    malformed. Callers must not pass a student's metadata.
    """
    return msgspec.convert(notebook_metadata.get("svmlab", {}).get(METADATA_KEY, {}), QuestionSet)


def find_tasks(*, identifiers: Iterable[str], code: str) -> set[TaskKey]:
    """Return the (question number, letter) of each task that `identifiers` or `code` refers to.

    `identifiers` are cell ids and grade ids, such as q1a-answer. In `code`, a line that starts with a call such as
    `q1.show("a")` or `q1.check("a")` counts.
    """
    matches = [*filter(None, map(TASK_CELL_ID.fullmatch, identifiers)), *_TASK_CALL.finditer(code)]
    return {(int(match[1]), match[2]) for match in matches}


def list_question_numbers(cells: list[dict[str, Any]]) -> list[int]:
    """Return the sorted, distinct numbers of the questions that a source or released notebook with `cells` uses."""
    numbers = {number for number, _ in find_instructor_tasks(cells)}
    return sorted(numbers.union(list_called_numbers(_join_instructor_code(cells))))


def find_instructor_tasks(cells: list[dict[str, Any]]) -> set[TaskKey]:
    """Return the (question number, letter) of each task in `cells`, the cells of a source or released notebook.

    The tasks in the cells' svmlab metadata are always included. If the code outside the solution cells calls
    `svmlab.question`, the result also includes the tasks that this code shows or checks, and those that the cells'
    grade ids name.
    """
    declarations = [cell["metadata"].get("svmlab", {}) for cell in cells]
    tasks = {(each["question"], each["task"]) for each in declarations if "question" in each}
    code = _join_instructor_code(cells)
    if not list_called_numbers(code):
        return tasks
    grade_ids = [cell["metadata"].get("nbgrader", {}).get("grade_id", "") for cell in cells]
    return tasks | find_tasks(identifiers=grade_ids, code=code)


def compute_files_digest(course: Course, numbers: list[int]) -> str:
    """Return a digest of the files in questions/ that the questions `numbers` use, or "" if they use none."""
    directory = get_questions_directory(course)
    return hash_files(directory, list_dependency_files(directory, numbers))


def compute_stamp(course: Course, tasks: set[TaskKey], files_digest: str) -> str:
    """Return the stamp that identifies a question set and its course: a truncated HMAC of `tasks` and `files_digest`.

    It has STAMP_LENGTH hexadecimal digits, and is keyed by the course's secret, which it does not reveal. The secret's
    file is created if absent.
    """
    message = msgspec.json.encode([METADATA_KEY, sorted(tasks), files_digest])
    return hmac.new(course.secret.encode(), message, "sha256").hexdigest()[:STAMP_LENGTH]


def has_changed_questions(course: Course, assignment: str) -> bool:
    """Return True if a file in questions/ that a released notebook of `assignment` uses changed after the release.

    A released notebook or a question module that cannot be parsed during the comparison also gives True.
    """
    has_own_questions = get_questions_directory(course).is_dir()
    for path in course.get_directory("release", assignment).glob(NOTEBOOK_PATTERN):
        content = path.read_bytes()
        if not has_own_questions and METADATA_KEY.encode() not in content:
            continue
        try:
            notebook = msgspec.json.decode(content)
            numbers = list_question_numbers(notebook["cells"])
            released_digest = get_question_set(notebook["metadata"]).files_digest
            if released_digest != compute_files_digest(course, numbers):
                return True
        except (SyntaxError, ValueError, LookupError, TypeError, AttributeError):  # of a module, or of the notebook
            return True
    return False


def archive_question_sets(course: Course, assignment: str, release_directory: Path) -> None:
    """Copy the question files and the task list of each stamped notebook in `release_directory` to the archive.

    The archive is records/.questions/BASE_NAME/STAMP/, where the stamp identifies the notebook's question set. A stamp
    that is already archived is skipped. `release_directory` must have just been generated from questions/.
    """
    source_directory = get_questions_directory(course)
    for path in release_directory.glob(NOTEBOOK_PATTERN):
        notebook = msgspec.json.decode(path.read_bytes())
        stamp = get_question_set(notebook["metadata"]).stamp
        if not stamp or read_archived_set(course, assignment, stamp):
            continue
        directory = _get_archive_directory(course, assignment) / stamp
        for file in list_dependency_files(source_directory, list_question_numbers(notebook["cells"])):
            write_atomically(directory / QUESTIONS_DIRECTORY / file.relative_to(source_directory), file.read_bytes())
        # This file is written last, since it marks the copy as complete.
        write_atomically(directory / TASKS_FILE, msgspec.json.encode(sorted(find_instructor_tasks(notebook["cells"]))))


def list_archived_stamps(course: Course, assignment: str) -> list[str]:
    """Return the sorted stamps that identify the fully archived question sets of `assignment`, in any language."""
    return sorted(file.parent.name for file in _get_archive_directory(course, assignment).glob(f"*/{TASKS_FILE}"))


def read_archived_set(course: Course, assignment: str, stamp: str) -> ArchivedSet | None:
    """Return the tasks and the questions directory of the archived question set that `stamp` identifies.

    The directory, `search_path`, is None if all the questions were built in. Return None if `assignment` has never been
    released with `stamp`, in any language.
    """
    if stamp not in list_archived_stamps(course, assignment):
        return None
    directory = _get_archive_directory(course, assignment) / stamp
    tasks = msgspec.json.decode((directory / TASKS_FILE).read_bytes(), type=set[tuple[int, str]])
    search_path = directory / QUESTIONS_DIRECTORY
    return ArchivedSet(tasks, search_path if search_path.is_dir() else None)


def _get_archive_directory(course: Course, assignment: str) -> Path:
    """Return records/.questions/BASE_NAME in the course, which all the languages of `assignment` share."""
    return course.root / "records" / ".questions" / get_base_name(assignment)


def _join_instructor_code(cells: list[dict[str, Any]]) -> str:
    """Return the code outside the solution cells, which is the same in a source notebook and in its release."""
    code_cells = [cell for cell in cells if cell["cell_type"] == "code"]
    sources = [cell["source"] for cell in code_cells if not cell["metadata"].get("nbgrader", {}).get("solution")]
    return "\n".join(map("".join, sources))
