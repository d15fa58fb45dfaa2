"""Builds records/class.json from a course of format 1 or 2. An interrupted migration is repeated from the start."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.dates import from_naive_utc
from svmlab.grading.gradebook.directories import (
    EXCHANGE_SECRET_FILE,
    Origin,
    compute_files_digest,
    read_timestamp_text,
    write_origin,
)
from svmlab.grading.gradebook.migration import formats
from svmlab.grading.gradebook.migration.format_1 import add_format_1_uploads
from svmlab.grading.gradebook.migration.formats import read_values
from svmlab.grading.gradebook.migration.manual_edits import (
    compute_work_digest,
    convert_manual_values,
    extract_stored_values,
    read_stored_results,
)
from svmlab.grading.gradebook.migration.sentences import parse_accepted_sentence
from svmlab.grading.gradebook.migration.uploads import convert_upload
from svmlab.grading.gradebook.readback import create_directory_scope
from svmlab.grading.gradebook.records import (
    Acceptance,
    Baseline,
    ClassRecords,
    Deadline,
    Extension,
    FilesEdit,
    ProjectedSubmission,
    TimestampEdit,
    WorkScope,
    get_records_path,
    write_records,
)
from svmlab.grading.gradebook.tables import TableSnapshot, read_tables
from svmlab.grading.lms.worksheet import parse_worksheet
from svmlab.grading.roster.references import StudentReference, create_reference
from svmlab.grading.roster.students import UNENROLLED_PREFIX, Roster, Student
from svmlab.grading.roster.updates import generate_key
from svmlab.grading.uploads.listings import add_listings
from svmlab.grading.uploads.records import Upload

BACKUP_DIRECTORY = "superseded/.before-format-3"
UPLOAD_FILES_PATTERN = "uploads/*/*/upload.json"
NO_OWNER = StudentReference(UNENROLLED_PREFIX, "", "")
EARLIER_VERSION_ID = "earlier"


def needs_migration(course: Course) -> bool:
    """Return True if the course has submission rows or old record files, but no records/class.json and no baseline.

    The baseline is the gradebook's record of what format 3 last wrote to it. If records/class.json does not exist, the
    gradebook database is opened, which creates it if it is missing.
    """
    if get_records_path(course).exists():
        return False
    tables = _read_tables(course)
    return tables.baseline is None and bool(tables.submissions or _list_old_files(course))


def migrate_course(course: Course) -> None:
    """Convert a course of format 1 or 2 to format 3 on disk, by writing records/class.json.

    The earlier record files are moved to `BACKUP_DIRECTORY`, and the gradebook and each reports/*/grades.csv are copied
    there. The uploads of format 1 are copied to uploads/, and each upload's copy in submitted/ gets an origin file that
    names the upload.
    """
    old_files = _list_old_files(course)
    migration = _Migration(course)
    migration.convert_uploads()
    migration.convert_submissions()
    migration.convert_deadlines()
    migration.convert_acceptances()
    migration.convert_exports()
    for path in [*old_files, *course.root.glob("gradebook.db"), *course.root.glob("reports/*/grades.csv")]:
        backup = course.root / BACKUP_DIRECTORY / path.relative_to(course.root)
        backup.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, backup)
    write_records(course, migration.records)
    for path in old_files:
        path.unlink()


def _read_tables(course: Course) -> TableSnapshot:
    """Return a snapshot of the gradebook's students, assignments, submissions and baseline.

    The gradebook database is created if it does not exist.
    """
    with course.open_gradebook() as gradebook:
        return read_tables(gradebook)


def _list_old_files(course: Course) -> list[Path]:
    """Return the record files of formats 1 and 2: records/*.json and each upload.json in uploads/."""
    return [*course.root.glob("records/*.json"), *course.root.glob(UPLOAD_FILES_PATTERN)]


