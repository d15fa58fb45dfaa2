"""The file of marks for Moodle: rows of the teacher's grading worksheet, or a file for the gradebook's import."""

import math

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.columns import Column, ColumnIndex, normalize_label, parse_number
from svmlab.grading.lms.interface import LmsTable, ReturnFiles, ReturnItem
from svmlab.grading.lms.moodle.participants import Participants
from svmlab.grading.lms.output import describe_existing_grade, escape_formula, format_mark, scale_score

NEGATIVE_ANSWERS = {normalize_label(word) for word in ("No", "خیر", "نه")}
WORKSHEET_INSTRUCTION = (
    "First upload the marks, in the worksheet's language: on the assignment's Submissions page, choose Actions › "
    "Upload grading worksheet, and tick 'Allow updating records that have been modified more recently in Moodle than "
    "in the spreadsheet'. Without it, Moodle skips students silently. The next page lists each grade that will change."
)
WORKFLOW_INSTRUCTION = "The assignment has a marking workflow: students see nothing until you set it to Released."


def add_worksheet_marks(files: ReturnFiles, worksheet: LmsTable, participants: Participants) -> None:
    """Add to `files` the rows of `worksheet` with their marks filled in, the mark count, notes and instructions.

    Only rows that get a mark are added, without the comment column, so that the upload can change nothing else. An
    unmatched student or a locked grade gets a note instead. A mark of 0 is written but not counted, since some Moodle
    versions skip it. Raise CourseError if a row has no maximum grade.
    """
    columns = ColumnIndex(worksheet.headings)
    cells_by_number = dict(zip((row.number for row in participants.rows), filter(any, worksheet.rows), strict=True))
    for item in participants.unmatched_items:
        files.notes.append(
            f"{item.student}: not returned, since no row of {worksheet.file_name} is surely theirs; import a roster "
            "with their email, or reveal the identities of a blind group, and add --worksheet with a new worksheet"
        )

    marks = {}
    for item, row in participants.matches:
        cells = cells_by_number[row.number]
        if item.score is None:
            continue
        maximum_text = cells[columns[Column.GRADE] + 1]  # its heading varies between versions and languages
        maximum = parse_number(maximum_text)
        if not maximum:
            raise CourseError(f"{worksheet.file_name} has no maximum grade; in Moodle, grade the assignment by points.")
        mark = _compute_mark(files, item, maximum)
        if _is_locked(cells, columns):
            files.notes.append(
                f"{item.student}: the mark {mark} is left out, since the grade is locked or overridden in Moodle's "
                "gradebook; clear both boxes there under Edit grade, then add --worksheet with a new worksheet"
            )
            continue
        marks[row.number] = mark.replace(".", ",") if "," in maximum_text[-3:] else mark
        if mark == "0":
            files.notes.append(
                f"{item.student}: the mark 0 is in the file but not counted, since Moodle 5.3.0 to 5.3.2 skip it; "
                "if the upload's confirmation page does not list it, enter it by hand"
            )
        else:
            files.mark_count += 1
        if item.penalty:
            files.notes.append(
                f"{item.student}: the mark {mark} includes the late penalty; so that Moodle takes no second one, set "
                "'Grade penalties' to No in the assignment's settings, if they have it, before you upload"
            )

    column_count = columns[Column.GRADED_AT] + 1  # the feedback comments follow
    files.rows.append(worksheet.headings[:column_count])
    for row in participants.rows:
        cells = cells_by_number[row.number]
        files.notes += describe_existing_grade(
            name=row.name or f"Participant {row.number}",
            grade=columns.get_cell(cells, Column.GRADE),
            mark=marks.get(row.number),
            file_name=worksheet.file_name,
        )
        if row.number in marks:
            output_row = list(map(escape_formula, cells[:column_count]))
            output_row[columns[Column.GRADE]] = marks[row.number]
            files.rows.append(output_row)
    files.has_bom = worksheet.has_bom
    files.instructions.append(WORKSHEET_INSTRUCTION)
    if Column.WORKFLOW_STATE in columns:
        files.instructions.append(WORKFLOW_INSTRUCTION)


def add_gradebook_marks(files: ReturnFiles, items: list[ReturnItem], maximum: float) -> None:
    """Add to `files` the rows of Moodle's gradebook import, scaled to `maximum`, the mark count and the instruction.

    Students are identified by email if all have one, and otherwise by id. An item with no score gets no row, since an
    empty cell erases a grade.
    """
    has_emails = all(item.student.email for item in items)
    user_heading = "Email address" if has_emails else "ID number"
    files.rows.append([user_heading, "Grade"])
    for item in items:
        if item.score is not None:
            user = item.student.email if has_emails else item.student.id
            files.rows.append([escape_formula(user), _compute_mark(files, item, maximum)])
            files.mark_count += 1
    files.instructions.append(
        f"First upload the marks at Grades › Import › CSV file. Map '{user_heading}' to the users' own, and 'Grade' to "
        "the assignment. Unlock any locked grade first, since Moodle stops at one. The import overrides the grades, so "
        "Moodle then takes no worksheet for these students."
    )


def _compute_mark(files: ReturnFiles, item: ReturnItem, maximum: float) -> str:
    """Return the score of `item`, scaled and capped to `maximum`, as text. Moodle would skip a higher mark.

    Append to `files.notes` if the cap removes extra credit.
    """
    mark = scale_score(item, maximum)
    if mark > maximum and not math.isclose(mark, maximum):
        files.notes.append(f"{item.student}: has extra credit, but Moodle takes no more than {maximum:g}")
    return format_mark(min(mark, maximum))


def _is_locked(cells: list[str], columns: ColumnIndex) -> bool:
    """Return True if the 'Grade can be changed' cell of the worksheet row `cells` says No, in English or Persian.

    If that heading is not recognized, use the column before the submission time, where Moodle always puts it.
    """
    index = columns.get(Column.IS_EDITABLE, columns.get(Column.SUBMITTED_AT, 1) - 1)
    return normalize_label(cells[index]) in NEGATIVE_ANSWERS
