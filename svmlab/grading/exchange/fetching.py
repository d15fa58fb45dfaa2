"""The student's steps: listing and fetching assignments, including corrected ones."""

import os
from pathlib import Path
from typing import Any

from nbgrader.exchange import default
from nbgrader.utils import get_username

from svmlab.grading.corrections import apply_correction, has_correction, record_fetched_release
from svmlab.questions.student_ids import read_notebook_with_id
from svmlab.utils.files import write_atomically


class List(default.ExchangeList):
    """Offers a fetched assignment again once the instructor has released a corrected version."""

    def parse_assignments(self) -> list[dict[str, Any]]:
        """Return nbgrader's entries, plus a "released" entry for each fetched assignment that has a correction.

        Each added entry has `is_correction` set to True.
        """
        entries = super().parse_assignments()
        for entry in [entry for entry in entries if entry["status"] == "fetched"]:
            released = Path(self.root, entry["course_id"], "outbound", entry["assignment_id"])
            if has_correction(released, Path(entry["path"])):
                entries.append(entry | {"status": "released", "path": str(released), "is_correction": True})
        return entries

    def format_outbound_assignment(self, info: dict[str, Any]) -> str:
        """Return the line that lists a released assignment. For a correction, it says to fetch again."""
        if info.get("is_correction"):
            return "{course_id} {assignment_id} (corrected: fetch it again, and your answers are kept)".format(**info)
        return super().format_outbound_assignment(info)


class FetchAssignment(default.ExchangeFetchAssignment):
    """Writes the student's id into the fetched notebooks, and brings a corrected version in around their answers."""

    def init_dest(self) -> None:
        """Set `dest_path`, and set `is_correction` if a fetched copy is there and the release has since been corrected.

        A correction skips nbgrader's check that refuses an existing destination.
        """
        parent = os.path.join(self.assignment_dir, self.coursedir.course_id if self.path_includes_course else "")
        self.dest_path = os.path.abspath(os.path.join(parent, self.coursedir.assignment_id))
        self.is_correction = os.path.isdir(self.dest_path) and has_correction(Path(self.src_path), Path(self.dest_path))
        if not self.is_correction:
            super().init_dest()

    def copy_files(self) -> None:
        """Copy the release to `dest_path`, or apply its correction there, keeping the answers and making a backup.

        Then record which release was fetched, and write the student's id (by default the login name) into each
        notebook.
        """
        released = Path(self.src_path)
        fetched = Path(self.dest_path)
        if self.is_correction:
            backup = apply_correction(released, fetched)
            self.log.info("Fetched the corrected version, with your answers in it. Your earlier copy is in %s", backup)
        else:
            super().copy_files()
        record_fetched_release(released, fetched)
        student = self.coursedir.student_id if self.coursedir.student_id not in ("", "*") else get_username()
        for notebook in fetched.glob("*.ipynb"):
            if (content := read_notebook_with_id(notebook, student)) != notebook.read_bytes():
                write_atomically(notebook, content)
