"""From the roster to the returned grades with the real autograder: the guide's commands, and a class of 150."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest

from tests.classroom import NotebookBuilder, get_activated_environment, read_grades
from tests.grading.cli_runner import run_svmlab
from tests.grading.guide import TASK_POINTS, build_notebook, find_authors, read_shell_commands
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle

pytestmark = [pytest.mark.confined, pytest.mark.slow]

DUE_AT = datetime(2027, 2, 1, 23, 59)
FIRST_NAMES = ["Ana", "Ben", "Sam", "Kate", "Nima", "علی", "سارا", "مریم", "محمد حسین", "زهرا"]
LAST_NAMES = ["Smith", "Lee", "O'Neil", "Díaz-Ruiz", "van Dam", "رضایی", "محمدی", "کریمی", "حسن\u200cزاده", "نوری"]


def run_shell(directory, commands):
    """Run `commands` in bash with the environment activated, assert that all succeed, and return the output."""
    arguments = ["bash", "-ec", "\n".join(commands)]
    result = subprocess.run(arguments, cwd=directory, env=get_activated_environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def download_exports(lms, directory):
    lms.export_gradebook(directory / "class.csv")
    lms.export_submissions(directory / "submissions.zip")
    if isinstance(lms, Moodle):
        lms.export_worksheet(directory / "worksheet.csv")


def run_guide_commands(lms, directory):
    """Run the guide's commands, and return the course's directory, the LMS's grades and each student's page."""
    commands = read_shell_commands("docs/instructors.md", type(lms).__name__)
    return_index = commands.index("svmlab grade soft_margin") + 1
    course = directory / "my-course"
    run_shell(directory, commands[:2])
    lms.assignments = {"870": "Final exam"}  # Canvas's first export predates the assignment
    download_exports(lms, course)
    run_shell(course, commands[2:return_index])
    lms.assignments["77"] = "Soft margin"
    lms.export_gradebook(course / "class.csv")
    run_shell(course, commands[return_index:])
    marks = lms.upload_marks(course / "returned/soft_margin-marks.csv")
    return course, marks, lms.upload_feedback(course / "returned/soft_margin-feedback.zip")


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_guide_commands_return_each_students_grade_and_feedback(tmp_path, lms_type):
    users = [
        LmsUser(
            "40011",
            "Sam",
            "Lee",
            number=503,
            notebook=NotebookBuilder("40011").append_to_answer("1a", "# written by 40011."),
        ),
        LmsUser(
            "40012",
            "Sam",
            "Lee",
            number=501,
            notebook=build_notebook("40012", ["1b"]),
            submitted_at=DUE_AT + timedelta(days=2),
        ),
        LmsUser("40013", "علی", "رضایی", number=502, notebook=build_notebook("40013", ["2a"], "fa")),
        LmsUser("40014", "No", "Show", number=504),
    ]
    course, marks, pages = run_guide_commands(lms_type(users), tmp_path)
    assert marks == {"40011": 20, "40012": 2.8, "40013": 2.2}
    assert {student_id: find_authors(page) for student_id, page in pages.items()} == {
        student_id: {student_id} for student_id in marks
    }
    assert "نمره" in pages["40013"]
    assert read_grades(course)["40014"]["status"] == "missing"


def test_guide_commands_apply_moodle_groups_and_extensions(tmp_path):
    """The teacher's zone is ahead of the site's, and one group clicks Submit a few minutes after its upload."""
    late_time = DUE_AT + timedelta(hours=2)
    next_week = DUE_AT + timedelta(days=7)
    users = [
        LmsUser("40011", "A", "X", number=1, notebook=build_notebook("40011", ["2a"]), group="Team_B"),
        LmsUser("40012", "B", "X", number=2, group="Team_B"),
        LmsUser(
            "40013", "C", "X", number=3, notebook=build_notebook("40013", ["1b"]), submitted_at=late_time, group="R&D"
        ),
        LmsUser("40014", "D", "X", number=4, group="R&D", due_at=next_week),
        LmsUser("40015", "E", "X", number=5, group="R&D", extended_until=next_week),
        LmsUser("40016", "F", "X", number=6, notebook=build_notebook("40016", ["2b"]), group="Solo"),
    ]
    users[0].uploaded_at = users[0].submitted_at - timedelta(minutes=3)
    moodle = Moodle(users)
    moodle.site_zone_offset = timedelta(hours=-8.5)
    _, marks, pages = run_guide_commands(moodle, tmp_path)
    assert marks == {"40011": 2.2, "40012": 2.2, "40013": 0.8, "40014": 2.8, "40015": 2.8, "40016": 1}
    authors = [find_authors(pages[user.id]) for user in users]
    assert authors == [{"40011"}, {"40011"}, {"40013"}, {"40013"}, {"40013"}, {"40016"}]


def test_manuals_exchange_trial_delivers_feedback(tmp_path):
    output = run_shell(tmp_path, read_shell_commands("docs/lms.md"))
    assert "cheating" not in output  # nbgrader's warning about a submission that another Unix user owns
    rows = read_grades(tmp_path / "trial")
    assert [(row["score"], row["status"]) for row in rows.values()] == [("0", "graded"), ("", "missing")]
    assert list(tmp_path.glob("trial/for_students/soft_margin_en/feedback/*/questions.html"))


def build_large_class(lms_type):
    """Return 150 users and their expected marks. The names repeat after 100, and every tenth student is late."""
    users = []
    expected_marks = {}
    for index in range(150):
        student_id = str(40000 + index)
        task_mask = index % 63 + 1
        tasks = [task for bit, task in enumerate(TASK_POINTS) if task_mask >> bit & 1]
        late_days = 1 + index % 3 if index % 10 == 3 else 0
        user = LmsUser(student_id, FIRST_NAMES[index % 10], LAST_NAMES[index // 10 % 10], number=500 + index * 7 % 150)
        user.submitted_at = DUE_AT + timedelta(days=late_days) - timedelta(hours=index % 24)
        if student_id == "40013":  # has an extension, in Canvas too
            late_days = 0
        user.is_late = late_days > 0
        users.append(user)
        if index % 50 != 49:
            user.notebook = build_notebook(student_id, tasks, "fa" if index % 10 >= 5 else "en")
            penalized_days = late_days if lms_type is Moodle else min(late_days, 1)  # Canvas exports no time
            score = max(0, sum(TASK_POINTS[task] for task in tasks) - 10 * penalized_days)
            expected_marks[student_id] = round(score / 5, 2)  # out of 20
    return users, expected_marks


@pytest.mark.parametrize("lms_type", [Moodle, Canvas])
def test_class_of_150_gets_expected_marks_and_feedback(course, lms_type):
    users, expected_marks = build_large_class(lms_type)
    users[0].comment = "<p>An earlier comment</p>"
    lms = lms_type(users)
    download_exports(lms, course)
    collect_options = ["--worksheet", "worksheet.csv"] if lms_type is Moodle else []
    return_options = ["--accept-all", "--column", "Homework"] if lms_type is Canvas else []
    for command in [
        ["roster", "class.csv"],
        ["due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10"],
        ["due", "soft_margin", "2027-02-04 23:59 Asia/Tehran", "--student", "40013"],
        ["collect", "soft_margin", "submissions.zip", *collect_options],
        ["grade", "soft_margin"],
        ["return", "soft_margin", "out", *return_options],
    ]:
        run_svmlab(course, *command)

    assert lms.upload_marks(course / "out/soft_margin-marks.csv") == expected_marks
    pages = lms.upload_feedback(course / "out/soft_margin-feedback.zip")
    authors = {student_id: find_authors(page) for student_id, page in pages.items()}
    assert authors == {student_id: {student_id} for student_id in expected_marks}
    assert users[0].comment == "<p>An earlier comment</p>"
    if lms_type is Canvas:
        assert json.loads(pages["40000"])["nbformat"] == 4
    penalties = [
        read_grades(course)[student_id]["late_submission_penalty"] for student_id in ("40003", "40013", "40033")
    ]
    assert penalties == ["3", "", "10"]
