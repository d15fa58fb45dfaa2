"""Canvas: the entry names of its zip of submissions, and the files that it imports."""

import re

from svmlab.grading.lms.canvas.feedback import add_feedback
from svmlab.grading.lms.canvas.marks import add_marks
from svmlab.grading.lms.interface import EntryName, LmsName, ReturnFiles, ReturnRequest
from svmlab.grading.roster.students import Roster

# A student chooses only the end of an entry's name, so each pattern takes the first position that matches.
ATTACHMENT_AND_FILE = r"(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))(?P<file>[^/]+)"
ANONYMOUS_PATTERN = re.compile(rf"(?P<late>LATE_)?(?P<name>anon)_(?P<number>[A-Za-z0-9]+)_{ATTACHMENT_AND_FILE}")
ENTRY_PATTERN = re.compile(rf"(?P<name>[^/]*?)_(?P<late>LATE_|late_)?(?P<number>\d+)_{ATTACHMENT_AND_FILE}")
NUMBERED_GROUP_PATTERN = re.compile(rf"(?P<name>[^/]*?_\d+)_(?P<late>LATE_)?(?P<number>\d+)_{ATTACHMENT_AND_FILE}")
MAX_GROUP_NUMBER_DIGITS = 2


class Canvas:
    name = LmsName.CANVAS

    def parse_entry_name(self, path: str, roster: Roster) -> EntryName | None:
        """Parse a zip entry named NAME_[LATE_]USERID_ATTACHMENTID_FILE, or its anonymous form. Otherwise return None.

        `roster` helps to decide whether a number after NAME is the user id or the end of a group's name.
        """
        match = ANONYMOUS_PATTERN.fullmatch(path) or _match_named_entry(path, roster)
        if not match:
            return None
        return EntryName(
            lms=self.name,
            text=path,
            name=match["name"],
            number=match["number"],
            file_path=match["file"],
            is_anonymous=match.re is ANONYMOUS_PATTERN,
            is_late=bool(match["late"]),
            attachment_id=int(match["attachment"] or 0),
        )

    def build_return_files(self, request: ReturnRequest) -> ReturnFiles:
        """Return the marks and feedback files that Canvas imports, with notes and upload instructions.

        Raise CourseError if `request` has no gradebook export, or the assignment has no unique column in it.
        """
        files = ReturnFiles()
        add_marks(files, request)
        add_feedback(files, request.items)
        return files


def _match_named_entry(path: str, roster: Roster) -> re.Match[str] | None:
    """Match `path` as a non-anonymous Canvas entry name, or return None.

    In team_1_777_9001_a.ipynb the user id is the second number; in lee_777_9001_1_a.ipynb it is the first. The names,
    groups and user ids of `roster` decide. If it has none of them, a first number of at most two digits is part of the
    name.
    """
    match = ENTRY_PATTERN.fullmatch(path)
    group_match = NUMBERED_GROUP_PATTERN.fullmatch(path)
    if not match or not group_match or match["late"] or roster.find_by_name(match["name"]):
        return match
    if roster.find_by_group(group_match["name"]) or roster.find_by_lms_user_id(group_match["number"]):
        return group_match
    is_short = len(match["number"]) <= MAX_GROUP_NUMBER_DIGITS
    return group_match if is_short and not roster.find_by_lms_user_id(match["number"]) else match
