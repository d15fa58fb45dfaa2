"""An assignment's cells, points and tests, and whether the gradebook and the release agree on them.

Hidden tests are stored only in the gradebook, so a gradebook or a release restored from a backup would change scores
silently. Each generation therefore records digests of both in records/assignments/NAME.json.
"""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from nbgrader.api import Gradebook
from sqlalchemy import text

from svmlab.grading.course import NOTEBOOK_PATTERN, Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.question_sets import has_changed_questions
from svmlab.i18n.language import LANGUAGES
from svmlab.utils.files import write_atomically

RECORD_FORMAT = 3
CACHE_DIRECTORIES = frozenset({".ipynb_checkpoints", "__pycache__"})

_NOTEBOOK_QUERY = text("""
    SELECT notebook.name, notebook.id
    FROM notebook JOIN assignment ON assignment.id = notebook.assignment_id
    WHERE assignment.name = :assignment
    ORDER BY notebook.name
""")
_CELL_QUERY = text("""
    SELECT base_cell.id, base_cell.name, base_cell.type, COALESCE(grade_cells.max_score, task_cells.max_score, 0.0)
    FROM base_cell
    LEFT JOIN grade_cells ON grade_cells.id = base_cell.id
    LEFT JOIN task_cells ON task_cells.id = base_cell.id
    WHERE base_cell.notebook_id = :notebook_id
""")
_SOURCE_QUERY = text("SELECT name, cell_type, locked, source FROM source_cell WHERE notebook_id = :notebook_id")


@dataclass(frozen=True)
class NotebookDefinition:
    """One notebook of an assignment. The dictionaries are keyed by grade id; a task cell is in all three."""

    id: str  # in the gradebook's `notebook` table
    points: dict[str, float]  # in the released notebook's order
    grade_cell_ids: dict[str, str]  # the values of `grade.cell_id`
    comment_cell_ids: dict[str, str]  # the values of `comment.cell_id`


@dataclass(frozen=True)
class AssignmentDefinition:
    """An assignment as the gradebook defines it."""

    name: str
    max_score: float
    digest: str  # of the tests, the points and the released files in every language
    is_consistent: bool  # if False, scores are unreliable until `svmlab assign` has run
    notebooks: dict[str, NotebookDefinition]
    has_changed_questions: bool = False  # questions/ was edited since the release, which is as unreliable


class GenerationRecord(msgspec.Struct, frozen=True):
    """The content of records/assignments/NAME.json: what the last generation wrote."""

    format: int = msgspec.field(name="format")
    gradebook_digest: str = msgspec.field(name="gradebook_digest")
    release_digests: dict[str, str] = msgspec.field(name="release_digests")  # by relative POSIX path


class _RecordHeader(msgspec.Struct):
    format: int


class _CellRole(StrEnum):
    """The values of nbgrader's column `base_cell.type`."""

    GRADE = "GradeCell"
    SOLUTION = "SolutionCell"
    TASK = "TaskCell"


class _CellSpec(NamedTuple):
    grade_id: str
    role: _CellRole
    points: float


@dataclass(frozen=True)
class _StoredNotebook:
    id: str
    cell_ids: dict[_CellSpec, str]
    sources: list[tuple[str, str, bool, str]]


def read_definition(course: Course, gradebook: Gradebook, assignment: str) -> AssignmentDefinition | None:
    """Return the cells and points of `assignment` in `gradebook`, and whether the release is consistent with them.

    The result also holds the maximum score, a digest of the tests, points and released files, and whether questions/
    has changed since the release. Return None if `gradebook` has no notebook of `assignment`. Nothing is written.
    Raises CourseError if a newer svmlab wrote the assignment's record.
    """
    stored_notebooks = _query_notebooks(gradebook, assignment)
    if not stored_notebooks:
        return None

    release_directory = course.get_directory("release", assignment)
    released_cells = {path.stem: _read_cell_specs(path) for path in release_directory.glob(NOTEBOOK_PATTERN)}
    gradebook_digest = _hash_notebooks(stored_notebooks)
    matches_record = _matches_record(get_record_path(course, assignment), gradebook_digest, release_directory)

    notebooks = {}
    for name, stored_notebook in stored_notebooks.items():
        notebooks[name] = _build_notebook_definition(stored_notebook, released_cells.get(name) or [])
    return AssignmentDefinition(
        name=assignment,
        max_score=sum(points for notebook in notebooks.values() for points in notebook.points.values()),
        digest=_hash_json([gradebook_digest, _hash_releases(course, assignment)]),
        is_consistent=matches_record and _matches_release(stored_notebooks, released_cells),
        notebooks=notebooks,
        has_changed_questions=has_changed_questions(course, assignment),
    )


