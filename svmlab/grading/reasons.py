"""Why a result needs review or an upload has no owner, as a code with arguments, and the English text for each.

Acceptances are keyed by reasons, so the codes' values and the arguments' names and formats are stored data.
The messages are not, and may be reworded.
"""

from enum import StrEnum

from msgspec import Struct


class ReasonCode(StrEnum):
    # Why a match is uncertain. Each has the argument "upload".
    UNKNOWN_NAME = "unknown_name"
    ANONYMOUS_UPLOAD = "anonymous_upload"
    SHARED_NAME = "shared_name"
    CONFLICTING_IDENTIFIERS = "conflicting_identifiers"
    OTHER_LMS_USER_ID = "other_lms_user_id"
    OTHER_EMAIL = "other_email"
    COMPETING_UPLOAD = "competing_upload"
    OWNER_HAS_DIRECTORY = "owner_has_directory"
    DECISION_CONTRADICTED = "decision_contradicted"
    UNKNOWN_GROUP_MEMBERS = "unknown_group_members"
    ROSTER_GROUP_CHANGED = "roster_group_changed"
    AMBIGUOUS_GROUP = "ambiguous_group"
    PROBABLE_GROUP = "probable_group"
    MERGED_UPLOADERS = "merged_uploaders"
    NO_ID_IN_FILE_NAME = "no_id_in_file_name"
    SEVERAL_IDS_IN_FILE_NAME = "several_ids_in_file_name"

    # Whether the graded work is the student's own and their latest.
    BLOCKED_UPLOAD = "blocked_upload"
    OTHER_TYPED_ID = "other_typed_id"
    OTHER_SUBMISSION = "other_submission"
    LATER_UPLOAD_DAMAGED = "later_upload_damaged"
    LATER_SUBMISSION_UNREADABLE = "later_submission_unreadable"

    # Contradictions between the LMS's exports.
    VERSION_ORDER_UNCERTAIN = "version_order_uncertain"
    LATER_SUBMISSION_LISTED = "later_submission_listed"
    SUBMISSION_TIME_CHANGED = "submission_time_changed"
    LATE_FLAG_CHANGED = "late_flag_changed"
    DRAFT = "draft"
    REOPENED = "reopened"
    SUBMISSION_REMOVED = "submission_removed"
    ABSENT_FROM_WORKSHEET = "absent_from_worksheet"
    ABSENT_FROM_ARCHIVE = "absent_from_archive"
    PARTICIPANTS_CHANGED = "participants_changed"

    # Why the late penalty is uncertain.
    TIME_UNKNOWN = "time_unknown"
    UPLOAD_TIME_UNKNOWN = "upload_time_unknown"
    WORKSHEET_OUTDATED = "worksheet_outdated"
    LATENESS_UNKNOWN = "lateness_unknown"
    EXTENSION_UNVERIFIED = "extension_unverified"
    TIMESTAMP_UNREADABLE = "timestamp_unreadable"
    TIMESTAMP_WITHOUT_ZONE = "timestamp_without_zone"
    TIMESTAMP_OUTDATED = "timestamp_outdated"
    LMS_ZONE_UNKNOWN = "lms_zone_unknown"
    LMS_ZONE_DISPUTED = "lms_zone_disputed"
    AMBIGUOUS_LOCAL_TIME = "ambiguous_local_time"
    LMS_DUE_DATE_DIFFERS = "lms_due_date_differs"
    LMS_EXTENSION_UNDATED = "lms_extension_undated"
    EXTENSION_OWNER_UNCERTAIN = "extension_owner_uncertain"

    # Scores.
    MANUAL_GRADE_NEEDED = "manual_grade_needed"
    SCORE_OUT_OF_RANGE = "score_out_of_range"
    MANUAL_GRADE_OUTDATED = "manual_grade_outdated"
    POINTS_CHANGED = "points_changed"
    MANUAL_EDIT_CONFLICT = "manual_edit_conflict"


class Reason(Struct, frozen=True):
    """`arguments` holds ids, names, numbers and times, never our prose."""

    code: ReasonCode
    arguments: dict[str, str] = {}


