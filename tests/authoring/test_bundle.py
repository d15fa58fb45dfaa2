"""`svmlab bundle` writes what students need, and nothing private."""

import json
import shutil
import zipfile
from contextlib import chdir

import nbformat
import pytest

from svmlab.cli.main import main
from svmlab.grading.course import Course
from svmlab.material.bundle import read_bundle
from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import QuestionRegistry
from tests.adapted_course import (
    EXAMPLE_DIRECTORY,
    EXAMPLE_FILES,
    LESSONS,
    MAX_SCORE,
    REWORDED_TEXTS,
    TITLES,
    adapt_course,
    replace_text,
)
from tests.authoring.course_edits import run_assign
from tests.classroom import run_program
from tests.grading.sample_assignment import make_cell

pytestmark = pytest.mark.slow

PRIVATE_MARKER = "private-marker"
PUBLIC_MARKER = "public-marker"
EXAM_DIRECTORY = "questions/build_svm/q21_exam"
EXERCISE = "exercises/soft_margin_en/questions.ipynb"
PRIVATE_PATHS = [
    "roster.csv",
    "grades.csv",
    "notes.txt",
    "submitted/ana/soft_margin_en/notes.txt",
    "lessons/en/notes.txt",
    "lessons/en/1-slack-Copy1.ipynb",
    "exercises/soft_margin_en/notes.txt",
    "exercises/soft_margin_en/.ipynb_checkpoints/questions-checkpoint.ipynb",
    "questions/grades.csv",
    "questions/soft_margin/unused.py",
    f"{EXAMPLE_DIRECTORY}/notes.txt",
    f"{EXAMPLE_DIRECTORY}/question.py.bak",
    f"{EXAMPLE_DIRECTORY}/draft.py",
    f"{EXAMPLE_DIRECTORY}/old/reach.txt",
    f"{EXAM_DIRECTORY}/reach.txt",
]


