"""`svmlab return`. The stub autograder gives 10 of 100 by default, and the LMS's maximum grade is 20."""

import csv
import json
from datetime import timedelta

import pytest

from tests.classroom import write_submission
from tests.grading.cli_runner import MANUAL_MARKER, create_notebook
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle


def create_users():
    """Return a student who is graded, two in review for a wrong typed id, one who fails and one who is missing."""
    return [
        LmsUser("ok", "=1+1", "O_K", number=101, notebook=create_notebook("ok"), comment="- Well done,\r\nreally"),
        LmsUser("wrongid", "D", "X", number=102, notebook=create_notebook("wrongid", "someone"), grade="3"),
        LmsUser("other", "E", "X", number=103, notebook=create_notebook("other", "else")),
        LmsUser("truncated", "C", "X", number=104, notebook=create_notebook("truncated")[:500], grade="4"),
        LmsUser("none", "N", "X", number=105, grade="5", comment="See me"),
    ]


def collect_and_grade(runner, lms, is_anonymous=False):
    """Import the roster, the submissions and any worksheet of `lms`, grade, and return `lms`."""
    runner.run_command("roster", lms.export_gradebook(runner.directory / "class.csv"))
    options = []
    if isinstance(lms, Moodle):
        options = ["--worksheet", lms.export_worksheet(runner.directory / "w.csv", is_anonymous)]
    runner.collect_archive(lms.export_submissions(runner.directory / "a.zip", is_anonymous), *options)
    runner.grade_assignment()
    return lms


def return_and_upload(runner, lms, *options):
    """Run `svmlab return` and upload its files. Return the LMS's marks, and the addressee of each student's page."""
    if isinstance(lms, Canvas) and len(lms.assignments) == 1:
        options += ("--column", "Homework")
    runner.output = runner.run_command("return", "soft_margin", "out", *options)
    pages = lms.upload_feedback(runner.directory / "out/soft_margin-feedback.zip")
    marks = lms.upload_marks(runner.directory / "out/soft_margin-marks.csv")
    return marks, {student: json.loads(page)["to"] for student, page in pages.items()}


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_marks_in_review_are_returned_only_after_acceptance(runner, lms_type):
    lms = collect_and_grade(runner, lms_type(create_users()))
    initial_marks = {"ok": 2, "wrongid": 3, "truncated": 4, "none": 5}
    assert return_and_upload(runner, lms) == (initial_marks, {"ok": "ok", "truncated": "truncated"})
    assert all(
        text in runner.output for text in ("wrongid D X (review): held", "truncated C X (failed)", "none N X (missing)")
    )
    assert [user.comment for user in lms.users] == [user.comment for user in create_users()]
    expected_name = "'=1+1" if lms_type is Moodle else "O_K, =1+1"  # Neither starts a spreadsheet formula.
    assert expected_name in (runner.directory / "out/soft_margin-marks.csv").read_text("utf-8")

    assert return_and_upload(runner, lms, "--accept", "WrongId")[0] == initial_marks | {"wrongid": 2}
    assert runner.grade_assignment()["wrongid"] == "graded wrongid"
    assert "accepted: done under" in runner.rows["wrongid"]["note"]
    marks, pages = return_and_upload(runner, lms, "--accept-all")
    assert marks == initial_marks | {"wrongid": 2, "other": 2}
    assert set(pages) == {"ok", "wrongid", "other", "truncated"}
    lms.users[1].notebook = create_notebook("wrongid", "someone", score=14)
    runner.collect_archive(lms.export_submissions(runner.directory / "b.zip", entry_dates=(2027, 3, 1, 0, 0, 0)))
    assert runner.grade_assignment()["wrongid"] == "review wrongid"


def test_submission_that_needs_a_manual_grade_cannot_be_accepted(runner):
    users = create_users()[:1]
    users[0].notebook = users[0].notebook.replace("# by", f"{MANUAL_MARKER} # by")
    moodle = collect_and_grade(runner, Moodle(users))
    for command in (["return", "soft_margin", "out", "--accept", "ok"], ["accept", "soft_margin", "ok"]):
        assert "Manual Grading" in runner.run_command(*command, expected_status=1)
    assert not (runner.directory / "out").exists()
    assert return_and_upload(runner, moodle, "--accept-all") == ({}, {})
    assert "waiting for a manual grade" in runner.output
    assert "Upload" not in runner.output
    assert "no student 'who'" in runner.run_command(
        "return", "soft_margin", "out", "--accept", "who", expected_status=1
    )


