"""How a stored decision refers to a person, so that it stays with them when their id is corrected."""

from msgspec import Struct

from svmlab.grading.errors import CourseError
from svmlab.grading.roster.students import ID_RULE, UNENROLLED_PREFIX, Roster, Student, is_valid_id


class StudentReference(Struct, frozen=True):
    """A person's key, with the id and the name that they had when the decision was made."""

    key: str
    id: str
    name: str


def create_reference(student: Student) -> StudentReference:
    """Return a snapshot of the permanent key, current id and name of `student`, to be stored with a decision."""
    return StudentReference(student.key, student.id, student.name)


def resolve_reference(roster: Roster, reference: StudentReference) -> Student:
    """Return the current record on `roster` of the student to whom the stored `reference` refers.

    The student is looked up by `reference.key`, which survives a change of id. If that key starts with
    `UNENROLLED_PREFIX`, the student had no record when the reference was created, and is looked up by `reference.id`
    instead. If the lookup fails, return a new Student that has only a key and an id.
    """
    if reference.key.startswith(UNENROLLED_PREFIX):
        return roster.resolve_id(reference.id)
    return roster.resolve_key(reference.key) or Student(key=reference.key, id=reference.id)


def has_name_moved(roster: Roster, reference: StudentReference) -> bool:
    """Return True if someone on `roster` has the name stored in `reference`, but the referenced student does not.

    It is then uncertain which person the stored decision meant.
    """
    namesakes = roster.find_by_name(reference.name)
    return bool(namesakes) and resolve_reference(roster, reference) not in namesakes


def require_student(roster: Roster, identifier: str) -> Student:
    """Return the one person on `roster` with this id, email or alias. Raise CourseError if there is no single one.

    If `roster` is empty, return a Student with only a key and that id, and raise CourseError only for an invalid id.
    """
    if roster and not roster.find_student(identifier):
        raise CourseError(
            f"Nobody on the roster has the id '{identifier}'; correct it, or add them with `svmlab roster`."
        )
    if not roster and not is_valid_id(identifier):
        raise CourseError(f"The id '{identifier}' {ID_RULE}.")
    return roster.resolve_id(identifier)
