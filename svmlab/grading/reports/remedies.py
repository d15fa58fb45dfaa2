"""The exact command or click that resolves each case in the class report."""

import shlex
from dataclasses import dataclass

from svmlab.grading.autograder.notes import Note
from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.cache import Staleness
from svmlab.grading.gradebook.grades import ReviewReason, Status, StudentGrade
from svmlab.grading.lms.interface import LmsName
from svmlab.grading.reasons import ReasonCode
from svmlab.grading.uploads.matching import MatchResult

TIME_EXAMPLE = "2027-02-01 23:59 Asia/Tehran"

EXPORT_CODES = {
    ReasonCode.LATER_UPLOAD_DAMAGED,
    ReasonCode.VERSION_ORDER_UNCERTAIN,
    ReasonCode.LATER_SUBMISSION_LISTED,
    ReasonCode.DRAFT,
    ReasonCode.REOPENED,
    ReasonCode.SUBMISSION_REMOVED,
    ReasonCode.ABSENT_FROM_WORKSHEET,
    ReasonCode.ABSENT_FROM_ARCHIVE,
    ReasonCode.UPLOAD_TIME_UNKNOWN,
    ReasonCode.WORKSHEET_OUTDATED,
    ReasonCode.MERGED_UPLOADERS,
}
TIMESTAMP_CODES = {
    ReasonCode.TIME_UNKNOWN,
    ReasonCode.LATENESS_UNKNOWN,
    ReasonCode.EXTENSION_UNVERIFIED,
    ReasonCode.LATE_FLAG_CHANGED,
    ReasonCode.TIMESTAMP_UNREADABLE,
    ReasonCode.TIMESTAMP_WITHOUT_ZONE,
    ReasonCode.TIMESTAMP_OUTDATED,
    ReasonCode.AMBIGUOUS_LOCAL_TIME,
    ReasonCode.SUBMISSION_TIME_CHANGED,
}
ZONE_CODES = {ReasonCode.LMS_ZONE_UNKNOWN, ReasonCode.LMS_ZONE_DISPUTED}
EXTENSION_CODES = {
    ReasonCode.LMS_DUE_DATE_DIFFERS,
    ReasonCode.LMS_EXTENSION_UNDATED,
    ReasonCode.EXTENSION_OWNER_UNCERTAIN,
}
COLLECT_ARGUMENTS = {
    LmsName.MOODLE: ["submissions.zip", "--worksheet", "worksheet.csv"],
    LmsName.CANVAS: ["submissions.zip"],
    LmsName.PLAIN: ["PATH", "--by-filename"],
}
RESOLVE_CODES = {ReasonCode.MANUAL_GRADE_OUTDATED, ReasonCode.POINTS_CHANGED, ReasonCode.MANUAL_EDIT_CONFLICT}


@dataclass(frozen=True)
class Remedy:
    description: str
    command: str = ""  # a word in capitals stands for a value that only the instructor knows


def format_command(*arguments: str) -> str:
    """Return the shell command line that runs `svmlab` with `arguments`.

    Students choose their ids and names, so each argument is quoted for the shell where it must be.
    """
    return shlex.join(["svmlab", *arguments])


def format_accept_command(grade: StudentGrade) -> str:
    """Return the `svmlab accept` command line for the student and assignment of `grade`."""
    separator = ["--"] if grade.student_id.startswith("-") else []
    return format_command("accept", get_base_name(grade.assignment), *separator, grade.student_id)


def list_grade_remedies(grade: StudentGrade) -> list[Remedy]:
    """Return the distinct steps that the instructor can take if `grade` is missing, stale, failed or under review.

    Each Remedy has a description and an `svmlab` command line, which is "" if there is no command. The list is empty
    for a grade that needs no action.
    """
    base_name = get_base_name(grade.assignment)
    if grade.status == Status.MISSING:
        remedies = [
            Remedy(f"If {label} is theirs", format_command("match", f"{base_name}/{label}", grade.student_id))
            for label in grade.possible_uploads
        ]
        return remedies or [Remedy("They get no mark. When their work arrives, collect and grade again.")]
    if grade.staleness in (Staleness.ASSIGNMENT_INCONSISTENT, Staleness.QUESTIONS_CHANGED):
        return [Remedy("Release it again, then grade", format_command("assign", base_name))]
    if grade.staleness:
        return [Remedy("Grade it", format_command("grade", base_name))]

    remedies = [remedy for reason in grade.review_reasons if (remedy := _find_correction(grade, reason))]
    if grade.has_failed and not grade.has_question_error:
        description = (
            f"Put a readable notebook in {_get_directory(grade)}, "
            f"or mark every part in {describe_grading_page(grade)}; then"
        )
        remedies.append(Remedy(description, format_command("grade", base_name)))
    if grade.has_question_error:
        remedies.insert(
            0, Remedy("Correct the question's code, release it again, then grade", format_command("assign", base_name))
        )
    if grade.review_reasons and not grade.needs_manual_grade:
        remedies.append(Remedy("To accept it as it is", format_accept_command(grade)))
    return list(dict.fromkeys(remedies))


