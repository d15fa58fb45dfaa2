"""Printed quizzes: a sheet with its own variants for each student, and the answer keys."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.authoring.quiz.selection import TaskSelection, select_heading, select_tasks
from svmlab.authoring.quiz.variants import QuizItem, build_quiz_item, generate_quiz_variant
from svmlab.authoring.quiz.weights import compute_shares
from svmlab.authoring.task_sequence import select_tasks_needing_setting
from svmlab.grading.roster.students import Student
from svmlab.questions.answer_parsing import format_value
from svmlab.questions.presentation import SCORE_DECIMALS
from svmlab.questions.student_ids import normalize_student_id
from svmlab.rendering.pages import render_template
from svmlab.utils.files import write_atomically
from svmlab.utils.progress import Progress

PAPER_SEED = "paper"  # changing it changes every course's sheets
MIN_KEY_DECIMALS = 4  # enough to show how a key rounds to two decimals


@dataclass(frozen=True)
class QuizSheet:
    """One student's variants of the quiz's tasks."""

    student: Student
    items: list[QuizItem]

    @property
    def points(self) -> float:
        """The sum of the maximum points of the sheet's tasks."""
        return sum(item["points"] for item in self.items)


def write_sheets(
    output_directory: Path,
    students: Sequence[Student],
    *,
    secret: str,
    lang: str,
    title: str,
    task_ids: Iterable[str] | None = None,
) -> None:
    """Write sheets/ID.html for each of `students`, sheets.html with all the sheets, and keys.html with the answers.

    The files are in `output_directory`. A student's variants depend only on `secret`, `title` and their id, so a
    reprint is identical. `task_ids` has ids such as "1b", or is None for every paper-and-pencil task. Raises ValueError
    for an unknown task id, or if the course has no such tasks.
    """
    tasks = select_tasks(task_ids)
    sheets = []
    with Progress("svmlab quiz", len(students)) as progress:
        for student in students:
            seed = (secret, PAPER_SEED, title, normalize_student_id(student.id))
            sheet = QuizSheet(student, _build_items(tasks, seed, lang))
            sheets.append(sheet)
            page = _render_page("quiz/sheets.html", [sheet], lang=lang, title=title)
            write_atomically(output_directory / "sheets" / f"{student.id}.html", page)
            progress.advance()
    sheets_page = _render_page("quiz/sheets.html", sheets, lang=lang, title=title)
    keys_page = _render_page("quiz/keys.html", sheets, lang=lang, title=title)
    write_atomically(output_directory / "sheets.html", sheets_page)
    write_atomically(output_directory / "keys.html", keys_page)


def _render_page(template: str, sheets: list[QuizSheet], *, lang: str, title: str) -> str:
    """Return the HTML of `template` for `sheets`, giving it the functions that format answers and points."""
    return render_template(
        template,
        lang=lang,
        title=select_heading(title, lang),
        sheets=sheets,
        format_key=_format_key,
        format_points=_format_points,
        format_part_points=_format_part_points,
    )


def _build_items(tasks: TaskSelection, seed: tuple[str, ...], lang: str) -> list[QuizItem]:
    """Return a quiz item in `lang` for each of `tasks`, from each question's variant for `seed`.

    An item's `setting`, the context that it needs from an earlier task, is "" unless `select_tasks_needing_setting`
    selects the task, so that the sheet does not repeat it.
    """
    items = []
    for question_number, letters in tasks.items():
        variant = generate_quiz_variant(question_number, *seed)
        letters_needing_setting = select_tasks_needing_setting(variant, letters)
        for letter in letters:
            item = build_quiz_item(variant, letter, lang)
            if letter not in letters_needing_setting:
                item["setting"] = ""
            items.append(item)
    return items


def _format_key(part: dict[str, Any]) -> str:
    """Return the correct answer to a serialized `part`, with enough decimals for its tolerance."""
    if part["kind"] == "choice":
        return part["key"]
    decimals = max(MIN_KEY_DECIMALS, 1 - math.floor(math.log10(part["tolerance"])))
    key = np.reshape(part["key"], part["shape"])
    return format_value(key.round(decimals).tolist())


def _format_points(points: float) -> str:
    """Return `points` with at most six significant digits and no trailing zeros, such as "2" or "1.5"."""
    return f"{points:g}"


def _format_part_points(item: QuizItem, part_index: int) -> str:
    """Return the points of part `part_index` of `item` as text, such as "1.5".

    If the task has several parts and these points need more than SCORE_DECIMALS decimals, return them as a fraction of
    the task's points, such as "1/7 × 4".
    """
    part_points = [part["points"] for part in item["parts"]]
    points = part_points[part_index]
    if len(part_points) == 1 or math.isclose(points, round(points, SCORE_DECIMALS)):
        return _format_points(points)
    return f"{compute_shares(part_points)[part_index]} × {_format_points(item['points'])}"
