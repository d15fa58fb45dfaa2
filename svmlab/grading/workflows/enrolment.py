"""svmlab roster."""

from svmlab.grading.course import Course
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.lms.class_list import parse_class_list
from svmlab.grading.lms.interface import LmsName, LmsTable
from svmlab.grading.reports.remedies import format_command
from svmlab.grading.roster.updates import RosterUpdate, apply_class_list, merge_students
from svmlab.grading.workflows.completion import complete_command, describe_matches

ROSTER_WORKSHEET = ""  # the key of a worksheet that served as the class list


def import_roster(course: Course, table: LmsTable, *, drop_absent: bool = False) -> list[str]:
    """Add or update the students in the class list `table`, commit, and return the lines to print.

    With `drop_absent`, enrolled students who are not in `table` are dropped. A Canvas export or a Moodle worksheet is
    also stored, for `svmlab return`.
    """
    class_list = parse_class_list(table)
    inputs = begin_changes(course)
    update = apply_class_list(
        inputs.build_roster(), class_list.students, fields=class_list.fields, drop_absent=drop_absent
    )
    inputs.records.students = update.people
    if class_list.lms == LmsName.CANVAS:
        inputs.records.canvas_export = table
    elif class_list.lms == LmsName.MOODLE:
        inputs.records.worksheets[ROSTER_WORKSHEET] = table
    completion = complete_command(inputs)

    lines = [*table.notes, *_describe_update(update, drop_absent=drop_absent)]
    for match in completion.results.ownership.matches:
        dropped_owners = [owner for owner in match.owners if owner.is_dropped]
        if {owner.key for owner in dropped_owners} & {student.key for student in update.absent + update.displaced}:
            lines.append(f"{match.upload.id} stays in uploads/ as the work of {dropped_owners[0]}, and is not graded.")
    return lines + describe_matches(completion)


def merge_ids(course: Course, old_id: str, new_id: str) -> list[str]:
    """Merge the students `old_id` and `new_id` into one with the id `new_id`, commit, and return the lines to print.

    `old_id` becomes an alias. Raise CourseError if the roster is empty or either id is unknown.
    """
    inputs = begin_changes(course)
    inputs.records.students = merge_students(inputs.build_roster(), old_id, new_id)
    completion = complete_command(inputs)
    student = completion.results.ownership.roster.resolve_id(new_id)
    return [f"{old_id} is now {student}.", *describe_matches(completion)]


def _describe_update(update: RosterUpdate, *, drop_absent: bool) -> list[str]:
    """Return the lines on a roster import: the count, changed ids, dropped or absent students, and namesakes."""
    lines = [f"Imported {len(update.imported)} students, such as {update.imported[0]}."]
    lines += [
        f"{previous.id} is now {student}; their uploads, extensions and manual grades follow them."
        for previous, student in update.id_changes
    ]
    lines += [f"Dropped {student}: this file gives that id to another person." for student in update.displaced]
    if update.absent:
        outcome = "Dropped" if drop_absent else "Kept, though not in this file (--replace drops them)"
        lines.append(f"{outcome}: {', '.join(map(str, update.absent))}.")
    for absent, student in update.namesakes:
        command = format_command("roster", "--same-person", absent.id, student.id)
        lines.append(f"{absent} and {student} count as two people. If they are one, run `{command}`.")
    return lines