@pytest.mark.parametrize(("lms_type", "mark"), [(Moodle, 20), (Canvas, 22)])
def test_extra_credit_is_capped_only_for_moodle(runner, lms_type, mark):
    lms = collect_and_grade(runner, lms_type(create_users()[:1]))
    runner.set_manual_grade("ok", extra_credit=100)
    assert return_and_upload(runner, lms)[0] == {"ok": mark}


def test_blind_moodle_marks_are_returned_by_participant_number(runner):
    moodle = collect_and_grade(
        runner,
        Moodle(
            [
                LmsUser(
                    student_id,
                    student_id,
                    "X",
                    number=101 + index,
                    notebook=create_notebook(student_id, score=index + 1),
                )
                for index, student_id in enumerate("ab")
            ]
        ),
        is_anonymous=True,
    )
    runner.run_command("match", "--suggested")
    runner.grade_assignment()
    assert return_and_upload(runner, moodle) == ({"a": 0.2, "b": 0.4}, {"a": "a", "b": "b"})


def test_anonymous_canvas_feedback_is_returned_by_anonymous_id(runner):
    canvas = collect_and_grade(runner, Canvas(create_users()[:1]), is_anonymous=True)
    runner.run_command("match", "--suggested")
    runner.grade_assignment()
    assert return_and_upload(runner, canvas) == ({"ok": 2}, {"ok": "ok"})


def test_moodle_group_members_get_individual_marks_and_one_page(runner):
    moodle = Moodle(
        [
            LmsUser(
                student_id,
                student_id,
                "X",
                number=101 + index,
                notebook=create_notebook(student_id),
                group="Team 1" if student_id < "c" else "Team 2",
            )
            for index, student_id in enumerate("abc")
        ]
    )
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.collect_from_moodle(moodle)
    runner.grade_assignment()
    runner.set_manual_grade("b", 5, "Only for b")
    runner.set_manual_grade("c", 5, "Only for c")
    assert return_and_upload(runner, moodle) == (
        {"a": 2, "b": 1, "c": 1},
        {"a": "Team 1", "b": "Team 1", "c": "Team 2"},
    )
    pages = moodle.upload_feedback(runner.directory / "out/soft_margin-feedback.zip")
    assert "Only for c" in pages["c"]
    assert "Only for" not in pages["a"] + pages["b"]


def test_moodle_group_with_an_ampersand_is_matched(runner):
    users = [
        LmsUser("a", "A", "X", number=101, notebook=create_notebook("a"), group="R&D"),
        LmsUser("b", "B", "X", number=102, group="R&D"),
    ]
    marks, pages = return_and_upload(runner, collect_and_grade(runner, Moodle(users)))
    assert marks == {"a": 2, "b": 2}
    assert set(pages) == {"a", "b"}


def test_individually_graded_canvas_group_gets_no_page_while_a_member_is_in_review(runner):
    users = [
        LmsUser("a", "A", "X", number=101, notebook=create_notebook("a"), group="Red"),
        LmsUser("b", "B", "X", number=102, group="Red"),
    ]
    canvas = Canvas(users)
    canvas.grades_individually = True
    collect_and_grade(runner, canvas)
    assert runner.grade_assignment() == {"a": "graded a", "b": "review a"}
    assert return_and_upload(runner, canvas) == ({"a": 2}, {})


def test_canvas_group_gets_every_mark_and_one_notebook(runner):
    canvas = Canvas(
        [
            LmsUser("a", "A", "X", number=101, group="Team 1"),
            LmsUser("b", "B", "X", number=102, notebook=create_notebook("a"), group="Team 1"),
        ]
    )
    collect_and_grade(runner, canvas)
    assert runner.grade_assignment() == {"a": "missing", "b": "review a"}
    runner.import_roster("a,Team 1", "b,Team 1", headings="id,group")
    runner.grade_assignment()
    assert return_and_upload(runner, canvas) == ({"a": 2, "b": 2}, dict.fromkeys("ab", "team1"))


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_work_that_a_friend_uploaded_is_not_returned_to_the_friend(runner, lms_type):
    lms = collect_and_grade(
        runner,
        lms_type(
            [LmsUser("a", "A", "X", number=101, notebook=create_notebook("b")), LmsUser("b", "B", "X", number=102)]
        ),
    )
    runner.run_command("match", "101", "b")
    runner.grade_assignment()
    marks, pages = return_and_upload(runner, lms)
    assert marks == {"b": 2}
    assert pages == ({"b": "b"} if lms_type is Moodle else {})


