"""A course under concurrent commands, a full disk and interruptions."""

import itertools
import shutil

import pytest

from svmlab.grading.course import Course
from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook
from tests.grading.faults import FULL_DISK_PRAGMA, apply_pragma


@pytest.mark.slow
def test_second_command_is_refused_while_the_course_is_locked(runner):
    with Course.load(runner.directory).acquire_lock():
        assert "Another svmlab command" in runner.run_command("grade", "soft_margin", expected_status=1)
    runner.run_command("grade", "soft_margin")


def test_full_disk_is_reported_without_sql_and_loses_no_submission(runner, caplog):
    student_ids = [f"s{index}" for index in range(12)]
    for student_id in student_ids:
        write_submission(runner.directory, student_id, create_notebook(student_id))
    with apply_pragma(FULL_DISK_PRAGMA):
        output = runner.run_command("grade", "soft_margin", expected_status=1) + caplog.text
    assert "disk is full" in output
    assert "INSERT" not in output
    assert "Traceback" not in output
    assert runner.grade_assignment() == {student_id: f"graded {student_id}" for student_id in student_ids}


@pytest.mark.parametrize("last_move_index", range(6))
def test_interrupted_change_of_owners_is_completed_by_the_next_command(runner, monkeypatch, last_move_index):
    runner.import_roster("a,Ben,Jones", "b,Ana,Smith")
    runner.collect_archive({"Ana Smith_1": create_notebook("ana", "a"), "Ben Jones_2": create_notebook("ben", "b")})
    runner.grade_assignment()
    runner.set_manual_grade("b", 3, "For Ana")
    original_move = shutil.move
    move_indices = itertools.count()

    def move_and_interrupt(source, destination):
        original_move(source, destination)
        if next(move_indices) == last_move_index:
            raise KeyboardInterrupt

    (runner.directory / "corrected.csv").write_text("id,name\na,Ana Smith\nb,Ben Jones\n")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", move_and_interrupt)
        runner.run_command("roster", "corrected.csv", expected_status=130)
    assert runner.grade_assignment() == {"a": "graded ana", "b": "graded ben"}
    assert (runner.rows["a"]["score"], runner.read_comment("a")) == ("3", "For Ana")
    assert (runner.rows["b"]["score"], runner.read_comment("b")) == ("10", None)
