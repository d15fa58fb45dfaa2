"""svmlab totals: one row for each student, across assignments and languages."""

import csv

import pytest

from tests.grading.cli_runner import create_notebook


@pytest.fixture
def runner(runner):
    """A class with the assignments soft_margin and resit, which have the same cells."""
    source = (runner.directory / "solutions/soft_margin_en/questions.ipynb").read_bytes()
    (runner.directory / "solutions/resit").mkdir()
    (runner.directory / "solutions/resit/questions.ipynb").write_bytes(source)
    runner.run_command("assign", "resit")
    runner.import_roster("ana,Ana,Smith", "ben,Ben,Jones", "sara,Sara,Karimi", "omid,Omid,=1+1")
    return runner


def read_totals(runner):
    runner.run_command("totals", "totals.csv")
    with open(runner.directory / "totals.csv", encoding="utf-8-sig", newline="") as stream:
        return {row["student_id"]: row for row in csv.DictReader(stream)}


def select_scores(rows):
    return {student_id: (row["soft_margin"], row["resit"], row["total"]) for student_id, row in rows.items()}


@pytest.mark.slow
def test_only_final_scores_are_added(runner):
    assert "No assignment" in runner.run_command("totals", "totals.csv", expected_status=1)
    runner.collect_archive(
        {
            "Ana Smith_1": create_notebook("ana", score=10),
            "Ben Jones_2": create_notebook("ben", score=7, language="fa"),
            "Sara Karimi_3": create_notebook("sara", typed_id="ana", score=5),
        }
    )
    runner.collect_archive({"Ana Smith_7": create_notebook("ana", score=4)}, assignment="resit")
    runner.grade_assignment()
    assert select_scores(read_totals(runner))["ana"] == ("10", "", "")  # resit is not graded yet

    runner.grade_assignment("resit")
    rows = read_totals(runner)
    assert select_scores(rows) == {
        "ana": ("10", "4", "14"),
        "ben": ("7", "", "7"),
        "sara": ("", "", ""),
        "omid": ("", "", "0"),
    }
    assert rows["sara"]["note"] == "resit: missing; soft_margin: review"
    assert {row["max_total"] for row in rows.values()} == {"200"}
    assert "build_svm" not in rows["ana"]
    assert rows["omid"]["last_name"] == "'=1+1"

    runner.run_command("accept", "soft_margin", "sara")
    runner.set_manual_grade("ana", score=12)
    runner.collect_archive({"Nobody Known_9": create_notebook("omid")}, assignment="resit")
    scores = select_scores(read_totals(runner))
    assert scores["sara"] == ("5", "", "5")
    assert scores["ana"] == ("12", "4", "16")
    assert scores["omid"] == ("", "", "")  # the unidentified upload may be his
    assert not list(runner.directory.glob("totals-kept-*"))


@pytest.mark.slow
def test_another_file_of_that_name_is_kept(runner):
    runner.collect_archive({"Ana Smith_1": create_notebook("ana")})
    runner.grade_assignment()
    (runner.directory / "totals.csv").write_text("my own table")
    assert read_totals(runner)["ana"]["total"] == "10"
    assert (runner.directory / "totals-kept-1.csv").read_text() == "my own table"
