"""Releasing an assignment through `svmlab assign`, nbgrader's command and formgrader's API."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest
from nbgrader.apps.api import NbGraderAPI

from svmlab.cli.main import main
from svmlab.grading.assign import register_assignment, release_assignment
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.utils import directories
from tests.classroom import read_grades
from tests.grading.cli_runner import run_svmlab
from tests.grading.sample_assignment import (
    ASSIGNMENT,
    create_sample_course,
    load_definition,
    make_cell,
    make_cells,
    submit_correct_answer,
    take_snapshot,
    write_source,
)

EXTRA_TEST = make_cell("second_test", "assert double(2) == 4", points=3)


@pytest.fixture
def sample_course(tmp_path, monkeypatch):
    course = create_sample_course(tmp_path / "course")
    monkeypatch.chdir(course.root)
    return course


@pytest.fixture(scope="module")
def graded_template(tmp_path_factory):
    """Ana has 4 of 4 for the test, and the manual grades 1.5 of 2 and 0 of 1."""
    course = create_sample_course(tmp_path_factory.mktemp("graded") / "course")
    submit_correct_answer(course, "ana")
    run_svmlab(course.root, "grade", ASSIGNMENT)
    with course.open_gradebook() as gradebook:
        for grade_id, score in {"essay": 1.5, "drawing": 0}.items():
            grade = gradebook.find_grade(grade_id, "work", ASSIGNMENT, "ana")
            grade.manual_score = score
            grade.needs_manual_grade = False
        gradebook.db.commit()
    run_svmlab(course.root, "grade", ASSIGNMENT)
    return course.root


@pytest.fixture
def graded_course(graded_template, tmp_path, monkeypatch):
    root = shutil.copytree(graded_template, tmp_path / "course")
    monkeypatch.chdir(root)
    return Course.load(root)


def grade_ana(course):
    """Run `svmlab grade`, and return the status and the score of the student ana."""
    run_svmlab(course.root, "grade", ASSIGNMENT)
    row = read_grades(course.root)["ana"]
    return row["status"], row["score"]


def call_generate_api(course):
    """Make the API call of formgrader's Generate button, and return its response."""
    return NbGraderAPI(config=course.config).generate_assignment(ASSIGNMENT)


# Each of these edits the source in a way that must be refused, and returns a name that the error must contain.
def add_test_cell(course):
    write_source(course, [*make_cells(points=8), EXTRA_TEST])
    return "second_test"


def remove_cell(course):
    write_source(course, make_cells()[:-1])
    return "drawing"


def change_cell_type(course):
    write_source(course, [make_cell("setup", "base = 1", points=1), *make_cells()[1:]])
    return "setup"


def add_notebook(course):
    write_source(course, make_cells(), filename="second.ipynb")
    return "second.ipynb"


def duplicate_grade_id(course):
    cells = make_cells()
    cells[0].metadata.nbgrader.grade_id = "essay"
    write_source(course, cells)
    return "essay"


def truncate_last_notebook(course):
    write_source(course, make_cells(points=8))
    (course.root / "solutions/own/zeta.ipynb").write_text("{")
    return "zeta.ipynb"


def omit_end_marker(course):
    write_source(course, [*make_cells()[:2], make_cell("test", "### BEGIN HIDDEN TESTS\npass", points=9)])
    return "work.ipynb"


@pytest.mark.parametrize(
    "edit_source",
    [
        add_test_cell,
        remove_cell,
        change_cell_type,
        add_notebook,
        duplicate_grade_id,
        truncate_last_notebook,
        omit_end_marker,
    ],
)
@pytest.mark.confined
def test_refusal_names_the_cause_and_changes_nothing(graded_course, edit_source):
    snapshot = take_snapshot(graded_course)
    expected_name = edit_source(graded_course)

    with pytest.raises(CourseError, match=rf"\b{expected_name}\b"):
        release_assignment(graded_course, ASSIGNMENT)
    response = call_generate_api(graded_course)
    assert not response["success"]
    assert expected_name in response["log"]
    assert take_snapshot(graded_course) == snapshot


