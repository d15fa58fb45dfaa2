"""A class that has neither Moodle nor Canvas: files that are named by the students' ids, and plain return files."""

from svmlab.grading.lms.interface import EntryName, LmsName, ReturnFiles, ReturnRequest
from svmlab.grading.lms.output import escape_formula, format_mark, scale_score
from svmlab.grading.roster.file_names import find_identifiers
from svmlab.grading.roster.students import Roster


class PlainFiles:
    name = LmsName.PLAIN

    def parse_entry_name(self, path: str, roster: Roster) -> EntryName | None:
        """Return an EntryName whose `name` is the student identifier in `path`, or None for an unrelated file.

        The identifiers in `path` must belong to exactly one student on `roster`. Otherwise, a notebook or zip gives an
        anonymous EntryName whose `name` is `path`, and any other file gives None.
        """
        identifiers = find_identifiers(path, roster)
        students = frozenset().union(*map(roster.find_by_identifier, identifiers))
        if len(students) == 1:
            return EntryName(lms=self.name, text=path, name=min(identifiers), number="", file_path=path)
        if may_hold_notebook(path):
            return EntryName(lms=self.name, text=path, name=path, number="", file_path=path, is_anonymous=True)
        return None

    def build_return_files(self, request: ReturnRequest) -> ReturnFiles:
        """Return CSV rows of id, name and mark, and each student's feedback pages as STUDENT_ID/NOTEBOOK.html.

        Marks are scaled to `request.out_of` if it is given. An item with no score gets pages but no row.
        """
        files = ReturnFiles(rows=[["student_id", "name", "mark"]], has_bom=True)
        for item in request.items:
            if item.score is not None:
                mark = format_mark(scale_score(item, request.out_of or item.max_score))
                files.rows.append([escape_formula(item.student.id), escape_formula(item.student.name), mark])
                files.mark_count += 1
            for notebook_name, page in item.feedback.render_pages().items():
                files.feedback_files[f"{item.student.id}/{notebook_name}.html"] = page
        files.instructions.append("Upload both to your own system, or use `nbgrader release_feedback` for the pages.")
        return files


def may_hold_notebook(file_name: str) -> bool:
    """Return True if `file_name` contains ".ipynb" or ends with ".zip", ignoring case."""
    return ".ipynb" in file_name.lower() or file_name.lower().endswith(".zip")
