"""Which of a student's several submissions is graded.

A result such as "graded ana" is a row's status and the author of the notebook in that student's feedback.
"""

import pytest

from tests.classroom import write_submission
from tests.grading.cli_runner import create_notebook


def corrupt_archive(archive_path):
    """Change a byte of Ana's notebook in the zip, so that its CRC is wrong, and return `archive_path`."""
    archive_path.write_bytes(archive_path.read_bytes().replace(b"# by ana", b"# by anb"))
    return archive_path


# For each case: a function from the runner to the argument of `collect_archive`, and part of the expected message.
UNUSABLE_RESUBMISSIONS = {
    "corrupt_entry": (
        lambda runner: corrupt_archive(runner.write_archive({"Ana Smith_1": create_notebook("ana", score=3)})),
        "damaged",
    ),
    "truncated_notebook": (lambda runner: {"Ana Smith_1": create_notebook("ana", score=3)[:900]}, "truncated"),
    "no_notebook": (lambda runner: {"Ana Smith_1_assignsubmission_file/a.pdf": "%PDF"}, "no notebook"),
    "namesake": (lambda runner: {"Ana Smith_77": create_notebook("other", "ana", score=3)}, "several people"),
}


@pytest.mark.parametrize("case", UNUSABLE_RESUBMISSIONS)
def test_unusable_resubmission_does_not_replace_a_valid_one(runner, case):
    create_archive, expected_message = UNUSABLE_RESUBMISSIONS[case]
    runner.import_roster("ana,Ana,Smith")
    runner.collect_archive({"Ana Smith_1": create_notebook("ana")})
    assert expected_message in runner.collect_archive(create_archive(runner))
    assert runner.grade_assignment() == {"ana": "review ana"}
    assert runner.rows["ana"]["score"] == "10"
    assert expected_message in runner.rows["ana"]["note"]


def test_intact_download_takes_precedence_over_a_corrupt_copy(runner):
    runner.import_roster("ana,Ana,Smith")
    runner.collect_archive(corrupt_archive(runner.write_archive({"Ana Smith_1": create_notebook("ana")})))
    assert runner.grade_assignment() == {"ana": "failed"}
    assert "damaged" in runner.rows["ana"]["note"]
    runner.collect_archive({"Ana Smith_1": create_notebook("ana")})
    runner.collect_archive(corrupt_archive(runner.write_archive({"Ana Smith_1": create_notebook("ana")})))
    assert runner.grade_assignment() == {"ana": "graded ana"}


@pytest.mark.parametrize("order", ["012", "021", "210", "120", "0120", "2012"])
@pytest.mark.parametrize("entry_name", ["Ana Smith_1", "smithana_1_900{}_questions.ipynb"])
def test_latest_version_is_graded_in_any_order_of_collection(runner, order, entry_name):
    runner.import_roster("ana,Ana,Smith")
    archive_paths = [
        runner.write_archive({entry_name.format(version): create_notebook("ana", score=version)})
        for version in range(3)
    ]
    outputs = [runner.collect_archive(archive_paths[int(version)]) for version in order]
    assert runner.grade_assignment() == {"ana": "graded ana"}
    assert runner.rows["ana"]["score"] == "2"
    assert ("older version" in "".join(outputs)) == (order != "012")
    assert all(runner.has_stored_upload(create_notebook("ana", score=version)) for version in range(3))


def test_superseded_version_is_kept_and_its_manual_grade_is_flagged(runner):
    runner.collect_archive({"Ana Smith_1": create_notebook("ana")})
    runner.grade_assignment()
    runner.set_manual_grade("Ana_Smith", extra_credit=2)
    runner.collect_archive({"Ana Smith_1": create_notebook("ana", score=12)})
    assert runner.grade_assignment() == {"Ana_Smith": "review ana"}
    assert "earlier work" in runner.output
    assert len(list(runner.directory.glob("superseded/Ana_Smith/soft_margin_en/*/questions.ipynb"))) == 1


def test_upload_does_not_replace_a_directory_in_submitted(runner):
    runner.import_roster("ana,Ana,Smith")
    write_submission(runner.directory, "Ana", create_notebook("first", "ana"))
    assert "already handed in" in runner.collect_archive({"Ana Smith_1": create_notebook("second", "ana")})
    assert runner.grade_assignment() == {"Ana": "review first"}
    runner.set_manual_grade("Ana", 2)
    runner.run_command("match", "Ana_Smith_1", "ana")
    assert runner.grade_assignment() == {"ana": "review second"}
    assert "earlier work" in runner.rows["ana"]["note"]
