"""Simulators of Moodle and Canvas: their exports, and importers that follow their rules. They use nothing of svmlab.

Moodle's follows Moodle 5.1.10, whose own files are in exports/. Canvas's follows gradebook_importer.rb and
generate_comments_from_files in abstract_assignment.rb.
"""

import csv
import html
import io
import re
import zipfile
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta

from tests.classroom import NotebookBuilder

DEFAULT_SUBMISSION_TIME = datetime(2027, 2, 1, 21, 15)
ARCHIVE_DATE = (2027, 2, 5, 12, 0, 0)
DEFAULT_GROUP = "Default group"


def write_csv(path, rows, encoding="utf-8", delimiter=","):
    """Write `rows` to `path`, and return `path`."""
    with open(path, "w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(rows)
    return path


def write_zip(path, entries, entry_dates=ARCHIVE_DATE):
    """Write an uncompressed zip, so that a test can corrupt an entry, and return `path`.

    `entries` maps names to contents. `entry_dates` is one date tuple for all entries, or a dictionary by name.
    """
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name, entry_dates[name] if isinstance(entry_dates, dict) else entry_dates)
            archive.writestr(entry, content.to_json() if isinstance(content, NotebookBuilder) else content)
    return path


def format_moodle_date(date):
    """Return `date` as an English worksheet shows it: "Monday, 1 February 2027, 9:15 PM"."""
    return f"{date:%A}, {date.day} {date:%B %Y}, {date.hour % 12 or 12}:{date:%M %p}"


@dataclass
class LmsUser:
    """A student as the LMS stores them, with their submission and grade for the assignment."""

    id: str
    first_name: str
    last_name: str
    _: KW_ONLY
    number: int  # Moodle's participant number, or Canvas's user id
    notebook: NotebookBuilder | str | None = None  # the uploaded file's content
    submitted_at: datetime = DEFAULT_SUBMISSION_TIME  # in the teacher's zone
    is_late: bool = False  # Canvas's LATE flag
    group: str = ""
    grade: str = ""
    comment: str = ""  # as HTML
    status: str = "Submitted for grading"
    file_name: str = "questions.ipynb"
    uploaded_at: datetime | None = None  # if earlier than `submitted_at`, as when Moodle requires a click on Submit
    due_at: datetime | None = None  # Moodle's override
    extended_until: datetime | None = None
    is_locked: bool = False
    has_newer_grade_record: bool = False  # than the last worksheet; opening the grading page is enough

    @property
    def name(self):
        return f"{self.first_name} {self.last_name}"

    @property
    def email(self):
        return f"{self.id}@example.edu"


