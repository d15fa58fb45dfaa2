"""The file of marks for Canvas: its gradebook export, reduced to one assignment and the students who get a mark."""

import re
from collections import defaultdict

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.columns import Column, ColumnIndex, parse_number
from svmlab.grading.lms.interface import LmsTable, ReturnFiles, ReturnItem, ReturnRequest
from svmlab.grading.lms.output import describe_existing_grade, escape_formula, format_mark, scale_score
from svmlab.i18n.normalization import normalize_text

ASSIGNMENT_HEADING = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)", re.DOTALL)
EXPORT_REMEDY = "export Canvas's gradebook again, and run `svmlab roster` with it"
SKIP_REASON_BY_CELL = {
    "EX": "Canvas has them excused; to grade them, remove that there",
    "N/A": "Canvas drops a mark where its export has N/A; assign the assignment to them there",
}


def add_marks(files: ReturnFiles, request: ReturnRequest) -> None:
    """Fill `files` with the rows of Canvas's gradebook import, the column id, mark count, notes and instructions.

    Scores are scaled to the column's points. Only students who get a mark have a row, since an empty cell erases a
    grade. A student who is missing from the export, excused, unassigned, or in a group with unequal results gets a note
    instead. Raise CourseError if `request` has no gradebook export, or the assignment has no unique column in it.
    """
    export = request.gradebook_export
    if export is None:
        raise CourseError("The marks go back in the layout of Canvas's gradebook; export it, and run `svmlab roster`.")
    columns = ColumnIndex(export.headings)
    points_row = next((row for row in export.rows if "Points Possible" in row[0]), [""] * len(export.headings))
    grade_index, column_id = _find_assignment_column(request, export, points_row)
    maximum = parse_number(points_row[grade_index]) or 0
    student_column_count = columns[Column.SECTION] + 1
    row_by_user_id = {columns.get_cell(row, Column.ID): row for row in export.rows if columns.get_cell(row, Column.ID)}

    files.column_id = column_id
    files.rows = [[*row[:student_column_count], row[grade_index]] for row in (export.headings, points_row)]
    marks = {}
    unsafe_keys = _find_unequal_group_members(request.items)
    for item in request.items:
        if item.score is None:
            continue
        user_id = get_user_id(item)
        row = row_by_user_id.get(user_id)
        if row is None:
            files.notes.append(f"{item.student}: no mark, since {export.file_name} lacks them; {EXPORT_REMEDY}")
        elif reason := SKIP_REASON_BY_CELL.get(row[grade_index].strip().upper()):
            files.notes.append(f"{item.student}: no mark, since {reason}, then {EXPORT_REMEDY}")
        elif item.student.key in unsafe_keys:
            files.notes.append(
                f"{item.student}: the mark {format_mark(scale_score(item, maximum))} is left out, since Canvas would "
                "give it to their whole group, where a result differs or is held back; tick 'Assign grades to each "
                "student individually' in the assignment and enter it by hand, or resolve the group and return again"
            )
        else:
            marks[user_id] = format_mark(scale_score(item, maximum))
            files.rows.append([*map(escape_formula, row[:student_column_count]), marks[user_id]])
            files.mark_count += 1
            if item.penalty:
                files.notes.append(
                    f"{item.student}: the mark {marks[user_id]} includes the late penalty; so that Canvas takes no "
                    "second one, switch off the late deduction in Grades › Settings › Late Policies before you import"
                )
    for user_id, row in row_by_user_id.items():
        files.notes += describe_existing_grade(
            name=row[0], grade=row[grade_index], mark=marks.get(user_id), file_name=export.file_name
        )
    if any(item.origin and item.origin.is_anonymous for item in request.items):
        files.instructions.append("First post the assignment's grades: Canvas imports none while grading is anonymous.")
    files.instructions.append(
        f"Upload the marks at Grades › Import, and save the changes. They fill in '{export.headings[grade_index]}'."
    )


def get_user_id(item: ReturnItem) -> str:
    """Return the Canvas user id of the student of `item`, or "" if it is unknown.

    Use the roster's id. If the roster has none, use the upload's number, provided that the upload came from the
    student's own account and is neither anonymous nor a group's.
    """
    origin = item.origin
    if not item.student.lms_user_id and origin and origin.is_from_own_account:
        return "" if origin.is_anonymous or origin.is_group else origin.number
    return item.student.lms_user_id


def _find_unequal_group_members(items: list[ReturnItem]) -> set[str]:
    """Return the keys of the members of each group that Canvas grades as one, but that has no single final score.

    That is, the members' scores differ, or one of them has no `group_feedback` because a result is held back.
    """
    items_by_upload: dict[str, list[ReturnItem]] = defaultdict(list)
    for item in items:
        if item.origin and item.origin.is_group and not item.origin.is_shared:
            items_by_upload[item.origin.number].append(item)
    keys: set[str] = set()
    for members in items_by_upload.values():
        is_settled = all(member.group_feedback for member in members)
        if not is_settled or len({member.score for member in members}) > 1:
            keys.update(member.student.key for member in members)
    return keys


def _find_assignment_column(request: ReturnRequest, export: LmsTable, points_row: list[str]) -> tuple[int, str]:
    """Return the index and the Canvas assignment id of the column of `export` that receives the marks.

    `request.column` is its heading, title or id; without it, the title must be `request.assignment`. Only columns with
    nonzero points in `points_row` count. Raise CourseError unless exactly one matches.
    """
    headings = {}
    for index, heading in enumerate(export.headings):
        if (match := ASSIGNMENT_HEADING.fullmatch(heading)) and parse_number(points_row[index]):
            headings[index] = match
    expected_name = _normalize_title(request.column or request.assignment)
    indexes = []
    for index, match in headings.items():
        names = [match[0], match["title"], match["id"]] if request.column else [match["title"]]
        if expected_name in map(_normalize_title, names):
            indexes.append(index)
    if len(indexes) != 1:
        available = ", ".join(match[0] for match in headings.values()) or "none"
        raise CourseError(
            f"{export.file_name} has {len(indexes)} assignments called '{request.column or request.assignment}'. Those "
            f"with points are: {available}. Name one with --column; if it is not listed, first {EXPORT_REMEDY}."
        )
    return indexes[0], headings[indexes[0]]["id"]


def _normalize_title(title: str) -> str:
    """Return `title` normalized and case-folded, with each run of whitespace and underscores as one space.

    Punctuation is kept: "HW 1.1" is not "HW 11".
    """
    return " ".join(normalize_text(title).casefold().replace("_", " ").split())
