"""svmlab due."""

from datetime import UTC, datetime

from svmlab.grading.assign import register_assignment
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.dates import parse_zone, to_naive_utc
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.records import Deadline, Extension
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.reports.remedies import format_command
from svmlab.grading.roster.references import create_reference, require_student
from svmlab.grading.workflows.completion import complete_command


def set_deadline(
    course: Course, name: str, *, due_at: datetime | None, penalty_percent: float | None, lms_zone: str | None
) -> list[str]:
    """Set the due date, late penalty and LMS time zone of the assignment `name`, commit, and return lines to print.

    Each of `due_at`, `penalty_percent` and `lms_zone` is ignored if it is None, but the zone of `due_at` becomes the
    LMS's zone if none is set. They apply to each language version that `name` selects, which is registered if
    necessary. `penalty_percent` is a percentage of the maximum score per started day. Raise CourseError for a
    percentage outside 0..100 or an invalid zone.
    """
    if penalty_percent is not None and not 0 <= penalty_percent <= 100:
        raise CourseError(
            f"The penalty is a percentage of the maximum for each day, from 0 to 100, not {penalty_percent:g}."
        )
    zone_name = str(parse_zone(lms_zone)) if lms_zone is not None else None
    assignments = course.resolve_assignments(name)
    for assignment in assignments:
        register_assignment(course, assignment)
    inputs = begin_changes(course)
    for assignment in assignments:
        deadline = inputs.records.deadlines.setdefault(assignment, Deadline())
        if due_at:
            _set_due_date(deadline, due_at)
        if penalty_percent is not None:
            deadline.penalty_percent = penalty_percent
        if zone_name:
            deadline.lms_zone = zone_name
            deadline.disputed_zone = ""
    notes = complete_command(inputs).notes
    return _describe_deadlines(inputs, assignments, due_at=due_at) + notes


def grant_extension(course: Course, name: str, *, due_at: datetime, student_ids: list[str]) -> list[str]:
    """Set the due date of `student_ids` in the assignment `name` to `due_at`, commit, and return the lines to print.

    A `due_at` equal to the class's due date withdraws an extension. Raise CourseError if it is earlier, if the class
    has no due date, or if a student is unknown.
    """
    assignments = course.resolve_assignments(name)
    inputs = begin_changes(course)
    roster = inputs.build_roster()
    submitter_ids = {directory.student_id for directory in inputs.directories}
    students = [
        roster.resolve_id(each) if each in submitter_ids else require_student(roster, each) for each in student_ids
    ]
    for assignment in assignments:
        class_due_at = inputs.records.deadlines.get(assignment, Deadline()).due_at
        if class_due_at is None:
            raise CourseError(f"'{assignment}' has no due date to extend; first run `svmlab due` without --student.")
        if due_at < class_due_at:
            raise CourseError(
                f"That is before the class's due date, {to_naive_utc(class_due_at)} UTC; "
                "give that date to withdraw an extension."
            )
        inputs.records.extensions += [
            Extension(
                assignment, create_reference(student), due_at.astimezone(UTC), is_withdrawn=due_at == class_due_at
            )
            for student in students
        ]
    notes = complete_command(inputs).notes
    return [f"{' and '.join(assignments)}: {_describe_date(due_at)} for {', '.join(map(str, students))}.", *notes]


def _set_due_date(deadline: Deadline, due_at: datetime) -> None:
    """Set `deadline.due_at` to `due_at` in UTC. If `deadline.lms_zone` is empty, set it to the zone of `due_at`.

    An existing `deadline.lms_zone` is kept, so that a change of date never changes how the LMS's times are read. If
    `due_at` differs from the stored date and has another UTC offset than that zone, the zone of `due_at` is stored in
    `deadline.disputed_zone`.
    """
    zone_name = str(due_at.tzinfo)
    if not deadline.lms_zone:
        deadline.lms_zone = zone_name
    elif (
        due_at != deadline.due_at and due_at.utcoffset() != due_at.astimezone(parse_zone(deadline.lms_zone)).utcoffset()
    ):
        deadline.disputed_zone = zone_name
    deadline.due_at = due_at.astimezone(UTC)


def _describe_date(due_at: datetime) -> str:
    """Return "due on …" with the weekday, date and time of `due_at` in its own zone, followed by its UTC time."""
    return f"due on {due_at:%A %Y-%m-%d at %H:%M} {due_at.tzinfo} ({to_naive_utc(due_at)} UTC)"


def _describe_deadlines(inputs: ClassInputs, assignments: list[str], *, due_at: datetime | None) -> list[str]:
    """Return lines that state the penalty, the LMS's zone where relevant, and `due_at` unless it is None.

    `assignments` with the same description share one line.
    """
    assignments_by_text: dict[str, list[str]] = {}
    for assignment in assignments:
        deadline = inputs.records.deadlines[assignment]
        sentences = [f"{_describe_date(due_at)}."] if due_at else []
        if deadline.penalty_percent:
            sentences.append(f"Each started day late costs {deadline.penalty_percent:g}% of the maximum.")
        if deadline.lms_zone and (due_at is None or deadline.disputed_zone or str(due_at.tzinfo) != deadline.lms_zone):
            sentences.append(f"Moodle's times are read in {deadline.lms_zone}.")
        if deadline.lms_zone and due_at and (deadline.disputed_zone or str(due_at.tzinfo) != deadline.lms_zone):
            command = format_command("due", get_base_name(assignment), "--lms-zone", "ZONE")
            sentences.append(f"To confirm or change that, run `{command}`.")
        assignments_by_text.setdefault(" ".join(sentences) or "no penalty.", []).append(assignment)
    return [f"{' and '.join(names)}: {text}" for text, names in assignments_by_text.items()]
