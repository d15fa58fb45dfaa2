"""report.html and grades.csv."""

import re
from collections import Counter
from urllib.parse import unquote

import pytest

from tests.classroom import NotebookBuilder, read_grades, write_submission
from tests.grading.cli_runner import create_notebook, run_svmlab


def read_sections(directory):
    """Return the HTML of each section of the report.html in `directory`, by its heading."""
    page = (directory / "report.html").read_text(encoding="utf-8")
    _, *sections = page.split("<h2>")
    return {re.match(r"[\w ,]+", section)[0].strip(): section for section in sections}


def test_report_lists_unidentified_review_failed_missing_and_late_students(runner):
    runner.import_roster("ok,Olga,Kim", "both,Bo,Stone", "cut,Cy,Doe", "gone,<b>Gus,رضایی", "late,Lena,Tate")
    runner.run_command("due", "soft_margin", "2027-01-10 12:00 UTC", "--penalty", "4")
    for student_id in ("ok", "both"):
        write_submission(runner.directory, student_id, create_notebook(student_id))
    write_submission(runner.directory, "both", create_notebook("both", language="fa", score=2), "soft_margin_fa")
    write_submission(runner.directory, "cut", {"a #1.ipynb": "{"})
    write_submission(runner.directory, "late", create_notebook("late"), timestamp="2027-01-10 12:00:01 UTC")
    runner.collect_archive({"Gustav R_9": create_notebook("gus", "gone")})
    runner.grade_assignment()
    expected_texts = {
        "Unidentified uploads": ["Gustav R", "&lt;b&gt;Gus رضایی"],
        "Who needs review": ["Bo Stone"],
        "Failed": ["Cy Doe"],
        "Missing": ["&lt;b&gt;Gus رضایی"],
        "Late": ["Lena Tate", "<td>6</td>\n<td>4</td>"],
    }
    for directory in (runner.directory, runner.directory / "reports/soft_margin"):
        sections = read_sections(directory)
        for heading, texts in expected_texts.items():
            assert all(text in sections[heading] for text in texts)
            assert "Olga" not in sections[heading]
            links = re.findall(r'href="(.+?)"', sections[heading])
            if heading != "Missing":
                assert links
            assert all((directory / unquote(link)).is_file() for link in links)
        assert "mean 8.7" in sections["Scores"]
        assert "<td>3</td>" in sections["Parts, hardest first"]  # Bo counts once


@pytest.mark.confined
def test_part_statistics_include_manual_grades(runner):
    for student_id in "abc":
        write_submission(
            runner.directory,
            student_id,
            NotebookBuilder(student_id, is_blank=True).set_answer("1a", "order = 'nonsense'"),
        )
    run_svmlab(runner.directory, "grade", "soft_margin")
    runner.set_manual_grade("a", 14)
    runner.set_manual_grade("b", 5)
    run_svmlab(runner.directory, "grade", "soft_margin")
    rows = re.findall(r"<tr><td>1b .*?&nbsp;(.*)</tr>", read_sections(runner.directory)["Parts, hardest first"])
    assert set(rows) == {"33%</td><td>0</td><td>1</td><td>1</td>"}  # right, wrong, blank, partial


def test_each_assignment_has_its_own_table_and_report(runner):
    write_submission(runner.directory, "ana", create_notebook("ana"))
    runner.import_roster("ana,Ana,Smith", "ben,Ben,Jones")
    write_submission(runner.directory, "ben", {"questions.ipynb": "{"}, "build_svm_fa")
    runner.grade_assignment()
    first_table = (runner.directory / "grades.csv").read_bytes()
    runner.grade_assignment("build_svm")
    assert (runner.directory / "reports/soft_margin/grades.csv").read_bytes() == first_table
    assert "Class report: soft_margin" in (runner.directory / "reports/soft_margin/report.html").read_text("utf-8")
    assert read_grades(runner.directory) == read_grades(runner.directory / "reports/build_svm")
    assert Counter(row["status"] for row in read_grades(runner.directory).values()) == {"failed": 1, "missing": 1}


def test_match_and_due_commands_update_grades_csv(runner):
    runner.import_roster("a,A,X", "b,B,X")
    runner.collect_archive({"A X_1": create_notebook("b")})
    runner.grade_assignment()
    runner.run_command("match", "A_X_1", "b")
    assert [row["status"] for row in read_grades(runner.directory).values()] == ["missing", "failed"]
    runner.run_command("due", "soft_margin", "2027-01-10 12:00 UTC")
    assert read_grades(runner.directory)["a"]["duedate"] == "2027-01-10 12:00:00"


@pytest.mark.parametrize(("points", "expected_note"), [(2, "has 5 of 2 points"), (20, "before it was worth 20")])
def test_manual_grade_is_flagged_after_its_points_change(runner, points, expected_note):
    write_submission(runner.directory, "ana", create_notebook("ana"))
    runner.grade_assignment()
    runner.set_manual_grade("ana", 5)
    runner.set_points(points)
    runner.run_command("assign", "soft_margin")
    for _ in range(2):
        runner.run_command("grade", "soft_margin", "--force")
        assert runner.grade_assignment() == {"ana": "review ana"}
        assert expected_note in runner.rows["ana"]["note"]
    runner.set_manual_grade("ana", 2)
    runner.run_command("grade", "soft_margin", "--force")
    assert runner.grade_assignment() == {"ana": "graded ana"}