def write_files(directory, texts):
    for path, text in texts.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def built_course(tmp_path_factory):
    """The adapted course. Its question 20 reads a file and uses a mistake of question 21, which is in build_svm."""
    directory = tmp_path_factory.mktemp("bundle") / "course"
    assert main(["course", str(directory)]) == 0
    adapt_course(directory)
    exam_files = {name: text.replace("q20", "q21") for name, text in EXAMPLE_FILES.items()}
    exam_files["words.toml"] = exam_files["words.toml"].replace("Pythagoras", PRIVATE_MARKER)
    write_files(directory / EXAM_DIRECTORY, exam_files)
    question_directory = directory / EXAMPLE_DIRECTORY
    messages = (question_directory / "words.toml").read_text(encoding="utf-8")
    reader_code = 'from pathlib import Path\nREACH = int(Path(__file__).with_name("reach.txt").read_text())\n'
    question_files = {
        "words.toml": messages.partition("[mistake]")[0],
        "reader.py": f"from ..shared import MARKER\n{reader_code}",
        "reach.txt": "6",
        "../shared.py": f"MARKER = '{PUBLIC_MARKER}'\n",
    }
    write_files(question_directory, question_files)
    replace_text(question_directory / "question.py", "def draw", "from .reader import REACH\ndef draw")
    replace_text(question_directory / "cells.md", "### END", f"# {PRIVATE_MARKER}\n### END")
    with (directory / "course.toml").open("a", encoding="utf-8") as stream:
        stream.write(f"# {PRIVATE_MARKER}\n[assignments.build_svm]\nquestions = [21]\n")

    answer = f"### BEGIN SOLUTION\nx = '{PRIVATE_MARKER}'\n### END SOLUTION"
    notebook = nbformat.v4.new_notebook(cells=[make_cell("answer", answer, is_solution=True)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    write_files(directory / "solutions/essay", {"essay.ipynb": nbformat.writes(notebook), "data/table.csv": "1"})
    with chdir(directory):
        for arguments in (["soft_margin"], ["build_svm"], ["essay", "--with-files"]):
            assert main(["assign", *arguments]) == 0
    return directory


@pytest.fixture
def course(built_course, tmp_path, monkeypatch):
    """A copy of `built_course`, which is the working directory."""
    directory = shutil.copytree(built_course, tmp_path / "course")
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def bundle_file(tmp_path):
    return tmp_path / "course.zip"


def run_bundle(file, *options):
    assert main(["bundle", str(file), *options]) == 0
    return read_bundle(file)


def find_marked_paths(file, marker):
    with zipfile.ZipFile(file) as archive:
        return {path for path in archive.namelist() if marker.encode() in archive.read(path)}


def list_assignments(bundle):
    return {path.split("/")[1] for path in bundle.files if path.startswith("exercises/")}


def test_bundle_has_the_adapted_course_and_nothing_private(course, bundle_file, capsys):
    write_files(course, {path: f"# {PRIVATE_MARKER}" for path in PRIVATE_PATHS if path.startswith("questions/")})
    (course / "notes.txt").write_text(f"# {PRIVATE_MARKER}")
    (course / EXAMPLE_DIRECTORY / "link.txt").symlink_to(course / "notes.txt")
    run_assign(course)  # A question might read the new files, so its assignment is outdated.
    write_files(course, dict.fromkeys(PRIVATE_PATHS, f"# {PRIVATE_MARKER}"))
    replace_text(course / EXERCISE, '"outputs": []', f'"outputs": [{{"text": "{PRIVATE_MARKER}"}}]')
    bundle = run_bundle(bundle_file, "--exclude", "build_svm")

    assert find_marked_paths(bundle_file, PRIVATE_MARKER) == set()
    assert find_marked_paths(bundle_file, Course.load(course).secret) == set()
    assert find_marked_paths(bundle_file, PUBLIC_MARKER) == {"questions/soft_margin/shared.py"}
    assert not [path for path in bundle.files if path.endswith(".md") or "q21" in path]
    assert {path for path in bundle.files if path.startswith("exercises/")} == {
        EXERCISE,
        "exercises/essay/essay.ipynb",
        "exercises/essay/data/table.csv",
    }
    output = capsys.readouterr().out
    assert all(name in output for name in ("essay.ipynb", "reach.txt", "build_svm_en"))

    material = bundle.material
    assert material.settings.titles == {"en": TITLES["en"]}
    assert material.settings.lessons == LESSONS
    assert list(material.settings.assignments) == ["soft_margin"]
    assert sum(material.task_points.values()) == MAX_SCORE
    registry = QuestionRegistry.from_material(material)
    assert REWORDED_TEXTS["en"] in registry.messages["q2.a.statement"]["en"]
    course_registry = QuestionRegistry.from_material(CourseMaterial(course))
    assert all(registry.compute_version(number) == course_registry.compute_version(number) != "" for number in (2, 20))
    assert registry.messages["mistake.length_squared"]["see"] == "start#recap"


def test_exclusion_lasts_until_inclusion_and_only_a_change_increases_the_revision(course, bundle_file):
    first_bundle = run_bundle(bundle_file, "--exclude", "build_svm_en", "--exclude", "essay")
    first_content = bundle_file.read_bytes()
    assert list_assignments(first_bundle) == {"soft_margin_en"}
    (course / EXERCISE).touch()
    run_bundle(bundle_file)
    assert bundle_file.read_bytes() == first_content

    second_bundle = run_bundle(bundle_file, "--include", "build_svm")
    assert list_assignments(second_bundle) == {"soft_margin_en", "build_svm_en"}
    assert find_marked_paths(bundle_file, PRIVATE_MARKER) == {f"{EXAM_DIRECTORY}/words.toml"}
    assert second_bundle.manifest.revision > first_bundle.manifest.revision
    assert second_bundle.manifest.course_id == first_bundle.manifest.course_id


def test_other_file_and_unknown_exclusion_are_refused(course, bundle_file):
    assert main(["bundle", str(bundle_file), "--exclude", "exma"]) == 1
    assert not bundle_file.exists()
    with zipfile.ZipFile(bundle_file, "w") as archive:
        archive.writestr("ana.ipynb", "{}")
    for file in (bundle_file, course / "gradebook.db"):
        content = file.read_bytes()
        assert main(["bundle", str(file)]) == 1
        assert file.read_bytes() == content


def test_answer_saved_in_the_release_is_refused(course, bundle_file, capsys):
    replace_text(course / EXERCISE, "order = ...", "order = 'AB'")
    assert main(["bundle", str(bundle_file)]) == 1
    assert "svmlab assign soft_margin_en" in capsys.readouterr().err
    assert not bundle_file.exists()


def test_symbolic_link_that_a_question_reads_is_refused(course, bundle_file, capsys):
    data_file = course / EXAMPLE_DIRECTORY / "reach.txt"
    data_file.symlink_to(data_file.rename(course / "private.txt"))
    assert main(["bundle", str(bundle_file)]) == 1
    assert "reach.txt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "expected_text"),
    [
        ('"reach.txt"', '"reach" + ".txt"', "reach.txt"),
        ("from ..shared import MARKER", "from ...build_svm.q21_exam import question", "q21_exam"),
    ],
)
def test_dependency_that_students_would_lack_is_refused(course, bundle_file, capsys, old, new, expected_text):
    replace_text(course / EXAMPLE_DIRECTORY / "reader.py", old, new)
    assert main(["bundle", str(bundle_file), "--exclude", "build_svm"]) == 1
    assert expected_text in capsys.readouterr().err
    assert not bundle_file.exists()


def test_release_on_the_hub_adds_only_that_assignment_to_the_hub_bundle(course, capsys):
    from svmlab.cli.hub import INSTRUCTOR_SETTINGS_DIRECTORY

    hub_file = course / "for_students/hub.zip"
    exchange_directory = course / "exchange/svmlab"
    (course / "substitute").mkdir()
    (course / "substitute/outbound").symlink_to(course / "exercises")
    exchange_directory.symlink_to(course / "substitute")
    assert main(["bundle", "--hub"]) == 0
    assert list_assignments(read_bundle(hub_file)) == set()
    assert "practice(2)" in capsys.readouterr().out
    exchange_directory.unlink()

    settings = {"JUPYTER_CONFIG_PATH": str(INSTRUCTOR_SETTINGS_DIRECTORY)}
    run_program(course, "nbgrader", "release_assignment", "soft_margin_en", **settings)
    bundle = read_bundle(hub_file)
    assert list_assignments(bundle) == {"soft_margin_en"}
    assert f"{EXAMPLE_DIRECTORY}/question.py" in bundle.files

    (exchange_directory / "outbound/soft_margin_en/questions.ipynb").write_text(json.dumps({"cells": []}))
    assert main(["bundle", "--hub"]) == 0
    assert read_bundle(hub_file) == bundle
    assert "release_assignment soft_margin_en" in capsys.readouterr().out
