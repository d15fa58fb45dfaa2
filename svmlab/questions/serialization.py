"""Converts a variant's tasks to JSON-compatible data, from which the quizzes and the site's practice are built.

The lists under "wrong" are the ones that the parts use themselves, so code that compares an answer with them gives
the same results as the notebook's check. The site's JavaScript reads these keys.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from svmlab.questions import presentation
from svmlab.questions.messages import (
    get_message_template,
    get_messages,
    get_section_reference,
    list_placeholders,
    translate_message_html,
)
from svmlab.questions.parts import Choice, Numbers, Part
from svmlab.questions.variant import Task, Variant

RESULT_MESSAGE_PREFIXES = ("form.", "seen.", "mistake.", "status.")


def serialize_task(variant: Variant, letter: str, lang: str) -> dict[str, Any]:
    """Return the task `letter` as a JSON-compatible dictionary, with its messages as HTML in `lang`.

    "task" is its name, such as "2a". "statement" is the whole statement, and "text", "table" and "options" are its
    components. "given" has the variant's parameters, "figure" is True if the task has a figure, and "parts" has the
    answer keys from `serialize_parts`. The other keys are "points", "setting", "hints" and "solution". Raise ValueError
    unless the task is one of `variant.paper_tasks`.
    """
    task = variant.tasks[letter]
    return {
        "task": f"{variant.number}{letter}",
        "points": task.points,
        "statement": presentation.render_statement(variant, letter, lang),
        "setting": presentation.render_setting(variant, letter, lang),
        "text": presentation.render_task_text(variant, letter, lang),
        "table": presentation.format_table(task),
        "options": presentation.render_options(variant, letter, lang),
        "given": variant.serialize_parameters(),
        "figure": task.figure is not None,
        "hints": presentation.render_hint_texts(variant, letter, lang),
        "solution": presentation.render_solution(variant, letter, lang),
        "parts": serialize_parts(task),
    }


def serialize_parts(task: Task) -> list[dict[str, Any]]:
    """Return a JSON-compatible dictionary for each part of `task`. Raise ValueError unless `task.is_on_paper`.

    Each has "name", "points", "kind" ("numbers" or "choice"), the right answer as "key", the explained wrong answers as
    "wrong", and the other grading rules of that kind of part.
    """
    return [{"name": part.name, "points": part.points} | _serialize_rules(part) for part in task.parts]


def serialize_explanations(lang: str) -> dict[str, dict[str, Any]]:
    """Return {"html": …, "see": …} for every message that a result can refer to, by its key.

    "html" is the message in `lang` with its placeholders unfilled. "see" describes its lesson section, or is None.
    """
    keys = [key for key in get_messages() if key.startswith(RESULT_MESSAGE_PREFIXES)]
    return {key: _serialize_explanation(key, lang) for key in keys}


def _serialize_rules(part: Part) -> dict[str, Any]:
    """Return the grading rules of a `Numbers` or `Choice` part as JSON-compatible data. Raise ValueError otherwise."""
    if isinstance(part, Numbers):
        return _serialize_numbers(part)
    if isinstance(part, Choice):
        return _serialize_choice(part)
    raise ValueError(f"The part {part.label!r} is a {type(part).__name__}; only Numbers and Choice can be serialized.")


def _serialize_numbers(part: Numbers) -> dict[str, Any]:
    """Return {"kind": "numbers", "shape", "key", "tolerance", "wrong", "rests_on"}, the grading rules of `part`.

    "key" is a flat list. "wrong" has {"value", "tolerance", "reason"} for each of `part.wrong_values`.
    """
    key = np.asarray(part.key, float)
    wrong_values = [
        {"value": wrong_value.value.tolist(), "tolerance": wrong_value.tolerance, "reason": wrong_value.reason}
        for wrong_value in part.wrong_values
    ]
    return {
        "kind": "numbers",
        "shape": list(key.shape),
        "key": key.ravel().tolist(),
        "tolerance": part.effective_tolerance,
        "wrong": wrong_values,
        "rests_on": part.rests_on,
    }


def _serialize_choice(part: Choice) -> dict[str, Any]:
    """Return {"kind": "choice", "options", "ordered", "key", "wrong"}, the grading rules of `part`.

    "wrong" has {"letters", "reason", "values"} for each distinct remark: the wrong answers that get the remark, its
    message key, and the values of its placeholders.
    """
    choices_by_remark = defaultdict(list)
    for letters in part.generate_wrong_choices():
        if remark := part.find_fault(letters, None):
            choices_by_remark[remark.reason, tuple(remark.values.items())].append(letters)
    wrong_groups = [
        {"letters": choices, "reason": reason, "values": dict(values)}
        for (reason, values), choices in choices_by_remark.items()
    ]
    return {
        "kind": "choice",
        "options": part.options,
        "ordered": part.ordered,
        "key": part.normalized_key,
        "wrong": wrong_groups,
    }


def _serialize_explanation(key: str, lang: str) -> dict[str, Any]:
    """Return {"html": …, "see": …}: the message `key` with its {placeholders} unfilled, and its lesson section.

    "see" is {"lesson": name, "cell": cell id, "html": the link's text}. It is None if the message names no section, or
    if the course lacks that section.
    """
    placeholders = {name: f"{{{name}}}" for name in list_placeholders(get_message_template(key, lang))}
    reference = get_section_reference(key)
    link = presentation.find_section_link(key, lang)
    section = None
    if reference and link:
        section = {"lesson": reference.lesson, "cell": reference.cell_id, "html": link.text}
    return {"html": translate_message_html(key, lang, **placeholders), "see": section}