def get_record_path(course: Course, assignment: str) -> Path:
    """Return the path of records/assignments/`assignment`.json, which holds the digests of the last generation."""
    return course.root / "records" / "assignments" / f"{assignment}.json"


def write_generation_record(course: Course, assignment: str, *, gradebook: Gradebook, release_directory: Path) -> None:
    """Write digests of `assignment` in `gradebook`, and of each file in `release_directory`, to its record.

    The record is records/assignments/`assignment`.json, against which `read_definition` checks consistency.
    """
    record = GenerationRecord(
        format=RECORD_FORMAT,
        gradebook_digest=_hash_notebooks(_query_notebooks(gradebook, assignment)),
        release_digests={name: _hash_executed_content(path) for name, path in list_files(release_directory).items()},
    )
    write_atomically(get_record_path(course, assignment), msgspec.json.format(msgspec.json.encode(record)))


def list_files(directory: Path) -> dict[str, Path]:
    """Return the files under `directory` by relative POSIX path, sorted, without Jupyter's and Python's caches."""
    files = {}
    for path in sorted(directory.rglob("*")):
        relative_path = path.relative_to(directory)
        if path.is_file() and CACHE_DIRECTORIES.isdisjoint(relative_path.parts):
            files[relative_path.as_posix()] = path
    return files


def _query_notebooks(gradebook: Gradebook, assignment: str) -> dict[str, _StoredNotebook]:
    """Return the database id, cells and cell sources of each notebook of `assignment`, by name in sorted order."""
    notebooks = {}
    for name, notebook_id in gradebook.db.execute(_NOTEBOOK_QUERY, {"assignment": assignment}).all():
        parameters = {"notebook_id": notebook_id}
        cell_ids = {}
        for cell_id, grade_id, role, points in gradebook.db.execute(_CELL_QUERY, parameters):
            cell_ids[_CellSpec(grade_id, _CellRole(role), float(points))] = cell_id
        sources = []
        for grade_id, cell_type, is_locked, source in gradebook.db.execute(_SOURCE_QUERY, parameters):
            sources.append((grade_id, cell_type, bool(is_locked), source))
        notebooks[name] = _StoredNotebook(notebook_id, cell_ids, sorted(sources))
    return notebooks


def _build_notebook_definition(notebook: _StoredNotebook, released_cells: list[_CellSpec]) -> NotebookDefinition:
    """Return a NotebookDefinition with the database id of `notebook`, and three dictionaries keyed by grade id.

    `points` and `grade_cell_ids` give the maximum score and the database id of each grade cell and task cell.
    `comment_cell_ids` gives the database id of each solution cell and task cell, which are the cells that can have an
    instructor's comment. The entries follow the order of `released_cells`, the cells of the released notebook; a cell
    that is not in that list comes last.
    """
    indices = {cell.grade_id: index for index, cell in enumerate(released_cells)}
    ordered_cells = sorted(notebook.cell_ids, key=lambda cell: (indices.get(cell.grade_id, len(released_cells)), cell))
    graded_cells = [cell for cell in ordered_cells if cell.role != _CellRole.SOLUTION]
    commented_cells = [cell for cell in ordered_cells if cell.role != _CellRole.GRADE]
    return NotebookDefinition(
        id=notebook.id,
        points={cell.grade_id: cell.points for cell in graded_cells},
        grade_cell_ids={cell.grade_id: notebook.cell_ids[cell] for cell in graded_cells},
        comment_cell_ids={cell.grade_id: notebook.cell_ids[cell] for cell in commented_cells},
    )


