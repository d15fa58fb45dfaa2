"""Moodle's worksheets and both systems' zips of submissions."""

from dataclasses import replace
from datetime import datetime
from zipfile import ZipFile

import pytest

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.archive import list_archive_submissions
from svmlab.grading.lms.dates import parse_moodle_date
from svmlab.grading.lms.interface import LmsName, SubmissionStatus, WorksheetRow
from svmlab.grading.lms.tables import read_table
from svmlab.grading.lms.worksheet import find_rows, parse_worksheet
from svmlab.grading.roster.students import Roster
from tests.grading.lms.builders import EXPORTS, read_origins
from tests.grading.lms.simulators import LmsUser, Moodle, write_zip

ROW = WorksheetRow("1", "", (), "", SubmissionStatus.SUBMITTED, submitted_at=None, due_at=None, extended_until=None)
PERSIAN_MONTHS = "ژانویهٔ فوریهٔ مارس آوریل مهٔ ژوئن ژوئیهٔ اوت سپتامبر اکتبر نوامبر دسامبر".split()  # noqa: SIM905


def read_rows(path):
    return parse_worksheet(read_table(path))


def list_submissions(path):
    with ZipFile(path) as archive:
        return list_archive_submissions(archive, Roster([]), ["timestamp.txt"])


@pytest.mark.parametrize("variant", ["en", "fa", "jalali-en", "jalali-fa"])
def test_worksheet_gives_overrides_and_extensions(variant):
    rows = {row.identifiers[0][:5]: row for row in read_rows(EXPORTS / f"individual-{variant}.csv")}
    assert rows["40011"].submitted_at == datetime(2027, 1, 8, 16, 35)
    assert (rows["40011"].due_at, rows["40011"].extended_until) == (datetime(2027, 1, 5, 23, 59), None)
    assert rows["40015"].due_at == datetime(2027, 5, 9, 9, 5)
    assert rows["40016"].extended_until == datetime(2027, 2, 1, 12, 30)
    assert (rows["40016"].status, rows["40020"].status) == (SubmissionStatus.SUBMITTED, SubmissionStatus.NONE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Draft (not submitted)", SubmissionStatus.DRAFT),
        ("پیش‌نویس (تحویل داده نشده است)", SubmissionStatus.DRAFT),
        ("Reopened", SubmissionStatus.REOPENED),
        ("دوباره بازشده", SubmissionStatus.REOPENED),
    ],
)
def test_unfinished_submission_is_recognized(tmp_path, text, expected):
    (row,) = read_rows(
        Moodle([LmsUser("a", "A", "X", number=1, notebook="work", status=text)]).export_worksheet(tmp_path / "w.csv")
    )
    assert row.status is expected


@pytest.mark.parametrize("status", ["Extension granted until: Friday", "Extra time to 8 Brumaire 2027, 9:15 PM"])
def test_unreadable_extension_is_an_error(tmp_path, status):
    moodle = Moodle([LmsUser("a", "A", "X", number=1, notebook="work", status=f"Submitted for grading - {status}")])
    with pytest.raises(CourseError, match="Row 2"):
        read_rows(moodle.export_worksheet(tmp_path / "w.csv"))


@pytest.mark.parametrize(("month", "name"), list(enumerate(PERSIAN_MONTHS, 1)))
def test_persian_month_is_parsed(month, name):
    assert parse_moodle_date(f"سه‌شنبه، 5 {name} 2027، 3:00 PM") == datetime(2027, month, 5, 15)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Monday, February 1, 2027, 21:15", datetime(2027, 2, 1, 21, 15)),
        ("Monday, 1 February 2027, 12:05\u202fAM", datetime(2027, 2, 1, 0, 5)),
        ("دوشنبه، ۱ فوریه ۲۰۲۷، ۹:۱۵ ب.ظ.", datetime(2027, 2, 1, 21, 15)),
        ("Thursday, 30 Esfand 1403, 1:00 AM", datetime(2025, 3, 20, 1)),
        ("یکشنبه، 1 فروردین 1406، 9:00 صبح", datetime(2027, 3, 21, 9)),
        ("2027-02-01 21:15", datetime(2027, 2, 1, 21, 15)),
    ],
)
def test_date_is_parsed(text, expected):
    assert parse_moodle_date(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "45 Dey 1405, 9:00 PM",
        "30 Esfand 1405, 9:00 PM",
        "5 Dey 2027, 9:00 PM",
        "5 January 1405, 9:00 PM",
        "115 January 2027, 9:00 PM",
        "5 January 2027, 9:00 nachm.",
        "1/2/2027 21:15",
    ],
)
def test_invalid_or_ambiguous_date_is_refused(text):
    with pytest.raises(ValueError):
        parse_moodle_date(text)


