"""Renders statements, hints, solutions and results, identically for the notebook, practice and feedback.

In each function, `letter` is a key of `variant.tasks`, and `lang` is the code of a language.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, takewhile
from numbers import Real
from pathlib import Path
from typing import Any, TypedDict

from markupsafe import Markup

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import wrap_directional_block
from svmlab.questions.answer_parsing import format_value
from svmlab.questions.messages import get_messages, get_section_reference, translate_message, translate_message_html
from svmlab.questions.parts import Choice, Numbers
from svmlab.questions.registry import get_registry
from svmlab.questions.results import PartResult, PartStatus
from svmlab.questions.variant import POINTS_DECIMALS, Task, Variant
from svmlab.rendering.pages import render_template
from svmlab.utils import course_files

STATUS_ICONS = {PartStatus.RIGHT: "✓", PartStatus.WRONG: "✗", PartStatus.UNANSWERED: "○"}
STATUS_COLORS = {PartStatus.RIGHT: "#1a8a5a", PartStatus.WRONG: "#d55e00", PartStatus.UNANSWERED: "#888888"}
SOLUTION_DECIMALS = 4
SCORE_DECIMALS = 2
MAX_NOTEBOOK_DEPTH = 3  # directory levels below the one that holds lessons/
LEFT_TO_RIGHT_ISOLATE = "\u2066"
RIGHT_TO_LEFT_ISOLATE = "\u2067"
POP_DIRECTIONAL_ISOLATE = "\u2069"


class FormattedTable(TypedDict):
    head: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class SectionLink:
    text: Markup  # the sentence that refers to the section
    url: str  # relative to the directory that holds lessons/


def render_statement(
    variant: Variant, letter: str, lang: str, in_notebook: bool = False, points: float | None = None
) -> Markup:
    """Return the title, points, text, table and options of the task `letter` as HTML in `lang`, without its figure.

    `in_notebook` adds the Python names of the task's parameters, such as q2.w. Unless `points` is None, it is shown in
    place of the task's own points.
    """
    task = variant.tasks[letter]
    variable_names = task.variables.split() if in_notebook else []
    return _render_block(
        "task",
        lang,
        title=f"{variant.number}{letter}",
        points=f"{task.points if points is None else points:g}",
        text=render_task_text(variant, letter, lang),
        table=format_table(task),
        options=render_options(variant, letter, lang),
        names=", ".join(f"{variant.name}.{name}" for name in variable_names),
    )


def render_setting(variant: Variant, letter: str, lang: str) -> Markup:
    """Return, as HTML in `lang`, the context that the task `letter` needs when it is shown without earlier tasks.

    The context is the message `setting` and the table of the earlier task that its `depends_on_task` names. Return ""
    if it depends on no task.
    """
    earlier_letter = variant.tasks[letter].depends_on_task
    if not earlier_letter:
        return Markup()
    text = _render_variant_message(variant, f"{earlier_letter}.setting", lang)
    table = format_table(variant.tasks[earlier_letter])
    return _render_block("task", lang, title="", text=text, table=table, options={}, names="")


def render_task_text(variant: Variant, letter: str, lang: str) -> Markup:
    """Return the task's message `statement` alone, without its title, table or options.

    The result is HTML in `lang`, with the variant's parameters in the placeholders.
    """
    return _render_variant_message(variant, f"{letter}.statement", lang)


def format_table(task: Task) -> FormattedTable | None:
    """Return `task.table` as {"head": headings, "rows": lists of cell texts}, or None if the task has no table."""
    if not task.table:
        return None
    rows = [list(map(format_value, row)) for row in zip(*task.table.values(), strict=True)]
    return FormattedTable(head=list(task.table), rows=rows)


def render_options(variant: Variant, letter: str, lang: str) -> dict[str, Markup]:
    """Return each multiple-choice option of the task `letter` as HTML in `lang`, by the option's letter, or {}."""
    options = variant.tasks[letter].options
    return {option_letter: _render_variant_message(variant, key, lang) for option_letter, key in options.items()}