def list_match_remedies(match: MatchResult) -> list[Remedy]:
    """Return the `svmlab match` commands for an unidentified upload: one per likely owner, then one for `--nobody`.

    Dropped students are omitted. Without a likely owner, the first command has the placeholder ID.
    """
    students = [student for student in match.suggestion.evidence if not student.is_dropped]
    remedies = [
        Remedy(f"If it is {student.id}'s", format_command("match", match.upload.id, student.id)) for student in students
    ]
    remedies = remedies or [Remedy("To name its owner", format_command("match", match.upload.id, "ID"))]
    return [*remedies, Remedy("If it is no student's", format_command("match", match.upload.id, "--nobody"))]


def _get_directory(grade: StudentGrade) -> str:
    """Return "submitted/STUDENT_ID/ASSIGNMENT" for `grade`, relative to the course's root."""
    return f"submitted/{grade.student_id}/{grade.assignment}"


def describe_grading_page(grade: StudentGrade) -> str:
    """Return the menu path, as text for the instructor, to formgrader's manual grading page for `grade`."""
    notebooks = " or ".join(result.notebook for result in grade.results)
    return f"Nbgrader › Formgrader › Manual Grading › {grade.assignment} › {notebooks} › {grade.student_id}"


def _find_correction(grade: StudentGrade, reason: ReviewReason) -> Remedy | None:
    """Return the description and `svmlab` command line of the step that corrects the cause of `reason` in `grade`.

    Return None if the instructor can only accept the reason.
    """
    base_name = get_base_name(grade.assignment)
    grade_command = format_command("grade", base_name)
    match = grade.submission.match if grade.submission else None
    if isinstance(reason, Note) or reason.code == ReasonCode.SCORE_OUT_OF_RANGE:
        return Remedy(f"To change a mark, open {describe_grading_page(grade)}; then", grade_command)
    if reason.code == ReasonCode.MANUAL_GRADE_NEEDED:
        return Remedy(f"Mark {reason.arguments['cells']} in {describe_grading_page(grade)}; then", grade_command)
    if reason.code in RESOLVE_CODES:
        return Remedy(f"Change the mark or press Resolve in {describe_grading_page(grade)}; then", grade_command)
    if reason.code in TIMESTAMP_CODES:
        description = f"To give its time, write it like {TIME_EXAMPLE} in {_get_directory(grade)}/timestamp.txt; then"
        return Remedy(description, grade_command)
    if reason.code in ZONE_CODES:
        return Remedy(
            "Give the zone in which Moodle shows you times", format_command("due", base_name, "--lms-zone", "ZONE")
        )
    if reason.code in EXTENSION_CODES:
        command = format_command("due", base_name, "WHEN", "--student", grade.student_id)
        return Remedy("To set their due date", command)
    if reason.code in EXPORT_CODES and match:
        command = format_command("collect", match.upload.collected_as, *COLLECT_ARGUMENTS[match.upload.lms])
        return Remedy("If the LMS has newer work, download it again and collect", command)
    if reason.code == ReasonCode.BLOCKED_UPLOAD:
        command = format_command("match", f"{base_name}/{reason.arguments['upload']}", grade.student_id)
        return Remedy("To grade that upload instead", command)
    if match and reason == match.reason:
        owner_ids = [owner.id for owner in match.owners]
        return Remedy(
            "To confirm its owners, or with other ids to correct them",
            format_command("match", match.upload.id, *owner_ids),
        )
    return None
