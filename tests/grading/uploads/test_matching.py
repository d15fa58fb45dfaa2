"""Automatic matching of an upload to a student.

A result such as "graded ana" is a row's status and the author of the notebook in that student's feedback.
"""

import pytest

from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle

ROSTER_ROWS = ("s10,Dan,Evans", "s12,Katherine,Gray")


def test_another_students_typed_id_makes_no_match(runner):
    runner.import_roster(*ROSTER_ROWS)
    output = runner.collect_archive({"Kate Gray_512": create_notebook("kate", "s10")})
    assert runner.grade_assignment() == {"s10": "missing", "s12": "missing"}
    assert runner.has_stored_upload(create_notebook("kate", "s10"))
    for text in (output, runner.output, (runner.directory / "report.html").read_text(encoding="utf-8")):
        assert all(word in text for word in ("Kate_Gray_512", "Katherine Gray", "Dan Evans"))
    runner.run_command("match", "--suggested")  # suggests nothing, since her name contradicts the typed id
    assert runner.grade_assignment() == {"s10": "missing", "s12": "missing"}
    runner.run_command("match", "Kate Gray_512", "s12")
    assert runner.grade_assignment() == {"s10": "missing", "s12": "review kate"}
    assert "done under the id 's10'" in runner.rows["s12"]["note"]


def test_corrected_roster_matches_a_stored_upload(runner):
    runner.import_roster(*ROSTER_ROWS)
    runner.collect_archive({"Kate Gray_512": create_notebook("kate", "s10")})
    runner.collect_archive({"Dan Evans_510": create_notebook("dan", "s10")})
    assert runner.grade_assignment() == {"s10": "graded dan", "s12": "missing"}
    assert "Kate_Gray_512 → s12" in runner.import_roster("s12,Kate,Gray")
    assert runner.grade_assignment() == {"s10": "graded dan", "s12": "review kate"}


def test_manual_grade_follows_the_upload_when_swapped_names_are_corrected(runner):
    runner.import_roster("a,Ben,Jones", "b,Ana,Smith")
    runner.collect_archive({"Ana Smith_1": create_notebook("ana", "a"), "Ben Jones_2": create_notebook("ben", "b")})
    assert runner.grade_assignment() == {"a": "review ben", "b": "review ana"}
    runner.set_manual_grade("b", 3, "For Ana", extra_credit=1)
    assert list(runner.directory.glob("feedback/*/*/*"))
    runner.import_roster("a,Ana,Smith", "b,Ben,Jones")
    assert not list(runner.directory.glob("feedback/*/*/*"))
    assert runner.grade_assignment() == {"a": "graded ana", "b": "graded ben"}
    assert (runner.rows["a"]["score"], runner.read_comment("a")) == ("4", "For Ana")
    assert (runner.rows["b"]["score"], runner.read_comment("b")) == ("10", None)


def test_lms_user_id_matches_canvas_uploads_but_not_moodle_participant_numbers(runner):
    runner.import_roster(
        "ana,Ana,Smith,501", "ben,Ben,Jones,502", "cy,C,D,503", headings="id,first_name,last_name,lms_user_id"
    )
    runner.collect_archive(
        {"Ana Smith_502": create_notebook("ana"), "doecy_503_9001_questions.ipynb": create_notebook("cy")}
    )
    assert runner.grade_assignment() == {"ana": "graded ana", "ben": "missing", "cy": "graded cy"}


@pytest.mark.parametrize("entry_name", ["smithana_502_9001_q.ipynb", "smithana_777_9001_q.ipynb"])
def test_conflicting_canvas_name_and_user_id_make_no_match(runner, entry_name):
    runner.import_roster("ana,Ana,Smith,501", "ben,Ben,Jones,502", headings="id,first_name,last_name,lms_user_id")
    runner.collect_archive({entry_name: create_notebook("ana")})
    assert runner.grade_assignment() == {"ana": "missing", "ben": "missing"}


