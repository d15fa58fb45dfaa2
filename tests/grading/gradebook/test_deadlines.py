"""Due dates, extensions and penalties. The stub autograder gives 10 of 100 by default."""

from datetime import UTC, datetime, timedelta

import pytest

from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.dates import parse_instant
from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle

DUE_TEXT = "2027-02-01 23:59 Asia/Tehran"
DUE_TIME = datetime(2027, 2, 1, 23, 59)


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-01 23:59 Asia/Tehran",
        "2027-02-01 23:59 +0330",
        "2027-02-01T23:59:00+03:30",
        "2027/2/1 23:59 UTC+3:30",
        "۲۰۲۷-۰۲-۰۱ ۲۰:۲۹ UTC",
        "2027-02-01 15:29 -05",
    ],
)
def test_due_date_is_parsed_as_an_instant(text):
    assert parse_instant(text) == datetime(2027, 2, 1, 20, 29, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("2027-02-01 23:59", "no time zone"),
        ("1405-11-12 23:59 Asia/Tehran", "Jalali"),
        ("01/02/2027 10:00 UTC", "year-month-day"),
        ("2027-02-01 23:59 IST", "ambiguous"),
        ("2027-02-01 UTC", "time of day"),
        ("2027-02-30 10:00 UTC", "no real time"),
        ("2027-10-31 02:30 Europe/Berlin", "clocks change"),
        ("2027-03-28 02:30 Europe/Berlin", "clocks change"),
        ("2027-02-01 23:59 Asia/Atlantis", "no time zone"),
    ],
)
def test_ambiguous_due_date_is_refused(text, expected_message):
    with pytest.raises(CourseError, match=expected_message):
        parse_instant(text)


@pytest.mark.parametrize("text", ["2/1/2027 21:15", "Montag, 1. Februar 2027, 21:15", "1 February 1405, 9:15 PM"])
def test_unparsable_worksheet_date_names_the_row_and_the_remedy(runner, text):
    moodle = Moodle([LmsUser("a", "A", "X", number=1, notebook=create_notebook("a"))])
    worksheet_path = moodle.export_worksheet(runner.directory / "w.csv")
    worksheet_path.write_bytes(worksheet_path.read_bytes().replace(b"Monday, 1 February 2027, 9:15 PM", text.encode()))
    output = runner.collect_archive(
        moodle.export_submissions(runner.directory / "a.zip"), "--worksheet", worksheet_path, expected_status=1
    )
    assert "Row 2" in output
    assert text in output
    assert "English" in output


def grade_outcomes(runner):
    """Run `svmlab grade`, and return each student's status, score, late flag and penalty."""
    runner.grade_assignment()
    columns = ("status", "score", "late", "late_submission_penalty")
    return {student: tuple(row[column] for column in columns) for student, row in runner.rows.items()}


def append_config(runner, line):
    with (runner.directory / "nbgrader_config.py").open("a") as config:
        config.write(line + "\n")


@pytest.mark.parametrize("order", ["due extend collect", "collect due extend", "collect grade due extend collect"])
def test_penalties_and_extensions_do_not_depend_on_command_order(runner, order):
    delays = {"a": timedelta(), "b": timedelta(minutes=1), "c": timedelta(days=1, minutes=1), "d": timedelta(days=2)}
    moodle = Moodle(
        [
            LmsUser(
                student_id,
                student_id,
                "X",
                number=index,
                notebook=create_notebook(student_id),
                submitted_at=DUE_TIME + delays[student_id],
            )
            for index, student_id in enumerate(delays)
        ]
    )
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "g.csv"))
    worksheet_path = moodle.export_worksheet(runner.directory / "w.csv")
    steps = {
        "due": ["due", "soft_margin", DUE_TEXT, "--penalty", "3"],
        "extend": ["due", "soft_margin", "2027-02-03 20:29 UTC", "--student", "D"],
        "collect": [
            "collect",
            "soft_margin",
            moodle.export_submissions(runner.directory / "a.zip"),
            "--worksheet",
            worksheet_path,
        ],
        "grade": ["grade", "soft_margin"],
    }
    for step in order.split():
        runner.run_command(*steps[step])
    assert grade_outcomes(runner) == {
        "a": ("graded", "10", "", ""),
        "b": ("graded", "7", "yes", "3"),
        "c": ("graded", "4", "yes", "6"),
        "d": ("graded", "10", "", ""),
    }
    assert runner.rows["d"]["duedate"] == "2027-02-03 20:29:00"
    with runner.course.open_gradebook() as gradebook:
        submissions = {student_id: gradebook.find_submission("soft_margin_en", student_id) for student_id in delays}
        assert [submissions[student_id].late_submission_penalty for student_id in delays] == [0, 3, 6, 0]
        assert (submissions["d"].duedate, submissions["b"].total_seconds_late) == (datetime(2027, 2, 3, 20, 29), 60)
    assert "6 points" in runner.read_comment("c")
    assert runner.read_comment("d") is None


