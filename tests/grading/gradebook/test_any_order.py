"""Grades depend only on the stored inputs, in random sequences of commands and in those that once failed."""

import shutil
from collections import Counter
from datetime import datetime

import pytest

from svmlab.grading.reasons import ReasonCode
from tests.grading.cli_runner import CliRunner, create_notebook
from tests.grading.gradebook.class_simulation import (
    INTERRUPTED_STATUS,
    RESTORED_NAMES,
    ClassSimulation,
    minimize_course,
)
from tests.grading.lms.simulators import LmsUser, Moodle

SEED_COUNT = 15
STEP_COUNT = 30
MIN_GRADED_FRACTION = 0.4  # of the exported rows that have a submission


@pytest.mark.slow
def test_every_graded_row_and_returned_mark_equals_the_reference_models(runner, tmp_path):
    minimize_course(runner)
    counts = Counter()
    for seed in range(SEED_COUNT):
        directory = tmp_path / f"seed-{seed}"
        course = shutil.copytree(runner.directory, directory / "course")
        simulation = ClassSimulation(CliRunner(course), directory, seed)
        simulation.run_sequence(STEP_COUNT)
        counts += simulation.counts
        shutil.rmtree(directory)

    assert counts["graded"] >= MIN_GRADED_FRACTION * (counts["graded"] + counts["review"] + counts["failed"]), counts
    for command in ("roster", "due", "collect", "assign", "match", "grade", "accept", "return"):
        assert counts[command, 0] > 0, counts
        assert counts[command, INTERRUPTED_STATUS] > 0, counts
    for event in ("manual score", "returned mark", *(f"restored {name}" for name in RESTORED_NAMES)):
        assert counts[event] >= SEED_COUNT // 2, counts


@pytest.mark.slow
def test_late_resubmission_does_not_take_the_time_of_an_outdated_worksheet(runner):
    ana = LmsUser(
        "ana",
        "Ana",
        "Smith",
        number=501,
        notebook=create_notebook("ana", score=5),
        submitted_at=datetime(2027, 2, 1, 20, 0),
    )
    moodle = Moodle([ana])
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.run_command("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10")
    outdated_worksheet = moodle.export_worksheet(runner.directory / "outdated.csv")
    ana.notebook = create_notebook("ana", score=14)
    ana.submitted_at = datetime(2027, 2, 2, 9, 0)

    runner.collect_archive(moodle.export_submissions(runner.directory / "late.zip"), "--worksheet", outdated_worksheet)
    runner.grade_assignment()
    assert runner.read_reason_codes("ana") == {ReasonCode.WORKSHEET_OUTDATED}

    runner.collect_from_moodle(moodle)
    runner.run_command("accept", "soft_margin", "--all")
    assert runner.grade_assignment() == {"ana": "graded ana"}
    assert runner.rows["ana"]["score"] == "4"


@pytest.mark.slow
@pytest.mark.parametrize("is_last_worksheet_outdated", [False, True])
def test_withdrawn_extension_does_not_hide_a_moodle_override(runner, is_last_worksheet_outdated):
    ana = LmsUser(
        "ana", "Ana", "Smith", number=501, notebook=create_notebook("ana"), submitted_at=datetime(2027, 2, 2, 9, 0)
    )
    moodle = Moodle([ana])
    runner.run_command("roster", moodle.export_gradebook(runner.directory / "class.csv"))
    runner.run_command("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10")
    runner.run_command("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--student", "ana")
    outdated_worksheet = moodle.export_worksheet(runner.directory / "outdated.csv")
    ana.due_at = datetime(2027, 2, 3, 12, 0)

    archive = runner.collect_from_moodle(moodle)
    if is_last_worksheet_outdated:
        runner.collect_archive(archive, "--worksheet", outdated_worksheet)
    runner.grade_assignment()
    assert runner.read_reason_codes("ana") == {ReasonCode.LMS_DUE_DATE_DIFFERS}