def render_solution(variant: Variant, letter: str, lang: str) -> Markup:
    """Return the worked solution of the task `letter` as HTML in `lang`.

    Its placeholders are filled with the variant's parameters and intermediate values, and with the answer keys of the
    task's `Numbers` and `Choice` parts. A key that is one number is rounded to SOLUTION_DECIMALS decimals.
    """
    values = variant.parameters | variant.intermediate_values
    for part in variant.tasks[letter].parts:
        if isinstance(part, Numbers | Choice):
            values[part.name] = round(float(part.key), SOLUTION_DECIMALS) if isinstance(part.key, Real) else part.key
    formatted_values = {name: format_value(value) for name, value in values.items()}
    solution = translate_message_html(f"{variant.name}.{letter}.solution", lang, **formatted_values)
    return wrap_directional_block(solution, lang)


def render_hint_texts(variant: Variant, letter: str, lang: str) -> list[Markup]:
    """Return all hints of the task `letter` as HTML in `lang`, with the variant's parameters in their placeholders.

    They are the messages `hint1`, `hint2`, …, and the list ends before the first number that has no message.
    """
    candidate_keys = (f"{letter}.hint{number}" for number in count(1))
    keys = takewhile(lambda key: f"{variant.name}.{key}" in get_messages(), candidate_keys)
    return [_render_variant_message(variant, key, lang) for key in keys]


def render_hints(variant: Variant, letter: str, hint_count: int, lang: str) -> Markup:
    """Return the first `hint_count` hints of the task `letter`, numbered, as one HTML block in `lang`."""
    return _render_block("hints", lang, hints=render_hint_texts(variant, letter, lang), hint_count=hint_count)


def render_exercise_help(variant: Variant, letter: str, lang: str) -> Markup:
    """Return an exercise's hints, and its solution with its code, as collapsed <details> elements."""
    solution = render_solution(variant, letter, lang)
    code = get_messages().get(f"{variant.name}.{letter}.code", "").strip()
    return _render_block("help", lang, hints=render_hint_texts(variant, letter, lang), solution=solution, code=code)


def render_results_html(
    results: Sequence[PartResult],
    lang: str,
    course_url: str | None = None,
    show_points: bool = True,
    task_points: float | None = None,
) -> Markup:
    """Return each result's status and explanations as HTML in `lang`. `show_points=False` omits all scores.

    `course_url` is the relative URL of the directory that holds lessons/; if it is None, references to lessons are not
    hyperlinks. Unless `has_exact_points(results)`, one total score replaces the parts' scores. The maximum shown with
    that total is `task_points`, by default the sum of the points of `results`.
    """
    shows_total = show_points and not has_exact_points(results)
    explained_results = []
    for result in results:
        explanations = []
        for reason in result.reasons:
            message = translate_message_html(reason, lang, **result.values)
            explanations.append((message, render_lesson_link(reason, lang, course_url)))
        explained_results.append((result, explanations))
    return _render_block(
        "results",
        lang,
        explained_results=explained_results,
        status_icons=STATUS_ICONS,
        status_colors=STATUS_COLORS,
        show_points=show_points and not shows_total,
        total=_format_total(results, task_points) if shows_total else None,
    )


def has_exact_points(results: Sequence[PartResult]) -> bool:
    """Return True if rounding to SCORE_DECIMALS decimals changes the maximum points of none of `results`.

    It can be False after a course has rescaled a task's points, as when a part is worth 10/3.
    """
    return all(round(result.points, SCORE_DECIMALS) == round(result.points, POINTS_DECIMALS) for result in results)


def _format_total(results: Sequence[PartResult], task_points: float | None = None) -> dict[str, str]:
    """Return {"score": …, "points": …} as rounded text, for the message `question.total`.

    The score is the sum over `results`. The maximum is `task_points`, by default the sum of their points.
    """
    score = sum(result.score for result in results)
    points = sum(result.points for result in results) if task_points is None else task_points
    return {"score": f"{round(score, SCORE_DECIMALS):g}", "points": f"{round(points, SCORE_DECIMALS):g}"}


