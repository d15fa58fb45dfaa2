"""Turns what people have edited in submitted/ and in nbgrader's tables into inputs, in memory."""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from msgspec import structs

from svmlab.grading.course import Course
from svmlab.grading.gradebook.directories import Origin, SubmittedDirectory
from svmlab.grading.gradebook.edits import EditIndex
from svmlab.grading.gradebook.records import (
    DIRECTORY_SOURCE_PREFIX,
    Baseline,
    ClassRecords,
    Deadline,
    Extension,
    FilesEdit,
    ManualEdit,
    ManualValue,
    ProjectedSubmission,
    TimestampEdit,
    WorkDigest,
    WorkScope,
)
from svmlab.grading.gradebook.tables import SubmissionRows, TableSnapshot
from svmlab.grading.roster.references import StudentReference, create_reference, resolve_reference
from svmlab.grading.roster.students import Roster, Student
from svmlab.grading.roster.updates import generate_key
from svmlab.grading.uploads.records import Upload

EDIT_DIGEST_LENGTH = 12


def create_directory_scope(roster: Roster, assignment: str, student_id: str) -> WorkScope:
    """Return the scope that identifies submitted/`student_id`/`assignment` as work that is not a copy of an upload."""
    student = roster.resolve_id(student_id)
    return WorkScope(
        source=f"{DIRECTORY_SOURCE_PREFIX}{assignment}/{student_id}",
        assignment=assignment,
        student=StudentReference(student.key, student_id, student.name),
        is_sole_owner=True,
    )


def read_back_directories(
    course: Course, records: ClassRecords, directories: list[SubmittedDirectory]
) -> tuple[list[SubmittedDirectory], dict[Path, Path]]:
    """Append to `records` the instructor's changes to the files and timestamps of uploads' copies in submitted/.

    Return a list and a dict. The list is a copy of `directories` in which each `origin` that `records` does not confirm
    is None, so that the directory counts as the instructor's own and not as a copy of an upload. The dict maps each
    destination in uploads/ to the directory in submitted/ that must still be copied there. No file is written.
    """
    roster = Roster(records.students)
    uploads = {upload.id: upload for upload in records.uploads}
    checked_directories = []
    pending_copies = {}
    for directory in directories:
        origin = directory.origin
        upload = uploads.get(origin.scope.source) if origin else None
        if origin is None or upload is None or all(version.id != origin.version_id for version in upload.versions):
            checked_directories.append(replace(directory, origin=None))
            continue
        edit_name = f"edited-{directory.files_digest[:EDIT_DIGEST_LENGTH]}"
        edit_path = upload.get_directory(course) / edit_name
        is_edited = directory.files_digest != origin.files_digest
        owners = {resolve_reference(roster, owner).key for owner in upload.reported_owners}
        if resolve_reference(roster, origin.scope.student).key not in owners:
            is_stored = not is_edited or edit_path.exists()
            checked_directories.append(directory if is_stored else replace(directory, origin=None))
            continue
        checked_directories.append(directory)
        if is_edited or not _is_version_stored(course, upload, origin):
            _append_new(records.files_edits, FilesEdit(origin.scope, origin.version_id, edit_name))
            if not edit_path.exists():
                pending_copies[edit_path] = course.get_directory(
                    "submitted", directory.assignment, directory.student_id
                )
        if directory.timestamp_text != origin.timestamp_text:
            _append_new(
                records.timestamp_edits, TimestampEdit(origin.scope, origin.version_id, directory.timestamp_text)
            )
    return checked_directories, pending_copies


def _is_version_stored(course: Course, upload: Upload, origin: Origin) -> bool:
    """Return True if uploads/ has the directory of the version of `upload` that `origin` names."""
    version = next(version for version in upload.versions if version.id == origin.version_id)
    return (upload.get_directory(course) / version.directory_name).is_dir()


def _append_new[Edit: (FilesEdit, TimestampEdit)](edits: list[Edit], new_edit: Edit) -> None:
    """Append `new_edit` to `edits`, unless it equals the last edit there with the same `scope.source`.

    An interrupted command causes such a repetition.
    """
    last_edit = next((edit for edit in reversed(edits) if edit.scope.source == new_edit.scope.source), None)
    if new_edit != last_edit:
        edits.append(new_edit)


