"""Precomputes the data with which static/practice.js checks answers without Python.

A round is one variant of a question, with each part's key and its recognized wrong answers.
"""

import hashlib
import json
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from matplotlib.figure import Figure

from svmlab.authoring.site.assets import CONTENT_HASH_LENGTH, render_data_script, write_asset, write_figure
from svmlab.authoring.task_sequence import select_tasks_needing_setting
from svmlab.i18n.language import LANGUAGES
from svmlab.i18n.translation import load_catalog, translate_html
from svmlab.questions import answer_parsing, registry, serialization
from svmlab.questions.answer_parsing import format_value
from svmlab.questions.directories import SourceDirectory
from svmlab.questions.parts import Choice, Numbers
from svmlab.questions.presentation import find_section_link
from svmlab.questions.variant import Variant
from svmlab.rendering.pages import render_template

ROUND_COUNT = 30  # for each question; enough that a student has forgotten the first round when it repeats
SITE_SEED = "site"  # changing it changes the rounds under readers' stored answers
TASK_FIELDS = ("task", "statement", "hints", "solution", "parts")  # those of serialize_task that practice.js reads
INTERFACE_KEY_PREFIXES = ("practice.", "site.")  # of the labels in the catalog
GENERIC_REASON_PREFIXES = ("form.", "status.")  # of the explanations that any part can produce


def list_practice_questions() -> list[int]:
    """Return the numbers of the course's questions that have a paper-and-pencil task."""
    return list(registry.list_paper_tasks())


def generate_round_variant(question_number: int, round_index: int) -> Variant:
    """Return the question's variant for the site's practice round `round_index`. The seed is fixed, by SITE_SEED."""
    return registry.generate_variant(question_number, SITE_SEED, round_index)


def get_rounds_filename(question_number: int, lang: str) -> str:
    """Return the file name of the script that holds the question's precomputed practice variants in `lang`."""
    return f"rounds-{question_number}-{lang}.js"


def write_rounds(site_directory: Path, question_number: int, lang: str) -> None:
    """Write the question's practice script in `lang`, and its figures, to the assets in `site_directory`.

    The script passes ROUND_COUNT rounds to `showPractice`. A round is one variant's paper-and-pencil tasks, with each
    part's correct and recognized wrong answers.
    """

    @cache  # many rounds share a figure
    def render_figure(draw_figure: Callable[[str], Figure]) -> str:
        """Write the figure `draw_figure(lang)` to the site's assets, and return the HTML that shows it."""
        return render_template("site/figure.html", figure=write_figure(site_directory, draw_figure(lang)))

    letters = registry.list_paper_tasks()[question_number]
    rounds = []
    parts = []
    contents = []
    for round_index in range(ROUND_COUNT):
        variant = generate_round_variant(question_number, round_index)
        letters_needing_setting = select_tasks_needing_setting(variant, letters)
        round_tasks = []
        for letter in letters:
            task_data = serialization.serialize_task(variant, letter, lang)
            if letter in letters_needing_setting:
                task_data["statement"] = task_data["setting"] + task_data["statement"]
            if draw_figure := variant.tasks[letter].figure:
                task_data["statement"] += render_figure(draw_figure)
            round_tasks.append({field: task_data[field] for field in TASK_FIELDS})
            parts += task_data["parts"]
        rounds.append(round_tasks)
        contents += [_describe_task(variant, letter) for letter in variant.paper_tasks]
    source = registry.get_registry().get_question(question_number)
    name = _get_storage_name(f"q{question_number}", source, contents)
    data = {"name": name, "rounds": rounds} | _serialize_locale(parts, lang)
    write_asset(site_directory, get_rounds_filename(question_number, lang), render_data_script("showPractice", data))


def serialize_exercise(exercise_name: str, lang: str) -> dict[str, Any]:
    """Return the JSON-compatible data with which `showExercise` in practice.js checks the exercise LESSON.TASK.

    "name" is the key under which the browser stores the reader's work. "task" has the serialized parts; its statement,
    hints and solution are empty, since the lesson shows them. "words" and "separators" are those of `_serialize_locale`
    for `lang`. Raises ValueError if `exercise_name` is unknown, or if the exercise needs code.
    """
    variant, task_name = registry.get_exercise(exercise_name)
    parts = serialization.serialize_parts(variant.tasks[task_name])
    task_data = {"statement": "", "hints": [], "solution": "", "parts": parts}
    source = registry.get_registry().exercise_sources[variant.name]
    name = _get_storage_name(exercise_name, source, [_describe_task(variant, task_name)])
    return {"name": name, "task": task_data} | _serialize_locale(parts, lang)


def _describe_task(variant: Variant, letter: str) -> list[Any]:
    """Return the task's letter, its variant's parameters, its options and its correct answers by part name.

    These are what a reader's stored answer depends on, and they are the same in every language.
    """
    task = variant.tasks[letter]
    keys = {part.name: format_value(part.key) for part in task.parts if isinstance(part, Numbers | Choice)}
    return [letter, variant.formatted_parameters, task.options, keys]


def _get_storage_name(name: str, source: SourceDirectory, contents: list[Any]) -> str:
    """Return the name under which practice.js stores a reader's work on the question or exercise `name`.

    For a built-in `source`, whose variants never change, the result is `name`. An instructor's source may change
    between builds, so its result is NAME@HASH, with a hash of `contents`, which describes its tasks. Answers to another
    version are then not shown or counted.
    """
    if source.directory.is_relative_to(registry.CONTENT_DIRECTORY):
        return name
    content_hash = hashlib.sha256(json.dumps(contents).encode()).hexdigest()
    return f"{name}@{content_hash[:CONTENT_HASH_LENGTH]}"


@lru_cache(maxsize=len(LANGUAGES))
def _serialize_explanations(_registry: registry.QuestionRegistry, lang: str) -> dict[str, dict[str, Any]]:
    """Return `serialize_explanations(lang)`, cached for all exercises. `_registry`, the current one, is a cache key."""
    return serialization.serialize_explanations(lang)


def _serialize_locale(parts: list[dict[str, Any]], lang: str) -> dict[str, Any]:
    """Return the `Locale` of practice.js: a dictionary with "words" and the answer parser's "separators".

    "words" has HTML in `lang` by message key: the interface's labels, and every explanation that the serialized `parts`
    can produce. Each explanation links to the section of the lesson that covers it, if the course has that lesson.
    """
    part_reasons = {wrong_answer["reason"] for part in parts for wrong_answer in part["wrong"]}
    messages = {key: translate_html(key, lang) for key in load_catalog() if key.startswith(INTERFACE_KEY_PREFIXES)}
    for reason, explanation in _serialize_explanations(registry.get_registry(), lang).items():
        if reason not in part_reasons and not reason.startswith(GENERIC_REASON_PREFIXES):
            continue
        lesson_url = None
        if link := find_section_link(reason, lang):
            notebook_url, _, cell_id = link.url.partition("#cell-id=")
            lesson_url = f"{PurePosixPath(notebook_url).stem}.html#{cell_id}"
        messages[reason] = render_template("site/explanation.html", explanation=explanation, lesson_url=lesson_url)
    return {"words": messages, "separators": answer_parsing.SEPARATORS}
