"""Autograded results, as cache entries. Each is keyed by all that it depends on, and every read checks the key."""

from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from svmlab.grading.autograder.result import GradedSubmission, NotebookResult
from svmlab.grading.course import Course
from svmlab.grading.gradebook.records import FORMAT
from svmlab.utils.files import write_atomically


class Staleness(Enum):
    """Why a submission has no usable result."""

    NOT_GRADED = auto()
    ASSIGNMENT_CHANGED = auto()
    GRADER_CHANGED = auto()
    ASSIGNMENT_INCONSISTENT = auto()
    QUESTIONS_CHANGED = auto()


class CacheKey(Struct, frozen=True, kw_only=True):
    student_id: str  # it picks the variant if the notebook names none
    files: str
    assignment: str  # the definition, the limits, the course's secret, and its own material and question sets
    grader: str


class CacheEntry(Struct, kw_only=True):
    format: int = FORMAT
    key: CacheKey
    is_confined: bool
    notebook_digest: str  # of the notebook in autograded/, from which feedback is rendered
    result: NotebookResult


@dataclass(frozen=True)
class CachedSubmission:
    entries: list[CacheEntry] = field(default_factory=list)  # one for each notebook; none if stale
    staleness: Staleness | None = None


def read_cached_submission(course: Course, assignment: str, notebooks: list[str], key: CacheKey) -> CachedSubmission:
    """Return a CachedSubmission with the cache entry of each of `notebooks`, for the student in `key`.

    If any entry is unusable, the result has no entries, and its `staleness` gives the cause. An entry is unusable if it
    is missing, damaged or has another key, or if its notebook in autograded/ is missing or has changed.
    """
    entries = []
    for notebook in notebooks:
        try:
            content = _get_entry_path(course, assignment, key.student_id, notebook).read_bytes()
            notebook_content = get_notebook_path(course, assignment, key.student_id, notebook).read_bytes()
            entry = msgspec.json.decode(content, type=CacheEntry)
        except msgspec.ValidationError:  # an entry of another format
            return CachedSubmission(staleness=Staleness.GRADER_CHANGED)
        except (FileNotFoundError, msgspec.DecodeError):
            return CachedSubmission(staleness=Staleness.NOT_GRADED)
        is_same_work = (entry.key.student_id, entry.key.files) == (key.student_id, key.files)
        if not is_same_work or entry.notebook_digest != sha256(notebook_content).hexdigest():
            return CachedSubmission(staleness=Staleness.NOT_GRADED)
        if entry.key.grader != key.grader:
            return CachedSubmission(staleness=Staleness.GRADER_CHANGED)
        if entry.key.assignment != key.assignment:
            return CachedSubmission(staleness=Staleness.ASSIGNMENT_CHANGED)
        entries.append(entry)
    return CachedSubmission(entries)


def write_cached_submission(course: Course, graded: GradedSubmission, key: CacheKey, *, is_confined: bool) -> None:
    """Write each notebook of `graded` to autograded/, and its result with `key` to a cache entry in records/.

    `is_confined` records whether the student's code ran in the sandbox.
    """
    for result, notebook_text in graded.notebooks:
        content = notebook_text.encode()
        entry = CacheEntry(key=key, is_confined=is_confined, notebook_digest=sha256(content).hexdigest(), result=result)
        write_atomically(get_notebook_path(course, graded.assignment, graded.student_id, result.notebook), content)
        entry_path = _get_entry_path(course, graded.assignment, graded.student_id, result.notebook)
        write_atomically(entry_path, msgspec.json.encode(entry))


def get_notebook_path(course: Course, assignment: str, student_id: str, notebook: str) -> Path:
    """Return the path of the student's notebook in autograded/. `notebook` is its name without ".ipynb"."""
    return course.get_directory("autograded", assignment, student_id) / f"{notebook}.ipynb"


def _get_entry_path(course: Course, assignment: str, student_id: str, notebook: str) -> Path:
    """Return the path of the JSON file in records/ that caches the student's result for `notebook`."""
    return course.get_directory("records", assignment, student_id) / f"{notebook}.json"
