"""Each exercise is in a lesson, has a hint and a solution, and can be answered in the student's cell."""

import re

import nbformat
import pytest

from svmlab.i18n.language import LANGUAGES
from svmlab.questions import registry
from svmlab.questions.answer_extraction import extract_answer
from svmlab.questions.messages import get_message_template, get_messages
from svmlab.utils.course_files import get_lesson_name
from tests.builtin_lessons import list_lesson_files

CELLS_BY_LESSON = {
    get_lesson_name(file): {
        cell.metadata.svmlab.exercise: cell.source
        for cell in nbformat.read(file, 4).cells
        if "exercise" in cell.metadata.get("svmlab", {})
    }
    for file in list_lesson_files("en")
}
CELL_BY_EXERCISE = {name: source for cells in CELLS_BY_LESSON.values() for name, source in cells.items()}


def grade_code(name, code):
    """Run `code`, and return the result of each part of the exercise `name`."""
    variant, task = registry.get_exercise(name)
    namespace = {}
    exec(code, namespace)
    return [
        part.grade_answer(extract_answer(namespace, part.name, part.generate_calls(None)), None)
        for part in variant.tasks[task].parts
    ]


def get_blank_code(name):
    """Return the unanswered cell of the exercise `name`, without its last line, which checks it."""
    return CELL_BY_EXERCISE[name].rpartition("\n")[0]


def test_each_teaching_lesson_has_two_exercises_and_every_exercise_is_used():
    assert {lesson for lesson, cells in CELLS_BY_LESSON.items() if len(cells) < 2} == {"start", "formulas"}
    assert sorted(CELL_BY_EXERCISE) == sorted(registry.list_exercise_names())


@pytest.mark.parametrize("name", CELL_BY_EXERCISE)
def test_exercise_is_blank_and_has_hint_and_matching_solution(name):
    assert {result.status for result in grade_code(name, get_blank_code(name))} == {"unanswered"}
    assert all(get_message_template(f"{name}.{kind}", lang) for kind in ("hint1", "solution") for lang in LANGUAGES)
    solution = get_messages()[f"{name}.code"]
    assert {result.status for result in grade_code(name, solution)} == {"right"}
    for line in get_blank_code(name).splitlines():
        assert line.startswith("from svmlab") or line.partition("...")[0] in solution


@pytest.mark.parametrize(
    ("name", "answer", "reason"),
    [
        ("slack.refund", '"a"', "mistake.refund_infeasible"),
        ("role_of_c.widths", "[2 / (2 * C) for C in (0.1, 0.4, 2)]", "mistake.weight_uncapped"),
        ("role_of_c.units", "C * k * k", "mistake.price_wrong_way"),
        ("role_of_c.units", "C / k / k", None),
        ("hinge_loss.two_losses", "[max(0, 1 - f) for f in (-1, 0.5)]", "mistake.no_label"),
        ("probabilities.threshold", "(log((1 - p) / p) - B) / A", None),
        ("probabilities.threshold", "log(1 / p - 1) / A - B", "mistake.shift_after_dividing"),
        ("real_data.scaling", "(X_new - X_train.mean(0)) / X_train.std(0, ddof=1)", None),
        ("real_data.scaling", "(X_new - X_new.mean(0)) / X_new.std(0)", "mistake.scaled_by_new_rows"),
        ("kernels.quadratic", "[[(a @ b + 1) ** 2 for b in B] for a in A]", None),
        ("kernels.quadratic", "(B @ A.T + 1) ** 2", "mistake.kernel_transposed"),
        ("kernels.quadratic", "(A * B + 1) ** 2", "mistake.kernel_entrywise"),
        ("kernels.quadratic", "(A.T @ B + 1) ** 2", "mistake.kernel_by_columns"),
        ("kernels.quadratic", "(A @ undefined + 1) ** 2", "form.raises"),
        ("probabilities.threshold", "(log(p / (1 - p)) - B) / A", "mistake.odds_inverted"),
        ("solving.pair", "[2, 3]", "mistake.counted_from_zero"),
        ("solving.step", "min(0.6 + 0.5, 1), max(0.3 - 0.5, 0)", "mistake.clipped_apart"),
        ("rare_and_many.balanced", "n / n_class", "mistake.weights_doubled"),
    ],
)
def test_equivalent_answer_passes_and_known_mistake_is_named(name, answer, reason):
    (result,) = grade_code(name, get_blank_code(name).replace("...", answer))
    if reason:
        assert result.reasons[0] == reason
    else:
        assert result.status == "right"


def test_exercise_solutions_share_no_line_with_graded_answers():
    answers = "".join(
        (question.directory / "cells.md").read_text("utf-8") for question in registry.get_registry().questions.values()
    )
    graded_lines = {
        line.strip() for block in re.findall("BEGIN SOL(.*?)END SOL", answers, re.S) for line in block.split("\n")
    }
    assert "return np.maximum(0, 1 - y * f)" in graded_lines
    solution_lines = {
        line.strip() for name in CELL_BY_EXERCISE for line in get_messages()[f"{name}.code"].splitlines() if line
    }
    assert not graded_lines & solution_lines
