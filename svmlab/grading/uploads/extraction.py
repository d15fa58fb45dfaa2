"""Extracts one uploader's files from the LMS's zip, and describes them as a version."""

import json
import lzma
import zlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from svmlab.grading.autograder.notes import render_note
from svmlab.grading.autograder.submission import MAX_BYTES, RECEIPT_FILES, Submission, read_submission
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.lms.interface import ArchiveSubmission
from svmlab.grading.lms.plain_files import may_hold_notebook
from svmlab.grading.uploads.records import Observation, UploadVersion
from svmlab.questions.student_ids import find_student_ids, normalize_student_id

FORMAT_1_LATE_FILE = "marked_late.txt"  # stood for Canvas's LATE flag
RESERVED_FILE_NAMES = (*RECEIPT_FILES, FORMAT_1_LATE_FILE)
MIN_ARCHIVE_YEAR = 2000  # a tool that sets no date writes 1980
READ_ERRORS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class ExtractedSubmission:
    entry: ArchiveSubmission
    directory: Path  # temporary
    version: UploadVersion  # with no id or directory name yet
    other_assignment: str  # the base name of the assignment whose notebook it holds, if that is not the expected one
    omitted_files: list[str]  # a message for each omitted file that is not the student's work


class AssignmentClassifier:
    """Finds which assignment a notebook was released as, by the number of cells that they share."""

    def __init__(self, course: Course, expected_assignments: list[str]) -> None:
        """Read the released cells of every assignment of `course`.

        `expected_assignments` names the language variants of the one assignment that is being collected.
        """
        self.expected_assignments = expected_assignments
        self.base_name = get_base_name(expected_assignments[0])
        self.released_cells = {name: _read_released_cells(course, name) for name in course.list_assignments()}

    def classify_submission(self, submission: Submission) -> tuple[str, str]:
        """Return (assignment, other_base_name), by comparing the cells of `submission` with the released notebooks.

        `assignment` is the one of `expected_assignments` that shares the most cells. `other_base_name` is "" unless a
        different assignment shares more than 2n + 1 cells, where n is the best count among the expected assignment's
        language variants. It is then that assignment's name without a language.
        """
        cells = {cell.source for notebook in submission.notebooks.values() for cell in notebook}
        shared_counts = {name: len(cells & released) for name, released in self.released_cells.items()}
        expected_count = max(count for name, count in shared_counts.items() if get_base_name(name) == self.base_name)
        best_match = max(shared_counts, key=shared_counts.__getitem__)
        is_other = shared_counts[best_match] > 2 * expected_count + 1  # all assignments share their first cells
        assignment = max(self.expected_assignments, key=shared_counts.__getitem__)
        return assignment, get_base_name(best_match) if is_other else ""


def extract_submission(
    archive: ZipFile, entry: ArchiveSubmission, *, directory: Path, classifier: AssignmentClassifier, revision: int
) -> ExtractedSubmission:
    """Write the files of `entry` from `archive` to the new `directory`, and return them described as a version.

    The version has one observation, at `revision`, and no id or directory name yet. Its `damage` says if a notebook is
    missing, omitted or another assignment's; these raise no error.
    """
    omitted = _extract_files(archive, entry, directory)
    submission = read_submission(directory)
    assignment, other_assignment = classifier.classify_submission(submission)
    damage = [omitted.pop(name) for name in list(omitted) if ".ipynb" in name.lower() or not submission.notebooks]
    if not submission.notebooks:
        damage += map(render_note, submission.unreadable_files.values())
        damage = damage or ["it holds no notebook"]
    elif other_assignment:
        damage.append(f"it holds the notebook of '{other_assignment}'")
    work_name = min(entry.entries, key=lambda name: (name not in submission.notebooks, not may_hold_notebook(name)))
    entry_date = max(filter(None, map(_get_entry_date, entry.entries.values())), default=None)
    version = UploadVersion(
        id="",
        directory_name="",
        assignment=assignment,
        fingerprint=sorted(f"{name} {info.CRC} {info.file_size}" for name, info in entry.entries.items()),
        typed_ids=find_typed_ids(submission),
        damage="; ".join(damage),
        entry_name=entry.entry_names[work_name],
        attachment_id=entry.attachment_id,
        observations=[Observation(revision, entry_date, entry.is_late)],
    )
    return ExtractedSubmission(
        entry,
        directory=directory,
        version=version,
        other_assignment=other_assignment,
        omitted_files=list(omitted.values()),
    )


def find_typed_ids(submission: Submission) -> list[str]:
    """Return the sorted, distinct, normalized student ids that are typed in the code cells of `submission`."""
    code = (cell.source for cells in submission.notebooks.values() for cell in cells if cell.cell_type == "code")
    return sorted(
        {normalize_student_id(typed_id) for source in code for typed_id in find_student_ids(source) if typed_id} - {""}
    )


def _read_released_cells(course: Course, assignment: str) -> set[str]:
    """Return the source text of every cell in the released notebooks of `assignment`."""
    files = course.get_directory("release", assignment).glob("*.ipynb")
    return {"".join(cell["source"]) for file in files for cell in json.loads(file.read_bytes())["cells"]}


def _extract_files(archive: ZipFile, entry: ArchiveSubmission, directory: Path) -> dict[str, str]:
    """Create `directory`, and write the files of `entry` to it, notebooks and zips first, up to `MAX_BYTES` in all.

    Return a message, by file name, for each file that was omitted as too large or damaged.
    """
    directory.mkdir(parents=True)
    remaining_bytes = MAX_BYTES
    omitted = {}
    by_priority = sorted(entry.entries.items(), key=lambda item: (not may_hold_notebook(item[0]), item[1].file_size))
    for name, info in by_priority:
        if info.file_size > remaining_bytes:
            omitted[name] = f"left out {name}: the upload would be larger than {MAX_BYTES // 10**6} MB"
            continue
        try:
            with archive.open(info) as stream:
                content = stream.read(info.file_size + 1)
        except READ_ERRORS as error:
            omitted[name] = f"left out {name}: it is damaged in the zip file ({error})"
            continue
        (directory / name).write_bytes(content)
        remaining_bytes -= len(content)
    return omitted


def _get_entry_date(info: ZipInfo) -> datetime | None:
    """Return the naive modification time of a zip entry, or None if it is invalid or before `MIN_ARCHIVE_YEAR`."""
    try:
        date = datetime(*info.date_time)
    except ValueError:  # some tools write zeros
        return None
    return date if date.year >= MIN_ARCHIVE_YEAR else None