def _read_cell_specs(notebook_path: Path) -> list[_CellSpec] | None:
    """Return (grade id, role, points) for each grade, task and solution role of the notebook's cells, in order.

    A cell with two roles has two entries, and a solution entry has 0 points. Return None if the notebook at
    `notebook_path` is unreadable or malformed.
    """
    specs = []
    try:
        for cell in msgspec.json.decode(notebook_path.read_bytes())["cells"]:
            metadata = cell["metadata"].get("nbgrader", {})
            if metadata.get("grade"):
                specs.append(_CellSpec(metadata["grade_id"], _CellRole.GRADE, float(metadata["points"])))
            if metadata.get("task"):
                specs.append(_CellSpec(metadata["grade_id"], _CellRole.TASK, float(metadata["points"])))
            if metadata.get("solution"):
                specs.append(_CellSpec(metadata["grade_id"], _CellRole.SOLUTION, 0.0))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return specs


def _matches_release(notebooks: dict[str, _StoredNotebook], released_cells: dict[str, list[_CellSpec] | None]) -> bool:
    """Return True if the gradebook's `notebooks` and the release have the same notebooks, cells and points.

    `released_cells` is keyed by notebook name, with None for an unreadable notebook. A released notebook that the
    gradebook lacks is ignored if it has no nbgrader cells or is unreadable.
    """
    for name, notebook in notebooks.items():
        cells = released_cells.get(name)
        if cells is None or sorted(cells) != sorted(notebook.cell_ids):
            return False
    return not any(cells for name, cells in released_cells.items() if name not in notebooks)


def _matches_record(record_path: Path, gradebook_digest: str, release_directory: Path) -> bool:
    """Return True if there is no record, or if `gradebook_digest` and each recorded release file match it.

    Files that the record does not list are ignored, and a damaged record gives False. Raises CourseError if a newer
    svmlab wrote the record.
    """
    if not record_path.exists():
        return True
    content = record_path.read_bytes()
    try:
        if msgspec.json.decode(content, type=_RecordHeader).format > RECORD_FORMAT:
            raise CourseError(f"{record_path} was written by a newer svmlab; upgrade this installation.")
        record = msgspec.json.decode(content, type=GenerationRecord)
    except msgspec.DecodeError:
        return False
    if record.gradebook_digest != gradebook_digest:
        return False
    return all(
        _hash_executed_content(release_directory / name) == digest for name, digest in record.release_digests.items()
    )


def _hash_executed_content(path: Path) -> str:
    """Return a digest of the part of the released file `path` that the tests depend on, or "" if it is unreadable.

    For a notebook, the digest covers only the code outside the solution cells, so previewing and saving the notebook
    does not change it. For any other file, it covers the whole content.
    """
    try:
        if path.suffix != ".ipynb":
            return _hash_file(path)
        sources = []
        for cell in msgspec.json.decode(path.read_bytes())["cells"]:
            source = "".join(cell["source"])
            is_solution = cell["metadata"].get("nbgrader", {}).get("solution")
            if cell["cell_type"] == "code" and source and not is_solution:
                sources.append(source)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return ""
    return _hash_json(sources)


def _hash_releases(course: Course, assignment: str) -> dict[str, dict[str, str]]:
    """Return the SHA-256 of each released file of `assignment` and of its versions in the other languages.

    The result is keyed by assignment name, and then by POSIX path relative to its release directory.
    """
    base_name = get_base_name(assignment)
    digests = {}
    for name in sorted({assignment, *(f"{base_name}_{language}" for language in LANGUAGES)}):
        files = list_files(course.get_directory("release", name))
        digests[name] = {relative_path: _hash_file(path) for relative_path, path in files.items()}
    return digests


def _hash_notebooks(notebooks: dict[str, _StoredNotebook]) -> str:
    """Return a digest of the cells, points and sources. It omits database ids, which differ between gradebooks."""
    return _hash_json([[name, sorted(notebook.cell_ids), notebook.sources] for name, notebook in notebooks.items()])


def _hash_file(path: Path) -> str:
    """Return the hexadecimal SHA-256 of the content of the file at `path`."""
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _hash_json(value: Any) -> str:
    """Return the hexadecimal SHA-256 of the JSON encoding of `value`."""
    return sha256(msgspec.json.encode(value)).hexdigest()