def test_moodle_return_requires_a_worksheet_or_a_maximum(runner):
    moodle = Moodle(create_users()[:1] + create_users()[-1:])
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.collect_archive(moodle.export_submissions(runner.directory / "a.zip"))
    assert "svmlab grade" in runner.run_command("return", "soft_margin", "out", expected_status=1)
    runner.grade_assignment()
    assert "--worksheet" in runner.run_command("return", "soft_margin", "out", expected_status=1)
    runner.run_command("return", "soft_margin", "out", "--out-of", "50")
    assert (runner.directory / "out/soft_margin-marks.csv").read_text().split("\n") == [
        "Email address,Grade",
        "ok@example.edu,5",
        "",
    ]
    other_worksheet = Moodle([LmsUser("ok", "O", "K", number=7)]).export_worksheet(runner.directory / "other.csv")
    assert "its own worksheet" in runner.run_command(
        "return", "soft_margin", "out", "--worksheet", other_worksheet, expected_status=1
    )
    runner.run_command("roster", moodle.export_worksheet(runner.directory / "w.csv"))
    assert return_and_upload(runner, moodle) == ({"ok": 2, "none": 5}, {"ok": "ok"})


def test_canvas_column_must_be_named_once(runner):
    canvas = Canvas(create_users()[:1], max_grade=7.5)
    canvas.assignments = {"76": "Quiz", "77": "Homework"}
    collect_and_grade(runner, canvas)
    runner.run_command("roster", canvas.export_gradebook(runner.directory / "class.csv", ";"))
    assert "Quiz (76), Homework (77)" in runner.run_command("return", "soft_margin", "out", expected_status=1)
    assert (
        return_and_upload(runner, canvas, "--column", "homework")[0]
        == return_and_upload(runner, canvas)[0]
        == {"ok": 0.75}
    )


def test_return_without_an_lms_writes_a_plain_table(runner):
    write_submission(runner.directory, "ana", create_notebook("ana"))
    runner.grade_assignment()
    runner.run_command("return", "soft_margin", "out")
    with open(runner.directory / "out/soft_margin-marks.csv", encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["student_id", "name", "mark"], ["ana", "", "10"]]


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_existing_lms_grade_is_reported(runner, lms_type):
    grades = {"raised": "7", "same": "2.00", "blank": ""}
    users = [
        LmsUser(student_id, student_id, "X", number=101 + index, notebook=create_notebook(student_id), grade=grade)
        for index, (student_id, grade) in enumerate(grades.items())
    ]
    lms = collect_and_grade(runner, lms_type([*users, LmsUser("none", "none", "X", number=105, grade="5")]))
    return_and_upload(runner, lms)
    changed_line, kept_line = (line for line in runner.output.splitlines() if ": has " in line)
    assert "raised" in changed_line
    assert "has 7" in changed_line
    assert changed_line.endswith("becomes 2")
    assert "none" in kept_line
    assert "has 5" in kept_line
    assert kept_line.endswith("stays")


@pytest.mark.parametrize("collects_old_archive", [False, True])
def test_mark_is_withheld_if_the_worksheet_lists_a_later_submission(runner, collects_old_archive):
    resubmitter = LmsUser("a", "a", "X", number=101, notebook=create_notebook("a"))
    late_submitter = LmsUser("b", "b", "X", number=102)
    unchanged_user = LmsUser("c", "c", "X", number=103, notebook=create_notebook("c"))
    moodle = collect_and_grade(runner, Moodle([resubmitter, late_submitter, unchanged_user]))
    resubmitter.notebook = create_notebook("a", score=14)
    resubmitter.submitted_at += timedelta(hours=1)
    late_submitter.notebook = create_notebook("b")
    worksheet_options = ["--worksheet", moodle.export_worksheet(runner.directory / "new.csv")]

    if collects_old_archive:
        collect_output = runner.collect_archive(runner.directory / "a.zip", *worksheet_options)
        marks, _ = return_and_upload(runner, moodle)
    else:
        collect_output = ""
        marks, _ = return_and_upload(runner, moodle, *worksheet_options)
    assert marks == {"c": 2}
    assert "shows a later submission" in runner.output
    assert "b X has a submission in" in collect_output + runner.output

    new_archive = moodle.export_submissions(runner.directory / "b.zip")
    assert "has a submission" not in runner.collect_archive(new_archive, *worksheet_options)
    runner.grade_assignment()
    assert return_and_upload(runner, moodle)[0] == {"a": 2.8, "b": 2, "c": 2}


def test_return_regenerates_the_pages_in_the_course(runner):
    moodle = collect_and_grade(runner, Moodle(create_users()[:1]))
    (page,) = runner.directory.glob("feedback/ok/*/questions.html")
    page.write_text("from before a manual mark")
    return_and_upload(runner, moodle)
    assert page.read_text("utf-8") == moodle.upload_feedback(runner.directory / "out/soft_margin-feedback.zip")["ok"]
