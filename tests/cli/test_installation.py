"""A workspace with a bundle: the student sees exactly that course, and loses no work."""

import itertools
import json
import os
from unittest import mock

import pytest

from svmlab.cli.installation import prepare_workspace
from svmlab.cli.main import main
from svmlab.material.bundle import INSTALLED_BUNDLE_NAME, BundleError
from tests.bundles import EXERCISE, LESSON, create_exercise, read_builtin_files, write_bundle_file
from tests.classroom import read_files

PERSIAN_EXERCISE = "exercises/soft_margin_fa/questions.ipynb"
PERSIAN_LESSON = "lessons/fa/4-dual.ipynb"


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def open_bundle(tmp_path, workspace):
    """A function that starts the workspace with a new bundle. Its arguments are those of `create_bundle`."""

    def prepare_with_bundle(files=None, *, student_id="ana", **options):
        bundle_file = write_bundle_file(tmp_path / "course.zip", files, **options)
        return prepare_workspace(workspace, bundle_file=bundle_file, student_id=student_id)

    return prepare_with_bundle


def list_visible_paths(workspace):
    return {path.relative_to(workspace).as_posix() for path in workspace.rglob("[!.]*") if path.is_file()}


def read_sources(notebook_path):
    cells = json.loads(notebook_path.read_bytes())["cells"]
    sources = {cell["id"]: "".join(cell["source"]) for cell in cells}
    assert len(sources) == len(cells)
    return sources


def write_answers(notebook_path, answers):
    notebook = json.loads(notebook_path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["id"], cell["source"])
    notebook_path.write_text(json.dumps(notebook))


def test_lab_installs_a_relative_bundle_and_remembers_it(tmp_path, workspace, monkeypatch):
    write_bundle_file(tmp_path / "course.zip", read_builtin_files(PERSIAN_LESSON), language="fa")
    monkeypatch.chdir(tmp_path)
    with mock.patch("jupyterlab.labapp.LabApp.initialize_server") as initialize_server:
        assert main(["lab", "workspace", "--bundle", "course.zip"]) == 0
        (tmp_path / "course.zip").unlink()
        assert main(["lab", str(workspace)]) == 0
    assert f"--LabApp.default_url=/lab/tree/{PERSIAN_LESSON}" in initialize_server.call_args.kwargs["argv"]
    assert list_visible_paths(workspace) == {PERSIAN_LESSON}


def test_bundle_removes_only_unedited_builtin_notebooks(workspace, open_bundle):
    assert prepare_workspace(workspace, student_id="ana").start_notebook == "lessons/en/0-start.ipynb"
    checkpoint_path = workspace / "lessons/fa/.ipynb_checkpoints/4-dual-checkpoint.ipynb"
    checkpoint_path.parent.mkdir()
    checkpoint_path.write_bytes((workspace / PERSIAN_LESSON).read_bytes())
    own_paths = {PERSIAN_EXERCISE, "lessons/en/notes.ipynb"}
    for path in own_paths:
        (workspace / path).write_text("mine")
    for prepared in (open_bundle(), prepare_workspace(workspace)):
        assert prepared.start_notebook == LESSON
        (note,) = prepared.notes
        assert PERSIAN_EXERCISE in note
        assert list_visible_paths(workspace) == {LESSON, EXERCISE, *own_paths}
    assert {(workspace / path).read_text() for path in own_paths} == {"mine"}
    assert not (workspace / "lessons/fa").exists()
    assert read_sources(workspace / EXERCISE)["student-id"] == 'student_id = "ana"'


@pytest.mark.parametrize(("paths", "expected_notebook"), [([PERSIAN_EXERCISE], PERSIAN_EXERCISE), ([], None)])
def test_course_without_lessons_starts_at_its_exercise(workspace, open_bundle, paths, expected_notebook):
    assert open_bundle(read_builtin_files(*paths), language="fa").start_notebook == expected_notebook
    prepared = prepare_workspace(workspace, lang="en")
    assert prepared.start_notebook == expected_notebook
    assert len(prepared.notes) == 1
    assert list_visible_paths(workspace) == set(paths)


