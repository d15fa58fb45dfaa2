"""Writes nbgrader's tables from the results, for formgrader and nbgrader's own commands."""

import uuid
from collections import defaultdict
from datetime import timedelta
from typing import Any

import msgspec
from nbgrader import api
from sqlalchemy import Connection, Table, bindparam

from svmlab.grading.definition import AssignmentDefinition
from svmlab.grading.gradebook.dates import to_naive_utc
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.records import (
    Baseline,
    Deadline,
    ManualValue,
    ProjectedSubmission,
    StudentDetails,
    WorkDigest,
    create_comment_key,
    create_grade_key,
)
from svmlab.grading.gradebook.results import ClassResults
from svmlab.grading.gradebook.tables import BASELINE_TABLE, Row, SubmissionRows

# A table comes after those to which it refers.
MODELS = (api.Assignment, api.Student, api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment)


class RowChanges:
    """Collects changes, to execute them in bulk.

    Only columns that differ from the snapshot are written, so an edit made in formgrader since then is kept.
    """

    def __init__(self) -> None:
        self.inserts: dict[Any, list[Row]] = defaultdict(list)
        self.updates: dict[tuple[Any, tuple[str, ...]], list[Row]] = defaultdict(list)
        self.deletes: dict[Any, list[Row]] = defaultdict(list)

    def __bool__(self) -> bool:
        """Return True if any insert, update or delete is queued."""
        return bool(self.inserts or self.updates or self.deletes)

    def set_row(self, model: Any, row: Row | None, **values: Any) -> str:
        """Queue an update of the columns of `row` that differ from `values`, or an insert if `row` is None.

        Return the row's id, which for a new row is random unless `values` has one. `row` is not mutated.
        """
        if row is None:
            row = {"id": uuid.uuid4().hex} | values
            self.inserts[model].append(row)
        elif changed := {name: value for name, value in values.items() if row[name] != value}:
            self.updates[model, tuple(changed)].append(changed | {"row_id": row["id"]})
        return row["id"]

    def delete_row(self, model: Any, row_id: str) -> None:
        """Queue the deletion of the row `row_id` from the table of `model`."""
        self.deletes[model].append({"row_id": row_id})

    def execute_changes(self, connection: Connection) -> None:
        """Execute the queued deletes, then the inserts, then the updates, without committing or clearing the queues."""
        table: Table
        for model in reversed(MODELS):
            table = model.__table__
            if rows := self.deletes.get(model):
                connection.execute(table.delete().where(table.c.id == bindparam("row_id")), rows)
        for model in MODELS:
            if rows := self.inserts.get(model):
                connection.execute(model.__table__.insert(), rows)
        for (model, _), rows in self.updates.items():
            table = model.__table__
            connection.execute(table.update().where(table.c.id == bindparam("row_id")), rows)


def project_tables(results: ClassResults) -> None:
    """Write the students, due dates, submissions, grades and comments, with their baseline, in one transaction.

    The target is nbgrader's gradebook. The baseline is a record of the written values, against which later edits are
    detected. Nothing is written if nothing differs.
    """
    inputs = results.inputs
    changes = RowChanges()
    baseline = Baseline(revision=inputs.records.revision)
    for assignment, row in inputs.tables.assignments.items():
        due_at = inputs.records.deadlines.get(assignment, Deadline()).due_at
        baseline.due_dates[row.id] = due_at
        changes.set_row(
            api.Assignment, {"id": row.id, "duedate": to_naive_utc(row.due_at)}, duedate=to_naive_utc(due_at)
        )
    for assignment, definition in inputs.definitions.items():
        baseline.points[assignment] = {
            create_grade_key(name, grade_id): points
            for name, notebook in definition.notebooks.items()
            for grade_id, points in notebook.points.items()
        }
    submitter_ids = _project_submissions(results, changes, baseline)
    _project_students(results, changes, baseline=baseline, submitter_ids=submitter_ids)

    if not changes and baseline == inputs.tables.baseline:
        return
    with inputs.course.open_gradebook() as gradebook:
        connection = gradebook.db.connection()
        BASELINE_TABLE.create(connection, checkfirst=True)
        changes.execute_changes(connection)
        connection.execute(BASELINE_TABLE.delete())
        connection.execute(BASELINE_TABLE.insert(), {"content": msgspec.json.encode(baseline).decode()})
        gradebook.db.commit()


