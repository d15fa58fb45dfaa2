"""Sequences of commands whose result must follow from the recorded facts alone."""

import shutil
from datetime import datetime, timedelta

import pytest

from svmlab.grading.autograder.versions import compute_grader_digest
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.reasons import ReasonCode
from tests.classroom import read_files, read_grades, write_submission
from tests.grading.cli_runner import create_notebook
from tests.grading.lms.simulators import LmsUser, Moodle

DUE_TEXT = "2027-02-01 23:59 Asia/Tehran"
DUE_TIME = datetime(2027, 2, 1, 23, 59)
HEADINGS = "id,first_name,last_name,email"


@pytest.fixture
def moodle(runner):
    """An enrolled class of three, who each score 10 on time. A day late costs 3."""
    names = {"1001": ("Sam", "Lee"), "1002": ("Ana", "Smith"), "1003": ("Cy", "Doe")}
    moodle = Moodle(
        [
            LmsUser(student_id, *name, number=int(student_id) - 990, notebook=create_notebook(student_id))
            for student_id, name in names.items()
        ],
        max_grade=100,
    )
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    return moodle


def grade_student(runner, student="1001"):
    """Run `svmlab grade`, and return the status and the score of `student`."""
    runner.grade_assignment()
    return runner.rows[student]["status"], runner.rows[student]["score"]


def return_marks(runner, moodle):
    """Run `svmlab return`, upload the marks to `moodle`, and return the grades that it then holds."""
    runner.run_command("return", "soft_margin", "out")
    return moodle.upload_marks(runner.directory / "out/soft_margin-marks.csv")


def resubmit_notebook(user, hours, score=14):
    user.notebook = create_notebook(user.id, score=score)
    user.submitted_at += timedelta(hours=hours)


def test_changed_points_make_every_score_stale_until_it_is_graded_again(runner, moodle):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    assert list(runner.directory.glob("feedback/*/*/*.html"))
    runner.set_points(28)
    runner.run_command("assign", "soft_margin")
    assert "svmlab grade soft_margin" in runner.run_command("return", "soft_margin", "out", expected_status=1)
    assert {row["score"] for row in read_grades(runner.directory).values()} == {""}
    assert not list(runner.directory.glob("feedback/*/*/*.html"))
    runner.grade_assignment()
    assert return_marks(runner, moodle)["1001"] == round(100 * 20 / 114, 2)


@pytest.fixture
def upgraded_library(tmp_path, monkeypatch):
    """Put the metadata of another version of scikit-learn first on `sys.path`."""
    metadata_directory = tmp_path / "scikit_learn-999.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: scikit-learn\nVersion: 999\n")
    monkeypatch.syspath_prepend(tmp_path)
    compute_grader_digest.cache_clear()
    yield
    compute_grader_digest.cache_clear()


@pytest.mark.parametrize("change", ["limit", "secret", "library", "notebook"])
def test_any_change_that_a_score_depends_on_blocks_its_return(runner, moodle, request, change):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    assert len(return_marks(runner, moodle)) == 3
    if change == "limit":
        with (runner.directory / "nbgrader_config.py").open("a") as config:
            config.write("c.Grader.seconds = 5\n")
    elif change == "secret":
        (runner.directory / "course_secret.txt").write_text("another")
    elif change == "library":
        request.getfixturevalue("upgraded_library")
    else:
        (runner.directory / "submitted/1001/soft_margin_en/questions.ipynb").write_text(
            create_notebook("1001", score=2), "utf-8"
        )
    assert "svmlab grade" in runner.run_command("return", "soft_margin", "out", expected_status=1)


@pytest.mark.parametrize("options", [[], ["--replace"]])
@pytest.mark.parametrize("has_worksheet", [True, False])
def test_namesake_on_a_new_roster_inherits_nothing(runner, moodle, options, has_worksheet):
    if has_worksheet:
        runner.collect_from_moodle(moodle)
    else:
        runner.collect_archive(moodle.export_submissions(runner.directory / "a.zip"))
    runner.grade_assignment()
    rows = ["2001,Sam,Lee,other@example.edu", "1002,Ana,Smith,1002@example.edu", "1003,Cy,Doe,1003@example.edu"]
    runner.import_roster(*rows, headings=HEADINGS, options=options)
    results = runner.grade_assignment()
    assert results["2001"] == "missing"
    assert ("1001" in results) == (not options)
    assert list(runner.directory.glob("*/1002"))
    assert not list(runner.directory.glob("*/2001"))


