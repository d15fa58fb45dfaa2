"""The files of format 2, with their stored keys. Format 1 had only the grading records and records/uploaders.json."""

from pathlib import Path

import msgspec
from msgspec import Struct, field

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.interface import LmsName, LmsTable


class StoredFile[Values](Struct):
    values: Values


class StoredVersion(Struct):
    directory_name: str = field(name="folder")
    assignment: str
    fingerprint: list[str]
    typed_ids: list[str]
    damage: str
    entry_name: str = field(name="entry")
    attachment_id: int = field(name="attachment")
    submitted_at: str = field(name="time")
    archive_times: list[float] = field(name="packed")  # the entry's date as if in UTC, and the zip file's
    is_late: bool | None
    is_draft: bool
    has_extension: bool


class StoredParticipant(Struct):
    number: str
    name: str
    identifiers: tuple[str, ...]
    has_namesake: bool


class StoredDecision(Struct):
    names_by_id: dict[str, str] = field(name="students")
    overruled_ids: list[str] = field(name="overruled")
    is_explicit: bool


class StoredMatch(Struct):
    group_member_ids: list[str] = field(name="members")


class StoredUpload(Struct):
    base_name: str = field(name="family")
    directory_name: str = field(name="key")
    collected_as: str
    lms: LmsName = field(name="system")
    name: str
    number: str
    is_anonymous: bool
    is_group: bool
    participants: list[StoredParticipant] = field(name="people")
    versions: list[StoredVersion]
    has_repeated_version: bool = field(name="has_returned")
    listed_time: str
    decision: StoredDecision | None
    match: StoredMatch = field(name="finding")
    owner_ids: list[str] = field(name="holders")
    copied_version: str = field(name="filed")
    outdated_timestamp: str = field(name="carried_time")
    unassigned_directory: str = field(name="parked")
    format_1_id: str = field(name="old_id")
    format_1_names: list[str] = field(name="old_names")


class StoredStudent(Struct):
    aliases: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    canvas_name: str = ""


class StoredDeadline(Struct):
    zone: str = ""
    percent: float | None = None
    extensions: dict[str, str | None] = {}  # in UTC, by student id; None if withdrawn


class StoredAcceptance(Struct):
    answers_digest: str = field(name="work")
    sentences: list[str] = field(name="doubts")


class StoredManualValue(Struct):
    manual_score: float | None = None
    extra_credit: float | None = None
    manual_comment: str | None = None
    needs_manual_grade: bool = False


class StoredResult(Struct):
    files_digest: str = field(name="files", default="")
    answers_digest: str = field(name="work", default="")
    flagged_cells: list[str] = field(name="overtaken", default_factory=list)  # with "points:" first if those changed
    outdated_comments: dict[str, str] = field(name="earlier_comments", default_factory=dict)
    points: dict[str, float] = {}


class StoredTable(Struct):
    file_name: str = field(name="file")
    headings: list[str] = field(name="head")
    rows: list[list[str]]
    first_row_number: int = field(name="first_row")
    has_bom: bool

    def convert_table(self) -> LmsTable:
        """Return an LmsTable with the same field values."""
        return LmsTable(**msgspec.structs.asdict(self))


def read_json[Content](path: Path, content_type: type[Content]) -> Content:
    """Return the JSON file `path` decoded as `content_type`. Raise CourseError if it does not decode."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=content_type)
    except msgspec.DecodeError as error:
        raise CourseError(f"{path} is damaged ({error}); restore it from a backup.") from None


def read_values[Values](path: Path, values_type: type[Values]) -> Values | None:
    """Return the "values" of a JSON file of the form {"format": 1, "values": …}, or None if it does not exist.

    Raise CourseError if the file is malformed or the values are not of `values_type`.
    """
    if not path.exists():
        return None
    return read_json(path, StoredFile[values_type]).values  # type: ignore[valid-type]