def test_each_group_upload_finds_its_members():
    rows = read_rows(EXPORTS / "group-en.csv")
    member_ids = {}
    for author, (origin,) in read_origins(EXPORTS / "group-en.zip").items():
        member_rows = find_rows(rows, name=origin.name, number=origin.number, is_anonymous=False)
        member_ids[author] = [row.identifiers[0][:5] for row in member_rows]
    assert member_ids == {
        "40011": ["40011", "40013"],  # Team_A
        "40019": ["40019", "40014", "40017"],  # R&D 2
        "40015": ["40015", "40016", "40012"],
        "40018": ["40018", "40020"],  # the default group
    }


def test_groups_with_similar_names_stay_apart():
    rows = [replace(ROW, group="Team 1-1"), replace(ROW, number="2", group="Team 11")]
    assert find_rows(rows, name="Team 11", number="1", is_anonymous=False) == [rows[1]]
    assert find_rows(rows, name="team11", number="1", is_anonymous=False) == []


def test_individual_upload_is_not_taken_for_a_group_of_the_same_name():
    rows = [replace(ROW, name="Ana Smith", group="Ana Smith"), replace(ROW, number="2", name="B", group="Ana Smith")]
    assert find_rows(rows, name="Ana Smith", number="1", is_anonymous=False) == [rows[0]]


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_blind_upload_finds_its_row(lang):
    rows = read_rows(EXPORTS / f"blind-{lang}.csv")
    (origin,) = read_origins(EXPORTS / f"blind-{lang}.zip")["40011"]
    assert find_rows(rows, name=origin.name, number=origin.number, is_anonymous=origin.is_anonymous) == [rows[0]]
    assert (origin.is_anonymous, rows[0].name) == (True, "")


@pytest.mark.parametrize(
    ("entry_name", "expected"),
    [
        ("Ana Smith_5_assignsubmission_file_/a.ipynb", (LmsName.MOODLE, "Ana Smith", "5", None)),
        ("Ana Smith_5_assignsubmission_file_a.ipynb", (LmsName.MOODLE, "Ana Smith", "5", None)),
        ("repacked/Ana_Smith_5_assignsubmission_file/a.ipynb", (LmsName.MOODLE, "Ana_Smith", "5", None)),
        ("lee_777_9001_Bo_5_assignsubmission_file_a.ipynb", (LmsName.CANVAS, "lee", "777", False)),
        ("lee_LATE_777_9001_1_a.ipynb", (LmsName.CANVAS, "lee", "777", True)),
        ("team_1_777_9001_a.ipynb", (LmsName.CANVAS, "team_1", "777", False)),
        ("LATE_anon_x7Q_9001_a.ipynb", (LmsName.CANVAS, "anon", "x7Q", True)),
    ],
)
def test_entry_name_identifies_the_uploader(tmp_path, entry_name, expected):
    (submission,), _ = list_submissions(write_zip(tmp_path / "a.zip", {entry_name: ""}))
    assert (submission.lms, submission.name, submission.number, submission.is_late) == expected


def test_file_names_are_safe_and_distinct(tmp_path):
    names = ["timestamp.txt", "a.ipynb", "copy/A.ipynb", "../../.b:c", ".DS_Store"]
    entries = {f"Ana_5_assignsubmission_file/{name}": "" for name in names} | {"notes.txt": ""}
    (submission,), unrecognized_paths = list_submissions(write_zip(tmp_path / "a.zip", entries))
    assert list(submission.entries) == ["also-timestamp.txt", "a.ipynb", "also-A.ipynb", "b_c"]
    assert unrecognized_paths == ["notes.txt"]


@pytest.mark.parametrize("mode", ["individual", "group"])
def test_simulator_exports_have_the_form_of_moodles(tmp_path, mode):
    real_rows = read_rows(EXPORTS / f"{mode}-en.csv")
    origins = read_origins(EXPORTS / f"{mode}-en.zip")
    assert origins
    users = []
    for row in real_rows:
        student_id = row.identifiers[0][:5]
        user = LmsUser(student_id, *row.name.split(), number=int(row.number), due_at=row.due_at)
        user.group = row.group.replace("Default group", "")
        user.notebook = student_id if student_id in origins else None
        users.append(user)
    moodle = Moodle(users)
    moodle.group_ids = {user.group: origins[user.id][0].number for user in users if user.notebook}
    assert read_origins(moodle.export_submissions(tmp_path / "a.zip")) == origins
    assert (
        read_table(moodle.export_worksheet(tmp_path / "w.csv")).headings
        == read_table(EXPORTS / f"{mode}-en.csv").headings
    )