class Moodle:
    """One assignment. It is a group assignment if any member has a group."""

    def __init__(self, users, max_grade=20):
        self.users = users
        self.max_grade = max_grade
        self.due_at = datetime(2027, 2, 1, 23, 59)
        self.site_zone_offset = timedelta()  # from the teacher's zone
        self.skips_zero = False  # as Moodle 5.3.0 to 5.3.2 do
        self.group_ids = {}  # by name. By default they overlap the participants' numbers, as on a real site

    @property
    def is_group_assignment(self):
        return any(user.group for user in self.users)

    def get_group_id(self, group):
        """Return the id of the group named `group`, and assign one on the first call."""
        unused_id = min(user.number for user in self.users) + len(self.group_ids)
        return self.group_ids.setdefault(group, unused_id)

    def export_gradebook(self, path):
        headings = ["First name", "Last name", "ID number", "Institution", "Department", "Email address"]
        rows = [[user.first_name, user.last_name, user.id, "", "", user.email, "-"] for user in self.users]
        return write_csv(path, [[*headings, "Course total (Real)"], *rows])

    def export_worksheet(self, path, is_anonymous=False):
        """Write the offline grading worksheet to `path`, and return `path`. `is_anonymous` omits names and emails."""
        rows = [self._build_worksheet_row(user, is_anonymous) for user in self.users]
        for user in self.users:
            user.has_newer_grade_record = False
        return write_csv(path, [list(rows[0]), *(row.values() for row in rows)], "utf-8-sig")

    def _build_worksheet_row(self, user, is_anonymous):
        uploader = self._find_uploader(user)
        statuses = [uploader.status if uploader else "No submission"]
        if user.extended_until:
            statuses.append(f"Extension granted until: {format_moodle_date(user.extended_until)}")
        row = {"Identifier": f"Participant {user.number}"}
        if not is_anonymous:
            row |= {"Full name": user.name, "Email address": user.email}
        row["Status"] = " - ".join([*statuses, "", ""])
        if any(other.due_at for other in self.users):
            due_date = format_moodle_date(user.due_at or self.due_at)
            row |= {"Allow submissions from": "", "Due date": due_date, "Cut-off date": ""}
        if self.is_group_assignment:
            row["Group"] = user.group or DEFAULT_GROUP
        return row | {
            "Grade": user.grade,
            "Maximum grade": f"{self.max_grade:.2f}",
            "Grade can be changed": "No" if user.is_locked else "Yes",
            "Last modified (submission)": format_moodle_date(uploader.submitted_at) if uploader else "-",
            "Last modified (grade)": "-",
            "Feedback comments": re.sub("<[^>]*>", "", user.comment),
        }

    def _find_uploader(self, user):
        candidates = [user]
        if self.is_group_assignment:
            candidates = [other for other in self.users if other.group == user.group]
        return next((candidate for candidate in candidates if candidate.notebook), None)

    def export_submissions(self, path, is_anonymous=False, entry_dates=None):
        """Each entry has the date of its upload, in the site's zone, unless `entry_dates` overrides it."""
        entries = {}
        dates = {}
        for user in self.users:
            if self._find_uploader(user) is user:
                name = f"{self._get_entry_prefix(user, is_anonymous)}_assignsubmission_file/{user.file_name}"
                entries[name] = user.notebook
                dates[name] = ((user.uploaded_at or user.submitted_at) + self.site_zone_offset).timetuple()[:6]
        return write_zip(path, entries, entry_dates or dates)

    def _get_entry_prefix(self, user, is_anonymous):
        """Return the part of a zip entry's name before _assignsubmission_file."""
        if not self.is_group_assignment:
            name = "Participant" if is_anonymous else user.name
            suffix = f"_{user.number}"
        elif user.group:
            name = html.escape(user.group, quote=False)
            suffix = f"_{self.get_group_id(user.group)}"
        else:
            return DEFAULT_GROUP
        return re.sub("[&'\":/]", "", name.replace("_", " ")) + suffix

    def upload_marks(self, path, allows_modified_records=True):
        """Import the worksheet `path`, and return all grades by user id. As in Moodle, invalid grades are skipped."""
        users = {user.number: user for user in self.users}
        headings, *rows = csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
        assert {"Identifier", "Grade", "Last modified (grade)"} <= set(headings)
        for cells in rows:
            row = dict(zip(headings, cells, strict=True))
            user = users.get(int(row["Identifier"].removeprefix("Participant ")))
            if user is None or (user.has_newer_grade_record and not allows_modified_records):
                continue
            if row["Grade"] and not user.is_locked and self._accepts_grade(float(row["Grade"])):
                user.grade = row["Grade"]
            user.comment = row.get("Feedback comments", user.comment)
            user.has_newer_grade_record = True
        return {user.id: float(user.grade) for user in self.users if user.grade}

    def _accepts_grade(self, grade):
        return 0 <= grade <= self.max_grade and not (self.skips_zero and grade == 0)

    def upload_feedback(self, path):
        """Return each recipient's file. In a group assignment, an entry's number is a group's id."""
        recipients = {}
        for user in self.users:
            if not self.is_group_assignment:
                recipients[str(user.number)] = [user]
            elif user.group:
                recipients.setdefault(str(self.get_group_id(user.group)), []).append(user)
        pages = {}
        with zipfile.ZipFile(path) as archive:
            for entry_name in archive.namelist():
                _, number, *plugin = entry_name.split("/")[0].split("_", 4)
                assert plugin[:2] == ["assignsubmission", "file"]
                for user in recipients.get(number, []):
                    assert user.id not in pages
                    pages[user.id] = archive.read(entry_name).decode()
                    user.has_newer_grade_record = True
        return pages


