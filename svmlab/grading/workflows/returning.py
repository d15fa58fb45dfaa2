"""svmlab return: decides which results may leave the course, and hands them to the class's LMS."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.grades import Status, StudentGrade
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.records import ClassRecords, write_records
from svmlab.grading.gradebook.results import ClassResults, compute_results
from svmlab.grading.gradebook.submissions import compute_ownership
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.lms.interface import LmsName, LmsTable, ReturnItem, ReturnRequest, UploadOrigin
from svmlab.grading.lms.output import write_return_files
from svmlab.grading.lms.systems import get_lms
from svmlab.grading.lms.worksheet import is_worksheet_for, parse_worksheet, require_worksheet_for
from svmlab.grading.reasons import ReasonCode
from svmlab.grading.reports.feedback import render_feedback_notebook
from svmlab.grading.reports.feedback_content import FeedbackContent, build_feedback, build_group_feedback
from svmlab.grading.reports.feedback_pages import PageCache
from svmlab.grading.reports.notes import render_notes
from svmlab.grading.reports.remedies import format_command
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.match_rules import MatchRule
from svmlab.grading.uploads.matching import MatchResult
from svmlab.grading.uploads.records import Upload
from svmlab.grading.workflows.acceptance import add_acceptances, require_current_results
from svmlab.grading.workflows.collection import record_worksheet
from svmlab.grading.workflows.completion import complete_command
from svmlab.grading.workflows.enrolment import ROSTER_WORKSHEET


@dataclass(frozen=True, kw_only=True)
class ReturnOptions:
    accepted_ids: list[str] | None = None  # empty to accept everyone
    worksheet: LmsTable | None = None
    out_of: float | None = None
    column: str | None = None


@dataclass(frozen=True)
class RenderableFeedback:
    """Implements the LMS interface's Feedback."""

    cache: PageCache
    grade: StudentGrade
    contents: list[FeedbackContent]

    def render_pages(self) -> dict[str, str]:
        """Return the HTML feedback page of each notebook, by notebook name, without writing any file."""
        return {content.notebook: self.cache.get_page(self.grade, content).decode() for content in self.contents}

    def render_notebook(self) -> str:
        """Return the JSON text of one notebook that holds the feedback on all the notebooks."""
        return render_feedback_notebook(self.contents)


def return_marks(course: Course, name: str, output_directory: Path, options: ReturnOptions) -> list[str]:
    """Write `name`-marks.csv and `name`-feedback.zip to `output_directory`, in the format of the class's LMS.

    It first commits the acceptances and the worksheet in `options`, and it stores a chosen Canvas column. Work under
    review is omitted. Return lines that say where to upload the files and who is not in them. Raise CourseError if no
    work is graded, a result is stale, or `options` is invalid.
    """
    assignments = course.resolve_assignments(name)
    name = name.rstrip("/\\")
    if options.out_of is not None and not 0 < options.out_of < float("inf"):
        raise CourseError(f"--out-of is the assignment's maximum in the LMS, so it cannot be {options.out_of:g}.")
    inputs = begin_changes(course)
    lines = _apply_options(inputs, name, assignments=assignments, options=options)
    completion = complete_command(inputs)
    results = completion.results
    require_current_results(results.select_grades(assignments, is_best_only=False))

    grades = results.select_grades(assignments)
    uploads = _list_lms_uploads(results, assignments)
    records = inputs.records
    base_name = get_base_name(name)
    request = ReturnRequest(
        assignment=base_name,
        items=_create_items(results, grades, results.select_matches(assignments)),
        roster=results.ownership.roster,
        worksheet=None if options.out_of else _find_worksheet(records, name, uploads),
        out_of=options.out_of,
        gradebook_export=records.canvas_export,
        column=options.column or records.canvas_columns.get(base_name),
    )
    files = get_lms(_choose_lms(name, grades, request)).build_return_files(request)
    if options.column and files.column_id:
        records.canvas_columns[base_name] = files.column_id
        write_records(course, records)
    marks_path = output_directory / f"{name}-marks.csv"
    feedback_path = output_directory / f"{name}-feedback.zip"
    write_return_files(files, marks_path, feedback_path)

    lines += completion.notes + files.notes + _describe_omissions(results, assignments, name)
    lines.append(f"Wrote {files.mark_count} marks to {marks_path}.")
    lines.append(f"Wrote {len(files.feedback_files)} feedback files to {feedback_path}.")
    return lines + (files.instructions if files.mark_count or files.feedback_files else ["There is nothing to upload."])


