"""records/bundle.json: the revision of the last bundle, and the assignments that are kept out of bundles."""

import time
from hashlib import sha256
from pathlib import Path

import msgspec

from svmlab.grading.errors import CourseError
from svmlab.utils.files import write_atomically

RECORD_PATH = Path("records", "bundle.json")


class BundleRecord(msgspec.Struct):
    """The content of RECORD_PATH."""

    excluded_assignments: list[str] = []  # base names, without a language suffix
    content_digest: str = ""
    revision: int = 0

    def update_revision(self, files: dict[str, bytes]) -> None:
        """Increase `revision` and set `content_digest`, if `files` (contents by path) differ from the last bundle's.

        A revision is a Unix time in seconds, so that it also increases in a course that was restored from a backup. The
        record is not written to disk.
        """
        file_digests = {path: sha256(content).hexdigest() for path, content in files.items()}
        content_digest = sha256(msgspec.json.encode(file_digests, order="sorted")).hexdigest()
        if content_digest != self.content_digest:
            self.content_digest = content_digest
            self.revision = max(int(time.time()), self.revision + 1)


def read_record(course_root: Path) -> BundleRecord:
    """Return the content of records/bundle.json: the last bundle's revision and digest, and the excluded assignments.

    If `course_root` has no such file, return an empty record. Raises CourseError if the file is corrupt.
    """
    file = course_root / RECORD_PATH
    if not file.exists():
        return BundleRecord()
    try:
        return msgspec.json.decode(file.read_bytes(), type=BundleRecord)
    except msgspec.DecodeError as error:
        raise CourseError(f"{file} is corrupt ({error}); delete it, and give each --exclude again.") from None


def write_record(course_root: Path, record: BundleRecord) -> None:
    """Write `record` atomically to records/bundle.json in `course_root`."""
    write_atomically(course_root / RECORD_PATH, msgspec.json.format(msgspec.json.encode(record)))
