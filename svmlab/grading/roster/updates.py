"""Applies a class list to the roster. Two records become one person only by a shared identifier or on request."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from svmlab.grading.errors import CourseError
from svmlab.grading.roster.references import require_student
from svmlab.grading.roster.students import Roster, Student
from svmlab.questions.student_ids import normalize_student_id

KEY_BYTES = 8
OPTIONAL_FIELDS = ("email", "lms_user_id", "groups", "canvas_name")


@dataclass(frozen=True)
class RosterUpdate:
    people: list[Student]  # the new roster, dropped students included
    imported: list[Student]
    absent: list[Student]  # who was enrolled and is not in the class list
    displaced: list[Student]  # who was dropped because the class list gives their id to another person
    id_changes: list[tuple[Student, Student]]  # each person before and after
    namesakes: list[tuple[Student, Student]]  # an absent person, and a new one with the same name


def generate_key() -> str:
    """Return a random hexadecimal key, the permanent identifier of a new student record."""
    return secrets.token_hex(KEY_BYTES)


def apply_class_list(
    roster: Roster, rows: list[Student], *, fields: frozenset[str], drop_absent: bool = False
) -> RosterUpdate:
    """Return a RosterUpdate: everyone's record after importing the class list `rows`, and a report of the changes.

    Each row updates the person whom it matches, or adds a person with a new random key. `roster` is not modified.
    `fields` names the Student fields for which the file has a column. A person whose id now belongs to someone else is
    marked as dropped; with `drop_absent`, so is everyone who is not in `rows`.
    """
    previous_by_id = _pair_rows(rows, roster)
    row_ids = {normalize_student_id(row.id) for row in rows}
    imported = []
    for row in rows:
        if previous := previous_by_id.get(row.id):
            imported.append(
                _update_student(previous, row, fields=fields, student_id=_choose_id(previous, row, row_ids))
            )
        else:
            imported.append(replace(row, key=generate_key()))
    paired = set(previous_by_id.values())
    imported_ids = {normalize_student_id(student.id) for student in imported}
    others = [student for student in roster.people if student not in paired]
    displaced = [other for other in others if normalize_student_id(other.id) in imported_ids and not other.is_dropped]
    absent = [other for other in others if other not in displaced and not other.is_dropped]
    dropped = {*displaced, *absent} if drop_absent else set(displaced)
    remaining = [replace(other, is_dropped=True) if other in dropped else other for other in others]

    owner_keys = {
        identifier: student.key for student, row in zip(imported, rows, strict=True) for identifier in row.identifiers
    }
    people = [_remove_reassigned_aliases(student, owner_keys) for student in imported + remaining]
    pairs = [(previous_by_id.get(row.id), student) for row, student in zip(rows, imported, strict=True)]
    return RosterUpdate(
        people=people,
        imported=imported,
        absent=absent,
        displaced=displaced,
        id_changes=[(previous, student) for previous, student in pairs if previous and previous.id != student.id],
        namesakes=[
            (namesake, student)
            for previous, student in pairs
            for namesake in roster.find_by_name(student.name)
            if previous is None and namesake in absent
        ],
    )


def merge_students(roster: Roster, old_id: str, new_id: str) -> list[Student]:
    """Return the roster's people with the records of `old_id` and `new_id` merged into one. `roster` is not modified.

    The merged record has the old key and the new id and details; the old id and email become aliases. Raise CourseError
    if the roster is empty or either id is unknown.
    """
    if not roster:
        raise CourseError("The roster is empty; import a class list with `svmlab roster FILE` first.")
    old_student = require_student(roster, old_id)
    new_student = require_student(roster, new_id)
    if old_student == new_student:
        return roster.people
    merged = _update_student(old_student, new_student, fields=frozenset({"last_name"}), student_id=new_student.id)
    merged = replace(
        merged,
        aliases=tuple(sorted({*merged.aliases, old_student.id, old_student.email} - {new_student.id, ""})),
        merged_keys=(*old_student.merged_keys, new_student.key, *new_student.merged_keys),
    )
    return [merged, *(student for student in roster.people if student not in (old_student, new_student))]


def _pair_rows(rows: list[Student], roster: Roster) -> dict[str, Student]:
    """Return a dict from the id of each class list row to the person on `roster` whom that row describes.

    A row that matches no single person is omitted. Rows are matched by email, then by LMS user id, then by name if ids
    were swapped, then by id, then by any identifier. The email and the LMS user id come before the id, because the id
    is what instructors correct.
    """
    paired: dict[str, Student] = {}

    def pair_by(get_terms: Callable[[Student], Iterable[str]], is_allowed: Callable[[Student, Student], bool]) -> None:
        """Add to `paired` each unpaired row and person who share a term of `get_terms`, if the match is one to one.

        `is_allowed(student, row)` filters the matches, and enrolled people take precedence over dropped ones.
        """
        unavailable = set(paired.values())
        index = defaultdict(set)
        for student in set(roster.people) - unavailable:
            for term in filter(None, get_terms(student)):
                index[term].add(student)
        candidates = {}
        for row in rows:
            if row.id not in paired:
                matches = {student for term in get_terms(row) for student in index.get(term, ())}
                matches = {student for student in matches if is_allowed(student, row)}
                candidates[row.id] = {student for student in matches if not student.is_dropped} or matches
        row_counts = Counter(student for matches in candidates.values() for student in matches)
        for row_id, matches in candidates.items():
            if len(matches) == 1 and row_counts[student := matches.pop()] == 1:
                paired[row_id] = student

    def is_not_contradicted(student: Student, row: Student) -> bool:
        """Return False if the names differ, and so do the emails or the LMS user ids. A missing value never differs."""
        return not _are_different_people(student, row)

    def is_not_another_students_row(student: Student, row: Student) -> bool:
        """Return False if the row has another person's id and name, and not the name of `student`.

        That happens when only an email is corrected.
        """
        id_owner = roster.find_student(row.id)
        has_owners_name = id_owner is not None and bool(id_owner.normalized_names & row.normalized_names)
        return id_owner == student or not has_owners_name or bool(student.normalized_names & row.normalized_names)

    pair_by(lambda student: [normalize_student_id(student.email)], is_not_another_students_row)
    pair_by(lambda student: [student.lms_user_id], is_not_another_students_row)
    paired.update(_pair_swapped_ids(rows, roster, paired))
    pair_by(lambda student: [normalize_student_id(student.id)], is_not_contradicted)
    pair_by(lambda student: student.identifiers, is_not_contradicted)
    return paired


def _are_different_people(student: Student, row: Student) -> bool:
    """Return True if the names differ, and so do the emails or the LMS user ids. A missing value never differs."""
    have_different_names = bool(student.name and row.name) and not student.normalized_names & row.normalized_names
    have_different_emails = bool(student.email and row.email) and normalize_student_id(
        student.email
    ) != normalize_student_id(row.email)
    have_different_users = bool(student.lms_user_id and row.lms_user_id) and student.lms_user_id != row.lms_user_id
    return have_different_names and (have_different_emails or have_different_users)


def _pair_swapped_ids(rows: list[Student], roster: Roster, paired: dict[str, Student]) -> dict[str, Student]:
    """Return, by row id, the people matched by name to rows that only permute the ids among known people.

    The rows and people already in `paired` are excluded, and `paired` is not modified.
    """
    unavailable = set(paired.values())
    moved: dict[str, Student] = {}
    for row in rows:
        named = roster.find_by_name(row.name) - unavailable
        if row.id not in paired and len(named) == 1 and roster.find_student(row.id) not in named:
            moved[row.id] = next(iter(named))
    while True:
        id_owners = {roster.find_student(row_id) for row_id in moved}
        person_counts = Counter(moved.values())
        in_cycles = {
            row_id: student
            for row_id, student in moved.items()
            if student in id_owners and person_counts[student] == 1 and roster.find_student(row_id) in person_counts
        }
        if in_cycles == moved:
            return moved
        moved = in_cycles


def _update_student(previous: Student, row: Student, *, fields: frozenset[str], student_id: str) -> Student:
    """Return a copy of `row` with the id `student_id`, and the key and merged keys of `previous`.

    The aliases of both are kept, and their other ids become aliases. An empty field that is not in `fields`, the file's
    columns, keeps its previous value. So does the name if it is empty, or unchanged and given in one column.
    """
    kept = {name: getattr(previous, name) for name in OPTIONAL_FIELDS if name not in fields and not getattr(row, name)}
    # A single name column cannot say where the last name starts, so it does not replace the same name in two parts.
    is_same_name = bool(row.normalized_names & previous.normalized_names)
    if not row.name or (is_same_name and "last_name" not in fields):
        kept |= {"first_name": previous.first_name, "last_name": previous.last_name}
    aliases = {*previous.aliases, *row.aliases, previous.id, row.id} - {student_id}
    return replace(
        row, key=previous.key, id=student_id, aliases=tuple(sorted(aliases)), merged_keys=previous.merged_keys, **kept
    )


def _choose_id(previous: Student, row: Student, row_ids: set[str]) -> str:
    """Return the id that the existing record `previous` gets when the class list `row` updates it.

    The first rule that applies decides. If the two ids are equal when normalized, return `previous.id`. If
    `previous.id` is an email or is in `row_ids`, the normalized ids of all rows, return `row.id`. If `row.id` is an
    email, or either id is an identifier of the other record, return `previous.id`. Otherwise return `row.id`.
    """
    if normalize_student_id(previous.id) == normalize_student_id(row.id):
        return previous.id
    if "@" in previous.id or normalize_student_id(previous.id) in row_ids:
        return row.id
    if (
        "@" in row.id
        or normalize_student_id(previous.id) in row.identifiers
        or normalize_student_id(row.id) in previous.identifiers
    ):
        return previous.id
    return row.id


def _remove_reassigned_aliases(student: Student, owner_keys: dict[str, str]) -> Student:
    """Return a copy of `student` without the aliases that belong to another person in `owner_keys`.

    `owner_keys` maps each normalized identifier in the class list to its person's key.
    """
    aliases = (
        alias for alias in student.aliases if owner_keys.get(normalize_student_id(alias), student.key) == student.key
    )
    return replace(student, aliases=tuple(aliases))
