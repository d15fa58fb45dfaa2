"""`svmlab grade` with the real autograder: manual grades, deadlines, a killed run and a missing sandbox."""

import csv
import signal
import subprocess
import time
from codecs import BOM_UTF8

import pytest
from nbgrader.api import Gradebook

from svmlab.grading.autograder.grader import Grader
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from tests.classroom import SCRIPTS_DIRECTORY, NotebookBuilder, read_grades, write_submission
from tests.grading.cli_runner import run_svmlab
from tests.grading.faults import hide_landlock

pytestmark = pytest.mark.confined

ASSIGNMENT = "soft_margin_en"
POLL_INTERVAL_SECONDS = 0.002


def read_score_and_status(course, student_id):
    row = read_grades(course)[student_id]
    return row["score"], row["status"]


def test_manual_grade_is_kept_by_regrading_and_flagged_after_a_resubmission(course, run_nbgrader):
    write_submission(course, "ana", NotebookBuilder("ana").set_answer("2c", ""))
    run_svmlab(course, "grade", ASSIGNMENT)
    with Gradebook(f"sqlite:///{course}/gradebook.db", "svmlab") as gradebook:
        gradebook.find_grade("q2c-check", "questions", ASSIGNMENT, "ana").manual_score = 3
        gradebook.find_comment("q2c-answer", "questions", ASSIGNMENT, "ana").manual_comment = "Nearly <b>there"
        gradebook.db.commit()
    assert "Graded 0 new" in run_svmlab(course, "grade", ASSIGNMENT)
    run_svmlab(course, "grade", ASSIGNMENT, "--force")
    assert read_score_and_status(course, "ana") == ("99", "graded")
    page = (course / "feedback/ana" / ASSIGNMENT / "questions.html").read_text(encoding="utf-8")
    assert "Nearly &lt;b&gt;there" in page

    resubmission = NotebookBuilder("ana", is_blank=True).remove_cells("check")
    write_submission(course, "ana", resubmission, timestamp="2027-01-11 10:00:00 UTC")
    run_nbgrader(course, "export")
    assert read_score_and_status(course, "ana") == ("", "failed")
    run_nbgrader(course, "autograde", ASSIGNMENT)
    run_svmlab(course, "grade", ASSIGNMENT, "--force")
    assert read_score_and_status(course, "ana") == ("3", "review")
    assert "earlier work" in read_grades(course)["ana"]["note"]


def grade_until_killed(course, directory_name, entry_count):
    """Run `svmlab grade`, kill it once `directory_name` has `entry_count` entries, and return its exit status."""
    process = subprocess.Popen(
        [SCRIPTS_DIRECTORY / "svmlab", "grade", ASSIGNMENT], cwd=course, stderr=subprocess.DEVNULL
    )
    while len(list(course.glob(f"{directory_name}/*"))) < entry_count and process.poll() is None:
        time.sleep(POLL_INTERVAL_SECONDS)
    process.kill()
    return process.wait()


def test_rerun_after_sigkill_gives_the_same_files_as_an_uninterrupted_run(new_course):
    killed_course = new_course()
    control_course = new_course()
    student_ids = [f"s{index}" for index in range(16)]
    for index, student_id in enumerate(student_ids):
        notebook = NotebookBuilder(student_id, is_blank=index % 3 == 0)
        write_submission(killed_course, student_id, notebook)
        write_submission(control_course, student_id, notebook)
    for directory_name, entry_count in [("autograded", 1), ("records", 6), ("feedback", 2)]:
        assert grade_until_killed(killed_course, directory_name, entry_count) == -signal.SIGKILL

    run_svmlab(killed_course, "grade", ASSIGNMENT)
    run_svmlab(control_course, "grade", ASSIGNMENT)
    feedback_paths = [f"feedback/{student_id}/{ASSIGNMENT}/questions.html" for student_id in student_ids]
    for path in ["grades.csv", "report.html", *feedback_paths]:
        assert (killed_course / path).read_bytes() == (control_course / path).read_bytes()


def test_grades_csv_of_two_languages_with_a_roster_and_a_due_date(course, run_nbgrader):
    roster_lines = [
        "Class list",
        "Student ID;First name;Surname",
        'Ana;=1+1;"Smith, Jr"',
        "۴۰۱;علی;رضایی",
        "zed;Z;Z",
        "both;B;B",
        ";;",
    ]
    (course / "roster.csv").write_text("\r\n".join(roster_lines) + "\r\n", encoding="utf-8-sig")
    run_svmlab(course, "roster", "roster.csv")
    run_svmlab(course, "due", "soft_margin", "2027-01-10 13:30 +0330")
    on_time = "2027-01-10 09:59:59.000000 UTC"
    late_time = "2027-01-10 10:00:01.000000 UTC"
    write_submission(course, "ana", NotebookBuilder("ana"), timestamp=on_time)
    write_submission(course, "401", NotebookBuilder("401", "fa"), assignment="soft_margin_fa", timestamp=late_time)
    write_submission(course, "both", NotebookBuilder("both", is_blank=True))
    write_submission(course, "both", NotebookBuilder("both", "fa"), assignment="soft_margin_fa")
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    run_svmlab(course, "grade", "soft_margin")

    assert (course / "grades.csv").read_bytes().startswith(BOM_UTF8)
    columns = ("student_id", "first_name", "last_name", "raw_score", "score", "status", "late")
    with open(course / "grades.csv", encoding="utf-8-sig", newline="") as file:
        assert [[row[column] for column in columns] for row in csv.DictReader(file)] == [
            ["401", "علی", "رضایی", "100", "0", "graded", "yes"],
            ["ana", "'=1+1", "Smith, Jr", "100", "100", "graded", ""],
            ["both", "B", "B", "100", "100", "review", ""],
            ["zed", "Z", "Z", "", "", "missing", ""],
        ]
    graded_rows = read_grades(course)
    run_nbgrader(course, "export")
    exported_rows = read_grades(course)
    for student_id in ("401", "ana", "zed"):
        assert exported_rows[student_id] == graded_rows[student_id]


def test_grading_without_a_sandbox_requires_the_unconfined_option(course, monkeypatch):
    hide_landlock(monkeypatch)
    with pytest.raises(CourseError, match="landlock.*--unconfined"):
        Grader(Course.load(course))
    marker_path = course / "written_by_student.txt"
    write_submission(course, "ana", NotebookBuilder("ana").append_to_answer("2c", f"open({str(marker_path)!r}, 'w')"))
    run_svmlab(course, "grade", ASSIGNMENT, "--unconfined")
    assert read_grades(course)["ana"]["score"] == "100"
    assert marker_path.exists()