@pytest.mark.confined
def test_stock_generator_deletes_the_release(graded_course):
    """The control of `test_refusal_names_the_cause_and_changes_nothing`."""
    add_test_cell(graded_course)
    del graded_course.config.GenerateAssignment["exporter_class"]
    assert not call_generate_api(graded_course)["success"]
    assert not (graded_course.root / "exercises/own").exists()


@pytest.mark.confined
def test_generate_button_corrects_a_graded_assignment(graded_course):
    write_source(graded_course, make_cells(points=8, hidden_test="double(50) == 100"))
    released_texts = []
    released_path = graded_course.root / "exercises/own/work.ipynb"
    graded_course.config.GenerateAssignment.post_convert_hook = lambda **_: released_texts.append(
        released_path.read_text()
    )
    assert call_generate_api(graded_course)["success"]

    (released_text,) = released_texts
    assert '"points": 8' in released_text
    assert "double(50)" not in released_text
    assert "return 2 * x" not in released_text
    assert load_definition(graded_course).is_consistent
    with graded_course.open_gradebook() as gradebook:
        assert "double(50)" in gradebook.find_source_cell("test", "work", ASSIGNMENT).source
    assert read_grades(graded_course.root)["ana"]["score"] == ""
    assert grade_ana(graded_course) == ("graded", "9.5")


@pytest.mark.confined
def test_generate_button_flags_a_manual_grade_whose_points_change(graded_course):
    with graded_course.open_gradebook() as gradebook:
        gradebook.find_grade("essay", "work", ASSIGNMENT, "ana").manual_score = 2  # no command has read this yet
        gradebook.db.commit()
    cells = make_cells()
    cells[3].metadata.nbgrader.points = 10
    write_source(graded_course, cells)
    assert call_generate_api(graded_course)["success"]
    assert grade_ana(graded_course) == ("review", "6")


@pytest.mark.confined
@pytest.mark.parametrize("restored_path", ["gradebook.db", "exercises/own/work.ipynb"])
def test_grading_refuses_after_a_restore_until_reassigned(graded_course, restored_path):
    old_content = (graded_course.root / restored_path).read_bytes()
    write_source(graded_course, make_cells(points=8))
    assert main(["assign", ASSIGNMENT]) == 0
    (graded_course.root / restored_path).write_bytes(old_content)
    assert "svmlab assign own" in run_svmlab(graded_course.root, "grade", ASSIGNMENT, expected_status=1)
    assert main(["assign", ASSIGNMENT]) == 0
    assert grade_ana(graded_course) == ("graded", "9.5")


@pytest.mark.confined
def test_grading_refuses_an_unreleased_edit_after_the_gradebook_is_deleted(graded_course):
    write_source(graded_course, make_cells(hidden_test="double(1) == 3"))
    (graded_course.root / "gradebook.db").unlink()
    assert "svmlab assign own" in run_svmlab(graded_course.root, "grade", ASSIGNMENT, expected_status=1)
    assert "test (0 of 4)" in run_svmlab(graded_course.root, "assign", ASSIGNMENT)
    assert grade_ana(graded_course) == ("graded", "1.5")


@pytest.mark.confined
def test_nbgrader_command_keeps_its_options_and_loses_nothing(graded_course, run_nbgrader):
    def run_generator(*options, expected_status=0):
        return run_nbgrader(
            graded_course.root, "generate_assignment", ASSIGNMENT, *options, expected_status=expected_status
        )

    snapshot = take_snapshot(graded_course)
    add_test_cell(graded_course)
    run_generator()
    assert "second_test" in run_generator("--force", expected_status=1)
    assert "--notebook" in run_generator("--force", "--notebook", "work", expected_status=1)
    assert take_snapshot(graded_course) == snapshot

    write_source(graded_course, make_cells(points=8))
    run_generator("--force", "--no-db")
    definition = load_definition(graded_course)
    assert (definition.max_score, definition.is_consistent) == (7, False)
    run_generator("--force")
    definition = load_definition(graded_course)
    assert (definition.max_score, definition.is_consistent) == (11, True)


