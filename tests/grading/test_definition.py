"""An assignment's definition, and the detection of a restored gradebook or release."""

import json
import shutil

import nbformat
import pytest

from svmlab.grading.assign import register_assignment, release_assignment
from svmlab.grading.errors import CourseError
from tests.grading.sample_assignment import (
    ASSIGNMENT,
    add_manual_grade,
    add_submission,
    create_sample_course,
    load_definition,
    make_cell,
    make_cells,
    query_database,
    release_cells,
    take_snapshot,
    write_source,
)

RECORD_PATH = "records/assignments/own.json"
RELEASED_NOTEBOOK = "exercises/own/work.ipynb"
EDITS = {
    "points": make_cells(points=8),
    "hidden_test": make_cells(hidden_test="double(0) == 0"),
    "setup_code": make_cells(setup="base = 2"),
    "added_cell": [*make_cells(), make_cell("second_test", "assert double(2) == 4", points=3)],
    "removed_cell": make_cells()[:-1],
}


@pytest.fixture
def sample_course(tmp_path):
    return create_sample_course(tmp_path / "course")


def test_definition_has_points_in_notebook_order_and_nbgraders_ids(sample_course):
    snapshot = take_snapshot(sample_course)
    definition = load_definition(sample_course)
    assert take_snapshot(sample_course) == snapshot
    assert (definition.name, definition.max_score, definition.is_consistent) == (ASSIGNMENT, 7, True)
    notebook = definition.notebooks["work"]
    assert list(notebook.points.items()) == [("test", 4), ("essay", 2), ("drawing", 1)]
    with sample_course.open_gradebook() as gradebook:
        (submission,) = add_submission(gradebook, "ana").notebooks
        assert notebook.id == submission.notebook_id
        assert notebook.grade_cell_ids == {grade.name: grade.cell_id for grade in submission.grades}
        assert notebook.comment_cell_ids == {comment.name: comment.cell_id for comment in submission.comments}


def test_unregistered_assignment_has_no_definition(sample_course):
    with sample_course.open_gradebook() as gradebook:
        gradebook.add_assignment("without_notebooks")
    assert load_definition(sample_course, "without_notebooks") is None
    assert load_definition(sample_course, "absent") is None


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("restored_path", ["gradebook.db", RELEASED_NOTEBOOK])
def test_restored_file_is_inconsistent_until_reassigned(sample_course, restored_path, edit):
    old_digest = load_definition(sample_course).digest
    old_content = (sample_course.root / restored_path).read_bytes()
    release_cells(sample_course, EDITS[edit])
    expected = load_definition(sample_course)
    assert expected.is_consistent
    assert expected.digest != old_digest

    (sample_course.root / restored_path).write_bytes(old_content)
    add_manual_grade(sample_course, score=1.5)
    is_release_unaffected = (restored_path, edit) == (RELEASED_NOTEBOOK, "hidden_test")
    assert load_definition(sample_course).is_consistent == is_release_unaffected

    release_assignment(sample_course, ASSIGNMENT)
    definition = load_definition(sample_course)
    assert definition.is_consistent
    assert definition.digest == expected.digest
    with sample_course.open_gradebook() as gradebook:
        (submission,) = gradebook.find_submission(ASSIGNMENT, "ana").notebooks
        assert {grade.name: grade.max_score for grade in submission.grades} == expected.notebooks["work"].points
        assert submission.score == 1.5


def test_stale_gradebook_is_backed_up_before_a_graded_notebook_is_removed(sample_course):
    gradebook_path = sample_course.root / "gradebook.db"
    old_content = gradebook_path.read_bytes()
    source_path = sample_course.root / "solutions/own/work.ipynb"
    source_path.rename(source_path.with_stem("renamed"))
    release_assignment(sample_course, ASSIGNMENT)
    gradebook_path.write_bytes(old_content)
    add_manual_grade(sample_course, score=1.5)

    (warning,) = release_assignment(sample_course, ASSIGNMENT)
    (backup_path,) = sample_course.root.glob("gradebook-before-*.db")
    assert backup_path.name in warning
    assert query_database(backup_path, "SELECT SUM(manual_score) FROM grade") == [(1.5,)]
    assert query_database(gradebook_path, "SELECT COUNT(*), SUM(manual_score) FROM grade") == [(3, None)]
    assert query_database(gradebook_path, "PRAGMA foreign_key_check") == []
    assert list(load_definition(sample_course).notebooks) == ["renamed"]


@pytest.mark.parametrize("is_source_edited", [False, True])
def test_deleted_gradebook_is_consistent_only_if_the_source_is_unchanged(sample_course, is_source_edited):
    old_digest = load_definition(sample_course).digest
    (sample_course.root / "gradebook.db").unlink()
    if is_source_edited:
        write_source(sample_course, EDITS["hidden_test"])
    register_assignment(sample_course, ASSIGNMENT)
    definition = load_definition(sample_course)
    assert definition.is_consistent != is_source_edited
    assert (definition.digest != old_digest) == is_source_edited
    release_assignment(sample_course, ASSIGNMENT)
    assert load_definition(sample_course).is_consistent


@pytest.mark.parametrize("edit", ["points", "added_cell", "removed_cell"])
def test_consistency_without_a_record_is_checked_against_the_release(sample_course, edit):
    old_content = (sample_course.root / "gradebook.db").read_bytes()
    release_cells(sample_course, EDITS[edit])
    (sample_course.root / RECORD_PATH).unlink()
    assert load_definition(sample_course).is_consistent
    (sample_course.root / "gradebook.db").write_bytes(old_content)
    assert not load_definition(sample_course).is_consistent


@pytest.mark.parametrize("damaged_path", [RECORD_PATH, RELEASED_NOTEBOOK, "exercises"])
def test_damaged_or_missing_file_is_inconsistent_until_reassigned(sample_course, damaged_path):
    path = sample_course.root / damaged_path
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.write_text("{")
    assert not load_definition(sample_course).is_consistent
    release_assignment(sample_course, ASSIGNMENT)
    assert load_definition(sample_course).is_consistent


def test_previewing_the_release_keeps_it_consistent(sample_course):
    path = sample_course.root / RELEASED_NOTEBOOK
    notebook = nbformat.read(path, 4)
    notebook.cells[0].execution_count = 1
    notebook.cells.append(nbformat.v4.new_code_cell())
    nbformat.write(notebook, path)
    shutil.copytree(path.parent, path.parent / ".ipynb_checkpoints")
    assert load_definition(sample_course).is_consistent


def test_digest_covers_data_files_and_the_other_language(sample_course):
    release_cells(sample_course, make_cells(), "pair_en")
    digests = [load_definition(sample_course, "pair_en").digest]
    release_cells(sample_course, make_cells(), "pair_fa")
    digests.append(load_definition(sample_course, "pair_en").digest)
    (sample_course.root / "solutions/pair_en/data.txt").write_text("1")
    release_assignment(sample_course, "pair_en", with_files=True)
    digests.append(load_definition(sample_course, "pair_en").digest)
    assert len(set(digests)) == 3
    (sample_course.root / "exercises/pair_en/data.txt").write_text("2")
    assert not load_definition(sample_course, "pair_en").is_consistent


def test_record_has_fixed_keys_and_a_newer_format_is_refused(sample_course):
    record_path = sample_course.root / RECORD_PATH
    record = json.loads(record_path.read_bytes())
    assert set(record) == {"format", "gradebook_digest", "release_digests"}
    assert record["format"] == 3
    record_path.write_text('{"format": 4}')
    with pytest.raises(CourseError, match="own.json"):
        load_definition(sample_course)
