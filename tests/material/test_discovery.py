"""Which course a notebook's directory belongs to, and when a kernel's registry follows it."""

import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from svmlab.material.bundle import INSTALLED_BUNDLE_NAME, BundleError
from svmlab.material.discovery import MAX_SEARCH_DEPTH, find_course
from tests.bundles import create_bundle, create_question_files, write_bundle_file
from tests.notebook_execution import execute_notebook

OTHER_USER_ID = 54321


def create_directory(path):
    path.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def course_directory(tmp_path):
    """An instructor's course with a question 20."""
    bundle = create_bundle(create_question_files(7))
    directory = shutil.copytree(bundle.material.directory, tmp_path / "course")
    (directory / "nbgrader_config.py").touch()
    create_directory(directory / "solutions/own_en")
    return directory


def test_installed_bundle_is_found_only_a_few_levels_up(tmp_path):
    write_bundle_file(tmp_path / INSTALLED_BUNDLE_NAME, {}, language="fa")
    directory = create_directory(tmp_path.joinpath(*["a"] * MAX_SEARCH_DEPTH))
    write_bundle_file(directory / "uploaded.zip", {}, revision=2)
    assert find_course(directory).settings.languages == ("fa",)
    assert find_course(create_directory(directory / "deeper")) is None


def test_course_directory_is_found_only_from_its_notebooks(course_directory):
    for name in ("solutions/own_en", "exercises/own_en", "lessons/en"):
        assert find_course(create_directory(course_directory / name)).directory == course_directory
    assert find_course(create_directory(course_directory / "autograded/ana/own_en")) is None


def test_latest_uploaded_bundle_is_selected_unless_courses_differ(tmp_path):
    write_bundle_file(tmp_path / "course (1).zip", {}, language="fa", revision=2)
    write_bundle_file(tmp_path / "course.zip", {}, revision=1)
    assert find_course(tmp_path).settings.languages == ("fa",)
    write_bundle_file(tmp_path / "other.zip", {}, course_id="other")
    with pytest.raises(BundleError, match="other.zip"):
        find_course(tmp_path)


def test_other_zip_files_are_not_parsed(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("photo.jpg", bytes(100))
    monkeypatch.setattr(zipfile, "ZipFile", lambda *_: pytest.fail("a zip file was parsed"))
    assert find_course(tmp_path) is None


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file to another user")
@pytest.mark.parametrize(
    ("foreign_path", "notebook_directory"),
    [
        ("uploads/course.zip", "uploads"),
        (f"workspace/{INSTALLED_BUNDLE_NAME}", "workspace"),
        ("workspace", "workspace"),
        ("course", "course/solutions/own_en"),
        ("course/questions/own/q20/question.py", "course/solutions/own_en"),
    ],
)
def test_course_of_another_user_is_ignored(tmp_path, course_directory, foreign_path, notebook_directory):
    write_bundle_file(tmp_path / "uploads/course.zip", {})
    write_bundle_file(tmp_path / "workspace" / INSTALLED_BUNDLE_NAME, {})
    assert find_course(tmp_path / notebook_directory) is not None
    os.chown(tmp_path / foreign_path, OTHER_USER_ID, -1)
    with pytest.warns(UserWarning, match="another user"):
        assert find_course(tmp_path / notebook_directory) is None


def test_process_that_is_no_kernel_keeps_the_builtin_registry(tmp_path):
    write_bundle_file(tmp_path / "course.zip", create_question_files(7))
    code = """from IPython.core.interactiveshell import InteractiveShell
from svmlab.questions.registry import get_registry
InteractiveShell.instance()
print(max(get_registry().questions))"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split() == ["10"]


@pytest.mark.slow
def test_kernel_follows_late_uploads_without_restart_or_nbgrader(tmp_path, monkeypatch, course_directory):
    for revision in (1, 2):
        write_bundle_file(tmp_path / f"{revision}.zip", create_question_files(revision), revision=revision)
    monkeypatch.chdir(create_directory(tmp_path / "content"))
    sources = [
        "import os, shutil, sys, pytest, svmlab\nsys.modules.update(nbgrader=None, filelock=None)",
        "with pytest.raises(ValueError, match='20'):\n    svmlab.question(20, 'ana')",
        "shutil.copy('../1.zip', 'course.zip')",
        "assert svmlab.question(20, 'ana').w == 1\nsvmlab.practice(20)\nsvmlab.exercise('own.sum')",
        "shutil.copy('../2.zip', 'course (1).zip')",
        "assert svmlab.question(20, 'ana').w == 2\nos.chdir('../course')",
        "assert svmlab.question(20, 'ana').w == 2\nos.chdir('solutions/own_en')",
        "assert svmlab.question(20, 'ana').w == 7",
        "from svmlab.questions import registry\nregistry.set_registry(registry.QuestionRegistry())",
        "assert 20 not in registry.get_registry().questions",
    ]
    execute_notebook(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources]))
