"""Creating, moving and copying a course directory."""

import json
import shutil
from pathlib import Path

import psutil
import pytest
from traitlets.config import PyFileConfigLoader

from svmlab.grading import creation
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.student_settings import write_student_config
from tests.classroom import ROOT
from tests.grading.cli_runner import run_svmlab
from tests.grading.sample_assignment import (
    ASSIGNMENT,
    add_manual_grade,
    create_sample_course,
    load_definition,
    make_cells,
    release_cells,
)

STUDENT_CONFIG_OF_VERSION_2_0 = '''"""Students put this file in ~/.jupyter/ or in the folder where they work."""

from svmlab.grading.config import configure_student

c = get_config()
configure_student(c, exchange={exchange!r})
'''


def read_exchange(config_path):
    return Path(PyFileConfigLoader(str(config_path)).load_config().Exchange.root)


def acquire_and_release_lock(root):
    """Do the first step of every command that changes a course, in which a moved course is detected."""
    with Course.load(root).acquire_lock():
        pass


@pytest.mark.parametrize("name", ["My%20Course", "100% ML", "a#b", "{0} {x}", "a]b", "a@b:c;d&e=f", "c++ (1)", "it's"])
def test_copied_course_keeps_its_grades(tmp_path, name):
    add_manual_grade(create_sample_course(tmp_path / "original"), score=1.5)
    course = Course.load(shutil.copytree(tmp_path / "original", tmp_path / name))
    release_cells(course, make_cells(points=8))
    with course.open_gradebook() as gradebook:
        submission = gradebook.find_submission(ASSIGNMENT, "ana")
        assert (submission.score, submission.max_score) == (1.5, 11)
    assert load_definition(course).is_consistent
    assert {path.name for path in tmp_path.iterdir()} == {"original", name}


@pytest.mark.parametrize(("name", "character"), [("what?", "?"), ("term [1]/course", "["), ("a*", "*")])
def test_path_with_a_glob_character_is_refused(tmp_path, name, character):
    create_sample_course(tmp_path / "original")
    root = shutil.copytree(tmp_path / "original", tmp_path / name)
    paths = set(tmp_path.rglob("*"))
    for operation in (
        lambda: Course.load(root),
        lambda: creation.create_course(root / "new"),
        lambda: creation.create_course(tmp_path / "new", exchange=root),
    ):
        with pytest.raises(CourseError) as raised:
            operation()
        assert f"'{character}'" in str(raised.value)
    assert set(tmp_path.rglob("*")) == paths


@pytest.mark.slow
@pytest.mark.parametrize("name", ["what?", "My%20Course"])
def test_nbgrader_command_opens_the_gradebook_of_a_copied_course(tmp_path, run_nbgrader, name):
    add_manual_grade(create_sample_course(tmp_path / "original"), student_id="ana")
    root = shutil.copytree(tmp_path / "original", tmp_path / name)
    output = run_nbgrader(root, "db", "student", "list")
    assert "ana" in output
    assert ("'?'" in output) == ("?" in name)
    assert {path.name for path in tmp_path.iterdir()} == {"original", name}


def test_student_config_follows_a_moved_course_before_any_command(tmp_path):
    course = create_sample_course(tmp_path / "old")
    (course.root / "exchange").mkdir()
    write_student_config(course.root, course.root / "exchange")
    root = course.root.rename(tmp_path / "new")
    assert read_exchange(root / "for_students/nbgrader_config.py") == root / "exchange"


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("is_version_2_0", [False, True])
def test_copy_of_the_student_config_names_the_relocated_exchange(tmp_path, relocate, is_version_2_0):
    course = create_sample_course(tmp_path / "Sam's \\ درس")
    write_student_config(course.root, course.root / "exchange")
    config_path = course.root / "for_students/nbgrader_config.py"
    if is_version_2_0:
        config_path.write_text(STUDENT_CONFIG_OF_VERSION_2_0.format(exchange=str(course.root / "exchange")), "utf-8")
    added_setting = "c.Exchange.timezone = 'UTC'\n"
    config_path.write_text(config_path.read_text("utf-8") + added_setting, "utf-8")

    root = Path(relocate(course.root, tmp_path / "new \\1 ' \""))
    acquire_and_release_lock(root)
    student_copy = Path(shutil.copy(root / "for_students/nbgrader_config.py", tmp_path))
    assert read_exchange(student_copy) == root / "exchange"
    assert student_copy.read_text("utf-8").endswith(added_setting)


def test_students_path_of_an_external_exchange_is_kept(tmp_path):
    root = create_sample_course(tmp_path / "course").root
    (root / "nbgrader_config.py").write_text(creation.INSTRUCTOR_CONFIG.format(exchange=str(tmp_path / "exchange")))
    write_student_config(root, tmp_path / "mount" / "exchange")
    acquire_and_release_lock(root)
    assert read_exchange(root / "for_students/nbgrader_config.py") == tmp_path / "mount" / "exchange"


@pytest.mark.parametrize("exception_type", [CourseError, KeyboardInterrupt])
@pytest.mark.parametrize("directory_exists", [False, True])
def test_failed_creation_leaves_the_directory_as_it_was(tmp_path, monkeypatch, directory_exists, exception_type):
    def raise_exception(*_):
        raise exception_type

    def list_modes():
        return {path: path.stat().st_mode for path in tmp_path.rglob("*")}

    if directory_exists:
        (tmp_path / "course").mkdir(mode=0o755)
    expected_modes = list_modes()
    monkeypatch.setattr(creation, "release_assignment", raise_exception)
    with pytest.raises(exception_type):
        creation.create_course(tmp_path / "course")
    assert list_modes() == expected_modes


def test_failure_to_create_the_exchange_leaves_no_partial_course(tmp_path):
    regular_file = tmp_path / "file"
    regular_file.touch()
    with pytest.raises(NotADirectoryError):
        creation.create_course(tmp_path / "course", exchange=regular_file / "exchange")
    assert list(tmp_path.iterdir()) == [regular_file]


def test_existing_course_is_not_overwritten(course):
    secret = (course / "course_secret.txt").read_text()
    assert "not empty" in run_svmlab(course, "course", ".", expected_status=1)
    assert (course / "course_secret.txt").read_text() == secret


def is_file_open(path):
    return any(file.path == str(path) for file in psutil.Process().open_files())


def test_assign_adds_a_missing_builtin_assignment_and_keeps_an_edited_one(runner):
    builtin_assignments = sorted(path.parent.name for path in ROOT.glob("solutions/*/questions.ipynb"))
    assert "build_svm_fa" in builtin_assignments
    assert runner.course.list_assignments() == builtin_assignments
    with runner.course.open_gradebook() as gradebook:
        for assignment in ("build_svm_en", "build_svm_fa"):
            gradebook.remove_assignment(assignment)
            shutil.rmtree(runner.course.get_directory("source", assignment))
            shutil.rmtree(runner.course.get_directory("release", assignment))
    edited_path = runner.directory / "solutions/soft_margin_en/questions.ipynb"
    edited_text = json.dumps(json.loads(edited_path.read_bytes()))  # the same notebook, without indentation
    edited_path.write_text(edited_text)

    runner.run_command("assign", "build_svm")
    runner.run_command("assign", "soft_margin_en")
    assert runner.course.list_assignments() == builtin_assignments
    assert edited_path.read_text() == edited_text
    with runner.course.open_gradebook() as gradebook:
        assert [assignment.max_score for assignment in gradebook.assignments] == [100] * len(builtin_assignments)
        assert is_file_open(runner.directory / "gradebook.db")
    assert not is_file_open(runner.directory / "gradebook.db")