class Canvas:
    """A course whose assignment 77 is under test. It is a group assignment if any member has a group."""

    def __init__(self, users, max_grade=20):
        self.users = users
        self.max_grade = max_grade
        self.assignments = {"77": "Homework"}
        self.grades_individually = False

    def export_gradebook(self, path, delimiter=","):
        points = f"{self.max_grade:.2f}".replace(".", "," if delimiter == ";" else ".")
        titles = [f"{title} ({number})" for number, title in self.assignments.items()]
        rows = [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles, "Current Score"],
            ["", "", "", "", "", *["Manual Posting" for _ in titles], ""],
            ["    Points Possible", "", "", "", "", *[points for _ in titles], "(read only)"],
        ]
        for user in self.users:
            student_cells = [f"{user.last_name}, {user.first_name}", user.number, user.id, f"u{user.id}", "S1"]
            rows.append([*student_cells, *[user.grade for _ in titles], ""])
        rows.append(["Student, Test", 99999, "", "5e" * 20, "S1", *["" for _ in titles], ""])
        return write_csv(path, rows, "utf-8-sig", delimiter)

    def export_submissions(self, path, is_anonymous=False, entry_dates=ARCHIVE_DATE):
        """A group has one entry; if it is graded individually, each member has one, with the same attachment id."""
        entries = {}
        for user in self.users:
            uploader = self._find_uploader(user)
            if uploader is None or (uploader is not user and not self.grades_individually):
                continue
            name = user.group if user.group and not self.grades_individually else user.last_name + user.first_name
            late_parts = ["LATE"] if uploader.is_late else []
            if is_anonymous:
                parts = [*late_parts, "anon", self._get_anonymous_id(user)]
            else:
                parts = [re.sub(r"\W", "", name).lower(), *late_parts, str(user.number)]
            entries["_".join([*parts, str(self._get_attachment_id(user)), uploader.file_name])] = uploader.notebook
        return write_zip(path, entries, entry_dates)

    def _list_group_members(self, user):
        return [other for other in self.users if other.group == user.group] if user.group else [user]

    def _find_uploader(self, user):
        return next((other for other in self._list_group_members(user) if other.notebook), None)

    def _get_attachment_id(self, user):
        return 9000 + self._find_uploader(user).number

    def _get_anonymous_id(self, user):
        return f"x{user.number}Q"

    def upload_marks(self, path, assignment="77"):
        """Import `path`, and return all grades by user id. An empty cell erases one. A group's last row applies."""
        users = {str(user.number): user for user in self.users}
        headings, *rows = csv.reader(io.StringIO(path.read_bytes().decode(), newline=""))
        assert headings[:2] == ["Student", "ID"]
        grade_index = headings.index("Section") + 1
        assert [re.fullmatch(r".* \((\d+)\)", title)[1] for title in headings[grade_index:]] == [assignment]
        for row in rows:
            if "Points Possible" in row[0]:
                assert float(row[grade_index].replace(",", ".")) == self.max_grade
                continue
            user = users[row[1]]
            for recipient in [user] if self.grades_individually else self._list_group_members(user):
                if recipient.grade != "N/A":
                    recipient.grade = row[grade_index]
        return {user.id: float(user.grade) for user in self.users if user.grade not in ("", "EX", "N/A")}

    def upload_feedback(self, path):
        """Return each recipient's file, as bytes if it is binary. Every member of a group receives it."""
        files = {}
        with zipfile.ZipFile(path) as archive:
            for entry_name in archive.namelist():
                parts = [part for part in entry_name.split("_") if part != "LATE"]
                user_id, attachment_id = parts[1:3] if parts[0] == "anon" else list(filter(str.isdecimal, parts))[:2]
                (user,) = [user for user in self.users if user_id in (str(user.number), self._get_anonymous_id(user))]
                assert int(attachment_id) == self._get_attachment_id(user)
                content = archive.read(entry_name)
                for recipient in self._list_group_members(user):
                    assert recipient.id not in files, "a second file reached a member of the group"
                    files[recipient.id] = content if entry_name.endswith((".zip", ".pdf")) else content.decode()
        return files
