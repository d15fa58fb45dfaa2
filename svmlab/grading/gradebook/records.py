"""records/class.json: the one authoritative store of a class's inputs. Field names are its keys."""

from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.lms.interface import LmsTable
from svmlab.grading.roster.references import StudentReference
from svmlab.grading.roster.students import Student
from svmlab.grading.uploads.records import Upload
from svmlab.utils.files import write_atomically

FORMAT = 3
DIRECTORY_SOURCE_PREFIX = "directory:"


class Deadline(Struct, omit_defaults=True):
    due_at: datetime | None = None  # in UTC
    penalty_percent: float | None = None  # of the maximum, for each started day
    lms_zone: str = ""  # in which the LMS's times are read
    disputed_zone: str = ""  # another zone, in which a later due date was given


class Extension(Struct):
    assignment: str
    student: StudentReference
    due_at: datetime  # in UTC
    is_withdrawn: bool = False


class WorkScope(Struct, frozen=True):
    """Identifies the work on which the instructor made an edit."""

    source: str  # an upload's id, or DIRECTORY_SOURCE_PREFIX and the assignment and id of a directory in submitted/
    assignment: str
    student: StudentReference
    is_sole_owner: bool  # if so, the edit follows the work to a new owner


class WorkDigest(Struct, frozen=True):
    files: str
    answers: str

    def is_other_work(self, other: "WorkDigest") -> bool:
        """Return True if both `files` and `answers` differ from those of `other`.

        One is not enough: a corrected assignment changes `answers` alone, and a saved output `files` alone.
        """
        return self.files != other.files and self.answers != other.answers


class ManualValue(Struct, frozen=True, omit_defaults=True):
    """What the instructor has entered in one of formgrader's grades or comments. It is false if empty."""

    score: float | None = None
    extra_credit: float | None = None
    comment: str | None = None

    def __bool__(self) -> bool:
        """Return True if there is a score, even 0, or non-zero extra credit, or a non-empty comment."""
        return self.score is not None or bool(self.extra_credit) or bool(self.comment)


class ManualEdit(Struct, omit_defaults=True, kw_only=True):
    scope: WorkScope
    cell_key: str  # see `create_grade_key` and `create_comment_key`
    value: ManualValue
    work: WorkDigest  # what formgrader showed
    points: float | None = None  # what the cell was worth
    revision: int
    replaced_value: ManualValue | None = None  # a later value that an edit in a restored gradebook has replaced


class FilesEdit(Struct):
    """The instructor has changed the files of an upload's copy in submitted/."""

    scope: WorkScope
    version_id: str
    directory_name: str  # of the changed files, in the upload's directory


class TimestampEdit(Struct):
    """The instructor has written, changed or deleted timestamp.txt in an upload's copy in submitted/."""

    scope: WorkScope
    version_id: str
    text: str | None


class AcceptedReason(Struct):
    code: str
    arguments: dict[str, str]


class Acceptance(Struct, kw_only=True):
    assignment: str
    student: StudentReference
    answers_digest: str
    reasons: list[AcceptedReason]


class StudentDetails(Struct, frozen=True, omit_defaults=True):
    """The fields of a student for which nbgrader's table has columns."""

    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""


class ProjectedSubmission(Struct, omit_defaults=True):
    scope: WorkScope
    work: dict[str, WorkDigest] = {}  # by notebook
    extension_seconds: float = 0
    values: dict[str, ManualValue] = {}  # by cell key
    flagged_keys: list[str] = []  # of the manual grades for which formgrader shows Resolve


class Baseline(Struct, omit_defaults=True):
    """What the projection last wrote to nbgrader's tables. Any difference from it is a person's edit.

    It is stored in the gradebook itself, in the same transaction, so a restored gradebook brings its own baseline.
    """

    revision: int = 0
    students: dict[str, StudentDetails] = {}  # by id
    student_keys: dict[str, str] = {}  # by id, for those who are enrolled
    due_dates: dict[str, datetime | None] = {}  # by the assignment's row id
    points: dict[str, dict[str, float]] = {}  # by assignment and cell key
    submissions: dict[str, ProjectedSubmission] = {}  # by row id


class ClassRecords(Struct, kw_only=True):
    """Each list of edits is in the order of recording, and the last entry that applies holds."""

    format: int = FORMAT
    revision: int = 0  # the number of commands that have changed these records
    students: list[Student] = []
    uploads: list[Upload] = []
    deadlines: dict[str, Deadline] = {}  # by assignment
    extensions: list[Extension] = []
    manual_edits: list[ManualEdit] = []
    files_edits: list[FilesEdit] = []
    timestamp_edits: list[TimestampEdit] = []
    acceptances: list[Acceptance] = []
    worksheets: dict[str, LmsTable] = {}  # to fill in with marks, by the collected name; "" if it served as the roster
    canvas_export: LmsTable | None = None
    canvas_columns: dict[str, str] = {}  # the ids that --column named, by the assignment's base name
    reported_assignments: list[str] = []  # what grades.csv and report.html at the top of the course are about
    initial_baseline: Baseline | None = None  # stands in for the baseline in a gradebook of an earlier format

    @property
    def next_revision(self) -> int:
        return self.revision + 1


class _FormatHeader(Struct):
    format: int


def create_grade_key(notebook: str, grade_id: str) -> str:
    """Return the cell key of a cell's grade: "NOTEBOOK/grades/GRADE_ID"."""
    return f"{notebook}/grades/{grade_id}"


def create_comment_key(notebook: str, grade_id: str) -> str:
    """Return the cell key of a cell's comment: "NOTEBOOK/comments/GRADE_ID"."""
    return f"{notebook}/comments/{grade_id}"


def get_records_path(course: Course) -> Path:
    """Return the path of the course's records/class.json."""
    return course.root / "records" / "class.json"


def read_records(course: Course) -> ClassRecords:
    """Return the stored records, or empty ones if the course has none.

    Raise CourseError if records/class.json is damaged or has a newer format.
    """
    path = get_records_path(course)
    if not path.exists():
        return ClassRecords()
    content = path.read_bytes()
    try:
        if msgspec.json.decode(content, type=_FormatHeader).format > FORMAT:
            raise CourseError(f"{path} was written by a newer svmlab; upgrade this one.")
        return msgspec.json.decode(content, type=ClassRecords)
    except msgspec.DecodeError as error:
        raise CourseError(f"{path} is damaged ({error}); restore it from a backup.") from None


def write_records(course: Course, records: ClassRecords) -> None:
    """Store `records` under the next revision, in one atomic step, unless they equal what is stored.

    A write increments `records.revision` in place.
    """
    if not get_records_path(course).exists() or records != read_records(course):
        records.revision = records.next_revision
        write_atomically(get_records_path(course), msgspec.json.format(msgspec.json.encode(records), indent=1))
