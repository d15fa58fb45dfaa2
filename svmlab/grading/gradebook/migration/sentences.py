"""Format 2 stored each accepted review reason as its English sentence. These patterns give back its code."""

import re

from svmlab.grading.autograder.format_2_notes import parse_format_2_notes
from svmlab.grading.gradebook.records import AcceptedReason
from svmlab.grading.reasons import ReasonCode

REPORTED_OWNER_PATTERN = r"the upload \S+ may not be theirs: (.*); see `svmlab match`"
BY_HAND = "write the time in the submission's timestamp.txt"

# A group's name is the argument that it fills. Arguments that a sentence lacks match any value.
PATTERNS = [
    (ReasonCode.UNKNOWN_NAME, "nobody on the roster has this name"),
    (ReasonCode.ANONYMOUS_UPLOAD, "the marking is anonymous"),
    (ReasonCode.SHARED_NAME, "several people have this name"),
    (ReasonCode.CONFLICTING_IDENTIFIERS, "its name and ids point to (?P<students>.*)"),
    (ReasonCode.OTHER_LMS_USER_ID, "the roster gives (?P<students>.*) another lms_user_id"),
    (ReasonCode.COMPETING_UPLOAD, r"(?P<other_upload>\S+) seems to be (?P<students>.*)'s too"),
    (ReasonCode.OWNER_HAS_DIRECTORY, "(?P<students>.*) has already handed in other work"),
    (
        ReasonCode.DECISION_CONTRADICTED,
        r"since you matched (?P<upload>\S+), its name or id has come to point to (?P<students>.*)",
    ),
    (ReasonCode.UNKNOWN_GROUP_MEMBERS, "in the group .*, nobody is known as (?P<members>.*)"),
    (ReasonCode.ROSTER_GROUP_CHANGED, "the roster's group .* has changed; if this is the new one's work, .*"),
    (ReasonCode.AMBIGUOUS_GROUP, "the roster's group .* may be another one"),
    (ReasonCode.PROBABLE_GROUP, r"(?P<upload>\S+) seems to be a group's; name all its members with `svmlab match`"),
    (ReasonCode.MERGED_UPLOADERS, "uploads of (?P<names>.*) were all filed here; collect the zip again"),
    (ReasonCode.BLOCKED_UPLOAD, r"the upload (?P<upload>\S+) seems to be theirs too; see `svmlab match`"),
    (ReasonCode.OTHER_TYPED_ID, "done under the id '(?P<typed_id>.*)', and scored on that variant"),
    (
        ReasonCode.OTHER_SUBMISSION,
        r"also submitted (?P<assignment>.*?)(?: as (?P<student_id>.*))? \((?:failed|(?P<score>[^()]*))\)",
    ),
    (ReasonCode.LATER_UPLOAD_DAMAGED, "the earlier work stays, since a later upload is damaged: (?P<damage>.*)"),
    (
        ReasonCode.LATER_SUBMISSION_UNREADABLE,
        "the earlier work stays, since a later submission holds no readable notebook",
    ),
    (ReasonCode.VERSION_ORDER_UNCERTAIN, "the later work stays, though a newer zip holds an earlier version; .*"),
    (ReasonCode.LATER_SUBMISSION_LISTED, "Moodle's worksheet shows a later submission; .*"),
    (ReasonCode.SUBMISSION_TIME_CHANGED, "Moodle's worksheet shows a later submission; .*"),
    (ReasonCode.DRAFT, "Moodle has this as a draft that was not submitted"),
    (ReasonCode.TIME_UNKNOWN, f"it may be late: its time is unknown; {BY_HAND}"),
    (ReasonCode.UPLOAD_TIME_UNKNOWN, "it may be late: its time is unknown; collect again with a fresh --worksheet"),
    (ReasonCode.LATENESS_UNKNOWN, "it has the least penalty, since Canvas does not say how late it is; .*"),
    (ReasonCode.EXTENSION_UNVERIFIED, "it may be late: Canvas marks it late, but not whether it met the extension; .*"),
    (ReasonCode.TIMESTAMP_UNREADABLE, "timestamp.txt is unreadable"),
    (ReasonCode.TIMESTAMP_OUTDATED, "timestamp.txt was written for an earlier upload"),
    (ReasonCode.LMS_ZONE_UNKNOWN, "it may be late: the due date has no zone in which to read its time; .*"),
    (ReasonCode.LMS_EXTENSION_UNDATED, "Moodle shows an extension; grant it here with `svmlab due --student`"),
    (ReasonCode.SCORE_OUT_OF_RANGE, r"(?P<cell>\S+) has (?P<score>\S+) of (?P<points>\S+) points"),
    (ReasonCode.MANUAL_GRADE_OUTDATED, r"the manual grade of (?P<cell>\S+) was given to earlier work"),
    (ReasonCode.POINTS_CHANGED, r"the manual grade of (?P<cell>\S+) was given before it was worth (?P<points>\S+)"),
]


def parse_accepted_sentence(sentence: str) -> list[AcceptedReason]:
    """Return the code and arguments of each reason that format 2 worded as `sentence`; [] if it is unknown."""
    if wrapped := re.fullmatch(REPORTED_OWNER_PATTERN, sentence, re.DOTALL):
        sentence = wrapped[1]
    reasons = []
    for code, pattern in PATTERNS:
        if match := re.fullmatch(pattern, sentence, re.DOTALL):
            arguments = {name: value for name, value in match.groupdict().items() if value is not None}
            reasons.append(AcceptedReason(code, arguments))
    return reasons or [AcceptedReason(note.code, note.arguments) for note in parse_format_2_notes(sentence)]
