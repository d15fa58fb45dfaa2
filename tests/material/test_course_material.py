"""What a built course holds, read from its notebooks."""

import json
import shutil

import pytest

from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import QuestionRegistry
from tests.classroom import ROOT


def test_builtin_notebooks_have_the_points_of_the_questions():
    registry = QuestionRegistry()
    expected = {
        (number, letter): task.points
        for number in registry.questions
        for letter, task in registry.generate_student_variant(number, "").tasks.items()
    }
    assert expected
    assert CourseMaterial().task_points == expected


def test_points_follow_the_released_notebook_of_the_course_language(tmp_path):
    shutil.copytree(ROOT / "exercises", tmp_path / "exercises")
    (tmp_path / "course.toml").write_text('languages = ["fa"]')
    path = tmp_path / "exercises/soft_margin_fa/questions.ipynb"
    notebook = json.loads(path.read_bytes())
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].startswith("q5")]
    check_cell = next(cell for cell in notebook["cells"] if cell["id"] == "q1b-check")
    check_cell["metadata"]["nbgrader"]["points"] = 4
    del check_cell["metadata"]["svmlab"]  # as in format 1
    path.write_text(json.dumps(notebook))

    expected = {key: points for key, points in CourseMaterial().task_points.items() if key[0] != 5}
    assert CourseMaterial(tmp_path).task_points == expected | {(1, "b"): 4}

    registry = QuestionRegistry.from_material(CourseMaterial(tmp_path))
    assert list(registry.list_paper_tasks()) == [1, 2, 3, 4]
    task = registry.generate_student_variant(1, "ana").tasks["b"]
    builtin_task = QuestionRegistry().generate_student_variant(1, "ana").tasks["b"]
    assert task.points == 4
    assert [part.points / 4 for part in task.parts] == pytest.approx([part.points / 14 for part in builtin_task.parts])


def test_builtin_lessons_serve_until_the_course_builds_its_own(tmp_path):
    assert CourseMaterial(tmp_path).list_lesson_files("en")[10].name == "10-rare-and-many-classes.ipynb"
    own_file = tmp_path / "lessons/en/3-mine.ipynb"
    own_file.parent.mkdir(parents=True)
    own_file.touch()
    assert CourseMaterial(tmp_path).list_lesson_files("en") == [own_file]
