"""The commands that the class report suggests resolve their cases when they are run as written."""

import re
import shlex
from html import unescape

from svmlab.grading.reasons import MESSAGES, ReasonCode
from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook


def read_commands(runner, subcommand):
    """Return the arguments of each `svmlab SUBCOMMAND` line in report.html."""
    page = (runner.directory / "report.html").read_text(encoding="utf-8")
    commands = [shlex.split(unescape(text)) for text in re.findall(r'<code dir="ltr">(.*?)</code>', page)]
    return [command[1:] for command in commands if command[1] == subcommand]


def grade_statuses(runner):
    runner.grade_assignment()
    return sorted(row["status"] for row in runner.rows.values())


def test_suggested_commands_resolve_reviews_and_an_unidentified_upload(runner):
    runner.import_roster("o'neil $HOME,Pat,Neil", "-x,Dash,Id", "s12,Katherine,Gray")
    write_submission(runner.directory, "o'neil $HOME", create_notebook("pat", "someone"))
    write_submission(runner.directory, "-x", create_notebook("dash", "someone"))
    runner.collect_archive({"Kate Gray_5": create_notebook("kate", "s12")})
    assert grade_statuses(runner) == ["missing", "review", "review"]
    for command in [*read_commands(runner, "accept"), read_commands(runner, "match")[0]]:
        runner.run_command(*command)
    assert grade_statuses(runner) == ["graded"] * 3


def test_report_of_two_assignments_names_the_assignment_of_each_row(runner):
    runner.import_roster("a,A,X")
    runner.run_command("grade", "soft_margin", "build_svm")
    page = (runner.directory / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"<td>a</td>\s*<td>.*</td>\s*<td>(\w+)</td>", page) == ["build_svm", "soft_margin"]


def test_every_reason_has_a_message():
    assert set(MESSAGES) == set(ReasonCode)
