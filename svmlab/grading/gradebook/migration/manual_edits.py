"""Formats 1 and 2 kept manual grades only in the gradebook, or in marks.json while their upload had no owner."""

from pathlib import Path

from svmlab.grading.autograder.submission import compute_directory_digest
from svmlab.grading.gradebook.directories import compute_files_digest
from svmlab.grading.gradebook.migration.formats import StoredManualValue, StoredResult, read_json
from svmlab.grading.gradebook.records import ManualEdit, ManualValue, WorkDigest, WorkScope
from svmlab.grading.gradebook.tables import SubmissionRows

EARLIER_WORK = WorkDigest("earlier", "earlier")  # differs from every real digest
EARLIER_POINTS = -1.0  # differs from every cell's points
POINTS_FLAG_PREFIX = "points:"
MIGRATED_REVISION = 1


def extract_stored_values(rows: SubmissionRows) -> dict[str, StoredManualValue]:
    """Return the non-empty manual grades and comments of `rows` by cell key, as in format 2's marks.json."""
    return {
        key: StoredManualValue(
            manual_score=value.score,
            extra_credit=value.extra_credit,
            manual_comment=value.comment,
            needs_manual_grade=key in rows.grades and rows.grades[key]["needs_manual_grade"],
        )
        for key, value in rows.manual_values.items()
    }


def read_stored_results(records_directory: Path) -> dict[str, StoredResult]:
    """Return the format 1 or 2 grading result in each JSON file of `records_directory`, by notebook name."""
    return {path.stem: read_json(path, StoredResult) for path in records_directory.glob("*.json")}


def compute_work_digest(result: StoredResult, submitted_directory: Path) -> WorkDigest:
    """Return the digests of the files and the answers for which `result` was computed.

    The stored digest of the files included timestamp.txt, so it is computed again from `submitted_directory` if it is
    empty or the files are unchanged.
    """
    is_unchanged = result.files_digest in ("", compute_directory_digest(submitted_directory))
    files_digest = compute_files_digest(submitted_directory) if is_unchanged else result.files_digest
    return WorkDigest(files_digest, result.answers_digest)


def convert_manual_values(
    values: dict[str, StoredManualValue], *, scope: WorkScope, records_directory: Path, submitted_directory: Path
) -> list[ManualEdit]:
    """Return a ManualEdit in `scope` for each non-empty entry of `values`, which are by cell key.

    If the results in `records_directory` flag a value as given to earlier work, or for other points, its edit gets
    `EARLIER_WORK` or `EARLIER_POINTS`, so that it stays flagged.
    """
    results = read_stored_results(records_directory)
    edits = []
    for cell_key, stored in values.items():
        value = ManualValue(stored.manual_score, stored.extra_credit or None, stored.manual_comment or None)
        if not value:
            continue
        notebook, _, grade_id = cell_key.split("/", 2)
        result = results.get(notebook, StoredResult())
        flags = result.flagged_cells if stored.needs_manual_grade else []
        is_outdated = result.outdated_comments.get(grade_id) == value.comment if value.comment else grade_id in flags
        edit = ManualEdit(
            scope=scope,
            cell_key=cell_key,
            value=value,
            work=EARLIER_WORK if is_outdated else compute_work_digest(result, submitted_directory),
            points=EARLIER_POINTS if POINTS_FLAG_PREFIX + grade_id in flags else result.points.get(grade_id),
            revision=MIGRATED_REVISION,
        )
        edits.append(edit)
    return edits
