"""The stored inputs about one uploader's work. Field names are keys of records/class.json.

A `revision` is that of the command which recorded the fact, so a zip and the worksheet collected with it share one.
Facts that were migrated from an earlier format have negative revisions.
Times are naive, as the LMS shows them; the assignment's deadline holds their zone.
"""

import re
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from svmlab.grading.course import Course
from svmlab.grading.lms.interface import LmsName, SubmissionStatus
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.roster.references import StudentReference

MAX_LABEL_LENGTH = 100


class Observation(Struct, omit_defaults=True):
    """One collected zip held this version."""

    revision: int
    entry_date: datetime | None  # of its newest file. Moodle gives the time of the upload, in the site's zone
    is_late: bool | None = None  # Canvas's flag


class UploadVersion(Struct, omit_defaults=True, kw_only=True):
    id: str  # its first directory name
    directory_name: str  # changes if an undamaged download replaces a damaged one
    assignment: str  # with its language
    fingerprint: list[str]  # each file's name, CRC and size, which are known even if the zip is damaged
    typed_ids: list[str] = []
    damage: str = ""  # why it may not be the student's whole work, as reported when it was collected
    entry_name: str = ""  # the work's name in the zip, which Canvas requires on the feedback
    attachment_id: int = 0
    observations: list[Observation] = []


class Participant(Struct, omit_defaults=True, kw_only=True):
    """The uploader, or a member of their group, in one of Moodle's worksheets."""

    number: str
    name: str = ""
    identifiers: tuple[str, ...] = ()
    has_namesake: bool = False
    status: SubmissionStatus = SubmissionStatus.SUBMITTED
    submitted_at: datetime | None = None
    due_at: datetime | None = None
    extended_until: datetime | None = None
    has_undated_extension: bool = False  # format 2 stored only that an extension exists


class Listing(Struct, omit_defaults=True, kw_only=True):
    """What one worksheet says of an upload. It has no participants if the worksheet lacks the uploader."""

    revision: int
    is_outdated: bool = False  # it shows an earlier submission of someone's than a worksheet before it did
    clock_offset: timedelta = timedelta()  # of the worksheet's zone from that of the zip's entries
    is_archive_repacked: bool = False  # the zip that came with it has one date on all entries, not the uploads' times
    participants: list[Participant] = []
    is_group: bool = False
    class_due_dates: list[datetime] = []  # the distinct values in the worksheet's due date column

    @property
    def submitted_at(self) -> datetime | None:
        """The latest submission time of the participants, or None if they have none."""
        return max(filter(None, (participant.submitted_at for participant in self.participants)), default=None)


class MatchDecision(Struct, omit_defaults=True, kw_only=True):
    """The instructor's statement of whose an upload is."""

    students: list[StudentReference]  # empty if it is nobody's
    overruled_keys: list[str] = []  # of the people to whom the LMS's names and ids pointed at the time
    is_explicit: bool = True  # False for an accepted suggestion
    replaced_digests: list[str] = []  # of the owners' directories that it was chosen over


class Upload(Struct, omit_defaults=True, kw_only=True):
    base_name: str  # of the assignment
    directory_name: str
    collected_as: str  # `base_name`, or the name of one language's assignment
    lms: LmsName
    name: str
    number: str
    is_anonymous: bool = False
    versions: list[UploadVersion] = []
    listings: list[Listing] = []
    decision: MatchDecision | None = None
    # The last match that was reported. If it becomes uncertain, the work stays with these people under review.
    reported_owners: list[StudentReference] = []
    reported_group_keys: list[str] = []  # the roster's group, if the match rested on it
    # Format 1 stored only the id under which the work lay, and the uploaders' names if there were several.
    format_1_id: str = ""
    format_1_names: list[str] = []

    @property
    def id(self) -> str:
        """The upload's unique id, BASE_NAME/DIRECTORY_NAME, which is also its path below uploads/."""
        return f"{self.base_name}/{self.directory_name}"

    @property
    def label(self) -> str:
        """The uploader's NAME_NUMBER, as `create_label` sanitizes it. Messages show it; it need not be unique."""
        return create_label(f"{self.name}_{self.number}")

    @property
    def has_lms_user_id(self) -> bool:
        """Whether `number` is a Canvas user id, which is so for a Canvas upload that is not anonymous."""
        return self.lms == LmsName.CANVAS and not self.is_anonymous

    def has_same_lms_assignment(self, other: "Upload") -> bool:
        """Return True if this upload and `other` are from one assignment of the LMS, where each person has one upload.

        They must have the same `base_name`, and must not have been collected as two different language variants of it.
        """
        names = {self.collected_as, other.collected_as}
        return self.base_name == other.base_name and (len(names) == 1 or self.base_name in names)

    def has_name(self, name: str) -> bool:
        """Return True if `name` equals the uploader's name, ignoring case, spaces and punctuation."""
        return normalize_name(name) == normalize_name(self.name)

    def get_directory(self, course: Course) -> Path:
        """Return the directory below the course's uploads/ that holds this upload's versions. It may not exist."""
        return course.root / "uploads" / self.base_name / self.directory_name


def create_label(text: str) -> str:
    """Return `text` with each run of non-word characters as "_", cut to its last `MAX_LABEL_LENGTH` characters.

    Outer underscores are stripped, and an empty result is "unnamed". It can name a directory, and needs no shell
    quotes.
    """
    return re.sub(r"\W+", "_", text)[-MAX_LABEL_LENGTH:].strip("_") or "unnamed"
