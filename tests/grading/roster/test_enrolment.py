"""`svmlab roster` with typed class lists and with Moodle's and Canvas's exports."""

import openpyxl
import pytest

from svmlab.grading.gradebook.inputs import read_inputs
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle, write_csv

USERS = [LmsUser("40011", "Sam", "Lee", number=501), LmsUser("40012", "علی", "رضایی", number=502)]


def list_enrolled(runner):
    return read_inputs(runner.course).build_roster().enrolled


def read_names(runner):
    return {student.id: (student.first_name, student.last_name) for student in list_enrolled(runner)}


def write_workbook(path, rows, number_format="General"):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell in workbook.active["A"]:
        cell.number_format = number_format
    workbook.save(path)
    return path


@pytest.mark.parametrize("file_format", ["utf-8-sig", "utf-16", "cp1256", "xlsx"])
def test_roster_is_read_in_each_excel_format(runner, file_format):
    rows = [["شماره دانشجويي", "نام", "نام خانوادگي"], [40112345, "سارا", "محمدزاده"], [40112346, "رضا", "پاكزاد"]]
    path = runner.directory / "roster"
    if file_format == "xlsx":
        write_workbook(path, rows)
    else:
        write_csv(path, rows, encoding=file_format, delimiter="\t" if file_format == "utf-16" else ",")
    runner.run_command("roster", path)
    assert read_names(runner) == {"40112345": ("سارا", "محمدزاده"), "40112346": ("رضا", "پاكزاد")}


def test_short_cp1256_roster_is_not_decoded_as_cyrillic(runner):
    rows = [["id", "first_name", "last_name"], [1, "علي", "رضايي"], [2, "رضا", "نوري"]]
    assert "cp1256" in runner.run_command("roster", write_csv(runner.directory / "r.csv", rows, "cp1256"))
    assert read_names(runner) == {"1": ("علي", "رضايي"), "2": ("رضا", "نوري")}


def test_leading_zeros_of_ids_are_kept(runner):
    runner.run_command(
        "roster",
        write_workbook(runner.directory / "r.xlsx", [["id", "name"], [1234, "A B"], ["0077", "C D"]], "000000"),
    )
    runner.import_roster("00042,E,F")
    assert list(read_names(runner)) == ["00042", "001234", "0077"]


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("4.01E+11,B", "rounded"),
        ("ANA,B", "twice"),
        (",B", "empty"),
        ("../x,B", "hold any"),
        (".dot,B", "start with a dot"),
        ("b,Smith, Jr", "quotes"),
    ],
)
def test_invalid_row_is_named_and_nobody_is_enrolled(runner, row, expected_message):
    (runner.directory / "roster.csv").write_text(f"id,last_name\nana,A\n{row}\n")
    output = runner.run_command("roster", "roster.csv", expected_status=1)
    assert "Row 3" in output
    assert expected_message in output
    assert not read_names(runner)


def test_unknown_headings_are_named(runner):
    output = runner.run_command(
        "roster", write_csv(runner.directory / "r.csv", [["Vorname", "Nachname"], ["A", "B"]]), expected_status=1
    )
    assert "Vorname" in output
    assert "English" in output


@pytest.mark.parametrize("delimiter", ",;")
def test_canvas_gradebook_gives_names_and_user_ids(runner, delimiter):
    runner.run_command("roster", Canvas(USERS).export_gradebook(runner.directory / "export.csv", delimiter))
    assert read_names(runner) == {"40011": ("Sam", "Lee"), "40012": ("علی", "رضایی")}
    assert [student.lms_user_id for student in list_enrolled(runner)] == ["501", "502"]


def test_moodles_three_exports_describe_the_same_students(runner):
    participants = [
        ["First name", "Last name", "Email address", "Groups"],
        *([user.first_name, user.last_name, user.email, ""] for user in USERS),
    ]
    paths = [
        write_csv(runner.directory / "p.csv", participants),
        Moodle(USERS).export_worksheet(runner.directory / "w.csv"),
    ]
    for path in paths:
        runner.run_command("roster", path)
        assert read_names(runner) == {"40011@example.edu": ("Sam", "Lee"), "40012@example.edu": ("علی", "رضایی")}
    for path in (Moodle(USERS).export_gradebook(runner.directory / "g.csv"), *paths):
        runner.run_command("roster", path)
        assert read_names(runner) == {"40011": ("Sam", "Lee"), "40012": ("علی", "رضایی")}


def test_empty_id_number_falls_back_to_the_email(runner):
    runner.import_roster("A,B,1,a@x.edu", "C,D,,c+d@x.edu", headings="First name,Surname,ID number,Email address")
    assert list(read_names(runner)) == ["1", "c_d@x.edu"]


def test_swapped_logins_can_be_corrected(runner):
    for rows in (["1,b", "2,a"], ["1,a", "2,b"]):
        runner.import_roster(*rows, headings="id,username")
    assert [student.aliases for student in list_enrolled(runner)] == [("a",), ("b",)]


def test_second_roster_adds_students_and_replace_drops_them(runner):
    runner.import_roster("s1,Sam,Lee", "s2,Ana,Smith", "s3,Cy,Doe")
    assert "Kept" in runner.import_roster("t1,Sam,Lee", "t2,Bo,Stone")
    assert list(read_names(runner)) == ["s1", "s2", "s3", "t1", "t2"]
    assert "Dropped: s2 Ana Smith" in runner.import_roster("s1", "t1", headings="id", options=["--replace"])
    assert read_names(runner) == {"s1": ("Sam", "Lee"), "t1": ("Sam", "Lee")}