def _apply_options(inputs: ClassInputs, name: str, *, assignments: list[str], options: ReturnOptions) -> list[str]:
    """Add the acceptances and the worksheet in `options` to `inputs.records`, and return the lines to print.

    If `options.accepted_ids` is empty, every student's review reasons are accepted; if it is None, none are. The
    acceptances are added before the worksheet, so that none covers a contradiction that the new worksheet reveals.
    Raise CourseError if no work is graded, a result is stale, a student in `options.accepted_ids` is unknown or needs a
    manual grade, or the worksheet belongs to another assignment.
    """
    results = compute_results(inputs, compute_ownership(inputs))
    grades = results.select_grades(assignments, is_best_only=False)
    require_current_results(grades)
    if not any(grade.entries for grade in grades):
        raise CourseError(f"No work has been graded; collect it, and run `svmlab grade {name}` first.")
    lines = []
    if options.accepted_ids is not None:
        lines += add_acceptances(results, assignments, options.accepted_ids or None)
    if options.worksheet:
        uploads = _list_lms_uploads(results, assignments)
        require_worksheet_for(options.worksheet, _select_numbered(uploads))
        lines += record_worksheet(inputs, name, worksheet=options.worksheet, uploads=uploads)
    return lines


def _list_lms_uploads(results: ClassResults, assignments: list[str]) -> list[Upload]:
    """Return the uploads of `assignments` that came from Moodle or Canvas."""
    return [match.upload for match in results.select_matches(assignments) if match.upload.lms != LmsName.PLAIN]


def _find_worksheet(records: ClassRecords, name: str, uploads: list[Upload]) -> LmsTable | None:
    """Return the stored Moodle worksheet for the assignment `name`, or None if there is none.

    It looks under `name`, then under each name as which `uploads` were collected. Failing that, it returns the
    worksheet that was imported as the roster, if its rows match `uploads`.
    """
    for key in [name, *sorted({upload.collected_as for upload in uploads})]:
        if key in records.worksheets:
            return records.worksheets[key]
    worksheet = records.worksheets.get(ROSTER_WORKSHEET)
    if worksheet and uploads and is_worksheet_for(parse_worksheet(worksheet), _select_numbered(uploads)):
        return worksheet
    return None


def _select_numbered(uploads: list[Upload]) -> list[Upload]:
    """Return those of `uploads` whose `number`, which the LMS assigns, is not empty.

    An upload that was migrated from format 1, or that comes from Moodle's default group, may have no number.
    """
    return [upload for upload in uploads if upload.number]


def _choose_lms(name: str, grades: list[StudentGrade], request: ReturnRequest) -> LmsName:
    """Return the LMS that the uploads in `grades` came from. Raise CourseError if they came from both.

    Without such uploads, return MOODLE if `request` has a worksheet, CANVAS if it has a column or a gradebook export,
    and otherwise PLAIN. `name` is the assignment, for the error message.
    """
    systems = {match.upload.lms for grade in grades if (match := _get_lms_match(grade))}
    if len(systems) > 1:
        raise CourseError(f"'{name}' has uploads from both Moodle and Canvas, so no one file can return them.")
    if systems:
        return systems.pop()
    if request.worksheet:
        return LmsName.MOODLE
    return LmsName.CANVAS if request.column or request.gradebook_export else LmsName.PLAIN


def _get_lms_match(grade: StudentGrade) -> MatchResult | None:
    """Return the match result of the upload that `grade` is for, or None unless it came from Moodle or Canvas."""
    match = grade.submission.match if grade.submission else None
    return match if match and match.upload.lms != LmsName.PLAIN else None