def test_name_does_not_match_a_student_with_another_email(runner):
    runner.import_roster("2001,Sam,Lee,other@example.edu", headings=HEADINGS)
    runner.collect_from_moodle(Moodle([LmsUser("1001", "Sam", "Lee", number=5, notebook=create_notebook("1001", ""))]))
    assert runner.grade_assignment() == {"2001": "missing"}


def test_id_that_passes_to_another_person_brings_no_extension(runner, moodle):
    runner.run_command("due", "soft_margin", "2027-02-09 23:59 Asia/Tehran", "--student", "1001")
    runner.import_roster("1001,Zed,Quill,zed@example.edu", headings=HEADINGS)
    runner.grade_assignment()
    assert runner.rows["1001"]["duedate"] == runner.rows["1002"]["duedate"]


@pytest.mark.parametrize("headings", [HEADINGS, "id,first_name,last_name"])
def test_extension_and_manual_grade_stay_with_the_person_when_ids_are_swapped(runner, headings):
    def import_ids(ana_id, ben_id):
        rows = [[ana_id, "Ana", "Smith", "ana@example.edu"], [ben_id, "Ben", "Jones", "ben@example.edu"]]
        runner.import_roster(*(",".join(row[: headings.count(",") + 1]) for row in rows), headings=headings)

    late_time = DUE_TIME + timedelta(hours=5)
    users = [
        LmsUser("ana", "Ana", "Smith", number=1, notebook=create_notebook("ana", ""), submitted_at=late_time),
        LmsUser("ben", "Ben", "Jones", number=2, notebook=create_notebook("ben", ""), submitted_at=late_time),
    ]
    import_ids("1", "2")
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    runner.run_command("due", "soft_margin", "2027-02-09 23:59 Asia/Tehran", "--student", "1")
    runner.collect_from_moodle(Moodle(users))
    runner.grade_assignment()
    runner.set_manual_grade("1", 12)
    import_ids("2", "1")
    assert runner.grade_assignment() == {"2": "graded ana", "1": "graded ben"}
    assert (runner.rows["2"]["score"], runner.rows["1"]["score"]) == ("12", "7")


def test_dropped_student_is_not_unidentified_and_can_be_enrolled_again(runner, moodle):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1001", 4)
    output = runner.import_roster("1002", "1003", headings="id", options=["--replace"])
    runner.collect_from_moodle(moodle)
    assert "UNIDENTIFIED" not in output + runner.output
    assert "dropped" in runner.output
    assert set(runner.grade_assignment()) == {"1002", "1003"}
    runner.import_roster("1001", headings="id")
    assert grade_student(runner) == ("graded", "4")


@pytest.mark.parametrize("is_first_collect", [True, False])
@pytest.mark.parametrize("site_offset_hours", [0, -8, 3.5])
def test_old_zip_with_a_newer_worksheet_gets_review_until_a_new_zip_is_collected(
    runner, moodle, is_first_collect, site_offset_hours
):
    moodle.users.append(LmsUser("1004", "Di", "Wu", number=14, notebook=create_notebook("1004")))
    moodle.site_zone_offset = timedelta(hours=site_offset_hours)
    runner.import_roster("1004,Di,Wu,1004@example.edu", headings=HEADINGS)
    old_zip = (
        moodle.export_submissions(runner.directory / "old.zip")
        if is_first_collect
        else runner.collect_from_moodle(moodle)
    )
    resubmit_notebook(moodle.users[0], hours=3)
    copied_zip = shutil.copy(old_zip, runner.directory / "copy.zip")
    runner.collect_archive(copied_zip, "--worksheet", moodle.export_worksheet(runner.directory / "new.csv"))
    status, score = grade_student(runner)
    assert status == "review"
    if not is_first_collect:
        assert score == "10"
    assert set(return_marks(runner, moodle)) == {"1002", "1003", "1004"}
    runner.collect_from_moodle(moodle)
    assert grade_student(runner) == ("graded", "11")