def read_back_tables(
    records: ClassRecords, tables: TableSnapshot, *, baseline: Baseline, directories: list[SubmittedDirectory]
) -> None:
    """Update `records` in memory with each difference between nbgrader's `tables` and `baseline`.

    `baseline` is what svmlab last wrote to the tables. The differences cover students, due dates, extensions, manual
    grades and comments. `directories` are those in submitted/; if one has been renamed, its manual grades move to the
    new name.
    """
    _read_back_students(records, tables, baseline=baseline, directories=directories)
    _read_back_due_dates(records, tables, baseline)
    roster = Roster(records.students)
    recorded_edits = EditIndex(list(records.manual_edits), roster)
    directories_by_key = {(directory.assignment, directory.student_id): directory for directory in directories}
    for key, rows in tables.submissions.items():
        directory = directories_by_key.get(key)
        projected = baseline.submissions.get(rows.row["id"])
        if projected is None:  # nbgrader's API has added the row
            origin = directory.origin if directory else None
            projected = ProjectedSubmission(origin.scope if origin else create_directory_scope(roster, *key))
        _read_back_extension(records, rows, projected=projected, tables=tables)
        records.manual_edits += _find_manual_edits(
            rows,
            projected=projected,
            baseline=baseline,
            recorded={edit.cell_key: edit for edit in recorded_edits.find_edits(projected.scope)},
            default_work=WorkDigest(directory.files_digest if directory else "", ""),
            revision=records.next_revision,
        )
    _move_manual_edits(records, baseline, directories)


def _move_manual_edits(records: ClassRecords, baseline: Baseline, directories: list[SubmittedDirectory]) -> None:
    """Move the manual grades and comments of each renamed directory in submitted/ to its new name.

    Copies of uploads are ignored. For each value that was given to the directory's current files, two edits are
    appended to `records.manual_edits`: one clears it in the old scope, and one sets it in the new scope.
    """
    roster = Roster(records.students)
    recorded_edits = EditIndex(list(records.manual_edits), roster)
    cleared_edits = []
    moved_edits = []
    for files_digest, old_scope, new_scope in _find_renamed_directories(roster, baseline, directories):
        last_edits = {edit.cell_key: edit for edit in recorded_edits.find_edits(old_scope)}
        for edit in last_edits.values():
            # The baseline shows the rename until the work is graded again, so no edit may qualify twice.
            if edit.value and edit.work.files == files_digest:
                new_edit = structs.replace(edit, revision=records.next_revision)
                cleared_edits.append(structs.replace(new_edit, value=ManualValue(), replaced_value=None))
                replaced_value = edit.replaced_value or None  # empty if an interrupted command has cleared this edit
                moved_edits.append(structs.replace(new_edit, scope=new_scope, replaced_value=replaced_value))
    records.manual_edits += cleared_edits + moved_edits


def _find_renamed_directories(
    roster: Roster, baseline: Baseline, directories: list[SubmittedDirectory]
) -> list[tuple[str, WorkScope, WorkScope]]:
    """Return (files digest, old scope, new scope) for each directory in submitted/ that was renamed since `baseline`.

    A rename is detected if, within one assignment, the same files have left exactly one directory and appeared in
    exactly one other of `directories`. Copies of uploads are ignored.
    """
    old_scopes: dict[tuple[str, str], dict[str, WorkScope]] = defaultdict(dict)  # by assignment, digest and source
    new_scopes: dict[tuple[str, str], dict[str, WorkScope]] = defaultdict(dict)
    for projected in baseline.submissions.values():
        if projected.scope.source.startswith(DIRECTORY_SOURCE_PREFIX):
            for work in projected.work.values():
                old_scopes[projected.scope.assignment, work.files][projected.scope.source] = projected.scope
    for directory in directories:
        if directory.origin is None:
            scope = create_directory_scope(roster, directory.assignment, directory.student_id)
            new_scopes[directory.assignment, directory.files_digest][scope.source] = scope
    renames = []
    for key, scopes in old_scopes.items():
        removed = [scope for source, scope in scopes.items() if source not in new_scopes[key]]
        added = [scope for source, scope in new_scopes[key].items() if source not in scopes]
        if len(removed) == 1 and len(added) == 1:
            _, files_digest = key
            renames.append((files_digest, removed[0], added[0]))
    return renames