def render_results_text(results: Sequence[PartResult], lang: str, show_points: bool = True) -> str:
    """Return each result's status, score, explanations and failing call as plain text in `lang`.

    nbgrader's Validate shows only this text. Unless `has_exact_points(results)`, one total score replaces the parts'
    scores; `show_points=False` omits both. In a right-to-left language, each line of prose has its own direction marks.
    """
    shows_total = show_points and not has_exact_points(results)
    lines = []
    for result in results:
        label = _isolate_text(result.label, LEFT_TO_RIGHT_ISOLATE, lang)
        status = translate_message(f"status.{result.status}", lang)
        heading = f"{STATUS_ICONS[result.status]} {label}: {status}"
        if show_points and not shows_total:
            score = translate_message("question.score", lang, score=f"{result.score:g}", points=f"{result.points:g}")
            heading = f"{heading} {score}"
        lines.append(_isolate_text(heading, RIGHT_TO_LEFT_ISOLATE, lang))
        for reason in result.reasons:
            for line in translate_message(reason, lang, **result.values).splitlines():
                lines.append(_isolate_text(f"  {line}", RIGHT_TO_LEFT_ISOLATE, lang))
        lines += result.call.splitlines()
    if shows_total:
        total = translate_message("question.total", lang, **_format_total(results))
        lines.append(_isolate_text(total, RIGHT_TO_LEFT_ISOLATE, lang))
    return "\n".join(lines)


def find_section_link(reason: str, lang: str) -> SectionLink | None:
    """Return the text and URL of the lesson section that the message with the key `reason` names in its field `see`.

    Return None if the message has no `see`, or if the course lacks the section. The text is HTML in `lang`. The URL is
    relative to the directory that holds lessons/; if the course lacks `lang`, it leads to the lesson in the first of
    the course's languages.
    """
    reference = get_section_reference(reason)
    if reference is None:
        return None
    material = get_registry().material
    languages = material.settings.languages
    lesson_language = lang if lang in languages else languages[0]
    for file in material.list_lesson_files(lesson_language):
        if course_files.get_lesson_name(file) != reference.lesson:
            continue
        if title := _read_section_titles(file, file.stat().st_mtime_ns).get(reference.cell_id):
            text = translate_message_html(
                "question.revisit", lang, lesson=course_files.get_lesson_number(file), title=title
            )
            return SectionLink(text, f"lessons/{lesson_language}/{file.name}#cell-id={reference.cell_id}")
    return None


@lru_cache(maxsize=64)
def _read_section_titles(file: Path, modification_time: int) -> dict[str, str]:
    """Return the lesson's headings by cell id, or {} if `file` is malformed. `modification_time` keys the cache."""
    try:
        return course_files.read_section_titles(file)
    except (LookupError, ValueError):  # A check continues without the link.
        return {}


def render_lesson_link(reason: str, lang: str, course_url: str | None = None) -> Markup:
    """Return the sentence that refers to the lesson's section for the message `reason`, or "" if there is none.

    It is a hyperlink if `course_url`, the relative URL of the directory that holds lessons/, is not None.
    """
    link = find_section_link(reason, lang)
    if link is None:
        return Markup()
    if course_url is None:
        return Markup("<i>{}</i>").format(link.text)
    return Markup('<a href="{}">{}</a>').format(course_url + link.url, link.text)


def find_course_url(lang: str) -> str | None:
    """Return the relative URL, such as "../../", of the nearest directory that holds lessons/`lang`, or None.

    The search covers the working directory, whose URL is "", and MAX_NOTEBOOK_DEPTH levels above it.
    """
    working_directory = Path.cwd()
    for depth, directory in enumerate([working_directory, *working_directory.parents[:MAX_NOTEBOOK_DEPTH]]):
        if (directory / "lessons" / lang).is_dir():
            return "../" * depth
    return None


def _isolate_text(text: str, isolate_mark: str, lang: str) -> str:
    """Return `text` inside the Unicode isolate `isolate_mark` if `lang` is right-to-left, and otherwise unchanged."""
    return f"{isolate_mark}{text}{POP_DIRECTIONAL_ISOLATE}" if get_direction(lang) == "rtl" else text


def _render_variant_message(variant: Variant, local_key: str, lang: str) -> Markup:
    """Return the message `local_key`, such as "a.hint1", of the variant's words.toml, filled with its parameters."""
    return translate_message_html(f"{variant.name}.{local_key}", lang, **variant.formatted_parameters)


def _render_block(template_name: str, lang: str, **values: Any) -> Markup:
    """Render templates/questions/`template_name`.html in a block that has the direction of `lang`."""
    return wrap_directional_block(render_template(f"questions/{template_name}.html", lang=lang, **values), lang)
