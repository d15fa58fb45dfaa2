"""Matching of a group's upload to its members.

A result such as "graded ana" is a row's status and the author of the notebook in that student's feedback.
"""

import pytest

from tests.grading.cli_runner import create_notebook
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle


def test_moodle_group_upload_is_matched_to_every_member(runner):
    groups = {"a": "Team 1", "b": "Team 1", "c": "Team 2", "d": "Default group"}
    users = [
        LmsUser(student_id, student_id.upper(), "X", number=11 + index, notebook="unused", group=group)
        for index, (student_id, group) in enumerate(groups.items())
    ]
    runner.run_command("roster", Moodle(users).export_gradebook(runner.directory / "export.csv"))
    uploads = {
        "Team 1_13": create_notebook("one", "b"),
        "Team 2_11": create_notebook("two", "c"),
        "Default group": create_notebook("d"),
    }
    runner.collect_archive(uploads, "--worksheet", Moodle(users).export_worksheet(runner.directory / "w.csv"))
    assert runner.grade_assignment() == {"a": "graded one", "b": "graded one", "c": "graded two", "d": "graded d"}


@pytest.mark.parametrize("entry_name", ["team_1_777_9001_q.ipynb", "team1_LATE_777_9001_q.ipynb", "Team 1_4"])
def test_group_members_come_from_the_roster_or_the_match_command(runner, entry_name):
    headings = "id,first_name,last_name,lms_user_id"
    runner.import_roster("a,A,X,777", "b,B,X,778", "c,C,X,1", headings=headings)
    runner.collect_archive({entry_name: create_notebook("team", "a")})
    assert "graded" not in "".join(runner.grade_assignment().values())
    runner.import_roster("a,A,X,777,Team 1", "b,B,X,778,Team 1", headings=headings + ",Groups")
    assert runner.grade_assignment() == {"a": "graded team", "b": "graded team", "c": "missing"}
    runner.run_command("match", "team1", "a", "c")
    assert runner.grade_assignment() == {"a": "graded team", "b": "missing", "c": "graded team"}


def test_probable_canvas_group_gets_review(runner):
    canvas = Canvas([LmsUser("a", "Ana", "Smith", number=101, notebook=create_notebook("a"), group="Wide Berth")])
    runner.run_command("roster", canvas.export_gradebook(runner.directory / "class.csv"))
    assert "seems to be a group's" in runner.collect_archive(canvas.export_submissions(runner.directory / "a.zip"))
    assert runner.grade_assignment() == {"a": "review a"}


def test_changed_groups_keep_earlier_owners_until_confirmed(runner):
    runner.import_roster("a,A,X,One", "b,B,X,One", "c,C,X,Two", "d,D,X,Two", headings="id,first_name,last_name,group")
    runner.collect_archive({"One_1": create_notebook("one", "a"), "Two_2": create_notebook("two", "c")})
    initial_results = runner.grade_assignment()
    assert "has changed" in runner.import_roster("b,Two", "d,One", headings="id,group")
    assert runner.grade_assignment() == {"a": "review one", "b": "review one", "c": "review two", "d": "review two"}
    runner.import_roster("b,One", "d,Two", headings="id,group")
    assert runner.grade_assignment() == initial_results
    runner.import_roster("b,Two", "d,One", headings="id,group")  # the instructor now confirms the change
    runner.run_command("match", "One_1", "a", "d")
    runner.run_command("match", "Two_2", "b", "c")
    assert runner.grade_assignment() == {"a": "graded one", "b": "graded two", "c": "graded two", "d": "graded one"}


def test_roster_group_overrides_the_decision_of_an_earlier_assignment(runner):
    runner.import_roster("a,A,X", "b,B,X", "c,C,X")
    runner.collect_archive({"Team 1_7": create_notebook("first", "a")}, assignment="soft_margin_en")
    runner.run_command("match", "Team_1_7", "a", "b")
    runner.import_roster("a,Team 1", "c,Team 1", headings="id,group")
    output = runner.collect_archive(
        {"Team 1_7": create_notebook("second", "a", language="fa")}, assignment="soft_margin_fa"
    )
    assert "Team_1_7 → a, c" in output