def _read_back_students(
    records: ClassRecords, tables: TableSnapshot, *, baseline: Baseline, directories: list[SubmittedDirectory]
) -> None:
    """Update `records.students` with the rows of nbgrader's student table that differ from `baseline`.

    A new row enrols a student, unless it has no details and belongs to a submitter. A changed row updates the student's
    details, and a deleted row marks the student as dropped.
    """
    roster = Roster(records.students)
    submitter_ids = {directory.student_id for directory in directories}
    submitter_ids |= {student_id for _, student_id in tables.submissions}
    people = {student.key: student for student in records.students}
    for student_id, details in tables.students.items():
        if details == baseline.students.get(student_id):
            continue
        values = structs.asdict(details)
        student = roster.resolve_key(baseline.student_keys.get(student_id, "")) or roster.find_student(student_id)
        is_enrolment = any(values.values()) or student_id not in submitter_ids  # nbgrader adds a row for any submitter
        if student is None and is_enrolment:
            student = Student(key=generate_key(), id=student_id, **values)
            people[student.key] = student
        elif student and student_id in baseline.student_keys:
            people[student.key] = structs.replace(student, **values)
        elif student and is_enrolment and tables.baseline:
            given_values = {name: value for name, value in values.items() if value}
            people[student.key] = structs.replace(student, is_dropped=False, **given_values)
    for student_id, key in baseline.student_keys.items():
        if student_id not in tables.students and (student := roster.resolve_key(key)):
            people[student.key] = structs.replace(student, is_dropped=True)
    records.students = list(people.values())


def _read_back_due_dates(records: ClassRecords, tables: TableSnapshot, baseline: Baseline) -> None:
    """Copy to `records.deadlines` each due date in `tables` that differs from `baseline` or is not recorded yet."""
    for assignment, row in tables.assignments.items():
        is_edited = row.id in baseline.due_dates and row.due_at != baseline.due_dates[row.id]
        is_new = row.due_at is not None and assignment not in records.deadlines
        if is_edited or is_new:
            records.deadlines.setdefault(assignment, Deadline()).due_at = row.due_at


def _read_back_extension(
    records: ClassRecords, rows: SubmissionRows, *, projected: ProjectedSubmission, tables: TableSnapshot
) -> None:
    """Append an extension to `records` if the one in `rows` differs from `projected`, which svmlab last wrote.

    An extension of 0 seconds is recorded as withdrawn. Nothing is added if the assignment has no due date.
    """
    class_due_at = tables.assignments[rows.assignment].due_at
    if class_due_at is None or rows.extension_seconds == projected.extension_seconds:
        return
    extension = Extension(
        assignment=rows.assignment,
        student=create_reference(resolve_reference(Roster(records.students), projected.scope.student)),
        due_at=class_due_at + timedelta(seconds=rows.extension_seconds),
        is_withdrawn=not rows.extension_seconds,
    )
    records.extensions.append(extension)


def _find_manual_edits(
    rows: SubmissionRows,
    *,
    projected: ProjectedSubmission,
    baseline: Baseline,
    recorded: dict[str, ManualEdit],
    default_work: WorkDigest,
    revision: int,
) -> list[ManualEdit]:
    """Return a new edit for each grade or comment in `rows` that differs from `projected`, which svmlab last wrote.

    A flagged grade on which the instructor pressed formgrader's Resolve button also gets an edit. `recorded` holds the
    last stored edit by cell key. This is a three-way merge of `rows` and `recorded`, with the baseline as the common
    ancestor. In a conflict the value in `rows` is used, and the recorded one becomes `replaced_value`. `default_work`
    is the digest for a notebook that `projected` lacks. Each new edit has `revision`.
    """
    edits = []
    values = rows.manual_values
    for cell_key in sorted(values.keys() | projected.values.keys()):
        if cell_key not in rows.grades and cell_key not in rows.comments:
            continue  # The assignment has dropped the cell. Its edits stay in the records, in case it returns.
        value = values.get(cell_key, ManualValue())
        last_edit = recorded.get(cell_key)
        # The records have an edit that the gradebook lacks, if it was restored or a command was interrupted.
        newer_edit = last_edit if last_edit and last_edit.revision > baseline.revision else None
        is_changed = value != projected.values.get(cell_key, ManualValue())
        is_resolved = cell_key in projected.flagged_keys and not rows.grades[cell_key]["needs_manual_grade"]
        if not (is_changed or is_resolved) or (newer_edit and (value == newer_edit.value or not is_changed)):
            continue
        edit = ManualEdit(
            scope=projected.scope,
            cell_key=cell_key,
            value=value,
            work=projected.work.get(cell_key.partition("/")[0], default_work),
            points=baseline.points.get(rows.assignment, {}).get(cell_key),
            revision=revision,
            replaced_value=newer_edit.value if newer_edit else None,
        )
        edits.append(edit)
    return edits
