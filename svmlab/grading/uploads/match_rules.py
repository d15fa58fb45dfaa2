"""The ordered rules that say whose one upload is.

Only the instructor's decisions, and the LMS's own names and ids compared with the roster, make a match. What the
student chose, such as the id in the notebook or a file's name, can only suggest one (see suggestions.py). The
exception is `svmlab collect --by-filename`, where the instructor vouches for the files' names.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum

from svmlab.grading.lms.interface import LmsName
from svmlab.grading.reasons import Reason, ReasonCode, create_reason
from svmlab.grading.roster.file_names import find_identifiers
from svmlab.grading.roster.names import compute_name_similarity, is_group_name, normalize_name
from svmlab.grading.roster.references import has_name_moved, resolve_reference
from svmlab.grading.roster.students import UNENROLLED_PREFIX, Roster, Student, is_valid_id
from svmlab.grading.uploads.history import UploadHistory
from svmlab.grading.uploads.records import MatchDecision, Participant, Upload, create_label
from svmlab.questions.student_ids import normalize_student_id

MIN_OWN_NAME_SIMILARITY = 0.8  # below this, the name on a Canvas upload is a group's and not its uploader's

type Students = frozenset[Student]


class MatchRule(Enum):
    """The rule that made a match. Its value is the phrase that the commands print."""

    NONE = "unidentified"
    DECISION = "as you decided"
    EARLIER_DECISION = "as you decided before"
    WORKSHEET_GROUP = "by the worksheet's group"
    ROSTER_GROUP = "by the roster's group"
    LMS_ID = "by the LMS's id"
    NAME = "by name"
    FILE_NAME = "by the id in the file's name"
    NO_ROSTER = "there is no roster"
    REPORTED_OWNER = "as before"


class Strength(IntEnum):
    """Where two uploads match one student, the stronger match holds."""

    NAME = 1
    IDENTIFIER = 2
    DECISION = 3


@dataclass(frozen=True, kw_only=True)
class MatchCandidate:
    owners: Students = frozenset()
    rule: MatchRule = MatchRule.NONE
    strength: Strength = Strength.NAME
    reason: Reason | None = None  # why the match is uncertain or absent
    indicated: Students = frozenset()  # everyone to whom the LMS's names or ids point
    participant_numbers: dict[str, str] = field(default_factory=dict)  # in Moodle's worksheet, by the student's key


class MatchRules:
    """Applies the rules to one upload at a time. Each `_match_*` method returns None if its rule does not apply."""

    def __init__(self, roster: Roster, histories: list[UploadHistory]) -> None:
        """Index the uploads of `histories` by normalized name, and their still valid decisions by identity key."""
        self.roster = roster
        self.uploads_by_name: dict[str, list[Upload]] = defaultdict(list)
        for history in histories:
            self.uploads_by_name[normalize_name(history.upload.name)].append(history.upload)
        self.decided_by_identity: dict[str, list[tuple[UploadHistory, MatchDecision]]] = defaultdict(list)
        for history in histories:
            decision = history.upload.decision
            if decision and self._resolve_decision(decision):
                for identity_key in self._list_identity_keys(history, decision):
                    self.decided_by_identity[identity_key].append((history, decision))

    def find_candidate(self, history: UploadHistory) -> MatchCandidate:
        """Return a MatchCandidate for the upload of `history`: its proposed owners, the rule, and any review reason.

        Four rules are tried in order, and the first rule that applies gives the result: the instructor's decision on
        this upload; a decision on another upload of the same group; if the roster is empty, ids derived from the LMS's
        data; and the comparison of the LMS's names and ids with the roster (`find_evidence`).

        The candidate has no owners if the upload is unidentified, or the instructor assigned it to nobody. Other
        uploads that match the same student are not considered here.
        """
        evidence = self.find_evidence(history)
        for rule in (self._match_decision, self._match_earlier_group_decision, self._match_without_roster):
            if candidate := rule(history, evidence):
                return candidate
        return evidence

    def find_evidence(self, history: UploadHistory) -> MatchCandidate:
        """Return the MatchCandidate from comparing the LMS's names and ids for the upload of `history` with the roster.

        The instructor's decision on this upload is ignored, but decisions on the same person's other uploads count. If
        no owner is identified, the candidate has only a reason and the students to whom the data point.
        """
        rules = (
            self._match_file_name,
            self._match_merged_uploaders,
            self._match_worksheet_group,
            self._match_roster_group,
        )
        for rule in rules:
            if candidate := rule(history):
                return candidate
        return self._match_uploader(history)

    def _match_decision(self, history: UploadHistory, evidence: MatchCandidate) -> MatchCandidate | None:
        """Return the match that the instructor decided for this upload; it has no owners if the decision was "nobody".

        Return None if there is no decision, or the roster has made it uncertain. If `evidence` indicates only other
        people, including one whom the decision did not overrule, an explicit decision gets the reason
        DECISION_CONTRADICTED and an accepted suggestion gives None.
        """
        decision = history.upload.decision
        if decision is None:
            return None
        if not decision.students:
            return MatchCandidate(rule=MatchRule.DECISION)
        owners = self._resolve_decision(decision)
        unexpected = (
            frozenset() if owners & evidence.indicated else self._remove_overruled(evidence.indicated, decision)
        )
        if not owners or (unexpected and not decision.is_explicit):
            return None
        return replace(
            evidence,
            owners=owners,
            rule=MatchRule.DECISION,
            strength=Strength.DECISION,
            reason=create_match_reason(ReasonCode.DECISION_CONTRADICTED, history, unexpected) if unexpected else None,
        )

    def _match_earlier_group_decision(self, history: UploadHistory, evidence: MatchCandidate) -> MatchCandidate | None:
        """Return a candidate with the owners that the instructor chose for other uploads of the same group, or None.

        The group is recognized by the upload's label. A decision that `evidence` contradicts is ignored. Return None if
        no decision remains, or the remaining decisions disagree.
        """
        groups = self._find_earlier_decisions(f"group {history.upload.label}", history, evidence.indicated)
        if len(groups) != 1:
            return None
        return MatchCandidate(owners=groups.pop(), rule=MatchRule.EARLIER_DECISION, strength=Strength.IDENTIFIER)

    def _match_without_roster(self, history: UploadHistory, evidence: MatchCandidate) -> MatchCandidate | None:
        """Return a match that treats each uploader or group member as a student, under an id from the LMS's data.

        An id stored by format 1 takes precedence. Return None if there is a roster, or `evidence` is already a certain
        match.
        """
        if self.roster or (evidence.owners and not evidence.reason):
            return None
        upload = history.upload
        candidate = MatchCandidate(rule=MatchRule.NO_ROSTER, strength=Strength.IDENTIFIER)
        has_unique_name = not upload.is_anonymous and not self._get_uploader(history).has_namesake
        namesakes = self.uploads_by_name[normalize_name(upload.name)]
        format_1_ids = {other.format_1_id for other in namesakes if other.format_1_id and has_unique_name}
        if upload.format_1_id or (len(format_1_ids) == 1 and not history.is_group):
            owner = self.roster.resolve_id(upload.format_1_id or min(format_1_ids))
            return replace(
                candidate, owners=frozenset([owner]), reason=evidence.reason if upload.format_1_names else None
            )
        if history.is_group or (history.participants and history.participants[0].identifiers):
            numbers = {}
            for participant in history.participants:
                label = create_label(f"{participant.name or upload.name}_{participant.number}")
                owner = self.roster.resolve_id(next(filter(is_valid_id, participant.identifiers), label))
                numbers[owner] = participant.number
            participant_numbers = {owner.key: number for owner, number in numbers.items()}
            return replace(candidate, owners=frozenset(numbers), participant_numbers=participant_numbers)
        # Moodle's number differs between assignments, so it is part of the id only where it separates namesakes.
        student_id = create_label(upload.name) if has_unique_name and upload.lms == LmsName.MOODLE else upload.label
        return replace(candidate, owners=frozenset([self.roster.resolve_id(student_id)]), strength=Strength.NAME)

    def _match_file_name(self, history: UploadHistory) -> MatchCandidate | None:
        """Match an upload collected with --by-filename by the id in its name; return None for any other upload.

        Its name is the id, or its path if it had no unique id. Unless exactly one student matches, the candidate has a
        reason and no owners.
        """
        upload = history.upload
        if upload.lms != LmsName.PLAIN:
            return None
        identifiers = find_identifiers(upload.name, self.roster) if upload.is_anonymous else {upload.name}
        students = frozenset().union(*map(self.roster.find_by_identifier, identifiers))
        if len(students) == 1:
            rule = MatchRule.FILE_NAME
            return MatchCandidate(owners=students, rule=rule, strength=Strength.IDENTIFIER, indicated=students)
        code = ReasonCode.SEVERAL_IDS_IN_FILE_NAME if students else ReasonCode.NO_ID_IN_FILE_NAME
        return MatchCandidate(reason=create_match_reason(code, history, students), indicated=students)

    def _match_merged_uploaders(self, history: UploadHistory) -> MatchCandidate | None:
        """Return a candidate with no owners if storage format 1 merged several uploaders into this upload.

        Its reason is MERGED_UPLOADERS. Return None for any other upload.
        """
        names = history.upload.format_1_names
        if not names:
            return None
        reason = create_reason(ReasonCode.MERGED_UPLOADERS, upload=history.upload.label, names=" and ".join(names))
        return MatchCandidate(reason=reason, indicated=frozenset().union(*map(self.roster.find_by_name, names)))

    def _match_worksheet_group(self, history: UploadHistory) -> MatchCandidate | None:
        """Match each member of a group that a worksheet lists; return None if it shows no group for the upload.

        The identified members are the owners. Any others give the reason UNKNOWN_GROUP_MEMBERS.
        """
        if not history.is_group:
            return None
        numbers: dict[Student, str] = {}
        unknown_members = []
        for participant in history.participants:
            owners = self._match_person(history, participant).owners
            numbers |= dict.fromkeys(owners, participant.number)
            if not owners:
                unknown_members.append(participant.name or participant.number)
        reason = create_reason(
            ReasonCode.UNKNOWN_GROUP_MEMBERS, upload=history.upload.label, members=", ".join(unknown_members)
        )
        return MatchCandidate(
            owners=frozenset(numbers),
            rule=MatchRule.WORKSHEET_GROUP,
            strength=Strength.IDENTIFIER,
            reason=reason if unknown_members else None,
            indicated=frozenset(numbers),
            participant_numbers={student.key: number for student, number in numbers.items()},
        )

    def _match_roster_group(self, history: UploadHistory) -> MatchCandidate | None:
        """Match an upload that no worksheet lists to the members of the roster's group with the upload's name.

        If the members have changed since a match was reported, keep the reported ones, with ROSTER_GROUP_CHANGED.
        Otherwise return None if no group has the name, or a student has it too. The candidate has AMBIGUOUS_GROUP and
        no owners if a non-member's account uploaded it, or another upload has the same name.
        """
        upload = history.upload
        has_group_name = not upload.is_anonymous and not history.participants
        members = self.roster.find_by_group(upload.name) if has_group_name else frozenset()
        # The roster has one set of groups, so a change may be a correction or may be for the next assignment.
        reported_members = frozenset(filter(None, map(self.roster.resolve_key, upload.reported_group_keys)))
        if reported_members and reported_members != members:
            return MatchCandidate(
                owners=reported_members,
                rule=MatchRule.ROSTER_GROUP,
                reason=create_match_reason(ReasonCode.ROSTER_GROUP_CHANGED, history),
                indicated=reported_members | members,
            )
        if not members or self.roster.find_by_name(upload.name):
            return None
        account_owners = self._find_account_owners(upload)
        if account_owners <= members and not self._has_namesake(upload):
            return MatchCandidate(owners=members, rule=MatchRule.ROSTER_GROUP, indicated=members)
        reason = create_match_reason(ReasonCode.AMBIGUOUS_GROUP, history)
        return MatchCandidate(reason=reason, indicated=members | account_owners)

    def _match_uploader(self, history: UploadHistory) -> MatchCandidate:
        """Match the upload to its individual uploader, by `_match_person`.

        A match by Canvas account gets the reason PROBABLE_GROUP if the upload's name looks like a group's, or is unlike
        the owner's Canvas name.
        """
        upload = history.upload
        candidate = self._match_person(history, self._get_uploader(history))
        for owner in candidate.owners & self._find_account_owners(upload):
            is_other_name = upload.name and owner.canvas_name and not _is_own_name(upload, owner.canvas_name)
            if is_other_name or is_group_name(upload.name):
                return replace(candidate, reason=create_match_reason(ReasonCode.PROBABLE_GROUP, history))
        return candidate

    def _match_person(self, history: UploadHistory, person: Participant) -> MatchCandidate:
        """Return the candidate that says which student `person`, an uploader or group member of `history`, is.

        Use the instructor's decision on another upload with the same identifier, or else the student who has that
        identifier or Canvas account, or else the name. If the identifiers or decisions indicate different people, or
        the name contradicts the identifier, the candidate has the reason CONFLICTING_IDENTIFIERS and no owners.
        """
        named = self.roster.find_by_name(person.name)
        identified = self._find_account_owners(history.upload).union(
            *map(self.roster.find_by_identifier, person.identifiers)
        )
        indicated = identified | named
        decided: set[Students] = set()
        for identity_key in _list_identifier_keys(history.upload, person):
            decided |= self._find_earlier_decisions(identity_key, history, indicated)
        if len(decided) == 1:
            owners = decided.pop()
            rule = MatchRule.EARLIER_DECISION
            return MatchCandidate(owners=owners, rule=rule, strength=Strength.IDENTIFIER, indicated=owners)
        if len(identified) == 1 and (identified <= named or not named) and not decided:
            rule = MatchRule.LMS_ID
            return MatchCandidate(owners=identified, rule=rule, strength=Strength.IDENTIFIER, indicated=identified)
        if identified or decided:
            reason = create_match_reason(ReasonCode.CONFLICTING_IDENTIFIERS, history, indicated.union(*decided))
            return MatchCandidate(reason=reason, indicated=indicated)
        return self._match_name(history, person)

    def _match_name(self, history: UploadHistory, person: Participant) -> MatchCandidate:
        """Match `person` by an earlier decision on the same name, or else by the roster's names.

        The candidate has a reason and no owners if the name is missing, unknown or shared, or if a match by the roster
        has another Canvas user id or email than the upload.
        """
        named = self.roster.find_by_name(person.name)
        decided = self._find_earlier_decisions(f"name {normalize_name(person.name)}", history, named)
        owners = frozenset().union(*decided) or named
        if not owners:
            code = ReasonCode.UNKNOWN_NAME if person.name else ReasonCode.ANONYMOUS_UPLOAD
            return MatchCandidate(reason=create_match_reason(code, history))
        if person.has_namesake or len(owners) > 1 or len(named) > 1:
            return MatchCandidate(reason=create_match_reason(ReasonCode.SHARED_NAME, history), indicated=owners | named)
        if decided:
            return MatchCandidate(owners=owners, rule=MatchRule.EARLIER_DECISION, indicated=owners)
        (owner,) = owners
        if history.upload.has_lms_user_id and owner.lms_user_id:
            return MatchCandidate(
                reason=create_match_reason(ReasonCode.OTHER_LMS_USER_ID, history, owners), indicated=owners
            )
        if owner.email and any("@" in identifier for identifier in person.identifiers):
            return MatchCandidate(reason=create_match_reason(ReasonCode.OTHER_EMAIL, history, owners), indicated=owners)
        return MatchCandidate(owners=owners, rule=MatchRule.NAME, indicated=owners)

    def _get_uploader(self, history: UploadHistory) -> Participant:
        """Return the uploader as a Participant: the worksheet's first participant, with the upload's name as fallback.

        The number is "" without a worksheet, and the name is "" if the uploader is anonymous. `has_namesake` is True if
        another row or upload has that name.
        """
        upload = history.upload
        listed = history.participants[0] if history.participants else Participant(number="")
        return Participant(
            number=listed.number,
            name=listed.name or ("" if upload.is_anonymous else upload.name),
            identifiers=listed.identifiers,
            has_namesake=listed.has_namesake or (not upload.is_anonymous and self._has_namesake(upload)),
        )

    def _has_namesake(self, upload: Upload) -> bool:
        """Return True if another upload to the same LMS assignment has the same normalized name."""
        others = self.uploads_by_name[normalize_name(upload.name)]
        return any(other is not upload and other.has_same_lms_assignment(upload) for other in others)

    def _find_account_owners(self, upload: Upload) -> Students:
        """Return the students whose Canvas user id is `upload.number`; none if it is anonymous or not from Canvas."""
        return self.roster.find_by_lms_user_id(upload.number) if upload.has_lms_user_id else frozenset()

    def _resolve_decision(self, decision: MatchDecision) -> Students:
        """Return the people whom `decision` names, or an empty set if any of them is now uncertain.

        A person is uncertain if their name now belongs only to others, or if they were named by an id that a non-empty
        roster lacks.
        """
        students = frozenset(resolve_reference(self.roster, reference) for reference in decision.students)
        is_unenrolled = bool(self.roster) and any(student.key.startswith(UNENROLLED_PREFIX) for student in students)
        if is_unenrolled or any(has_name_moved(self.roster, reference) for reference in decision.students):
            return frozenset()
        return students

    def _remove_overruled(self, students: Students, decision: MatchDecision) -> Students:
        """Return `students` without those whom the LMS indicated when the instructor made `decision`."""
        return students - set(map(self.roster.resolve_key, decision.overruled_keys))

    def _list_identity_keys(self, history: UploadHistory, decision: MatchDecision) -> set[str]:
        """Return the strings by which `decision` can be found for the same uploader in another assignment.

        A group's upload, or a decision that names several students, gives "group LABEL", or no key if the upload is
        anonymous. An individual's gives "id IDENTIFIER" for each identifier, "canvas LABEL" for a Canvas account, and
        "name NAME" if the name is unique.
        """
        upload = history.upload
        if history.is_group or len(decision.students) > 1:
            return set() if upload.is_anonymous else {f"group {upload.label}"}
        uploader = self._get_uploader(history)
        identity_keys = _list_identifier_keys(upload, uploader)
        if uploader.name and not uploader.has_namesake and not upload.format_1_names:
            identity_keys.add(f"name {normalize_name(uploader.name)}")
        return identity_keys

    def _find_earlier_decisions(self, identity_key: str, history: UploadHistory, indicated: Students) -> set[Students]:
        """Return the distinct sets of owners that the instructor decided for other uploads with `identity_key`.

        Skip a decision if `indicated`, the people to whom the LMS's data point, has someone whom it neither chose nor
        overruled. For a name key, also skip one whose uploader has different identifiers.
        """
        decided = set()
        for other, decision in self.decided_by_identity.get(identity_key, []):
            owners = self._resolve_decision(decision)
            is_outdated = bool(self._remove_overruled(indicated - owners, decision))
            is_namesake = identity_key.startswith("name ") and self._have_different_identifiers(history, other)
            if other is not history and not is_outdated and not is_namesake:
                decided.add(owners)
        return decided

    def _have_different_identifiers(self, history: UploadHistory, other: UploadHistory) -> bool:
        """Return True if both uploaders have identifiers or a Canvas account, and they have none in common."""
        keys = _list_identifier_keys(history.upload, self._get_uploader(history))
        other_keys = _list_identifier_keys(other.upload, self._get_uploader(other))
        return bool(keys and other_keys) and keys.isdisjoint(other_keys)


def create_match_reason(code: ReasonCode, history: UploadHistory, students: Students = frozenset()) -> Reason:
    """Return a reason with `code`, the upload's label and, if there are any `students`, their ids joined by "or"."""
    if not students:
        return create_reason(code, upload=history.upload.label)
    student_ids = " or ".join(sorted(student.id for student in students))
    return create_reason(code, upload=history.upload.label, students=student_ids)


def _is_own_name(upload: Upload, canvas_name: str) -> bool:
    """Return True if the name on `upload` equals `canvas_name` without its non-ASCII letters, or is similar to it.

    Canvas derives an entry's name from the uploader's, and may omit those letters. Similar means at least
    `MIN_OWN_NAME_SIMILARITY`.
    """
    ascii_name = canvas_name.encode("ascii", errors="ignore").decode()
    return upload.has_name(ascii_name) or compute_name_similarity(upload.name, canvas_name) >= MIN_OWN_NAME_SIMILARITY


def _list_identifier_keys(upload: Upload, person: Participant) -> set[str]:
    """Return "id IDENTIFIER" for each identifier of `person`, and "canvas LABEL" if `upload` has a Canvas user id.

    These keys recognize the same uploader in other assignments.
    """
    keys = {f"id {normalize_student_id(identifier)}" for identifier in person.identifiers}
    if upload.has_lms_user_id:
        keys.add(f"canvas {upload.label}")
    return keys
