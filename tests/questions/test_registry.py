"""Questions in search paths outside the package."""

import sys

import pytest

import svmlab
from svmlab.questions import audit, presentation
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, get_registry

QUESTION_CODE = """
from svmlab.questions.parts import Numbers
from svmlab.questions.variant import Task, Variant

from ..shared import OFFSET
from .constants import FACTOR


def draw(rng):
    n = rng.integer(1, 9)
    return Variant({"n": n}, {"a": Task([Numbers("total", 5, FACTOR * n + OFFSET)], "n")})
"""
EXERCISE_CODE = """
from svmlab.questions.parts import Numbers
from svmlab.questions.variant import Task

EXERCISES = {"sum": Task([Numbers("total", 1, 3)])}
"""
MESSAGES = """
[a]
statement = { en = "Scale {n}.", fa = "{n}" }
hint1 = { en = "Multiply.", fa = "ضرب" }
solution = { en = "{total}", fa = "{total}" }
"""


def write_files(directory, files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def write_question(search_path, relative_path, factor=2):
    files = {"question.py": QUESTION_CODE, "constants.py": f"FACTOR = {factor}", "words.toml": MESSAGES}
    directory = write_files(search_path / relative_path, files)
    write_files(directory.parent, {"shared.py": "OFFSET = 100"})
    return directory


def test_default_registry_searches_only_the_built_in_content():
    assert get_registry().search_paths == (CONTENT_DIRECTORY.resolve(),)
    assert get_registry().assignments == {"soft_margin": [1, 2, 3, 4, 5], "build_svm": [6, 7, 8, 9, 10]}


def test_built_in_question_is_imported_under_its_package_name():
    assert get_registry().get_question(3).import_code().__name__.startswith("svmlab.content.soft_margin.q3_")


def test_external_question_is_shown_and_checked(tmp_path, use_search_paths, capsys):
    write_question(tmp_path, "algebra/q20_scale")
    registry = use_search_paths(tmp_path)
    assert registry.assignments == {"algebra": [20]}
    assert registry.list_paper_tasks() == {20: ["a"]}
    question = svmlab.question(20, "ana", "en")
    variant = registry.generate_student_variant(20, "ana")
    assert f"Scale {question.n:g}." in presentation.render_statement(variant, "a", "en")
    for total, icon in [(2 * question.n + 100, "✓"), (0, "✗")]:
        exec("question.check('a')", {"question": question, "total": total})
        assert f"{icon} total" in capsys.readouterr().out


def test_later_search_path_adds_a_question_and_changes_no_other_variant(tmp_path, use_search_paths):
    expected_parameters = get_registry().generate_student_variant(2, "ana").serialize_parameters()
    write_question(tmp_path, "soft_margin/q20_scale")
    registry = use_search_paths(CONTENT_DIRECTORY, tmp_path)
    assert registry.assignments["soft_margin"] == [1, 2, 3, 4, 5, 20]
    assert registry.generate_student_variant(2, "ana").serialize_parameters() == expected_parameters
    assert audit.find_problems() == []


def test_later_search_path_overrides_a_question_with_its_messages(tmp_path):
    first_directory = write_question(tmp_path / "first", "algebra/q1_old")
    old_messages = MESSAGES + 'hint2.en = "Old."\n[mistake]\nkept.en = "Old."\nreworded.en = "Old."'
    write_files(first_directory, {"words.toml": old_messages})
    second_directory = write_question(tmp_path / "second", "algebra/q1_new")
    write_files(second_directory, {"words.toml": MESSAGES + '[mistake]\nreworded.en = "New."'})
    registry = QuestionRegistry([tmp_path / "first", tmp_path / "second"])
    assert registry.get_question(1).directory == second_directory
    assert "q1.a.hint2" not in registry.messages
    assert registry.messages["mistake.kept"] == {"en": "Old."}
    assert registry.messages["mistake.reworded"] == {"en": "New."}
    assert "q1.a.hint2" in QuestionRegistry([tmp_path / "first"]).messages
    assert "mistake.kept" not in get_registry().messages


def test_later_search_path_overrides_a_lessons_exercises(tmp_path):
    write_files(tmp_path / "exercises/slack", {"question.py": EXERCISE_CODE})
    registry = QuestionRegistry([CONTENT_DIRECTORY, tmp_path])
    assert [name for name in registry.list_exercise_names() if name.startswith("slack.")] == ["slack.sum"]
    variant, task_name = registry.get_exercise("slack.sum")
    assert variant.tasks[task_name].parts[0].key == 3


def test_assignment_file_comes_from_the_last_search_path_that_has_it(tmp_path):
    write_files(tmp_path / "soft_margin", {"cells.md": ""})
    registry = QuestionRegistry([CONTENT_DIRECTORY, tmp_path])
    assert registry.find_assignment_file("soft_margin", "cells.md").is_relative_to(tmp_path)
    assert registry.find_assignment_file("build_svm", "cells.md").is_relative_to(CONTENT_DIRECTORY.resolve())
    with pytest.raises(ValueError, match=r"algebra.cells\.md"):
        registry.find_assignment_file("algebra", "cells.md")


def test_modules_of_the_same_name_in_two_search_paths_do_not_clash(tmp_path):
    original_import_paths = list(sys.path)
    for factor in (2, 3):
        write_question(tmp_path / str(factor), "algebra/q1_scale", factor)
        variant = QuestionRegistry([tmp_path / str(factor)]).generate_student_variant(1, "ana")
        assert variant.tasks["a"].parts[0].key == factor * variant.parameters["n"] + 100
    assert sys.path == original_import_paths


def test_repeated_number_in_one_search_path_names_both_directories(tmp_path):
    directories = [write_question(tmp_path, "algebra/q1_scale"), write_question(tmp_path, "geometry/q1_length")]
    with pytest.raises(ValueError) as raised:
        QuestionRegistry([tmp_path])
    assert all(str(directory) in str(raised.value) for directory in directories)


@pytest.mark.parametrize("name", ["q1scale", "q1_scale.old"])
def test_malformed_directory_name_is_named_in_the_error(tmp_path, name):
    write_question(tmp_path, f"algebra/{name}")
    with pytest.raises(ValueError, match=name):
        QuestionRegistry([tmp_path]).generate_variant(1)


def test_missing_search_path_is_named_in_the_error(tmp_path):
    with pytest.raises(ValueError, match="absent"):
        QuestionRegistry([tmp_path / "absent"])