def test_repacked_zip_whose_entries_are_all_dated_after_the_due_date_needs_no_review(runner, moodle):
    archive = moodle.export_submissions(runner.directory / "repacked.zip", entry_dates=(2027, 2, 9, 12, 0, 0))
    runner.collect_archive(archive, "--worksheet", moodle.export_worksheet(runner.directory / "worksheet.csv"))
    assert grade_student(runner) == ("graded", "10")


def create_status_setter(status):
    return lambda moodle: setattr(moodle.users[0], "status", status)


CONTRADICTIONS = {
    ReasonCode.DRAFT: create_status_setter("Draft (not submitted)"),
    ReasonCode.REOPENED: create_status_setter("Reopened"),
    ReasonCode.SUBMISSION_REMOVED: lambda moodle: setattr(moodle.users[0], "notebook", None),
    ReasonCode.ABSENT_FROM_WORKSHEET: lambda moodle: moodle.users.pop(0),
    ReasonCode.SUBMISSION_TIME_CHANGED: lambda moodle: setattr(moodle.users[0], "submitted_at", datetime(2027, 1, 30)),
    ReasonCode.PARTICIPANTS_CHANGED: lambda moodle: setattr(moodle.users[0], "id", "someone"),
    ReasonCode.LMS_DUE_DATE_DIFFERS: lambda moodle: setattr(moodle.users[0], "due_at", datetime(2027, 1, 20)),
}


@pytest.mark.parametrize("code", CONTRADICTIONS)
@pytest.mark.parametrize("command", ["collect", "return"])
def test_newer_export_that_contradicts_the_records_gets_review(runner, moodle, code, command):
    runner.collect_from_moodle(moodle)
    assert grade_student(runner) == ("graded", "10")
    CONTRADICTIONS[code](moodle)
    if command == "collect":
        runner.collect_from_moodle(moodle)
    else:
        runner.run_command(
            "return", "soft_margin", "out", "--worksheet", moodle.export_worksheet(runner.directory / "new.csv")
        )
    assert runner.grade_assignment() == {"1001": "review 1001", "1002": "graded 1002", "1003": "graded 1003"}
    assert code in runner.read_reason_codes("1001")
    runner.run_command("accept", "soft_margin", "1001")
    assert read_grades(runner.directory)["1001"]["status"] == "graded"


def test_later_zip_of_the_class_that_lacks_an_upload_gets_review(runner):
    runner.collect_archive({"A_1": create_notebook("a"), "B_2": create_notebook("b")})
    runner.collect_archive({"C_3": create_notebook("c")})
    assert set(runner.grade_assignment().values()) == {"graded a", "graded b", "graded c"}
    runner.collect_archive({"B_2": create_notebook("b"), "C_3": create_notebook("c")})
    assert set(runner.grade_assignment().values()) == {"review a", "graded b", "graded c"}


def test_moodles_override_and_extension_are_followed(runner, moodle):
    for user in moodle.users:
        user.submitted_at = DUE_TIME + timedelta(hours=30)
    moodle.users[0].due_at = moodle.users[1].extended_until = DUE_TIME + timedelta(days=3)
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    assert return_marks(runner, moodle) == {"1001": 10, "1002": 10, "1003": 4}


@pytest.mark.parametrize("steps", ["collect restate", "restate collect", "collect restate collect"])
def test_due_instant_restated_in_another_zone_changes_nothing(runner, moodle, steps):
    for step in steps.split():
        if step == "collect":
            runner.collect_from_moodle(moodle)
        else:
            runner.run_command("due", "soft_margin", "2027-02-01 20:29 UTC")
    assert grade_student(runner) == ("graded", "10")
    assert runner.rows["1001"]["timestamp"] == "2027-02-01 17:45:00"


@pytest.mark.parametrize(("zone", "score"), [("Asia/Tehran", "10"), ("UTC", "7")])
def test_new_due_date_in_another_zone_asks_for_moodles_zone(runner, moodle, zone, score):
    runner.collect_from_moodle(moodle)
    assert "--lms-zone" in runner.run_command("due", "soft_margin", "2027-02-01 21:00 UTC")
    assert grade_student(runner) == ("review", "10")
    runner.run_command("due", "soft_margin", "--lms-zone", zone)
    assert grade_student(runner) == ("graded", score)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-02-02 22:00", ("review", "7")),
        ("2027-02-02 12:00", ("graded", "7")),  # one day late in either zone
        ("2027-02-02 22:00 Asia/Tehran", ("graded", "7")),
        ("\ufeff۲۰۲۷-۰۲-۰۲ ۲۲:۰۰ +03:30\r\n", ("graded", "7")),
        ("2027-02-02 22:00:00.250000 UTC", ("graded", "4")),
        ("2027-02-02 22:00 IST", ("review", "10")),
    ],
)
def test_timestamp_is_never_read_in_a_guessed_zone_silently(runner, moodle, text, expected):
    runner.collect_from_moodle(moodle)
    (runner.directory / "submitted/1001/soft_margin_en/timestamp.txt").write_text(text, encoding="utf-8")
    assert grade_student(runner) == expected


