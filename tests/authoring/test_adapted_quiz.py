"""Quizzes of an adapted course: its tasks, points, language and own questions."""

import re
from contextlib import chdir
from fractions import Fraction

import pytest

from svmlab.authoring.quiz.moodle import write_bank
from svmlab.authoring.quiz.paper import write_sheets
from svmlab.authoring.quiz.variants import generate_quiz_variant
from svmlab.authoring.quiz.weights import WeightUnit, compute_weighting
from svmlab.cli.main import main
from svmlab.grading.roster.students import Student
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, use_registry
from tests.adapted_course import REWORDED_TEXTS, TITLES, adapt_course
from tests.authoring.cloze_reader import read_bank

COURSE_TASKS = ["1a", "1b", "1c", "2a", "2b", "2c", "3a", "4a", "4b", "4c", "4d", "20a"]
UNUSUAL_QUESTION_CODE = """
import numpy as np
from svmlab.questions.parts import Choice, Numbers
from svmlab.questions.variant import Task, Variant

def draw(rng):
    options = {letter: f"option.{letter}" for letter in "ABC"}
    return Variant({}, {
        "a": Task([Choice("claim", 2, "B", "ABC")], options=options),
        "b": Task([Numbers("rate", 1, 0.0000123, tolerance=1e-6)]),
        "c": Task([Numbers("violators", 1, [])]),
        "d": Task([Numbers("K", 1, np.arange(2, 18).reshape(4, 4))]),
    })
"""
UNUSUAL_QUESTION_MESSAGES = """
option = { A.en = "first", B.en = "second", C.en = "third" }
a = { statement.en = "Choose.", solution.en = "B is right." }
b = { statement.en = "Give the rate.", solution.en = "{rate}" }
c = { statement.en = "List them.", solution.en = "{violators}" }
d = { statement.en = "Give K.", solution.en = "{K}" }
"""


@pytest.fixture(scope="module")
def adapted_course(new_course):
    """The example course, in Persian alone, with one student."""
    directory = new_course()
    adapt_course(directory, "fa")
    (directory.parent / "roster.csv").write_text("id,first_name,last_name\n12,Ana,Smith\n")
    with chdir(directory):
        assert main(["assign", "soft_margin"]) == 0
        assert main(["roster", "../roster.csv"]) == 0
    return directory


@pytest.fixture
def run_quiz(adapted_course, monkeypatch):
    monkeypatch.chdir(adapted_course)
    return lambda *arguments: main(["quiz", *map(str, arguments)])


def read_questions(path):
    return {category.rpartition("/")[2]: questions for category, questions in read_bank(path).items()}


def read_printed_keys(directory):
    """Return (task id, key, points) for each part in keys.html."""
    text = (directory / "keys.html").read_text(encoding="utf-8")
    return re.findall(r"<div>(\w+) <code>\w+</code> = <b>(.*?)</b>.*?\((.*)\)</div>", text)


@pytest.mark.slow
def test_bank_has_the_courses_tasks_points_and_language(run_quiz, tmp_path):
    assert run_quiz("moodle", tmp_path / "bank.xml", "--variants", 1) == 0
    questions = {task: first for task, (first,) in read_questions(tmp_path / "bank.xml").items()}
    assert list(questions) == COURSE_TASKS
    assert f"{TITLES['fa']} (fa)" in (tmp_path / "bank.xml").read_text(encoding="utf-8")
    assert all('lang="fa"' in question.text for question in questions.values())
    assert REWORDED_TEXTS["fa"] in questions["2a"].text
    assert re.search(r"1b\D+(\d+)", questions["1b"].text)[1] == "4"

    weights = [box.weight for box in questions["1b"].boxes]
    stock_task = generate_quiz_variant(1).tasks["b"]
    expected_shares = [Fraction(part.points, stock_task.points) for part in stock_task.parts]
    assert [Fraction(weight, sum(weights)) for weight in weights] == expected_shares

    x1, x2 = map(float, re.search(r"w = \[(.+?), (.+?)\]", questions["20a"].text).groups())
    assert questions["20a"].compute_fraction([f"{(x1**2 + x2**2) ** 0.5:.2f}"]) == 1
    assert [box.weight for box in questions["20a"].boxes] == [5]


@pytest.mark.slow
def test_sheets_have_the_courses_tasks_and_points(run_quiz, tmp_path):
    assert run_quiz("paper", tmp_path) == 0
    assert TITLES["fa"] in (tmp_path / "sheets.html").read_text(encoding="utf-8")
    keys = read_printed_keys(tmp_path)
    assert list(dict.fromkeys(task for task, _, _ in keys)) == COURSE_TASKS
    shares, totals = zip(*(points.split(" × ") for task, _, points in keys if task == "1b"), strict=True)
    assert set(totals) == {"4"}
    assert sum(map(Fraction, shares)) == 1

    assert run_quiz("paper", tmp_path, "--tasks", "20a", "1b", "20a") == 0
    assert read_printed_keys(tmp_path) == [key for key in keys if key[0] in ("1b", "20a")]
    assert re.search(r"<br>\s*([\d.]+) ", (tmp_path / "sheets.html").read_text(encoding="utf-8"))[1] == "9"


