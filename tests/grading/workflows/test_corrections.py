"""An instructor's later corrections lose no manual grade or extension, and send nobody another student's result."""

import json
import shutil
from datetime import timedelta

import pytest

from svmlab.grading.reasons import ReasonCode
from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook, stub_autograder
from tests.grading.exchange.steps import run_exchange_step
from tests.grading.faults import READ_ONLY_PRAGMA, apply_pragma
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle

ROSTER_ROWS = ("1001,Sam,Lee", "1002,Ana,Smith", "1003,Cy,Doe")


def create_users(group=""):
    """Return three students who score 10. If `group` is given, 1001 has uploaded for 1002 too."""
    users = [
        LmsUser(student_id, first_name, last_name, number=int(student_id) - 990, notebook=create_notebook(student_id))
        for student_id, first_name, last_name in (line.split(",") for line in ROSTER_ROWS)
    ]
    if group:
        users[0].group = users[1].group = group
        users[1].notebook = None
    return users


def collect_canvas(runner, users):
    canvas = Canvas(users, max_grade=100)
    canvas.assignments = {"77": "soft_margin"}
    runner.run_command("roster", canvas.export_gradebook(runner.directory / "class.csv"))
    runner.collect_archive(canvas.export_submissions(runner.directory / "submissions.zip"))
    return canvas


def grade_scores(runner):
    """Run `svmlab grade`, and return the score column by student id."""
    runner.grade_assignment()
    return {student_id: row["score"] for student_id, row in runner.rows.items()}


def return_results(runner, lms):
    """Return the marks in the LMS, and the ids of the students who receive feedback."""
    runner.grade_assignment()
    runner.run_command("return", "soft_margin", "out")
    marks = lms.upload_marks(runner.directory / "out/soft_margin-marks.csv")
    return marks, set(lms.upload_feedback(runner.directory / "out/soft_margin-feedback.zip"))


@pytest.mark.parametrize("group", ["Team A", "Lemmas"])
def test_canvas_group_whose_name_resembles_its_uploaders_gets_review(runner, group):
    collect_canvas(runner, create_users(group))
    assert runner.grade_assignment() == {"1001": "review 1001", "1002": "missing", "1003": "graded 1003"}


def test_canvas_name_without_its_non_ascii_letters_is_no_group(runner):
    canvas = Canvas([LmsUser("1001", "Çağ", "Öztürk", number=11, notebook=create_notebook("1001"))])
    runner.run_command("roster", canvas.export_gradebook(runner.directory / "class.csv"))
    runner.collect_archive({"ztrka_11_9011_questions.ipynb": create_notebook("1001")})
    assert runner.grade_assignment() == {"1001": "graded 1001"}


def test_canvas_member_who_is_not_credited_receives_no_mark_or_feedback(runner):
    canvas = collect_canvas(runner, create_users("Red"))
    runner.import_roster("1001,Red", "1002,Red", headings="id,group")
    runner.run_command("match", "red_11", "1001")
    assert return_results(runner, canvas) == ({"1003": 10}, {"1003"})
    runner.run_command("match", "red_11", "1001", "1002")
    assert return_results(runner, canvas) == ({"1001": 10, "1002": 10, "1003": 10}, {"1001", "1002", "1003"})


@pytest.mark.parametrize("has_directory", [False, True])
def test_moodle_member_who_is_not_credited_receives_no_feedback(runner, has_directory):
    moodle = Moodle(create_users("Red"), max_grade=100)
    moodle.users[2].group = "Blue"
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    if has_directory:
        write_submission(runner.directory, "1002", create_notebook("1002"))
    runner.collect_from_moodle(moodle)
    if not has_directory:
        runner.run_command("match", "Red_11", "1001")
    runner.grade_assignment()
    runner.run_command("accept", "soft_margin", "--all")
    marks, recipients = return_results(runner, moodle)
    assert marks["1001"] == 10
    assert recipients == {"1003"}