def _create_items(results: ClassResults, grades: list[StudentGrade], matches: list[MatchResult]) -> list[ReturnItem]:
    """Return the mark, feedback and upload details to hand to the LMS for each of `grades` that is returnable.

    A group's upload also gets shared feedback if all its members are owners, are returnable and have the same answers.
    `matches` are all the assignment's uploads, and show which attachments several of them share.
    """
    course = results.inputs.course
    cache = PageCache(course)
    attachment_counts = Counter(match.history.version.attachment_id for match in matches)
    grades_by_upload = defaultdict(list)
    for grade in grades:
        if match := _get_lms_match(grade):
            grades_by_upload[match.upload.id].append(grade)
    items = []
    for grade in filter(lambda grade: grade.is_returnable, grades):
        match = _get_lms_match(grade)
        origin = None
        if match:
            origin = _create_origin(match, grade, roster=results.ownership.roster, attachment_counts=attachment_counts)
        members = grades_by_upload[match.upload.id] if match else []
        group_feedback = None
        if match and origin and origin.is_group and _can_share_feedback(members) and not _has_excluded_members(match):
            contents = build_group_feedback(course, match.upload.name, members)
            group_feedback = RenderableFeedback(cache, members[0], contents)
        item = ReturnItem(
            student=grade.student,
            score=grade.score,
            max_score=grade.max_score,
            penalty=grade.penalty,
            is_late=bool(grade.timing.is_late),
            feedback=RenderableFeedback(cache, grade, build_feedback(course, grade)),
            origin=origin,
            participant_number=match.candidate.participant_numbers.get(grade.student.key, "") if match else "",
            group_feedback=group_feedback,
        )
        items.append(item)
    return items


def _can_share_feedback(members: list[StudentGrade]) -> bool:
    """Return True if the grades of all the group's `members` are returnable and are for the same answers."""
    return all(member.is_returnable for member in members) and len({each.answers_digest for each in members}) == 1


def _has_excluded_members(match: MatchResult) -> bool:
    """Return True if the LMS's group has a member who is not credited with its upload."""
    owners = set(match.owners)
    if match.rule != MatchRule.DECISION:
        return owners < match.candidate.owners
    enrolled_members = {student for student in match.candidate.indicated if not student.is_dropped}
    return owners < enrolled_members or (not enrolled_members and len(owners) < len(match.history.participants))


def _create_origin(
    match: MatchResult, grade: StudentGrade, *, roster: Roster, attachment_counts: Counter[int]
) -> UploadOrigin:
    """Return the details that the LMS needs to address feedback on the upload of `match` to the student of `grade`.

    The upload counts as a group's if the LMS, the roster or the match suggests so. `attachment_counts` holds the number
    of uploads with each attachment id.
    """
    upload = match.upload
    attachment_id = match.history.version.attachment_id
    is_group = (
        match.history.is_group
        or match.rule == MatchRule.ROSTER_GROUP
        or (not match.history.participants and grade.student in roster.find_by_group(upload.name))
        or (match.reason is not None and match.reason.code == ReasonCode.PROBABLE_GROUP)
        or (len(match.owners) > 1 and not match.history.participants)
    )
    return UploadOrigin(
        lms=upload.lms,
        name=upload.name,
        number=upload.number,
        is_anonymous=upload.is_anonymous,
        is_group=is_group,
        is_from_own_account=match.is_uploader(grade.student),
        entry_name=match.history.version.entry_name,
        attachment_id=attachment_id,
        is_shared=attachment_id > 0 and attachment_counts[attachment_id] > 1,
    )


def _describe_omissions(results: ClassResults, assignments: list[str], name: str) -> list[str]:
    """Return a line for each student or upload that gets no returned mark, with the cause.

    These are missing or failed work, work under review or in another language version, and unidentified uploads. A last
    line gives the `svmlab accept` command if it applies.
    """
    grades = results.select_grades(assignments)
    lines = []
    for status in (Status.MISSING, Status.FAILED, Status.REVIEW):
        for grade in grades:
            if grade.status == status:
                outcome = "held back" if grade.review_reasons else "no mark"
                lines.append(f"{grade.student} ({status}): {'; '.join([outcome, *render_notes(grade)])}")
    listed_keys = {grade.student.key for grade in grades}
    base_name = get_base_name(name)
    for grade in results.grades:
        is_other_language = grade.assignment not in assignments and get_base_name(grade.assignment) == base_name
        if is_other_language and grade.submission and grade.student.key not in listed_keys:
            lines.append(f"{grade.student}: no mark, since they submitted {grade.assignment}; return {base_name}")
    for match in results.select_unidentified(assignments):
        lines.append(f"{match.upload.label} (unidentified): held back; see `svmlab match`")
    if any(grade.review_reasons and not grade.needs_manual_grade for grade in grades):
        command = format_command("accept", name, "ID")
        lines.append(f"To return work under review as it is, run `{command}`, or with --all, and then this again.")
    return lines
