"""svmlab collect --by-filename: directories and zips whose file names hold the students' ids."""

import csv
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmlab.grading.reasons import ReasonCode
from svmlab.grading.roster.file_names import find_identifiers
from svmlab.grading.roster.students import Roster, Student
from tests.classroom import create_zip
from tests.grading.cli_runner import create_notebook

ROSTER = Roster(
    [
        Student(key="a", id="40001", aliases=("ana",), email="ana.smith@example.edu"),
        Student(key="b", id="40002", aliases=("j.smith",)),
        Student(key="c", id="smith"),
        Student(key="d", id="10"),
    ]
)
ATTEMPT = "attempt_2027-02-01-10-15-00"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("40001.ipynb", {"40001"}),
        ("40001/questions.ipynb", {"40001"}),
        ("تمرین ۴۰۰۰۱.ipynb", {"40001"}),
        ("ali40001.ipynb", {"40001"}),
        ("400012.ipynb", set()),
        ("140001.ipynb", set()),
        ("hw10.ipynb", set()),
        ("hw_10.ipynb", {"10"}),
        ("banana.ipynb", set()),
        ("ana2.ipynb", set()),
        ("ANA final.ipynb", {"ana"}),
        ("j.smith.ipynb", {"j.smith"}),
        ("ana.smith@example.edu.ipynb", {"ana.smith@example.edu"}),
        ("40001_40002.ipynb", {"40001", "40002"}),
        (f"Homework 10_j.smith_{ATTEMPT}_from 40001.ipynb", {"j.smith"}),
        (f"Homework 10_k.smith_{ATTEMPT}_40001.ipynb", set()),
        ("Kate Gray_10_assignsubmission_file/40002.ipynb", {"40002"}),
    ],
)
def test_identifiers_are_found_as_whole_words(path, expected):
    assert find_identifiers(path, ROSTER) == expected


@given(st.sets(st.integers(1000, 999_999).map(str), min_size=2, max_size=20), st.text("abc _-.()", max_size=8))
def test_numeric_id_is_found_whatever_ids_it_contains(student_ids, padding):
    longer_ids = {f"{student_id}7" for student_id in student_ids}
    roster = Roster(Student(key=student_id, id=student_id) for student_id in student_ids | longer_ids)
    for student in roster.people:
        assert find_identifiers(f"{padding}{student.id}{padding}.ipynb", roster) == {student.id}


@pytest.fixture
def runner(runner):
    runner.import_roster("40001,Ana,Smith", "40002,Ben,Jones", "40003,Sara,Karimi")
    return runner


def write_directory(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content, encoding="utf-8")
    return directory


def write_zip(directory, files):
    path = directory.with_suffix(".zip")
    path.write_bytes(create_zip(files))
    return path


def collect_files(runner, path, expected_status=0):
    return runner.run_command("collect", "soft_margin", path, "--by-filename", expected_status=expected_status)


@pytest.mark.parametrize("write_files", [write_directory, write_zip])
def test_files_are_matched_by_id_and_the_rest_are_listed(runner, write_files):
    files = {
        "40001.ipynb": create_notebook("40001"),
        "week 3/40002/questions.ipynb": create_notebook("40002", language="fa"),
        "final version.ipynb": create_notebook("40003"),
        "notes.txt": "not a submission",
    }
    path = write_files(runner.directory / "inbox", files)
    assert "--by-filename" in runner.run_command("collect", "soft_margin", path, expected_status=1)

    output = collect_files(runner, path)
    assert "skipped notes.txt" in output
    assert "UNIDENTIFIED final_version_ipynb" in output
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "graded 40002", "40003": "missing"}

    runner.run_command("match", "--suggested")
    assert collect_files(runner, path).count("unchanged") == len(files) - 1
    assert runner.grade_assignment()["40003"] == "graded 40003"


def test_blackboard_zip_is_matched_by_username_alone(runner):
    files = {
        f"Soft margin_40001_{ATTEMPT}.txt": "Name: Ana Smith (40001)",
        f"Soft margin_40001_{ATTEMPT}_with 40002.ipynb": create_notebook("40001"),
        f"Soft margin_40003_{ATTEMPT}.txt": "Name: Sara Karimi (40003)",
    }
    collect_files(runner, write_zip(runner.directory / "gradebook", files))
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "missing", "40003": "failed"}


