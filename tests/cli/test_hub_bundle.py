"""The hub passes the course's bundle to each student's server. These tests need no other Unix account."""

import asyncio
import getpass
import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from svmlab.cli.hub import create_student_workspace
from svmlab.grading.hub import CourseSpawner
from svmlab.grading.student_settings import HUB_BUNDLE_PATH
from svmlab.material.discovery import find_course
from tests.bundles import EXERCISE, LESSON, create_bundle, create_question_files, read_builtin_files, write_bundle_file

COPY_INPUT_CODE = "import sys; open(sys.argv[1], 'wb').write(sys.stdin.buffer.read())"


def read_server_input(course_directory, *, instructors=()):
    """Start a stub of this user's server, and return its standard input."""
    output_file = course_directory / "input"
    user = mock.Mock()
    user.name = getpass.getuser()
    spawner = CourseSpawner(
        user=user,
        course=str(course_directory),
        instructors=set(instructors),
        cmd=[sys.executable, "-c", COPY_INPUT_CODE, str(output_file)],
    )
    with mock.patch.multiple(spawner, get_env=dict, make_preexec_fn=lambda name: None):
        asyncio.run(spawner.start())
    assert spawner.proc.wait(60) == 0
    return output_file.read_bytes()


def test_only_a_student_server_receives_the_current_bundle(tmp_path):
    assert read_server_input(tmp_path) == b""
    file = write_bundle_file(tmp_path / HUB_BUNDLE_PATH)
    assert read_server_input(tmp_path) == file.read_bytes()
    assert read_server_input(tmp_path, instructors=[getpass.getuser()]) == b""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_file_that_the_course_owner_does_not_own_is_not_passed_on(tmp_path):
    os.chown(write_bundle_file(tmp_path / HUB_BUNDLE_PATH), 54321, -1)
    with pytest.raises(PermissionError, match="hub.zip"):
        read_server_input(tmp_path)


def test_server_start_updates_lessons_and_questions_but_not_fetched_notebooks(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    workspace = create_student_workspace(b"")
    assert (workspace / "lessons/fa").is_dir()
    fetched_file = workspace / EXERCISE
    fetched_file.parent.mkdir(parents=True)
    fetched_file.write_text("my answers")

    for revision in (1, 2):
        bundle = create_bundle(
            read_builtin_files(LESSON, EXERCISE) | create_question_files(revision), revision=revision
        )
        for content in (bundle.encode(), b""):
            create_student_workspace(content)
            assert set(workspace.rglob("*.ipynb")) == {workspace / LESSON, fetched_file}
        (search_path,) = find_course(fetched_file.parent).question_paths
        assert (search_path / "own/q20/question.py").read_bytes() == bundle.files["questions/own/q20/question.py"]
    assert fetched_file.read_text() == "my answers"