def test_answers_survive_from_builtin_notebook_through_dropped_and_added_questions(workspace, open_bundle):
    prepare_workspace(workspace, student_id="ana")
    answers = {"q1a-answer": "order = 'AB'", "q5a-answer": "mine = 5"}
    write_answers(workspace / EXERCISE, answers)
    original_content = (workspace / EXERCISE).read_bytes()

    for revision, numbers in enumerate([[1, 2], [1, 3], [1, 3, 5]]):
        exercise = create_exercise(numbers, title=f"Revision {revision}")
        (note,) = open_bundle({EXERCISE: exercise}, revision=revision).notes
        assert EXERCISE in note
        released_sources = {cell["id"]: "".join(cell["source"]) for cell in json.loads(exercise)["cells"]}
        assert read_sources(workspace / EXERCISE) == released_sources | answers | {"student-id": 'student_id = "ana"'}
        assert prepare_workspace(workspace).notes == []
        # Without its question, the kept answer may fail, which must not stop Run All.
        assert (b"raises-exception" in (workspace / EXERCISE).read_bytes()) == (5 not in numbers)

    backups = sorted(workspace.glob("exercises/soft_margin_en-before-*/questions.ipynb"))
    assert len(backups) == 3
    assert original_content in [path.read_bytes() for path in backups]


def test_changed_id_is_reported_and_not_applied_to_answered_notebook(workspace, open_bundle):
    open_bundle()
    write_answers(workspace / EXERCISE, {"q1a-answer": "order = 'AB'"})
    assert "ana" in prepare_workspace(workspace, student_id="ben").notes[-1]
    assert read_sources(workspace / EXERCISE)["student-id"] == 'student_id = "ana"'


def test_edited_lesson_and_unmergeable_files_are_backed_up(workspace, open_bundle):
    helper_path = "exercises/soft_margin_en/helper.py"
    first_files = read_builtin_files(LESSON, EXERCISE) | {helper_path: b"first"}
    open_bundle(first_files)
    for path in first_files:
        (workspace / path).write_text(f"my {path}")
    assert open_bundle(first_files, revision=2).notes == []

    second_files = {LESSON: create_exercise([]), EXERCISE: create_exercise([1]), helper_path: b"second"}
    assert len(open_bundle(second_files, revision=3).notes) == 3
    contents = read_files(workspace)
    assert {f"my {path}".encode() for path in first_files} <= set(contents.values())
    assert contents[workspace / LESSON] == second_files[LESSON]
    assert contents[workspace / helper_path] == b"second"


def test_older_foreign_or_invalid_bundle_changes_nothing(workspace, open_bundle):
    open_bundle(revision=2)
    write_answers(workspace / EXERCISE, {"q1a-answer": "order = 'AB'"})
    expected_files = read_files(workspace)
    (note,) = open_bundle({EXERCISE: create_exercise([5])}, revision=1).notes
    assert "course.zip" in note
    with pytest.raises(BundleError, match="another course"):
        open_bundle({}, revision=3, course_id="other")
    with pytest.raises(BundleError, match="a.py"):
        open_bundle({"../a.py": b""}, revision=3)
    assert read_files(workspace) == expected_files


def test_damaged_installed_bundle_does_not_bring_back_builtin_notebooks(workspace, open_bundle):
    open_bundle()
    (workspace / INSTALLED_BUNDLE_NAME).write_text("damaged")
    with pytest.raises(BundleError, match="--bundle"):
        prepare_workspace(workspace)
    assert list_visible_paths(workspace) == {LESSON, EXERCISE}


def test_course_directory_is_refused_as_workspace(workspace, open_bundle):
    (workspace / "solutions").mkdir(parents=True)
    (workspace / "nbgrader_config.py").touch()
    with pytest.raises(ValueError, match="originals"):
        open_bundle()
    assert len(read_files(workspace)) == 1


def test_interruption_at_any_write_leaves_old_or_new_course(tmp_path):
    old_file = write_bundle_file(tmp_path / "old.zip")
    new_files = {"lessons/en/2-new.ipynb": create_exercise([]), EXERCISE: create_exercise([1], title="New")}
    new_file = write_bundle_file(tmp_path / "new.zip", new_files, revision=2)
    answers = {"q1a-answer": "order = 'AB'", "q4a-answer": "mine = 4"}
    replace_file = os.replace
    outcomes = set()

    for write_limit in itertools.count():
        workspace = tmp_path / f"workspace-{write_limit}"
        prepare_workspace(workspace, bundle_file=old_file, student_id="ana")
        write_answers(workspace / EXERCISE, answers)
        write_indices = itertools.count()

        def replace_until_limit(source, destination, workspace=workspace, indices=write_indices, limit=write_limit):
            if destination.is_relative_to(workspace) and next(indices) >= limit:
                raise KeyboardInterrupt
            replace_file(source, destination)

        try:
            with mock.patch("os.replace", replace_until_limit):
                prepare_workspace(workspace, bundle_file=new_file)
            break
        except KeyboardInterrupt:
            prepare_workspace(workspace)
        sources = read_sources(workspace / EXERCISE)
        assert answers.items() <= sources.items()
        outcomes.add((sources["title"], *(path.name for path in workspace.glob("lessons/en/[!.]*"))))
    assert outcomes == {("# ML 301", "1-slack.ipynb"), ("# New", "2-new.ipynb")}