@pytest.mark.slow
def test_every_source_file_is_released_or_named(sample_course, tmp_path):
    source_directory = sample_course.root / "solutions/own"
    omitted_names = [".draft.ipynb", "feedback/notes.txt", "linked", "part2/more.ipynb"]
    for filename in [".draft.ipynb", "feedback/notes.txt", "part2/more.ipynb", "part2/data.txt"]:
        write_source(sample_course, make_cells(), filename=filename)
    write_source(sample_course, make_cells(), filename=".ipynb_checkpoints/work-checkpoint.ipynb")
    (tmp_path / "shared").mkdir()
    (source_directory / "linked").symlink_to(tmp_path / "shared")

    with pytest.raises(CourseError, match="part2/data.txt"):
        release_assignment(sample_course, ASSIGNMENT)
    warnings = release_assignment(sample_course, ASSIGNMENT, with_files=True)
    assert [warning.split()[0] for warning in warnings] == omitted_names
    assert (sample_course.root / "exercises/own/part2/data.txt").is_file()
    assert "part2/more.ipynb" in call_generate_api(sample_course)["log"]


@pytest.mark.parametrize(("name", "character"), [("a+b", "'+'"), ("a[1]", "'['"), ("o*", "'*'"), ("own ", "space")])
def test_unsupported_assignment_name_is_refused_in_one_line(sample_course, capsys, name, character):
    write_source(sample_course, make_cells(), assignment=name)
    assert main(["assign", name]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert character in line
    assert [path.name for path in (sample_course.root / "exercises").iterdir()] == [ASSIGNMENT]


def test_registering_a_known_assignment_does_not_load_the_generator(sample_course, monkeypatch):
    monkeypatch.setitem(sys.modules, "svmlab.grading.generator", None)
    register_assignment(sample_course, ASSIGNMENT)
    with pytest.raises(ImportError):
        register_assignment(sample_course, "unknown")


def read_release(course):
    return {path.name: path.read_bytes() for path in (course.root / "exercises/own").iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("has_atomic_exchange", [True, False])
def test_interruption_leaves_the_old_release_or_the_new(sample_course, monkeypatch, has_atomic_exchange):
    """Interrupt after each successive rename, until a run has none left to interrupt."""
    data_path = sample_course.root / "solutions/own/data.txt"
    if not has_atomic_exchange:
        monkeypatch.setattr(directories, "_exchange_atomically", lambda *_: False)

    def add_interruption(function, countdown):
        def call_and_interrupt(*arguments):
            result = function(*arguments)
            if next(countdown) == 0:
                raise KeyboardInterrupt
            return result

        return call_and_interrupt

    for call_index in itertools.count():
        old_release = read_release(sample_course)
        write_source(sample_course, make_cells(points=10 + call_index))
        data_path.write_text(str(call_index))
        countdown = itertools.count(call_index, -1)
        with monkeypatch.context() as patch:
            for owner, name in [(os, "replace"), (Path, "rename"), (directories, "_exchange_atomically")]:
                patch.setattr(owner, name, add_interruption(getattr(owner, name), countdown))
            try:
                release_assignment(sample_course, ASSIGNMENT, with_files=True)
            except KeyboardInterrupt:
                pass
            else:
                break
        interrupted_release = read_release(sample_course)
        was_consistent = load_definition(sample_course).is_consistent
        release_assignment(sample_course, ASSIGNMENT, with_files=True)
        new_release = read_release(sample_course)
        assert interrupted_release in (old_release, new_release)
        assert was_consistent == (interrupted_release == new_release)
        assert [path.name for path in (sample_course.root / "exercises").iterdir()] == [ASSIGNMENT]
    assert call_index >= 2