def test_file_with_two_ids_belongs_to_nobody_until_it_is_matched(runner):
    collect_files(runner, write_zip(runner.directory / "inbox", {"40001 40002.ipynb": create_notebook("40001")}))
    assert set(runner.grade_assignment().values()) == {"missing"}
    runner.run_command("match", "40001_40002_ipynb", "40001", "40002")
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "graded 40001", "40003": "missing"}


def test_another_file_with_the_same_name_does_not_replace_matched_work(runner):
    collect_files(runner, write_directory(runner.directory / "monday", {"questions.ipynb": create_notebook("40001")}))
    runner.run_command("match", "questions_ipynb", "40001")
    output = collect_files(
        runner, write_directory(runner.directory / "friday", {"questions.ipynb": create_notebook("40002")})
    )
    assert "UNIDENTIFIED" in output
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "missing", "40003": "missing"}


def test_newer_file_replaces_the_older(runner):
    inbox = write_directory(runner.directory / "inbox", {"40001.ipynb": create_notebook("40001", score=3)})
    os.utime(inbox / "40001.ipynb", (1_700_000_000, 1_700_000_000))
    collect_files(runner, inbox)
    collect_files(runner, write_directory(inbox, {"40001.ipynb": create_notebook("40001", score=9)}))
    assert runner.grade_assignment()["40001"] == "graded 40001"
    assert runner.rows["40001"]["score"] == "9"


def test_file_is_matched_once_its_student_is_enrolled(runner):
    inbox = write_directory(runner.directory / "inbox", {"40004.ipynb": create_notebook("40004")})
    assert "UNIDENTIFIED" in collect_files(runner, inbox)
    runner.import_roster("40004,Omid,Azad")
    assert runner.grade_assignment()["40004"] == "graded 40004"
    assert "unchanged" in collect_files(runner, inbox)
    assert runner.grade_assignment()["40004"] == "graded 40004"


def test_misnamed_file_and_unknown_time_get_review(runner):
    files = {"40001.ipynb": create_notebook("40002"), "40003.ipynb": create_notebook("40003")}
    collect_files(runner, write_directory(runner.directory / "inbox", files))
    runner.grade_assignment()
    assert runner.read_reason_codes("40001") == {ReasonCode.OTHER_TYPED_ID}
    assert runner.read_reason_codes("40003") == set()
    runner.run_command("due", "soft_margin", "2027-02-01 23:59 UTC", "--penalty", "10")
    assert runner.read_reason_codes("40003") == {ReasonCode.TIME_UNKNOWN}


def test_marks_are_returned_in_plain_files(runner):
    collect_files(
        runner, write_directory(runner.directory / "inbox", {"40002.ipynb": create_notebook("40002", score=7)})
    )
    runner.grade_assignment()
    runner.run_command("return", "soft_margin", "returned")
    with open(runner.directory / "returned/soft_margin-marks.csv", encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream))[1:] == [["40002", "Ben Jones", "7"]]
    with zipfile.ZipFile(runner.directory / "returned/soft_margin-feedback.zip") as archive:
        assert archive.namelist() == ["40002/questions.html"]


def test_emailed_file_is_returned_with_the_moodle_uploads(runner):
    runner.collect_archive({"Ana Smith_5": create_notebook("40001", score=4)})
    collect_files(
        runner, write_directory(runner.directory / "inbox", {"40002.ipynb": create_notebook("40002", score=7)})
    )
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "graded 40002", "40003": "missing"}
    runner.run_command("return", "soft_margin", "returned", "--out-of", "100")
    with open(runner.directory / "returned/soft_margin-marks.csv", encoding="utf-8-sig", newline="") as stream:
        assert {row[0]: row[-1] for row in list(csv.reader(stream))[1:]} == {"40001": "4", "40002": "7"}


def test_symbolic_link_is_not_followed(runner):
    inbox = write_directory(runner.directory / "inbox", {"40001.ipynb": create_notebook("40001")})
    target = runner.directory / "private.ipynb"
    target.write_text(create_notebook("40002"), encoding="utf-8")
    (inbox / "40002.ipynb").symlink_to(target)
    assert "skipped 40002.ipynb" in collect_files(runner, inbox)
    assert runner.grade_assignment() == {"40001": "graded 40001", "40002": "missing", "40003": "missing"}


def test_course_directory_itself_is_refused(runner):
    assert "holds the course" in collect_files(runner, ".", expected_status=1)
    assert not (runner.directory / "uploads").exists()
