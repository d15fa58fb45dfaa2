"""Reads nbgrader's tables into memory, with a few queries for the whole course."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from nbgrader import api
from sqlalchemy import Column, Integer, MetaData, Table, Text, inspect, select

from svmlab.grading.gradebook.dates import from_naive_utc
from svmlab.grading.gradebook.records import (
    Baseline,
    ManualValue,
    StudentDetails,
    create_comment_key,
    create_grade_key,
)

BASELINE_TABLE = Table(
    "svmlab_baseline", MetaData(), Column("id", Integer, primary_key=True), Column("content", Text, nullable=False)
)

type Row = dict[str, Any]  # by column name


@dataclass
class SubmissionRows:
    """One row of submitted_assignment, with the rows that belong to it."""

    assignment: str
    row: Row
    notebooks: dict[str, Row] = field(default_factory=dict)  # by name
    grades: dict[str, Row] = field(default_factory=dict)  # by cell key
    comments: dict[str, Row] = field(default_factory=dict)

    @property
    def student_id(self) -> str:
        return self.row["student_id"]

    @property
    def extension_seconds(self) -> float:
        """The length of the student's extension beyond the class's due date; 0 if there is none."""
        return self.row["extension"].total_seconds() if self.row["extension"] else 0

    @property
    def manual_values(self) -> dict[str, ManualValue]:
        """The manual scores, extra credit and comments that are not empty, by cell key."""
        values = {}
        for key, grade in self.grades.items():
            if grade["manual_score"] is not None or grade["extra_credit"]:
                values[key] = ManualValue(score=grade["manual_score"], extra_credit=grade["extra_credit"] or None)
        for key, comment in self.comments.items():
            if comment["manual_comment"]:
                values[key] = ManualValue(comment=comment["manual_comment"])
        return values


@dataclass(frozen=True)
class AssignmentRow:
    id: str
    due_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class TableSnapshot:
    baseline: Baseline | None  # None if the projection has never written to this gradebook
    students: dict[str, StudentDetails]  # by id
    assignments: dict[str, AssignmentRow]  # by name
    submissions: dict[tuple[str, str], SubmissionRows]  # by assignment and student id


def read_tables(gradebook: api.Gradebook) -> TableSnapshot:
    """Return a snapshot of the gradebook's students, assignments, submissions and baseline, omitting orphaned rows.

    Its `baseline` records what svmlab last wrote to the tables, and is None if svmlab has never written to them.
    """
    connection = gradebook.db.connection()

    def read_rows(model: Any) -> list[Row]:
        """Return every row of the table of `model`, as a dict by column name."""
        result = connection.execute(select(model.__table__))
        columns = list(result.keys())
        return [dict(zip(columns, values, strict=True)) for values in result.all()]

    assignment_rows = {row["id"]: row for row in read_rows(api.Assignment)}
    notebook_names = {row["id"]: row["name"] for row in read_rows(api.Notebook)}
    cell_names = {
        row["id"]: (notebook_names.get(row["notebook_id"], ""), row["name"]) for row in read_rows(api.BaseCell)
    }

    submissions = {
        row["id"]: SubmissionRows(assignment_rows[row["assignment_id"]]["name"], row)
        for row in read_rows(api.SubmittedAssignment)
        if row["assignment_id"] in assignment_rows and row["student_id"] is not None
    }
    submissions_by_notebook = {}
    for row in read_rows(api.SubmittedNotebook):
        if (submission := submissions.get(row["assignment_id"])) and row["notebook_id"] in notebook_names:
            submission.notebooks[notebook_names[row["notebook_id"]]] = row
            submissions_by_notebook[row["id"]] = submission
    for row in read_rows(api.Grade):
        if (submission := submissions_by_notebook.get(row["notebook_id"])) and row["cell_id"] in cell_names:
            submission.grades[create_grade_key(*cell_names[row["cell_id"]])] = row
    for row in read_rows(api.Comment):
        if (submission := submissions_by_notebook.get(row["notebook_id"])) and row["cell_id"] in cell_names:
            submission.comments[create_comment_key(*cell_names[row["cell_id"]])] = row

    has_baseline = inspect(connection).has_table(BASELINE_TABLE.name)
    baseline_text = connection.scalar(select(BASELINE_TABLE.c.content)) if has_baseline else None
    return TableSnapshot(
        baseline=msgspec.json.decode(baseline_text, type=Baseline) if baseline_text else None,
        students={
            row["id"]: StudentDetails(**{name: row[name] or "" for name in StudentDetails.__struct_fields__})
            for row in read_rows(api.Student)
        },
        assignments={
            row["name"]: AssignmentRow(row["id"], from_naive_utc(row["duedate"])) for row in assignment_rows.values()
        },
        submissions={(rows.assignment, rows.student_id): rows for rows in submissions.values()},
    )