@pytest.mark.parametrize(
    "entry_name",
    [
        "Ben Jones_2_assignsubmission_file/Ana Smith_99_assignsubmission_file_q.ipynb",
        "Ben Jones_2_assignsubmission_file_/Ana Smith_99_assignsubmission_file/q.ipynb",
        "Ben Jones_2_assignsubmission_file_smithana_501_9001_q.ipynb",
        "Ben Jones_2_assignsubmission_file/../../Ana Smith_99_assignsubmission_file/q.ipynb",
        "week 3/Ben Jones_2_assignsubmission_file/smithana_501_9001_q.ipynb",
        "week 3\\Ben Jones_2_assignsubmission_file\\q.ipynb",
        "jonesben_502_9002_Ana Smith_99_assignsubmission_file_q.ipynb",
        "jonesben_502_9002_smithana_LATE_501_9001_q.ipynb",
        "jonesben_502_9002_501_9001_q.ipynb",
    ],
)
def test_students_file_name_does_not_affect_the_match(runner, entry_name):
    runner.import_roster("ana,Ana,Smith,501", "ben,Ben,Jones,502", headings="id,first_name,last_name,lms_user_id")
    runner.collect_archive({entry_name: create_notebook("ben")})
    assert runner.grade_assignment() == {"ana": "missing", "ben": "graded ben"}
    assert runner.rows["ben"]["late"] == ""


@pytest.mark.parametrize("typed_id", ["bob", ""])
def test_unmatched_upload_creates_no_student_if_there_is_a_roster(runner, typed_id):
    runner.import_roster("rb,Robert,Brown")
    assert "rb Robert Brown" in runner.collect_archive({"Bob Brown_7": create_notebook("bob", typed_id)})
    assert runner.grade_assignment() == {"rb": "missing"}
    assert "Nobody on the roster" in runner.run_command("match", "Bob_Brown_7", "bob", expected_status=1)
    runner.import_roster("rb,Bob,Brown")
    assert runner.grade_assignment() == {"rb": "review bob" if typed_id else "graded bob"}


def test_without_a_roster_each_uploader_becomes_a_student(runner):
    write_submission(runner.directory, "ana", create_notebook("ana"))
    uploads = {
        "Sam Lee_1": create_notebook("sam", "s1"),
        "Sam Lee_2": create_notebook("samuel", "s2"),
        "Cy Doe_3": create_notebook("cy", "ana"),
    }
    runner.collect_archive(uploads)
    assert runner.grade_assignment() == {
        "ana": "graded ana",
        "Sam_Lee_1": "graded sam",
        "Sam_Lee_2": "graded samuel",
        "Cy_Doe": "review cy",
    }
    runner.set_manual_grade("Cy_Doe", 2)
    runner.import_roster("ana,Ana,Smith", "cy,Cy,Doe")
    assert runner.grade_assignment() == {"ana": "graded ana", "cy": "review cy"}
    assert runner.rows["cy"]["score"] == "2"


def test_worksheet_distinguishes_namesakes(runner):
    moodle = Moodle(
        [
            LmsUser("s1", "Sam", "Lee", number=2, notebook=create_notebook("s1")),
            LmsUser("s2", "Sam", "Lee", number=1, notebook=create_notebook("s2")),
        ]
    )
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "grades-export.csv"))
    runner.collect_from_moodle(moodle)
    assert runner.grade_assignment() == {"s1": "graded s1", "s2": "graded s2"}


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_named_download_corrects_the_matches_of_an_anonymous_one(runner, lms_type):
    users = [
        LmsUser("s12", "Kate", "Gray", number=1, notebook=create_notebook("kate", "s12")),
        LmsUser("b", "Ben", "Jones", number=2, notebook=create_notebook("ben", "s10")),
    ]
    runner.import_roster(*ROSTER_ROWS, "b,Ben,Jones")
    runner.collect_archive(lms_type(users).export_submissions(runner.directory / "blind.zip", True))
    assert set(runner.grade_assignment().values()) == {"missing"}
    runner.run_command("match", "--suggested")
    assert runner.grade_assignment()["s12"] == "graded kate"
    runner.set_manual_grade("s12", 5)
    runner.collect_archive(lms_type(users).export_submissions(runner.directory / "named.zip"))
    assert runner.grade_assignment() == {"s12": "graded kate", "s10": "missing", "b": "review ben"}
    assert runner.rows["s12"]["score"] == "5"
    assert "UNIDENTIFIED" not in runner.output


def test_ids_that_differ_in_case_share_one_row(runner):
    write_submission(runner.directory, "Ana", create_notebook("ana"))
    write_submission(runner.directory, "ana", create_notebook("ana", score=3, language="fa"), "soft_margin_fa")
    write_submission(runner.directory, ".dot", create_notebook(".dot"))
    assert runner.grade_assignment() == {"Ana": "review ana", ".dot": "graded .dot"}
