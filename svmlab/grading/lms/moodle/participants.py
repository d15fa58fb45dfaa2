"""Finds each returned student's own row in a grading worksheet."""

from collections import Counter
from dataclasses import dataclass

from svmlab.grading.lms.interface import LmsTable, ReturnItem, ReturnRequest, WorksheetRow
from svmlab.grading.lms.worksheet import find_upload_rows, parse_worksheet, require_worksheet_for
from svmlab.grading.roster.students import Roster


@dataclass(frozen=True)
class Participants:
    rows: list[WorksheetRow]
    matches: list[tuple[ReturnItem, WorksheetRow]]
    unmatched_items: list[ReturnItem]


@dataclass(frozen=True)
class RowCandidates:
    """The keys of the students who have a row's identifiers, and of those who have its name."""

    row: WorksheetRow
    by_identifier: set[str]
    by_name: set[str]


def match_participants(request: ReturnRequest, worksheet: LmsTable) -> Participants:
    """Pair each of `request.items` with its student's row in Moodle's grading `worksheet`.

    Return all the parsed rows, the (item, row) pairs, and the unmatched items. An item is unmatched if no single row is
    its student's, or another item has the same row. Raise CourseError if `worksheet` cannot be parsed, or lists fewer
    than half of the items' numbered uploads.
    """
    rows = parse_worksheet(worksheet)
    origins = {item.origin for item in request.items if item.origin and item.origin.number}
    require_worksheet_for(worksheet, origins)

    candidates = {row.number: _find_candidates(row, request.roster) for row in rows}
    own_rows = [_find_own_row(item, rows, candidates) for item in request.items]
    item_counts = Counter(own_rows)
    participants = Participants(rows, [], [])
    for item, row in zip(request.items, own_rows, strict=True):
        if row is not None and item_counts[row] == 1:
            participants.matches.append((item, row))
        else:
            participants.unmatched_items.append(item)
    return participants


def _find_candidates(row: WorksheetRow, roster: Roster) -> RowCandidates:
    """Return `row` with the keys of the students in `roster` who have one of its identifiers, and who have its name."""
    by_identifier = {student.key for identifier in row.identifiers for student in roster.find_by_identifier(identifier)}
    return RowCandidates(row, by_identifier, {student.key for student in roster.find_by_name(row.name)})


def _find_own_row(
    item: ReturnItem, rows: list[WorksheetRow], candidates: dict[str, RowCandidates]
) -> WorksheetRow | None:
    """Return the worksheet row of the student of `item`, or None if no single row is certainly theirs.

    Match by identifier, then by the upload's number, then by name. The upload may be from another student's account, so
    its row is skipped if it indicates someone else. `candidates` is keyed by participant number.
    """
    keys = {item.student.key}
    if identified_rows := [entry.row for entry in candidates.values() if entry.by_identifier == keys]:
        return identified_rows[0] if len(identified_rows) == 1 else None

    named_rows = [entry.row for entry in candidates.values() if entry.by_name == keys]
    upload_rows = find_upload_rows(rows, item.origin) if item.origin else []
    if item.participant_number:
        upload_rows = [row for row in upload_rows if row.number == item.participant_number]
    if len(upload_rows) == 1:
        uploader = candidates[upload_rows[0].number]
        is_another_student = uploader.by_identifier or (uploader.by_name - keys and named_rows)
        if not is_another_student:
            return uploader.row
    elif upload_rows:
        named_rows = [row for row in named_rows if row in upload_rows]
    named_rows = [row for row in named_rows if not candidates[row.number].by_identifier]
    return named_rows[0] if len(named_rows) == 1 else None
