"""`svmlab assign` grades the model answers."""

import re

import pytest

from svmlab.grading.assign import release_assignment
from svmlab.grading.course import Course
from svmlab.grading.model_answers import check_model_answers
from tests.grading.faults import hide_landlock
from tests.grading.sample_assignment import (
    ASSIGNMENT,
    create_sample_course,
    make_cell,
    make_cells,
    release_cells,
    take_snapshot,
    write_source,
)


@pytest.fixture
def sample_course(tmp_path):
    return create_sample_course(tmp_path / "course")


def parse_lost_points(lines):
    """Return (grade id, score, points) for each cell that `lines` name as having lost points."""
    return re.findall(r"([\w-]+) \(([\d.]+) of ([\d.]+)\)", "\n".join(lines))


@pytest.mark.slow
@pytest.mark.confined
def test_cells_that_lose_points_are_named(sample_course):
    extra_cells = [make_cell("passing", "assert True", points=1), make_cell("partial", "0.5", points=2)]
    release_cells(sample_course, [*make_cells(hidden_test="double(21) == 43"), *extra_cells])
    snapshot = take_snapshot(sample_course)
    lines = check_model_answers(sample_course, [ASSIGNMENT])
    assert parse_lost_points(lines) == [("test", "0", "4"), ("partial", "0.5", "2")]
    assert take_snapshot(sample_course) == snapshot


@pytest.mark.slow
@pytest.mark.confined
def test_manual_cells_and_drafts_cause_no_warning(sample_course):
    write_source(sample_course, make_cells(solution="0"), filename="drafts/work.ipynb")
    (line,) = check_model_answers(sample_course, [ASSIGNMENT])
    assert "pass every test" in line


@pytest.mark.slow
@pytest.mark.confined
def test_builtin_answers_pass_until_one_is_edited(course):
    course = Course.load(course)
    source_path = course.root / "solutions/soft_margin_fa/questions.ipynb"
    source_text = source_path.read_text(encoding="utf-8")
    source_path.write_text(source_text.replace("np.maximum(", "np.minimum("), encoding="utf-8")
    release_assignment(course, "soft_margin_fa")
    english_line, *persian_lines = check_model_answers(course, ["soft_margin_en", "soft_margin_fa"])
    assert "pass every test" in english_line
    assert "q2a-check" in [grade_id for grade_id, _, _ in parse_lost_points(persian_lines)]


def test_answers_are_reported_unchecked_where_confinement_is_unavailable(sample_course, monkeypatch):
    hide_landlock(monkeypatch)
    (line,) = check_model_answers(sample_course, [ASSIGNMENT])
    assert "not checked" in line
    assert "landlock" in line
