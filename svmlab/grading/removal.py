"""Taking an assignment that has no submissions out of a course. Its files are moved, not deleted."""

from glob import escape
from pathlib import Path

from nbgrader.api import MissingEntry

from svmlab.grading.baselines import get_baseline_path, get_solution_path
from svmlab.grading.course import Course
from svmlab.grading.definition import get_record_path
from svmlab.grading.gradebook.records import read_records
from svmlab.utils.files import find_unused_path


def has_submissions(course: Course, assignment: str) -> bool:
    """Return True if there is work on `assignment` in submitted/, uploads/, the exchange or the gradebook.

    The gradebook may be created if it is absent. Raises CourseError if records/class.json is damaged or has a newer
    format.
    """
    versions = [version for upload in read_records(course).uploads for version in upload.versions]
    if course.list_submitters(assignment) or any(version.assignment == assignment for version in versions):
        return True
    if exchange := course.config.Exchange.get("root"):
        inbound_directory = Path(exchange, course.directory.course_id, "inbound")
        if any(inbound_directory.glob(f"*+{escape(assignment)}+*")):
            return True
    with course.open_gradebook() as gradebook:
        try:
            return bool(gradebook.find_assignment(assignment).submissions)
        except MissingEntry:
            return False


def remove_assignment(course: Course, assignment: str, parent_directory: Path) -> list[str]:
    """Move the source and release of `assignment` to a new directory in `parent_directory`; return lines to print.

    The assignment is deleted from the gradebook, and its generation record and baseline are deleted. A copy in the
    exchange remains, and gets a warning. The caller must have checked that `has_submissions` is False.
    """
    directory = find_unused_path(parent_directory / assignment)
    directory.mkdir(parents=True)
    with course.open_gradebook() as gradebook:
        if assignment in [each.name for each in gradebook.assignments]:
            gradebook.remove_assignment(assignment)
    get_record_path(course, assignment).unlink(missing_ok=True)
    for path in (course.get_directory("release", assignment), course.get_directory("source", assignment)):
        if path.exists():
            path.rename(directory / path.parent.name)
    get_baseline_path(course.root, get_solution_path(assignment)).unlink(missing_ok=True)

    lines = [f"{assignment} is no longer in the course. Its files, with any edits, are in {directory}."]
    exchange = course.config.Exchange.get("root")
    if exchange and (outbound := Path(exchange, course.directory.course_id, "outbound", assignment)).exists():
        lines.append(f"WARNING: students can still fetch {outbound}. Run `nbgrader list {assignment} --remove`.")
    return lines