def _project_students(
    results: ClassResults, changes: RowChanges, *, baseline: Baseline, submitter_ids: set[str]
) -> None:
    """Queue in `changes` the inserts, updates and deletes that bring nbgrader's student table up to date.

    The table will hold exactly the enrolled students and `submitter_ids`. This also sets `baseline.students` and
    `baseline.student_keys`.
    """
    baseline.students = dict.fromkeys(sorted(submitter_ids), StudentDetails())
    for student in results.ownership.roster.enrolled:
        values = {name: getattr(student, name) for name in StudentDetails.__struct_fields__}
        baseline.students[student.id] = StudentDetails(**values)
        baseline.student_keys[student.id] = student.key

    def create_row(student_id: str, details: StudentDetails) -> Row:
        """Return the student's row for nbgrader's table, with None for each empty detail."""
        return {"id": student_id} | {name: value or None for name, value in msgspec.structs.asdict(details).items()}

    stored = results.inputs.tables.students
    for student_id, details in baseline.students.items():
        stored_row = create_row(student_id, stored[student_id]) if student_id in stored else None
        changes.set_row(api.Student, stored_row, **create_row(student_id, details))
    for student_id in stored.keys() - baseline.students.keys():
        changes.delete_row(api.Student, student_id)


def _project_submissions(results: ClassResults, changes: RowChanges, baseline: Baseline) -> set[str]:
    """Queue in `changes` the gradebook rows of each submission, and record them in `baseline.submissions`.

    Existing rows are deleted if their work is gone or now comes from another upload or directory. A submission without
    rows gets them only if it has a current result. The rows of an unregistered assignment are left unchanged. Return
    the ids of the students who will have a submission row.
    """
    inputs = results.inputs
    grades = {(grade.assignment, grade.student_id): grade for grade in results.grades if grade.submission}
    submitter_ids = set()
    for key in sorted(grades.keys() | inputs.tables.submissions.keys()):
        assignment, student_id = key
        grade = grades.get(key)
        rows = inputs.tables.submissions.get(key)
        previous = inputs.baseline.submissions.get(rows.row["id"]) if rows else None
        if rows and assignment not in inputs.definitions:  # its source is gone from solutions/, so it stays as it is
            if previous:
                baseline.submissions[rows.row["id"]] = msgspec.structs.replace(
                    previous, values=rows.manual_values, flagged_keys=[], extension_seconds=rows.extension_seconds
                )
            submitter_ids.add(student_id)
            continue
        source = grade.submission.scope.source if grade and grade.submission else None
        if rows and (source is None or (previous and previous.scope.source != source)):
            _delete_submission(changes, rows)
            rows = previous = None
        if grade and (grade.entries or rows):
            row_id, projected = _project_submission(results, changes, grade=grade, rows=rows, previous=previous)
            baseline.submissions[row_id] = projected
            submitter_ids.add(student_id)
    return submitter_ids


def _delete_submission(changes: RowChanges, rows: SubmissionRows) -> None:
    """Queue in `changes` the deletion of a submission's row, and of its notebook, grade and comment rows."""
    changes.delete_row(api.SubmittedAssignment, rows.row["id"])
    for model, children in (
        (api.SubmittedNotebook, rows.notebooks),
        (api.Grade, rows.grades),
        (api.Comment, rows.comments),
    ):
        for row in children.values():
            changes.delete_row(model, row["id"])