class _Migration:
    def __init__(self, course: Course) -> None:
        """Read the gradebook's tables, and start new records that hold only the enrolled students."""
        self.course = course
        self.tables = _read_tables(course)
        self.records = ClassRecords(students=self._convert_students())
        self.roster = Roster(self.records.students)
        self.scopes: dict[tuple[str, str], WorkScope] = {}  # of the uploads' copies, by assignment and student id

    def _read_record[Values](self, name: str, values_type: type[Values]) -> Values | None:
        """Return the "values" of records/`name`.json as `values_type`, or None if the file does not exist."""
        return read_values(self.course.root / "records" / f"{name}.json", values_type)

    def _convert_students(self) -> list[Student]:
        """Return the enrolled students, with new keys, from the gradebook's student rows and records/roster.json.

        A row counts as enrolled if it has details such as a name, has an entry in roster.json, or has no submission.
        The remaining rows are omitted, since the gradebook also has a row for each submitter who was not enrolled. As
        an exception, all rows count if none has details or an entry and at least one has no submission.
        """
        stored = self._read_record("roster", dict[str, formats.StoredStudent]) or {}
        rows = self.tables.students
        submitter_ids = {student_id for _, student_id in self.tables.submissions}
        known_ids = {each for each, details in rows.items() if each in stored or any(msgspec.structs.astuple(details))}
        other_ids = rows.keys() - submitter_ids
        enrolled_ids = rows.keys() if other_ids and not known_ids else known_ids | other_ids
        return [
            Student(
                key=generate_key(),
                id=student_id,
                **msgspec.structs.asdict(rows[student_id]),
                **msgspec.structs.asdict(stored.get(student_id, formats.StoredStudent())),
            )
            for student_id in sorted(enrolled_ids)
        ]

    def convert_uploads(self) -> None:
        """Add the uploads of formats 2 and 1, with their stored edits, to `self.records`.

        It writes an origin file to each copy in submitted/, and copies the files of format 1 to uploads/.
        """
        for path in sorted(self.course.root.glob(UPLOAD_FILES_PATTERN)):
            stored = read_values(path, formats.StoredUpload)
            assert stored
            upload = convert_upload(stored, self.roster)
            self.records.uploads.append(upload)
            self._mark_copies(
                upload,
                owner_ids=stored.owner_ids,
                version_id=stored.copied_version,
                outdated_text=stored.outdated_timestamp,
            )
            if stored.unassigned_directory:
                self._convert_unassigned_edits(upload, stored)
        for upload in add_format_1_uploads(self.course, self.roster, self.records.uploads):
            self._mark_copies(upload, owner_ids=[upload.format_1_id], version_id=upload.versions[-1].id)

    def _mark_copies(self, upload: Upload, *, owner_ids: list[str], version_id: str, outdated_text: str = "") -> None:
        """Write an origin to each copy in submitted/, so that a difference from the upload is read back as an edit.

        Each of `owner_ids` is added to `upload.reported_owners` and `self.scopes`, unless their directory came by
        nbgrader's exchange. A timestamp.txt that equals `outdated_text` is recorded as an edit on an earlier version.
        """
        for student_id in owner_ids:
            version = next(version for version in upload.versions if version.id == version_id)
            student = self.roster.resolve_id(student_id)
            reference = StudentReference(student.key, student_id, student.name)
            scope = WorkScope(upload.id, version.assignment, reference, is_sole_owner=len(owner_ids) == 1)
            directory = self.course.get_directory("submitted", version.assignment, student_id)
            if (directory / EXCHANGE_SECRET_FILE).exists():
                continue
            upload.reported_owners.append(reference)
            self.scopes[version.assignment, student_id] = scope
            timestamp_text = read_timestamp_text(directory)
            is_outdated = bool(outdated_text) and timestamp_text == outdated_text.removeprefix("\ufeff")
            if is_outdated:
                self.records.timestamp_edits.append(TimestampEdit(scope, EARLIER_VERSION_ID, timestamp_text))
            origin = Origin(
                scope=scope,
                version_id=version_id,
                files_digest=compute_files_digest(upload.get_directory(self.course) / version.directory_name),
                timestamp_text=timestamp_text if is_outdated else None,
            )
            if directory.is_dir():
                write_origin(directory, origin)

    def _convert_unassigned_edits(self, upload: Upload, stored: formats.StoredUpload) -> None:
        """Add to `self.records` the manual grades, files and timestamp that format 2 kept for an ownerless upload."""
        directory = upload.get_directory(self.course) / stored.unassigned_directory
        submitted = directory / "submitted"
        scope = WorkScope(upload.id, upload.versions[-1].assignment, NO_OWNER, is_sole_owner=True)
        self.records.manual_edits += convert_manual_values(
            read_values(directory / "marks.json", dict[str, formats.StoredManualValue]) or {},
            scope=scope,
            records_directory=directory / "records",
            submitted_directory=submitted,
        )
        if submitted.is_dir():
            edit = FilesEdit(scope, stored.copied_version, f"{stored.unassigned_directory}/submitted")
            self.records.files_edits.append(edit)
        if text := read_timestamp_text(submitted):
            self.records.timestamp_edits.append(TimestampEdit(scope, stored.copied_version, text))

    def convert_submissions(self) -> None:
        """Add the gradebook's manual grades and comments to `self.records`, and set its `initial_baseline`.

        Call `convert_uploads` first, so that the edits on an upload's copy refer to that upload.
        """
        baseline = self.records.initial_baseline = Baseline()
        for (assignment, student_id), rows in self.tables.submissions.items():
            scope = self.scopes.get((assignment, student_id)) or create_directory_scope(
                self.roster, assignment, student_id
            )
            records_directory = self.course.get_directory("records", assignment, student_id)
            submitted = self.course.get_directory("submitted", assignment, student_id)
            self.records.manual_edits += convert_manual_values(
                extract_stored_values(rows),
                scope=scope,
                records_directory=records_directory,
                submitted_directory=submitted,
            )
            results = read_stored_results(records_directory)
            work = {notebook: compute_work_digest(result, submitted) for notebook, result in results.items()}
            baseline.submissions[rows.row["id"]] = ProjectedSubmission(scope, work, rows.extension_seconds)

    def convert_deadlines(self) -> None:
        """Add the deadlines and extensions in the gradebook and in records/deadlines.json to `self.records`.

        An extension in deadlines.json comes last, since it took precedence over one in the gradebook.
        """
        stored_deadlines = self._read_record("deadlines", dict[str, formats.StoredDeadline]) or {}
        for assignment, row in self.tables.assignments.items():
            stored = stored_deadlines.get(assignment, formats.StoredDeadline())
            self.records.deadlines[assignment] = Deadline(row.due_at, stored.percent, stored.zone)
            if row.due_at is None:
                continue
            due_dates = [
                (rows.student_id, row.due_at + timedelta(seconds=rows.extension_seconds))
                for rows in self.tables.submissions.values()
                if rows.assignment == assignment and rows.extension_seconds
            ]
            due_dates += [
                (student_id, from_naive_utc(datetime.fromisoformat(text) if text else None) or row.due_at)
                for student_id, text in stored.extensions.items()
            ]
            for student_id, due_at in due_dates:
                student = create_reference(self.roster.resolve_id(student_id))
                self.records.extensions.append(
                    Extension(assignment, student, due_at, is_withdrawn=due_at == row.due_at)
                )

    def convert_acceptances(self) -> None:
        """Set `self.records.acceptances` from records/accepted.json, converting its sentences to reason codes."""
        stored = self._read_record("accepted", dict[str, dict[str, formats.StoredAcceptance]]) or {}
        self.records.acceptances = [
            Acceptance(
                assignment=assignment,
                student=create_reference(self.roster.resolve_id(student_id)),
                answers_digest=acceptance.answers_digest,
                reasons=[reason for sentence in acceptance.sentences for reason in parse_accepted_sentence(sentence)],
            )
            for assignment, acceptances in stored.items()
            for student_id, acceptance in acceptances.items()
        ]

    def convert_exports(self) -> None:
        """Add the last reported assignments, the Canvas export and the Moodle worksheets to `self.records`.

        Each worksheet that can be parsed is also added to the listings of its assignment's uploads.

        canvas_columns.json is not read: it does not say which of its columns were guessed.
        """
        latest = self._read_record("latest", dict[str, list[str]]) or {}
        self.records.reported_assignments = latest.get("assignments", [])
        if canvas_export := self._read_record("canvas_export", formats.StoredTable):
            self.records.canvas_export = canvas_export.convert_table()
        for name, stored in (self._read_record("worksheets", dict[str, formats.StoredTable]) or {}).items():
            table = self.records.worksheets[name] = stored.convert_table()
            uploads = [
                upload
                for upload in self.records.uploads
                if upload.base_name == get_base_name(name) and name in (upload.collected_as, upload.base_name)
            ]
            try:
                add_listings(uploads, parse_worksheet(table), revision=0)  # for its overrides and extensions
            except CourseError:
                continue  # the uploads keep their stored times, and an undated extension is a review reason
