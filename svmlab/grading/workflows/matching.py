"""svmlab match."""

from collections.abc import Callable

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.submissions import Ownership, compute_ownership
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.reports.notes import render_match
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.roster.references import create_reference, require_student, resolve_reference
from svmlab.grading.roster.students import Student
from svmlab.grading.uploads.match_rules import MatchRules
from svmlab.grading.uploads.matching import MatchResult
from svmlab.grading.uploads.records import MatchDecision
from svmlab.grading.workflows.completion import complete_command, describe_matches, describe_unidentified

NONE_UNIDENTIFIED = "No upload is unidentified."


def list_unidentified(course: Course) -> list[str]:
    """Return the lines that list the uncertain matches and the unidentified uploads in all assignments.

    It commits nothing, but migrates a course of an earlier format.
    """
    matches = compute_ownership(begin_changes(course)).matches
    uncertain = [render_match(match) for match in matches if match.owners and match.reason]
    return uncertain + (describe_unidentified(matches) or [NONE_UNIDENTIFIED])


def match_upload(course: Course, label: str, student_ids: list[str]) -> list[str]:
    """Record that the upload is the work of `student_ids`, or nobody's if there are none.

    `label` identifies the upload, or one person's uploads in several assignments; see `_find_matches`. It commits the
    decision and returns the lines to print. Raise CourseError for an unknown student, or an unknown or ambiguous label.
    """
    inputs = begin_changes(course)
    ownership = compute_ownership(inputs)
    students = list(dict.fromkeys(require_student(ownership.roster, student_id) for student_id in student_ids))
    decisions = [(match, students) for match in _find_matches(ownership.matches, label)]
    return _apply_decisions(inputs, ownership, decisions, is_explicit=True)


def accept_suggestions(course: Course) -> list[str]:
    """Assign each upload that has a suggested owner to that student, commit, and return the lines to print."""
    inputs = begin_changes(course)
    ownership = compute_ownership(inputs)
    decisions = [(match, [match.suggestion.student]) for match in ownership.matches if match.suggestion.student]
    return _apply_decisions(inputs, ownership, decisions, is_explicit=False)


def _apply_decisions(
    inputs: ClassInputs, ownership: Ownership, decisions: list[tuple[MatchResult, list[Student]]], *, is_explicit: bool
) -> list[str]:
    """Record the students in each of `decisions` as its upload's owners, commit, and return the lines to print.

    An empty list of students means that the upload is nobody's. A decision overrules the names and ids that currently
    point to other students. In that assignment, it replaces the earlier decisions for its students, and their
    directories in submitted/ that are not copies of uploads. `is_explicit` is False if the instructor only accepted a
    suggestion.
    """
    roster = ownership.roster
    rules = MatchRules(roster, [match.history for match in ownership.matches])
    overruled = [rules.find_evidence(match.history).indicated for match, _ in decisions]
    for (match, students), indicated in zip(decisions, overruled, strict=True):
        student_keys = {student.key for student in students}
        _withdraw_other_decisions(ownership, match, student_keys)
        match.upload.decision = MatchDecision(
            students=list(map(create_reference, students)),
            overruled_keys=sorted(student.key for student in indicated),
            is_explicit=is_explicit,
            replaced_digests=[
                directory.files_digest
                for directory in inputs.directories
                if directory.origin is None
                and directory.assignment == match.history.version.assignment
                and roster.resolve_id(directory.student_id).key in student_keys
            ],
        )
    completion = complete_command(inputs)
    lines = describe_matches(completion, [match.upload.id for match, _ in decisions])
    if not any(match.is_unidentified for match in completion.results.ownership.matches):
        lines.append(NONE_UNIDENTIFIED)
    return lines


def _withdraw_other_decisions(ownership: Ownership, match: MatchResult, student_keys: set[str]) -> None:
    """Remove `student_keys` from the decisions on all uploads in the LMS assignment of `match`, in memory.

    A student has one upload in an assignment, so the later decision replaces the earlier. A decision that loses its
    last student is deleted.
    """
    for other in ownership.matches:
        decision = other.upload.decision
        if decision and decision.students and other.upload.has_same_lms_assignment(match.upload):
            decision.students = [
                reference
                for reference in decision.students
                if resolve_reference(ownership.roster, reference).key not in student_keys
            ]
            if not decision.students:
                other.upload.decision = None


def _find_matches(matches: list[MatchResult], label: str) -> list[MatchResult]:
    """Return those of `matches` that `label` identifies: one upload, or one person's uploads in several assignments.

    `label` may start with "ASSIGNMENT/". The rest is compared, in this order, with each upload's directory name, its
    label, its normalized label or zip entry name, the uploader's name, and the LMS's number or an owner's id. The first
    comparison that finds an upload determines the result. Raise CourseError if `label` matches no upload, or is
    ambiguous.
    """
    prefix, _, name = label.partition("_assignsubmission_")[0].strip("/").rpartition("/")
    base_name = get_base_name(prefix.removeprefix("uploads/"))
    matches = [match for match in matches if not prefix or match.upload.base_name == base_name]

    def has_directory_name(match: MatchResult) -> bool:
        """Return True if `label` has an assignment prefix, and the rest is the upload's directory name."""
        return bool(prefix) and name == match.upload.directory_name

    def has_label(match: MatchResult) -> bool:
        """Return True if `name` is exactly the upload's label or directory name."""
        return name in (match.upload.label, match.upload.directory_name)

    def has_similar_label(match: MatchResult) -> bool:
        """Return True if `name` is the upload's label after normalization, or its current version's zip entry name."""
        return normalize_name(name) == normalize_name(match.upload.label) or name == match.history.version.entry_name

    def has_uploader_name(match: MatchResult) -> bool:
        """Return True if `name` is the uploader's name, and the upload is not anonymous."""
        return match.upload.has_name(name) and not match.upload.is_anonymous

    def has_number_or_owner(match: MatchResult) -> bool:
        """Return True if `name` is the upload's number in the LMS, its format 1 id, or the id of one of its owners."""
        return name in (match.upload.number, match.upload.format_1_id, *(owner.id for owner in match.owners))

    predicates: list[Callable[[MatchResult], bool]]
    predicates = [has_directory_name, has_label, has_similar_label, has_uploader_name, has_number_or_owner]
    for predicate in predicates:
        found = list(filter(predicate, matches))
        is_one_person = (
            predicate is not has_number_or_owner
            and not any(match.upload.is_anonymous for match in found)
            and len({match.upload.collected_as for match in found}) == len(found)
        )
        if len(found) > 1 and not is_one_person:
            choices = ", ".join(sorted(match.upload.id for match in found))
            raise CourseError(f"'{label}' could be any of {choices}; give one of these.")
        if found:
            return found
    raise CourseError(f"There is no upload '{label}'; `svmlab match` lists the unidentified ones.")