def _project_submission(
    results: ClassResults,
    changes: RowChanges,
    *,
    grade: StudentGrade,
    rows: SubmissionRows | None,
    previous: ProjectedSubmission | None,
) -> tuple[str, ProjectedSubmission]:
    """Queue in `changes` the rows of one submission, and return its row id and its new baseline entry.

    `rows` and `previous` are its stored rows and baseline entry, or None if it has none.

    While the result is stale, the automatic scores stay those of the notebook that formgrader still shows.
    """
    assert grade.submission
    inputs = results.inputs
    class_due_at = inputs.records.deadlines.get(grade.assignment, Deadline()).due_at
    extension = grade.timing.due_at - class_due_at if grade.timing.due_at and class_due_at else timedelta()
    row_id = changes.set_row(
        api.SubmittedAssignment,
        rows.row if rows else None,
        assignment_id=inputs.tables.assignments[grade.assignment].id,
        student_id=grade.student_id,
        timestamp=to_naive_utc(grade.timing.submitted_at),
        extension=extension or None,
    )
    work = {entry.result.notebook: WorkDigest(entry.key.files, entry.result.answers_digest) for entry in grade.entries}
    projected = ProjectedSubmission(
        scope=grade.submission.scope,
        work=work or (previous.work if previous else {}),
        extension_seconds=extension.total_seconds(),
    )
    rows = rows or SubmissionRows(grade.assignment, {})
    definition = inputs.definitions[grade.assignment]
    for name, notebook in definition.notebooks.items():
        notebook_row_id = changes.set_row(
            api.SubmittedNotebook,
            rows.notebooks.get(name),
            assignment_id=row_id,
            notebook_id=notebook.id,
            late_submission_penalty=grade.penalties.get(name) or None,
        )
        writer = _CellWriter(changes, grade=grade, rows=rows, projected=projected)
        writer.write_cells(definition, name, notebook_row_id)
    return row_id, projected


class _CellWriter:
    """Writes the grade and comment rows of one submission, and notes their manual values in `projected`."""

    def __init__(
        self, changes: RowChanges, *, grade: StudentGrade, rows: SubmissionRows, projected: ProjectedSubmission
    ) -> None:
        self.changes = changes
        self.grade = grade
        self.rows = rows
        self.projected = projected

    def write_cells(self, definition: AssignmentDefinition, name: str, notebook_row_id: str) -> None:
        """Queue the grade and comment rows of the notebook `name`; record manual values and flags in `self.projected`.

        Without a current result, the stored automatic scores are kept.
        """
        notebook = definition.notebooks[name]
        result = next((result for result in self.grade.results if result.notebook == name), None)
        for grade_id, cell_id in notebook.grade_cell_ids.items():
            key = create_grade_key(name, grade_id)
            row = self.rows.grades.get(key)
            value = self._get_manual_value(key)
            if result:
                auto_score = result.scores.get(grade_id)
                is_flagged = self.grade.scores[name, grade_id].needs_resolving
            else:
                auto_score = row["auto_score"] if row else None
                is_flagged = False
            if is_flagged:
                self.projected.flagged_keys.append(key)
            self.changes.set_row(
                api.Grade,
                row,
                notebook_id=notebook_row_id,
                cell_id=cell_id,
                auto_score=auto_score,
                manual_score=value.score,
                extra_credit=value.extra_credit,
                needs_manual_grade=is_flagged or (value.score is None and auto_score is None),
            )
        for grade_id, cell_id in notebook.comment_cell_ids.items():
            key = create_comment_key(name, grade_id)
            self.changes.set_row(
                api.Comment,
                self.rows.comments.get(key),
                notebook_id=notebook_row_id,
                cell_id=cell_id,
                auto_comment=self._render_auto_comment(is_blank=result is not None and grade_id in result.blank_cells),
                manual_comment=self._get_manual_value(key).comment,
            )

    def _get_manual_value(self, key: str) -> ManualValue:
        """Return the manual value for the cell key `key`, or an empty ManualValue if there is none.

        A non-empty value is also stored in `self.projected.values`.
        """
        edit = self.grade.manual_edits.get(key)
        if edit is None or not edit.value:
            return ManualValue()
        self.projected.values[key] = edit.value
        return edit.value

    def _render_auto_comment(self, *, is_blank: bool) -> str | None:
        """Return the text that formgrader shows in an empty comment box, or None if there is nothing to say.

        It has "No response." if `is_blank`, and the submission's late penalty if there is one.
        """
        sentences = ["No response."] if is_blank else []
        if self.grade.penalties and self.grade.penalty:
            sentences.append(f"Late: {self.grade.penalty:g} points come off the total.")
        return " ".join(sentences) or None
