"""The likely owners of an unidentified upload. A suggestion has no effect until the instructor accepts it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from svmlab.grading.roster.names import compute_name_similarity, have_same_script, is_group_name, normalize_name
from svmlab.grading.roster.students import Roster, Student
from svmlab.grading.uploads.history import UploadHistory
from svmlab.grading.uploads.match_rules import Students

# The thresholds are by whether both names are in one script. "Kate Gray" and "Katherine Gray" reach 0.76.
# Across scripts only consonants are compared, so the thresholds are higher.
MIN_SIMILARITY = {True: 0.6, False: 0.8}  # for a name to be listed
MIN_ADVANTAGE = {True: 0.1, False: 0.25}  # for another student's name to count against a typed id
MAX_SIMILAR_NAMES = 3
MIN_FILE_NAME_ID_LENGTH = 3  # excludes the 1 of "questions (1)"


class Evidence(Enum):
    """Why a student is a likely owner. Its value is the phrase that the commands print."""

    LMS_IDENTITY = "the name or id on the upload"
    SIMILAR_NAME = "a similar name"
    TYPED_ID = "the id that the student typed"


@dataclass
class Suggestion:
    evidence: dict[Student, list[Evidence]] = field(default_factory=dict)
    student: Student | None = None  # the likely owner whom nothing contradicts


@dataclass(frozen=True)
class UnidentifiedUpload:
    history: UploadHistory
    indicated: Students  # everyone to whom the LMS's name or id points


def suggest_owners(
    roster: Roster,
    *,
    unidentified: list[UnidentifiedUpload],
    identified: list[tuple[UploadHistory, list[Student]]],
    has_directory: Callable[[UploadHistory, Student], bool],
) -> list[Suggestion]:
    """Return a suggestion for each of `unidentified`. `identified` has the other uploads, with their owners.

    Each lists its likely owners with their evidence. Its `student` is set only if the typed ids name exactly one
    enrolled student, who owns no other upload of the assignment and whom nothing contradicts. `has_directory` tells
    whether an upload would replace a student's work that came in no zip.
    """
    owners_by_assignment: dict[str, set[Student]] = defaultdict(set)
    lms_names: dict[Student, set[str]] = defaultdict(set)
    for history, owners in identified:
        owners_by_assignment[history.upload.base_name].update(owners)
        if len(owners) == 1 and _get_uploader_name(history) and not is_group_name(history.upload.name):
            lms_names[owners[0]].add(normalize_name(_get_uploader_name(history)))
    claimed_students = [_find_claimed_students(roster, item.history) for item in unidentified]
    claim_counts: dict[str, Counter[Student]] = defaultdict(Counter)
    for item, claimed in zip(unidentified, claimed_students, strict=True):
        claim_counts[item.history.upload.base_name].update(claimed)

    suggestions = []
    for item, claimed in zip(unidentified, claimed_students, strict=True):
        base_name = item.history.upload.base_name
        name = _get_uploader_name(item.history)
        available = [student for student in roster.enrolled if student not in owners_by_assignment[base_name]]
        similarities = {student: _compute_similarity(name, student) for student in available if name and student.name}
        similar = _select_similar(name, similarities)
        indicated_available = item.indicated.intersection(available)

        suggestion = Suggestion(defaultdict(list))
        for student in sorted(item.indicated, key=str):
            suggestion.evidence[student].append(Evidence.LMS_IDENTITY)
        for student in [] if indicated_available else similar:
            suggestion.evidence[student].append(Evidence.SIMILAR_NAME)
        for student in sorted(claimed, key=str):
            suggestion.evidence[student].append(Evidence.TYPED_ID)
        suggestions.append(suggestion)

        if len(claimed) != 1 or (student := next(iter(claimed))) not in available:
            continue
        contradictions = [
            claim_counts[base_name][student] > 1,
            has_directory(item.history, student),
            name and lms_names[student] and normalize_name(name) not in lms_names[student],
            _may_be_group(roster, item.history),
            indicated_available and student not in item.indicated,
            item.history.upload.has_lms_user_id and student.lms_user_id not in ("", item.history.upload.number),
            _is_name_contradicted(name, student, similarities=similarities, claim_counts=claim_counts[base_name]),
        ]
        if not any(contradictions):
            suggestion.student = student
    return suggestions


def _get_uploader_name(history: UploadHistory) -> str:
    """Return an individual uploader's name in the worksheet, or else the name on the upload; "" if it is anonymous."""
    if history.participants and not history.is_group and history.participants[0].name:
        return history.participants[0].name
    return "" if history.upload.is_anonymous else history.upload.name