@pytest.mark.slow
def test_secret_keeps_its_variants_when_tasks_are_dropped_or_chosen(adapted_course, run_quiz, tmp_path):
    secret = (adapted_course / "course_secret.txt").read_text().strip()
    write_bank(tmp_path / "stock.xml", secret=secret, lang="fa", variant_count=3)
    assert run_quiz("moodle", tmp_path / "short.xml", "--variants", 3, "--tasks", "4b", "1c", "4a") == 0
    stock_questions = read_questions(tmp_path / "stock.xml")
    short_questions = read_questions(tmp_path / "short.xml")
    assert list(short_questions) == ["1c", "4a", "4b"]
    for task, questions in short_questions.items():
        for question, stock_question in zip(questions, stock_questions[task], strict=True):
            assert question.text == stock_question.text
            assert [box.key for box in question.boxes] == [box.key for box in stock_question.boxes]


@pytest.mark.slow
@pytest.mark.parametrize("task_id", ["5a", "3b", "99z"], ids=["dropped", "code", "unknown"])
def test_invalid_task_is_refused_with_the_valid_ones(run_quiz, tmp_path, capsys, task_id):
    assert run_quiz("moodle", tmp_path / "bank.xml", "--tasks", "1b", task_id) == 1
    message = capsys.readouterr().err
    assert task_id in message
    assert " ".join(COURSE_TASKS) in message
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_language_that_the_course_lacks_is_refused(run_quiz, tmp_path, capsys):
    assert run_quiz("paper", tmp_path, "--lang", "en") == 1
    assert "--lang fa" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def write_one_sheet(directory, task_ids=None):
    write_sheets(directory, [Student(id="12")], secret="secret", lang="en", title="", task_ids=task_ids)
    return (directory / "sheets.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("task_ids", [["2a", "2b", "2c"], ["2b", "2c"], ["2c"]])
def test_sheet_shows_a_shared_table_exactly_once(tmp_path, task_ids):
    assert write_one_sheet(tmp_path, task_ids).count("<table") == 1


def test_instructors_question_keeps_its_letters_tolerance_and_shape(tmp_path):
    question_directory = tmp_path / "questions/soft_margin/q21_unusual"
    question_directory.mkdir(parents=True)
    (question_directory / "question.py").write_text(UNUSUAL_QUESTION_CODE)
    (question_directory / "words.toml").write_text(UNUSUAL_QUESTION_MESSAGES)
    task_ids = ["21a", "21b", "21c", "21d"]
    with use_registry(QuestionRegistry([CONTENT_DIRECTORY, tmp_path / "questions"])):
        write_bank(tmp_path / "bank.xml", secret="secret", lang="en", variant_count=3, task_ids=task_ids)
        sheet = write_one_sheet(tmp_path, task_ids)
    (choice,), (rate,), (violators,), (matrix,) = read_questions(tmp_path / "bank.xml").values()
    assert choice.compute_fraction(["B"]) == 1
    assert (rate.compute_fraction(["0.000012"]), rate.compute_fraction(["0.00"])) == (1, 0)
    assert "0.000001" in rate.text
    assert "0.000001" in sheet
    assert violators.compute_fraction(["999"]) == 1
    assert matrix.compute_fraction([str(entry) for entry in range(2, 18)]) == 1
    assert [key for _, key, _ in read_printed_keys(tmp_path)][:3] == ["B", "1.23e-05", "[]"]


@pytest.mark.parametrize(
    ("part_points", "guessable_flags", "unit", "box_weights"),
    [
        ([2.0, 4.0], [[False], [False, False]], WeightUnit.POINT, [[2], [2, 2]]),
        ([0.5, 2], [[False], [True, False]], WeightUnit.TENTH, [[5], [1, 19]]),
        ([4 / 7, 24 / 7], [[False], [False]], WeightUnit.RELATIVE, [[1], [6]]),
        ([0.1], [[False, False]], WeightUnit.RELATIVE, [[5, 5]]),
        ([0, 3], [[False], [False]], WeightUnit.POINT, [[0], [3]]),
        ([0, 0], [[False], [False]], WeightUnit.RELATIVE, [[1], [1]]),
    ],
)
def test_integer_weights_keep_the_proportions_of_the_points(part_points, guessable_flags, unit, box_weights):
    weighting = compute_weighting(part_points, guessable_flags)
    assert (weighting.unit, weighting.box_weights) == (unit, box_weights)