MESSAGES = {
    ReasonCode.UNKNOWN_NAME: "nobody on the roster has the name on {upload}",
    ReasonCode.ANONYMOUS_UPLOAD: "{upload} is anonymous",
    ReasonCode.SHARED_NAME: "several people have the name on {upload}",
    ReasonCode.CONFLICTING_IDENTIFIERS: "the name and the ids of {upload} point to {students}",
    ReasonCode.OTHER_LMS_USER_ID: "{upload} has the name of {students}, but the roster gives them another lms_user_id",
    ReasonCode.OTHER_EMAIL: "{upload} has the name of {students}, but the roster gives them another email",
    ReasonCode.COMPETING_UPLOAD: "both {upload} and {other_upload} seem to be the work of {students}",
    ReasonCode.OWNER_HAS_DIRECTORY: "{upload} seems to be from {students}, who has already handed in other work",
    ReasonCode.DECISION_CONTRADICTED: "since you matched {upload}, its name or id has come to point to {students}",
    ReasonCode.UNKNOWN_GROUP_MEMBERS: "the roster lacks these members of the group {upload}: {members}",
    ReasonCode.ROSTER_GROUP_CHANGED: "the roster's group has changed since {upload} was matched to it",
    ReasonCode.AMBIGUOUS_GROUP: "{upload} may be from another group than the roster's group of that name",
    ReasonCode.PROBABLE_GROUP: "{upload} seems to be a group's, and its other members are unknown",
    ReasonCode.MERGED_UPLOADERS: "the uploads of {names} were all stored as {upload}; collect the zip again",
    ReasonCode.NO_ID_IN_FILE_NAME: "the name of {upload} holds no id that is on the roster",
    ReasonCode.SEVERAL_IDS_IN_FILE_NAME: "the name of {upload} holds several ids, so it may be from {students}",
    ReasonCode.BLOCKED_UPLOAD: "the upload {upload} seems to be theirs too",
    ReasonCode.OTHER_TYPED_ID: "done under the id '{typed_id}', and scored on that variant",
    ReasonCode.OTHER_SUBMISSION: "also submitted {assignment} as {student_id} (score: {score})",
    ReasonCode.LATER_UPLOAD_DAMAGED: "the earlier work stays, since a later upload is damaged: {damage}",
    ReasonCode.LATER_SUBMISSION_UNREADABLE: (
        "the earlier work stays, since a later submission holds no readable notebook"
    ),
    ReasonCode.VERSION_ORDER_UNCERTAIN: (
        "the zips hold different versions, and their dates do not prove that the graded one is the latest"
    ),
    ReasonCode.LATER_SUBMISSION_LISTED: (
        "Moodle's worksheet shows a later submission, at {time}, than the files in the zip; "
        "the zip is outdated, or the student pressed Submit later"
    ),
    ReasonCode.SUBMISSION_TIME_CHANGED: "Moodle's worksheets give the same files several times: {times}",
    ReasonCode.LATE_FLAG_CHANGED: "Canvas marks the same files as late in one zip, and not in another",
    ReasonCode.DRAFT: "Moodle has this as a draft that was not submitted",
    ReasonCode.REOPENED: "Moodle has reopened this submission for another attempt",
    ReasonCode.SUBMISSION_REMOVED: "Moodle's worksheet shows no submission",
    ReasonCode.ABSENT_FROM_WORKSHEET: "Moodle's latest worksheet no longer lists the uploader",
    ReasonCode.ABSENT_FROM_ARCHIVE: "a later zip of the class no longer holds this upload",
    ReasonCode.PARTICIPANTS_CHANGED: "Moodle's worksheet now gives this upload to other people: {participants}",
    ReasonCode.TIME_UNKNOWN: "it may be late, since its time is unknown",
    ReasonCode.UPLOAD_TIME_UNKNOWN: "it may be late, since no --worksheet has given the time of this version",
    ReasonCode.WORKSHEET_OUTDATED: (
        "it may be late, since the zip dates its files {time}, after the worksheet's time; "
        "the worksheet is outdated, or the zip's dates are in another zone"
    ),
    ReasonCode.LATENESS_UNKNOWN: "it has the least penalty, since Canvas does not say how late it is",
    ReasonCode.EXTENSION_UNVERIFIED: "Canvas marks it late, but does not say whether it met the extension",
    ReasonCode.TIMESTAMP_UNREADABLE: "timestamp.txt is unreadable",
    ReasonCode.TIMESTAMP_WITHOUT_ZONE: "timestamp.txt has no time zone; it was read in {zone}",
    ReasonCode.TIMESTAMP_OUTDATED: "timestamp.txt was written for an earlier upload",
    ReasonCode.LMS_ZONE_UNKNOWN: "it may be late, since the time zone of Moodle's worksheet is unknown",
    ReasonCode.LMS_ZONE_DISPUTED: "Moodle's time was read in {zone}, but a later due date was given in {other_zone}",
    ReasonCode.AMBIGUOUS_LOCAL_TIME: "Moodle's time {time} occurs twice in {zone}; the earlier was used",
    ReasonCode.LMS_DUE_DATE_DIFFERS: "a worksheet gives another due date, {due_date} UTC, which changes the penalty",
    ReasonCode.LMS_EXTENSION_UNDATED: "Moodle shows an extension, whose date is unknown",
    ReasonCode.EXTENSION_OWNER_UNCERTAIN: "the extension was granted to {name}, and that name is now another student's",
    ReasonCode.MANUAL_GRADE_NEEDED: "waiting for a manual grade: {cells}",
    ReasonCode.SCORE_OUT_OF_RANGE: "{cell} has {score} of {points} points",
    ReasonCode.MANUAL_GRADE_OUTDATED: "the manual grade of {cell} was given to earlier work",
    ReasonCode.POINTS_CHANGED: "the manual grade of {cell} was given before it was worth {points}",
    ReasonCode.MANUAL_EDIT_CONFLICT: (
        "gradebook.db was restored from a backup, and its entry for {cell} replaced a later one: {replaced_value}"
    ),
}


def create_reason(code: ReasonCode, **arguments: object) -> Reason:
    """Return a Reason with `code`, and with each keyword argument converted by `str` and stored under its name."""
    return Reason(code, {name: str(value) for name, value in arguments.items()})


def render_reason(reason: Reason) -> str:
    """Return the English message for the code of `reason`, with its arguments substituted."""
    return MESSAGES[reason.code].format_map(reason.arguments)
