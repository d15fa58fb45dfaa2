"""Builds the lms package's inputs without a course."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from svmlab.grading.lms.archive import list_archive_submissions
from svmlab.grading.lms.interface import ReturnItem, UploadOrigin
from svmlab.grading.lms.output import write_return_files
from svmlab.grading.roster.students import Roster, Student

EXPORTS = Path(__file__).parent / "exports"  # of Moodle 5.1.10 in Asia/Tehran; each upload's content is its author's id


@dataclass(frozen=True)
class StubFeedback:
    owner: str

    def render_pages(self):
        return {"questions": f"<p>for {self.owner}</p>"}

    def render_notebook(self):
        return json.dumps({"owner": self.owner})


def build_student(user, **fields):
    return Student(key=user.id, id=user.id, first_name=user.first_name, last_name=user.last_name, **fields)


def read_origins(zip_path, *, is_group=False, is_from_own_account=True):
    """Return each upload's origin, by the text of its file."""
    origins = {}
    with ZipFile(zip_path) as archive:
        for submission in list_archive_submissions(archive, Roster([]), [])[0]:
            ((file_name, entry),) = submission.entries.items()
            origin = UploadOrigin(
                lms=submission.lms,
                name=submission.name,
                number=submission.number,
                is_anonymous=submission.is_anonymous,
                is_group=is_group,
                is_from_own_account=is_from_own_account,
                entry_name=submission.entry_names[file_name],
                attachment_id=submission.attachment_id,
            )
            origins.setdefault(archive.read(entry).decode(), []).append(origin)
    return origins


def build_item(student, origin, score=50, **fields):
    """Return a ReturnItem with `score` out of 100, on time unless `fields` override that."""
    defaults = {"max_score": 100, "penalty": 0, "is_late": False, "feedback": StubFeedback(student.id)}
    return ReturnItem(student=student, score=score, origin=origin, **defaults | fields)


def write_files(files, directory):
    """Return the paths of the marks and of the feedback."""
    paths = (directory / "marks.csv", directory / "feedback.zip")
    write_return_files(files, *paths)
    return paths


def find_notes(files, student_id):
    """Return the notes of the return `files` that name `student_id`."""
    return [note for note in files.notes if student_id in re.split("[ ,:]", note)]