@pytest.mark.parametrize(("is_blind", "former_id"), [(False, "1001@example.edu"), (True, "Participant_11")])
def test_extension_granted_without_a_roster_follows_the_student(runner, is_blind, former_id):
    moodle = Moodle(create_users())
    for user in moodle.users[:2]:
        user.submitted_at += timedelta(days=1)
    runner.run_command("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "3")
    worksheet = moodle.export_worksheet(runner.directory / "first.csv", is_blind)
    runner.collect_archive(
        moodle.export_submissions(runner.directory / "first.zip", is_blind), "--worksheet", worksheet
    )
    runner.run_command("due", "soft_margin", "2027-02-04 23:59 Asia/Tehran", "--student", former_id)
    runner.collect_from_moodle(moodle)
    assert grade_scores(runner)["1001@example.edu"] == "10"
    runner.import_roster(*ROSTER_ROWS)
    assert grade_scores(runner) == {"1001": "10", "1002": "7", "1003": "10"}


def test_group_members_manual_grade_given_without_a_roster_follows_them(runner):
    runner.collect_from_moodle(Moodle(create_users("Red")))
    runner.grade_assignment()
    runner.set_manual_grade("1001@example.edu", 3)
    runner.import_roster(*ROSTER_ROWS)
    assert grade_scores(runner) == {"1001": "3", "1002": "10", "1003": "10"}


def test_group_that_is_renamed_in_moodle_keeps_its_upload_and_manual_grade(runner):
    moodle = Moodle(create_users("Red"), max_grade=100)
    moodle.users[2].group = "Blue"
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    moodle.users[0].group = moodle.users[1].group = "Green"
    moodle.group_ids["Green"] = moodle.group_ids["Red"]
    runner.collect_from_moodle(moodle)
    assert return_results(runner, moodle) == ({"1001": 3, "1002": 10, "1003": 10}, {"1001", "1002", "1003"})


def test_manual_grade_follows_a_renamed_directory(runner):
    runner.import_roster(*ROSTER_ROWS[:2])
    write_submission(runner.directory, "sam", create_notebook("1001"))
    runner.grade_assignment()
    runner.set_manual_grade("sam", 3, "See me")
    (runner.directory / "submitted/sam").rename(runner.directory / "submitted/1001")
    assert grade_scores(runner) == {"1001": "3", "1002": ""}
    assert runner.rows["1001"]["status"] == "graded"
    assert runner.read_comment("1001") == "See me"


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_manual_grade_follows_swapped_directories(runner, is_interrupted):
    runner.import_roster(*ROSTER_ROWS[:2])
    write_submission(runner.directory, "1001", create_notebook("1002"))
    write_submission(runner.directory, "1002", create_notebook("1001"))
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    for old_name, new_name in [("1001", "temporary"), ("1002", "1001"), ("temporary", "1002")]:
        (runner.directory / "submitted" / old_name).rename(runner.directory / "submitted" / new_name)
    if is_interrupted:
        records_path = runner.directory / "records/class.json"
        previous_records = records_path.read_bytes()
        with apply_pragma(READ_ONLY_PRAGMA):
            runner.run_command("grade", "soft_margin", expected_status=1)
        assert records_path.read_bytes() != previous_records  # The failure came between the records and the gradebook.
    assert grade_scores(runner) == {"1001": "10", "1002": "3"}
    assert {row["status"] for row in runner.rows.values()} == {"graded"}


def test_copy_of_exchange_work_does_not_send_its_feedback_to_the_submitter(runner):
    runner.import_roster("ana,Ana,Smith", "ben,Ben,Jones")
    run_exchange_step(runner, "ReleaseAssignment")
    run_exchange_step(runner, "FetchAssignment")
    (runner.directory / "home/soft_margin_en/questions.ipynb").write_text(create_notebook("ana"), encoding="utf-8")
    run_exchange_step(runner, "Submit")
    run_exchange_step(runner, "Collect")
    shutil.copytree(runner.directory / "submitted/ana", runner.directory / "submitted/ben")
    runner.grade_assignment()
    runner.run_command("accept", "soft_margin", "--all")
    with stub_autograder():
        run_exchange_step(runner, "ReleaseFeedback")
    run_exchange_step(runner, "FetchFeedback")
    pages = [json.loads(path.read_bytes()) for path in runner.directory.glob("home/**/*.html")]
    assert [page["to"] for page in pages] == ["ana"]


def test_manual_grade_is_kept_and_flagged_when_a_resubmission_arrives_as_another_upload(runner):
    runner.import_roster(*ROSTER_ROWS)
    runner.collect_archive({"Sam Lee_11": create_notebook("1001")})
    runner.grade_assignment()
    runner.set_manual_grade("1001", 3)
    runner.collect_archive({"Samuel Lee_11": create_notebook("1001", score=14)})
    runner.run_command("match", "Samuel_Lee_11", "1001")
    assert grade_scores(runner)["1001"] == "3"
    assert runner.read_reason_codes("1001") == {ReasonCode.MANUAL_GRADE_OUTDATED}


def test_return_of_one_language_names_those_who_submitted_the_other(runner):
    runner.import_roster(*ROSTER_ROWS)
    write_submission(runner.directory, "1001", create_notebook("1001"))
    write_submission(runner.directory, "1002", create_notebook("1002", language="fa"), "soft_margin_fa")
    runner.grade_assignment()
    assert "1002 Ana Smith: no mark" in runner.run_command("return", "soft_margin_en", "out")
