"""A person's record, and the indexes that find people by id, identifier, name or group."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from svmlab.grading.roster.names import normalize_name
from svmlab.questions.student_ids import normalize_student_id

ID_RULE = 'must not be empty, start with a dot, or hold any of / \\ + * ? [ ] : " < > |'
UNENROLLED_PREFIX = "id:"  # starts the key of a submitter who has no record on the roster


class Student(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One person. `key` never changes and decisions refer to it; `id` names their directories and may be corrected."""

    key: str = ""  # empty in a row of a class list that has not been imported yet
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""  # Canvas's user id. Moodle's exports have no stable number
    aliases: tuple[str, ...] = ()  # other identifiers: a login, a student number, a former id
    groups: tuple[str, ...] = ()
    canvas_name: str = ""  # "Last, First", as Canvas exports it
    is_dropped: bool = False
    merged_keys: tuple[str, ...] = ()  # of records that the instructor has declared to be this person

    @property
    def name(self) -> str:
        """The first name and the last name, joined by a space; "" if there is neither."""
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def normalized_names(self) -> set[str]:
        """The normalized name, with the first name first and with the last name first."""
        return {normalize_name(self.name), normalize_name(self.last_name + self.first_name)} - {""}

    @property
    def identifiers(self) -> set[str]:
        """The normalized id, email and aliases."""
        return {normalize_student_id(text) for text in (self.id, self.email, *self.aliases) if text}

    def __str__(self) -> str:
        """Return the id, followed by the name if there is one."""
        return f"{self.id} {self.name}".strip()


class Roster:
    """Indexes over all the people who were ever enrolled.

    Each `find_by_*` method returns everyone who matches, dropped students included, so that a dropped student's work
    can never pass to a namesake. A roster is false if nobody was ever enrolled.
    """

    def __init__(self, people: Iterable[Student]) -> None:
        """Sort `people` by id, and build the lookup indexes. Only `enrolled` excludes dropped students."""
        self.people = sorted(people, key=lambda student: student.id)
        self.enrolled = [student for student in self.people if not student.is_dropped]
        self._by_key = self._build_index(lambda student: [student.key, *student.merged_keys])
        self._by_id = self._build_index(lambda student: [normalize_student_id(student.id)])
        self._by_identifier = self._build_index(lambda student: student.identifiers)
        self.identifiers = frozenset(self._by_identifier)  # normalized
        self._by_mailbox = self._build_index(lambda student: [normalize_student_id(student.email).partition("@")[0]])
        self._by_name = self._build_index(lambda student: student.normalized_names or [normalize_name(student.id)])
        self._by_lms_user_id = self._build_index(lambda student: [student.lms_user_id])
        self._by_group = self._build_index(lambda student: map(normalize_name, student.groups))

    def __bool__(self) -> bool:
        """Return True if the roster has any record, even of a dropped student."""
        return bool(self.people)

    def _build_index(self, get_terms: Callable[[Student], Iterable[str]]) -> dict[str, frozenset[Student]]:
        """Map each non-empty term that `get_terms` returns to all the people who have it, dropped or not."""
        index = defaultdict(set)
        for student in self.people:
            for term in filter(None, get_terms(student)):
                index[term].add(student)
        return {term: frozenset(students) for term, students in index.items()}

    def find_student(self, identifier: str) -> Student | None:
        """Return the one person whose id, or else whose email or alias, is `identifier`; None unless it is unique.

        Among the people who match, dropped students count only if no enrolled student matches.
        """
        matches = self.find_by_identifier(identifier)
        matches = frozenset(student for student in matches if not student.is_dropped) or matches
        return next(iter(matches)) if len(matches) == 1 else None

    def resolve_id(self, student_id: str) -> Student:
        """Return the person whose id, email or alias is `student_id`, or a placeholder if there is no single one.

        The placeholder is a Student with only the id `student_id` and the key "id:NORMALIZED_ID". It is not added to
        the roster.
        """
        return self.find_student(student_id) or Student(
            key=UNENROLLED_PREFIX + normalize_student_id(student_id), id=student_id
        )

    def resolve_key(self, key: str) -> Student | None:
        """Return the person with `key` as their key or a merged key, or None if there is none.

        A key of the form "id:ID", which denotes a submitter with no record, goes to `resolve_id` and never gives None.
        """
        if key.startswith(UNENROLLED_PREFIX):
            return self.resolve_id(key.removeprefix(UNENROLLED_PREFIX))
        return next(iter(self._by_key.get(key, ())), None)

    def find_by_identifier(self, identifier: str) -> frozenset[Student]:
        """Return the people whose normalized id is `identifier`; if there are none, those with it as email or alias.

        Dropped students are included.
        """
        normalized = normalize_student_id(identifier)
        return self._by_id.get(normalized) or self._by_identifier.get(normalized, frozenset())

    def find_by_typed_id(self, typed_id: str) -> frozenset[Student]:
        """Return the people that `find_by_identifier` finds, or else those whose email has `typed_id` before the @.

        `typed_id` is an id that a student typed, as in a notebook.
        """
        return self.find_by_identifier(typed_id) or self._by_mailbox.get(normalize_student_id(typed_id), frozenset())

    def find_by_name(self, name: str) -> frozenset[Student]:
        """Return everyone, dropped or not, with this normalized name, in first-last or last-first order.

        A person who has no name is matched by their id.
        """
        return self._by_name.get(normalize_name(name), frozenset())

    def find_by_lms_user_id(self, lms_user_id: str) -> frozenset[Student]:
        """Return everyone, dropped or not, with exactly this Canvas user id. An empty id matches nobody."""
        return self._by_lms_user_id.get(lms_user_id, frozenset())

    def find_by_group(self, group: str) -> frozenset[Student]:
        """Return the members of `group`, dropped students included. Group names are compared after `normalize_name`."""
        return self._by_group.get(normalize_name(group), frozenset())


def is_valid_id(student_id: str) -> bool:
    """Return True if `student_id` can name a directory that nbgrader finds by a glob pattern.

    It must have 1 to 100 characters, must not start with a dot, and must contain no control character and none of the
    characters that `ID_RULE` lists.
    """
    return bool(re.fullmatch(r'(?!\.)[^/\\+*?\[\]:"<>|\x00-\x1f]{1,100}', student_id))