@pytest.mark.parametrize("name", ["gradebook.db", "submitted", "autograded", "feedback", "records/1001"])
def test_restored_file_from_before_a_resubmission_changes_no_grade(runner, moodle, tmp_path, name):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    backup = shutil.copytree(runner.directory, tmp_path / "backup")
    resubmit_notebook(moodle.users[0], hours=1)
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1002", 5, "Kept")
    runner.grade_assignment()
    shutil.move(runner.directory / name, tmp_path / "replaced")
    shutil.move(backup / name, runner.directory / name)
    runner.grade_assignment()
    assert return_marks(runner, moodle) == {"1001": 14, "1002": 5, "1003": 10}
    assert "for 14" in moodle.upload_feedback(runner.directory / "out/soft_margin-feedback.zip")["1001"]
    assert runner.read_comment("1002") == "Kept"


def test_restored_gradebook_with_another_manual_grade_gets_review(runner, moodle, tmp_path):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    shutil.copy(runner.directory / "gradebook.db", tmp_path)
    runner.set_manual_grade("1001", 5)
    assert grade_student(runner) == ("graded", "5")
    shutil.copy(tmp_path / "gradebook.db", runner.directory)
    assert grade_student(runner) == ("review", "3")
    assert runner.read_reason_codes("1001") == {ReasonCode.MANUAL_EDIT_CONFLICT}
    runner.set_manual_grade("1001", 5)
    assert grade_student(runner) == ("graded", "5")


def test_deleted_gradebook_is_rebuilt_and_older_records_are_refused(runner, moodle):
    records_path = runner.directory / "records/class.json"
    older_records = records_path.read_bytes()
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    runner.grade_assignment()
    (runner.directory / "gradebook.db").unlink()
    assert grade_student(runner) == ("graded", "3")
    records_path.write_bytes(older_records)
    files = read_files(runner.directory)
    assert "class.json" in runner.run_command("grade", "soft_margin", expected_status=1)
    assert read_files(runner.directory) == files


def test_reading_changes_nothing(runner, moodle):
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    (runner.directory / "submitted/1002/soft_margin_en/timestamp.txt").write_text("2027-02-02 12:00 UTC")
    files = read_files(runner.directory)
    scores = [grade.score for grade in read_results(runner.course).select_grades(["soft_margin_en"])]
    runner.run_command("match")
    assert scores == [3, 7, 10]
    assert read_files(runner.directory) == files


def test_edits_through_nbgraders_api_are_read_back(runner):
    runner.import_roster("a,A,X", "b,B,X")
    write_submission(runner.directory, "a", create_notebook("a"), timestamp="2027-02-03 10:00:00.000000 UTC")
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    assert grade_student(runner, "a") == ("graded", "4")
    with runner.course.open_gradebook() as gradebook:
        gradebook.add_student("c", last_name="New")
        gradebook.remove_student("b")
        gradebook.update_or_create_student("a", last_name="Renamed")
        gradebook.grant_extension("soft_margin_en", "a", days=1)
    assert grade_student(runner, "a") == ("graded", "7")
    assert {student: row["last_name"] for student, row in runner.rows.items()} == {"a": "Renamed", "c": "New"}


@pytest.mark.parametrize("name", ["grades.csv", "report.html"])
def test_instructors_own_file_with_a_reserved_name_is_kept(runner, name):
    content = "id,first_name,last_name\na,A,X\n"
    (runner.directory / name).write_text(content)
    runner.run_command("roster", name)
    runner.grade_assignment()
    (kept_path,) = runner.directory.glob("*-kept-*")
    assert kept_path.read_text() == content
    assert kept_path.name in runner.output
    runner.grade_assignment()
    assert len(list(runner.directory.glob("*-kept-*"))) == 1
