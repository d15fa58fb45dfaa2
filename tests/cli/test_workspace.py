"""The student's workspace: `copy_course` never overwrites an edited notebook, and never guesses an id."""

import json
import shutil
from functools import partial

import pytest

from svmlab.cli.workspace import MANIFEST_FILENAME, copy_course
from tests.classroom import ROOT

EXERCISE = "exercises/soft_margin_fa/questions.ipynb"
LESSON = "lessons/en/1-slack.ipynb"


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A copy of the course's notebooks, which a test edits to simulate a new release."""
    for name in ("lessons", "exercises"):
        shutil.copytree(ROOT / name, tmp_path / "release" / name)
    monkeypatch.setattr("getpass.getuser", lambda: "user")
    monkeypatch.delenv("JUPYTERHUB_USER", raising=False)
    return tmp_path / "release"


@pytest.fixture
def copy_release(release):
    """`copy_course`, with `release` as its source directory."""
    return partial(copy_course, source_directory=release)


def read_id_cell(workspace):
    cells = json.loads((workspace / EXERCISE).read_bytes())["cells"]
    return next("".join(cell["source"]) for cell in cells if cell["id"] == "student-id")


def test_edited_exercise_is_never_overwritten(release, copy_release, tmp_path):
    workspace = tmp_path / "workspace"
    assert copy_release(workspace, 'علی "a"') == []
    assert read_id_cell(workspace) == r'student_id = "علی \"a\""'
    (workspace / EXERCISE).write_text("my answers")
    assert copy_release(workspace) == []
    for name in (EXERCISE, LESSON):
        (release / name).write_text("new version")
    (note,) = copy_release(workspace)
    assert EXERCISE in note
    assert [(workspace / name).read_text() for name in (EXERCISE, LESSON)] == ["my answers", "new version"]
    assert len(list((workspace / EXERCISE).parent.iterdir())) == 1
    with pytest.raises(ValueError, match="originals"):
        copy_release(release)


def test_each_new_version_is_written_once_beside_edited_lesson(release, copy_release, tmp_path):
    workspace = tmp_path / "workspace"
    copy_release(workspace, "ana")
    (workspace / LESSON).write_text("my notes")
    (release / LESSON).write_text("second version")
    (note,) = copy_release(workspace)
    new_version = workspace / "lessons/en/1-slack-new.ipynb"
    assert new_version.name in note
    assert new_version.read_text() == "second version"
    new_version.write_text("more notes")
    (release / LESSON).write_text("third version")
    copy_release(workspace)
    contents = {file.name: file.read_text() for file in workspace.glob("lessons/en/1-slack*")}
    assert contents == {
        "1-slack.ipynb": "my notes",
        new_version.name: "more notes",
        "1-slack-new2.ipynb": "third version",
    }
    (workspace / "lessons/en/1-slack-new2.ipynb").unlink()
    assert copy_release(workspace) == []
    assert len(list(workspace.glob("lessons/en/1-slack*"))) == 2


def test_login_name_is_not_the_default_id(copy_release, tmp_path):
    workspace = tmp_path / "workspace"
    (note,) = copy_release(workspace)
    assert "--id" in note
    assert read_id_cell(workspace) == 'student_id = ""'
    copy_release(workspace, "user")  # an explicit id may equal the login name
    assert copy_release(workspace) == []
    assert read_id_cell(workspace) == 'student_id = "user"'


@pytest.mark.parametrize(("stored_id", "expected_id"), [("user", ""), ("40011", "40011")])
def test_version_1_id_is_used_unless_it_is_the_login_name(copy_release, tmp_path, stored_id, expected_id):
    (tmp_path / MANIFEST_FILENAME).write_text(json.dumps({"student_id": stored_id}))
    for _ in range(2):
        copy_release(tmp_path)
        assert read_id_cell(tmp_path) == f'student_id = "{expected_id}"'


def test_explicit_id_replaces_the_version_1_id(copy_release, tmp_path):
    (tmp_path / MANIFEST_FILENAME).write_text(json.dumps({"student_id": "40011"}))
    copy_release(tmp_path, "40012")
    copy_release(tmp_path)
    assert read_id_cell(tmp_path) == 'student_id = "40012"'


@pytest.mark.parametrize("content", ["", "[]", '{"given_id": 5}'])
def test_corrupt_manifest_is_reported_before_any_copy(tmp_path, content):
    manifest_path = tmp_path / MANIFEST_FILENAME
    manifest_path.write_text(content)
    with pytest.raises(ValueError, match=MANIFEST_FILENAME):
        copy_course(tmp_path)
    assert list(tmp_path.iterdir()) == [manifest_path]
