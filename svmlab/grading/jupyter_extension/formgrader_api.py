"""The data behind formgrader's tables, with late penalties subtracted from the scores as in grades.csv.

The gradebook is only read: it keeps the scores before the penalty.
"""

from functools import cached_property
from typing import Any, NamedTuple

from nbgrader.api import Assignment, Notebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.apps.api import NbGraderAPI

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.transactions import read_results

type Row = dict[str, Any]


class NotebookPenalty(NamedTuple):
    """The penalty of one submitted notebook, with the database ids of everything that it counts towards."""

    submitted_notebook_id: str
    notebook_id: str
    submission_id: str
    assignment_id: str
    student_id: str
    points: float


class CourseAPI(NbGraderAPI):
    """One instance serves one request."""

    def get_submissions(self, assignment_id: str) -> list[Row]:
        """Return nbgrader's rows for an assignment's submissions, with late penalties subtracted from "score".

        A submission whose stored score is outdated is reported as not autograded, with a score of 0.
        """
        return [self._update_submission(row) for row in super().get_submissions(assignment_id)]

    def get_submission(self, *args: Any, **kwargs: Any) -> Row | None:
        """Return nbgrader's row for one submission, with its late penalty subtracted from "score"; None if not found.

        A submission whose stored score is outdated is reported as not autograded, with a score of 0.
        """
        row = super().get_submission(*args, **kwargs)
        return self._update_submission(row) if row else None

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        """Return nbgrader's rows for the submissions of one notebook, with late penalties subtracted from "score"."""
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return [self._subtract_notebook_penalty(row) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        """Return nbgrader's rows for a student's notebooks in an assignment, with "score" net of late penalties."""
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return [self._subtract_notebook_penalty(row) for row in rows]

    def get_students(self) -> list[Row]:
        """Return nbgrader's rows for all students, with each student's total late penalty subtracted from "score"."""
        return [self._subtract_student_penalty(row) for row in super().get_students()]

    def get_student(self, *args: Any, **kwargs: Any) -> Row | None:
        """Return nbgrader's row for a student, with all late penalties subtracted from "score"; None if not found."""
        row = super().get_student(*args, **kwargs)
        return self._subtract_student_penalty(row) if row else None

    def get_assignment(self, *args: Any, **kwargs: Any) -> Row | None:
        """Return nbgrader's row for an assignment, with the mean late penalty subtracted from "average_score", or None.

        The mean is over the submissions in the gradebook. None means that nbgrader does not find the assignment.
        """
        row = super().get_assignment(*args, **kwargs)
        if row is None:
            return None
        points = sum(penalty.points for penalty in self._penalties if penalty.assignment_id == row["id"])
        if points:
            with self.gradebook as gradebook:  # the row's own num_submissions includes ungraded work
                row["average_score"] -= points / gradebook.find_assignment(row["name"]).num_submissions
        return row

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        """Return nbgrader's rows for an assignment's notebooks, with "average_score" net of the mean late penalty."""
        rows = super().get_notebooks(assignment_id)
        for row in rows:
            points = sum(penalty.points for penalty in self._penalties if penalty.notebook_id == row["id"])
            if points:
                row["average_score"] -= points / row["num_submissions"]
        return rows

    def _update_submission(self, row: Row) -> Row:
        """Return a copy of the submission's `row` with its late penalty subtracted from "score".

        If the stored score is outdated, the copy has "score" 0 and "autograded" False, which formgrader shows as "needs
        autograding".
        """
        if (row["name"], row["student"]) in self._stale_submissions:
            return row | {"autograded": False, "score": 0.0}
        points = sum(penalty.points for penalty in self._penalties if penalty.submission_id == row["id"])
        return row | {"score": row["score"] - points}

    def _subtract_notebook_penalty(self, row: Row) -> Row:
        """Return a copy of a submitted notebook's `row` with its late penalty subtracted from "score"."""
        points = sum(penalty.points for penalty in self._penalties if penalty.submitted_notebook_id == row["id"])
        return row | {"score": row["score"] - points}

    def _subtract_student_penalty(self, row: Row) -> Row:
        """Return a copy of a student's `row` with the late penalties of all assignments subtracted from "score"."""
        points = sum(penalty.points for penalty in self._penalties if penalty.student_id == row["id"])
        return row | {"score": row["score"] - points}

    @cached_property
    def _grades(self) -> list[StudentGrade]:
        """Every student's current grades; [] if computing them raises CourseError, which is logged as a warning."""
        try:
            return read_results(Course(self.config, self.coursedir)).grades
        except CourseError as error:
            self.log.warning("Using the stored late penalties: %s", error)
            return []

    @cached_property
    def _stale_submissions(self) -> set[tuple[str, str]]:
        """The (assignment name, student id) pair of each submission whose score in the gradebook is outdated."""
        return {(grade.assignment, grade.student_id) for grade in self._grades if grade.staleness}

    @cached_property
    def _penalties(self) -> list[NotebookPenalty]:
        """A NotebookPenalty (database ids and points) for each submitted notebook whose late penalty is not zero.

        The points are computed from the current grades. For a notebook that has no computed penalty, they are the value
        stored in the gradebook.
        """
        current_penalties = self._compute_current_penalties()
        penalties = []
        with self.gradebook as gradebook:
            query = (
                gradebook.db.query(
                    SubmittedNotebook.id,
                    SubmittedNotebook.notebook_id,
                    SubmittedNotebook.late_submission_penalty,
                    SubmittedAssignment.id.label("submission_id"),
                    SubmittedAssignment.assignment_id,
                    SubmittedAssignment.student_id,
                    Assignment.name.label("assignment"),
                    Notebook.name.label("notebook"),
                )
                .join(SubmittedNotebook.assignment)
                .join(SubmittedNotebook.notebook)
                .join(SubmittedAssignment.assignment)
            )
            for row in query:
                key = (row.assignment, row.student_id, row.notebook)
                if points := current_penalties.get(key, row.late_submission_penalty):
                    penalty = NotebookPenalty(
                        submitted_notebook_id=row.id,
                        notebook_id=row.notebook_id,
                        submission_id=row.submission_id,
                        assignment_id=row.assignment_id,
                        student_id=row.student_id,
                        points=points,
                    )
                    penalties.append(penalty)
        return penalties

    def _compute_current_penalties(self) -> dict[tuple[str, str, str], float]:
        """Return the late penalty, in points, of each scored notebook, by (assignment, student id, notebook name).

        A penalty cannot exceed the score, so a manual grade can make the gradebook's stored penalty outdated until the
        next svmlab command.
        """
        return {
            (grade.assignment, grade.student_id, notebook): points
            for grade in self._grades
            for notebook, points in grade.penalties.items()
        }
