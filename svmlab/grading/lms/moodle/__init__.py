"""Moodle: the entry names of its zip of submissions, and the files that it imports."""

import re

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.interface import EntryName, LmsName, ReturnFiles, ReturnRequest
from svmlab.grading.lms.moodle.feedback import add_feedback
from svmlab.grading.lms.moodle.marks import add_gradebook_marks, add_worksheet_marks
from svmlab.grading.lms.moodle.participants import match_participants
from svmlab.grading.roster.students import Roster

# A student chooses only the end of an entry's name, so each pattern takes the first position that matches.
PLUGIN_AND_FILE = r"_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
ENTRY_PATTERN = re.compile(rf"(?P<name>[^/_]+)(?:_(?P<number>\d+))?{PLUGIN_AND_FILE}", re.DOTALL)
UNDERSCORE_ENTRY_PATTERN = re.compile(rf"(?P<name>[^/]+?)_(?P<number>\d+){PLUGIN_AND_FILE}", re.DOTALL)


class Moodle:
    name = LmsName.MOODLE

    def parse_entry_name(self, path: str, roster: Roster) -> EntryName | None:
        """Parse a zip entry named NAME_NUMBER_assignsubmission_PLUGIN_FILE, or return None. `roster` is unused.

        NUMBER is optional, and FILE may follow a slash. If NAME has an underscore, the result has `is_fallback` set.
        """
        match = ENTRY_PATTERN.fullmatch(path) or UNDERSCORE_ENTRY_PATTERN.fullmatch(path)
        if not match:
            return None
        return EntryName(
            lms=self.name,
            text=path,
            name=match["name"],
            number=match["number"] or "",  # the default group has none
            file_path=match["file"],
            is_fallback=match.re is UNDERSCORE_ENTRY_PATTERN,  # Moodle itself replaces a name's underscores
        )

    def build_return_files(self, request: ReturnRequest) -> ReturnFiles:
        """Return the marks and feedback files that Moodle imports, with notes and upload instructions.

        The marks are rows of `request.worksheet`, or else a gradebook import scaled to `request.out_of`. Raise
        CourseError if neither is given, or the worksheet is unusable.
        """
        files = ReturnFiles()
        if request.worksheet:
            participants = match_participants(request, request.worksheet)
            add_worksheet_marks(files, request.worksheet, participants)
        elif request.out_of:
            participants = None
            add_gradebook_marks(files, request.items, request.out_of)
        else:
            raise CourseError(
                "Moodle rescales nothing, and the assignment's maximum there is unknown. Add --worksheet with its "
                "grading worksheet; or, to import through the gradebook, add --out-of with its maximum grade."
            )
        add_feedback(files, request.items, participants)
        return files
