"""Extraction of uploads from the LMS's zip.

A result such as "graded ana" is a row's status and the author of the notebook in that student's feedback.
"""

import pytest

from svmlab.grading.autograder.submission import MAX_BYTES
from tests.classroom import NotebookBuilder, create_zip
from tests.grading.cli_runner import create_notebook
from tests.grading.lms.simulators import LmsUser, Moodle


@pytest.mark.slow
def test_large_files_are_omitted_before_the_notebook(runner):
    directory_name = "Ana Smith_1_assignsubmission_file"
    entries = {
        f"{directory_name}/a.mp4": bytes(MAX_BYTES + 1),
        f"{directory_name}/b.csv": bytes(MAX_BYTES - 1000),  # within the limit, but not together with the notebook
        f"{directory_name}/q.ipynb": create_notebook("ana"),
    }
    archive_path = runner.directory / "large.zip"
    archive_path.write_bytes(create_zip(entries))
    output = runner.collect_archive(archive_path)
    assert "left out a.mp4" in output
    assert "left out b.csv" in output
    assert runner.grade_assignment() == {"Ana_Smith": "graded ana"}


def test_notebook_inside_a_students_zip_is_graded(runner):
    runner.import_roster("401,علی,رضایی")
    inner_archive = create_zip({"homework/questions.ipynb": create_notebook("ali", "401")})
    runner.collect_archive({"Ali Rezaei_1_assignsubmission_file/homework.zip": inner_archive})
    runner.run_command("match", "--suggested")
    assert runner.grade_assignment() == {"401": "graded ali"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp720", "cp1256"])
def test_persian_entry_name_without_the_utf8_flag_is_decoded(runner, encoding):
    """zipfile sets the flag for any non-ASCII name, so the name replaces an ASCII placeholder afterwards."""
    runner.import_roster("401,علی,رضایی")
    encoded_name = "علي رضايي".encode(encoding)
    archive_path = runner.write_archive({f"{'#' * len(encoded_name)}_1": create_notebook("401")})
    archive_path.write_bytes(archive_path.read_bytes().replace(b"#" * len(encoded_name) + b"_1", encoded_name + b"_1"))
    runner.collect_archive(archive_path)
    assert runner.grade_assignment() == {"401": "graded 401"}


def test_notebook_is_stored_under_the_assignment_of_its_language(runner):
    runner.collect_archive({"A_1": create_notebook("a"), "B_2": create_notebook("b", language="fa")})
    runner.grade_assignment()
    assert [row["assignment"] for row in runner.rows.values()] == ["soft_margin_en", "soft_margin_fa"]
    runner.set_manual_grade("A", 4)
    runner.collect_archive({"A_1": create_notebook("a", score=11, language="fa")})
    assert runner.grade_assignment()["A"] == "review a"
    assert "earlier work" in runner.rows["A"]["note"]


def test_invalid_archive_or_worksheet_stores_nothing(runner):
    truncated_path = runner.write_archive({"A_1": create_notebook("a")})
    truncated_path.write_bytes(truncated_path.read_bytes()[:-30])
    assert "not a whole zip" in runner.collect_archive(truncated_path, expected_status=1)
    assert "download all" in runner.collect_archive({"questions.ipynb": create_notebook("a")}, expected_status=1)
    other_worksheet = Moodle([LmsUser("b", "B", "X", number=1)]).export_worksheet(runner.directory / "w.csv")
    output = runner.collect_archive({"A_1": create_notebook("a")}, "--worksheet", other_worksheet, expected_status=1)
    assert other_worksheet.name in output
    assert not (runner.directory / "uploads").exists()


def test_notebook_of_another_assignment_replaces_no_submission(runner):
    runner.collect_archive({"A_1": create_notebook("a"), "B_2": create_notebook("b")})
    other_notebook = NotebookBuilder("a", is_blank=True, assignment="build_svm")
    assert "those of 'build_svm'" in runner.collect_archive(
        {"A_7": other_notebook, "B_8": other_notebook}, expected_status=1
    )
    runner.collect_archive({"A_1": other_notebook, "B_2": create_notebook("b")})
    assert runner.grade_assignment() == {"A": "review a", "B": "graded b"}
