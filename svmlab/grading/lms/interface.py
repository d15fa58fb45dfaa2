"""The types that cross the boundary between a course and an LMS, in both directions."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Protocol
from zipfile import ZipInfo

from msgspec import Struct

from svmlab.grading.roster.students import Roster, Student


class LmsName(StrEnum):
    MOODLE = "moodle"
    CANVAS = "canvas"
    PLAIN = "plain"


class LmsTable(Struct, frozen=True):
    """A class list, worksheet or gradebook export. Every cell is text, so that 001234 stays 001234."""

    file_name: str
    headings: list[str]
    rows: list[list[str]]  # each as long as `headings`
    first_row_number: int = 2
    has_bom: bool = False
    notes: list[str] = []  # for the instructor, such as a guessed encoding


@dataclass(frozen=True)
class ClassList:
    students: list[Student]  # with empty keys
    fields: frozenset[str]  # the fields of Student for which the file has a column
    lms: LmsName  # CANVAS for its gradebook export, MOODLE for a grading worksheet, otherwise PLAIN


class SubmissionStatus(StrEnum):
    NONE = "none"
    DRAFT = "draft"
    REOPENED = "reopened"
    SUBMITTED = "submitted"


@dataclass(frozen=True)
class WorksheetRow:
    """One participant of a Moodle assignment. Times are naive, in the zone in which Moodle shows them."""

    number: str  # differs between assignments
    name: str  # empty under blind marking, like `identifiers`
    identifiers: tuple[str, ...]
    group: str
    status: SubmissionStatus
    submitted_at: datetime | None
    due_at: datetime | None  # from the column that exists once any student has an override
    extended_until: datetime | None


@dataclass(frozen=True, kw_only=True)
class EntryName:
    """The parts of an entry's name in a zip of submissions."""

    lms: LmsName
    text: str
    name: str
    number: str
    file_path: str  # the part that the student chose
    is_anonymous: bool = False
    is_late: bool | None = None
    attachment_id: int = 0
    is_fallback: bool = False  # another system's parse of the same text takes precedence


@dataclass
class ArchiveSubmission:
    """The entries of one uploader in a zip of submissions.

    Moodle dates an entry by the file's upload, not by the download, in the site's zone. The worksheet's time is in the
    teacher's zone, and is later if the student pressed Submit afterwards. Canvas dates an entry by the zip's creation.
    """

    lms: LmsName
    name: str
    number: str  # Moodle's participant or group, or Canvas's user or anonymous id
    is_anonymous: bool = False
    is_late: bool | None = None  # None if the LMS does not mark late work
    attachment_id: int = 0  # Canvas's highest id for these files, which grows with time
    entries: dict[str, ZipInfo] = field(default_factory=dict)  # by a file name that is safe to write
    entry_names: dict[str, str] = field(default_factory=dict)  # the LMS's name of each entry, by the same key


class Uploader(Protocol):
    """How an LMS identifies the sender of an upload: in a zip, in the stored records and in a return request."""

    @property
    def lms(self) -> LmsName: ...

    @property
    def name(self) -> str:
        """The student's or group's name, as it appears in the zip's entry names."""

    @property
    def number(self) -> str:
        """Moodle's participant or group number, or Canvas's user or anonymous id. It is "" if there is none."""

    @property
    def is_anonymous(self) -> bool:
        """Whether `name` identifies nobody, as under blind marking."""


class Feedback(Protocol):
    """Renders one recipient's feedback on demand."""

    def render_pages(self) -> dict[str, str]:
        """Return an offline HTML page for each notebook, by the notebook's name without its suffix."""

    def render_notebook(self) -> str:
        """Return all the feedback as the JSON text of one notebook."""


@dataclass(frozen=True)
class UploadOrigin:
    """How the LMS knows an upload."""

    lms: LmsName
    name: str
    number: str
    is_anonymous: bool
    is_group: bool  # the LMS holds it for a group, so a returned file reaches every member
    is_from_own_account: bool  # False if the instructor has matched it to someone other than its uploader
    entry_name: str
    attachment_id: int
    is_shared: bool = False  # another upload has this attachment, as in a Canvas group that is graded individually


@dataclass(frozen=True)
class ReturnItem:
    """One student's result that may leave the course."""

    student: Student
    score: float | None  # after the penalty; None for failed work, which gets only feedback
    max_score: float
    penalty: float
    is_late: bool
    feedback: Feedback
    origin: UploadOrigin | None = None  # None if the work came in no zip
    participant_number: str = ""  # the student's own row in a Moodle worksheet, if the match established it
    group_feedback: Feedback | None = None  # what every member may see; None while any member's result is held back


@dataclass(frozen=True)
class ReturnRequest:
    assignment: str  # its name without a language
    items: list[ReturnItem]
    roster: Roster
    worksheet: LmsTable | None = None  # Moodle
    out_of: float | None = None  # Moodle without a worksheet, or no LMS
    gradebook_export: LmsTable | None = None  # Canvas
    column: str | None = None  # Canvas: the title or id that the instructor has given, now or earlier


@dataclass
class ReturnFiles:
    """The content of the two files to upload, and what to tell the instructor."""

    rows: list[list[str]] = field(default_factory=list)
    has_bom: bool = False
    mark_count: int = 0  # of the marks that the LMS will take
    feedback_files: dict[str, str | bytes] = field(default_factory=dict)  # by their names in the zip
    notes: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)  # the upload steps, in order
    column_id: str = ""  # Canvas's id of the assignment that `column` named


class Lms(Protocol):
    name: LmsName

    def parse_entry_name(self, path: str, roster: Roster) -> EntryName | None:
        """Return the parts of `path`, or None if this system does not name entries like that."""

    def build_return_files(self, request: ReturnRequest) -> ReturnFiles:
        """Return the marks and the feedback in the form that this system imports, or raise CourseError."""