def test_extension_applies_before_the_student_submits(runner):
    runner.import_roster("a,A,X", "b,B,X")
    assert "no due date" in runner.run_command("due", "soft_margin", DUE_TEXT, "--student", "a", expected_status=1)
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "100%")
    assert "Nobody" in runner.run_command("due", "soft_margin", DUE_TEXT, "--student", "c", expected_status=1)
    assert "before the class" in runner.run_command(
        "due", "soft_margin", "2027-01-01 10:00 UTC", "--student", "a", expected_status=1
    )
    assert "0 to 100" in runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "110", expected_status=1)
    runner.run_command("due", "soft_margin", "2027-02-08 10:00 UTC", "--student", "a")
    runner.grade_assignment()
    assert [row["duedate"] for row in runner.rows.values()] == ["2027-02-08 10:00:00", "2027-02-01 20:29:00"]
    for student in "ab":
        write_submission(
            runner.directory, student, create_notebook(student), timestamp="2027-02-07 10:00:00.000000 UTC"
        )
    assert grade_outcomes(runner) == {"a": ("graded", "10", "", ""), "b": ("graded", "0", "yes", "10")}
    runner.run_command("due", "soft_margin", DUE_TEXT, "--student", "a")
    assert grade_outcomes(runner)["a"] == ("graded", "0", "yes", "10")


def test_unknown_submission_time_is_not_treated_as_on_time(runner):
    runner.import_roster("a,A,X")
    runner.run_command("due", "soft_margin", DUE_TEXT)
    assert "unknown" in runner.collect_archive({"A X_1": create_notebook("a")})
    assert grade_outcomes(runner) == {"a": ("graded", "10", "unknown", "")}
    assert "may be late" in runner.output
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    assert grade_outcomes(runner) == {"a": ("review", "10", "unknown", "")}
    assert "--worksheet" in runner.output


def test_outdated_worksheet_gives_no_time_to_a_resubmission(runner):
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    worksheet_path = Moodle([LmsUser("a", "A", "X", number=1, notebook="unused")]).export_worksheet(
        runner.directory / "w.csv"
    )
    for score in (5, 10):
        runner.collect_archive({"A X_1": create_notebook("a", score=score)}, "--worksheet", worksheet_path)
    assert grade_outcomes(runner) == {"a@example.edu": ("review", "10", "unknown", "")}


@pytest.mark.parametrize("status", ["Draft (not submitted)", "Reopened"])
def test_draft_or_reopened_submission_gets_review(runner, status):
    runner.run_command("due", "soft_margin", "2027-02-01 10:00 UTC")
    moodle = Moodle([LmsUser("a", "A", "X", number=1, notebook=create_notebook("a"), status=status)])
    runner.collect_archive(
        moodle.export_submissions(runner.directory / "a.zip"),
        "--worksheet",
        moodle.export_worksheet(runner.directory / "w.csv"),
    )
    assert list(runner.grade_assignment().values()) == ["review a"]
    assert "Moodle" in runner.output


def test_edited_timestamp_is_kept_by_later_collections(runner):
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    runner.collect_archive({"A_1": create_notebook("a")})
    (runner.directory / "submitted/A/soft_margin_en/timestamp.txt").write_text("2027-02-03 00:00 +0330\n")
    runner.collect_archive({"A_1": create_notebook("a")})
    assert grade_outcomes(runner) == {"A": ("graded", "4", "yes", "6")}
    runner.collect_archive({"A_1": create_notebook("a", score=12)})
    assert grade_outcomes(runner) == {"A": ("review", "6", "yes", "6")}
    assert "earlier upload" in runner.output


def test_canvas_late_flag_is_penalized_as_one_day(runner):
    canvas = Canvas(
        [
            LmsUser(
                student_id,
                student_id,
                "X",
                number=100 + index,
                notebook=create_notebook(student_id),
                is_late=student_id != "a",
            )
            for index, student_id in enumerate("abc")
        ]
    )
    runner.run_command("roster", canvas.export_gradebook(runner.directory / "g.csv"))
    runner.collect_archive(canvas.export_submissions(runner.directory / "a.zip"))
    runner.run_command("due", "soft_margin", DUE_TEXT)
    runner.run_command("due", "soft_margin", "2027-02-08 10:00 UTC", "--student", "c")
    append_config(runner, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    on_time = ("graded", "10", "", "")
    extended = ("review", "10", "unknown", "")
    assert grade_outcomes(runner) == {"a": on_time, "b": ("graded", "0", "yes", "10"), "c": extended}
    runner.run_command("due", "soft_margin", DUE_TEXT, "--penalty", "3")
    assert grade_outcomes(runner) == {"a": on_time, "b": ("review", "7", "yes", "3"), "c": extended}
    canvas.users[2].is_late = False  # the extension is granted in Canvas too
    runner.collect_archive(canvas.export_submissions(runner.directory / "b.zip", entry_dates=(2027, 2, 9, 0, 0, 0)))
    assert grade_outcomes(runner)["c"] == on_time


def test_late_plugin_is_loaded_from_jupyters_config_directory(runner, tmp_path, monkeypatch):
    (runner.directory / "my_late_rule.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Half(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, total_seconds_late):\n"
        "        return score / 2\n"
    )
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    (tmp_path / "nbgrader_config.py").write_text("c.AssignLatePenalties.plugin_class = 'my_late_rule.Half'")
    runner.run_command("due", "soft_margin", "2027-01-01 10:00 UTC")
    write_submission(runner.directory, "a", create_notebook("a"))
    assert grade_outcomes(runner) == {"a": ("graded", "5", "yes", "5")}
    append_config(runner, "c.AssignLatePenalties.plugin_class = 'absent.Rule'")
    assert "late plug-in" in runner.run_command("grade", "soft_margin", expected_status=1)


def test_due_date_is_echoed_in_the_given_zone_and_in_utc(runner):
    (line,) = runner.run_command("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10").splitlines()
    assert "Monday 2027-02-01 at 23:59 Asia/Tehran (2027-02-01 20:29:00 UTC)" in line
    assert "10%" in line