def _may_be_group(roster: Roster, history: UploadHistory) -> bool:
    """Return True if a worksheet shows a group, format 1 stored several uploaders, or the name is like a group's.

    The name counts if a group on `roster` has it, or `is_group_name` accepts it.
    """
    upload = history.upload
    return bool(
        history.is_group or upload.format_1_names or roster.find_by_group(upload.name) or is_group_name(upload.name)
    )


def _find_claimed_students(roster: Roster, history: UploadHistory) -> Students:
    """Return the students on `roster` whom the upload of `history` claims as its author, by an id.

    Use the ids typed in its notebooks or, if those match no student, the words of its file names. Also include the
    students who match an identifier in its worksheet rows, using only the part of an email before the @.
    """

    def find_students(typed_ids: list[str]) -> Students:
        return frozenset().union(*map(roster.find_by_typed_id, typed_ids))

    file_names = " ".join(entry.rsplit(" ", 2)[0] for entry in history.version.fingerprint)
    file_name_parts = [part for part in re.findall(r"[^\W_]+", file_names) if len(part) >= MIN_FILE_NAME_ID_LENGTH]
    mailboxes = [text.partition("@")[0] for participant in history.participants for text in participant.identifiers]
    return (find_students(history.version.typed_ids) or find_students(file_name_parts)) | find_students(mailboxes)


def _compute_similarity(name: str, student: Student) -> float:
    """Return the best similarity (0 to 1) of `name` to the student's name in either order; 0 if they have none."""
    return max((compute_name_similarity(name, other_name) for other_name in student.normalized_names), default=0)


def _select_similar(name: str, similarities: dict[Student, float]) -> list[Student]:
    """Return those of the `MAX_SIMILAR_NAMES` most similar students who reach `MIN_SIMILARITY`, most similar first."""
    closest = sorted(similarities, key=similarities.__getitem__, reverse=True)[:MAX_SIMILAR_NAMES]
    return [other for other in closest if similarities[other] >= MIN_SIMILARITY[have_same_script(name, other.name)]]


def _is_name_contradicted(
    name: str, student: Student, *, similarities: dict[Student, float], claim_counts: Counter[Student]
) -> bool:
    """Return True if the uploader's `name` is evidence that the upload does not belong to `student`.

    `similarities` holds each available student's similarity to `name`; return False if it lacks `student`. Return True
    if the two names are in the same script, but are dissimilar and have no common part. Also return True if another
    student's name is similar to `name` and fits it at least as well. That student must lead by `MIN_ADVANTAGE` if
    `claim_counts` shows that some upload contains their id.
    """
    if student not in similarities:
        return False
    similarity = similarities[student]
    is_same_script = have_same_script(name, student.name)
    if is_same_script and similarity < MIN_SIMILARITY[True] and not _has_common_part(name, student):
        return True
    for other in _select_similar(name, similarities):
        required_advantage = MIN_ADVANTAGE[is_same_script] if claim_counts[other] else 0
        if similarities[other] >= similarity + required_advantage:
            return True
    return False


def _has_common_part(name: str, student: Student) -> bool:
    """Return True if `name` starts or ends with a word of the student's name, of two or more letters, once normalized.

    "Peggy Wu" and Margaret Wu do. Canvas leaves no space between the parts of a name, so `name` is not split.
    """
    parts = tuple(part for part in map(normalize_name, student.name.split()) if len(part) > 1)
    return normalize_name(name).startswith(parts) or normalize_name(name).endswith(parts)
