"""Variants of the paper-and-pencil tasks, from a seed that includes the course's secret."""

from base64 import b64encode
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from svmlab.questions import registry, serialization
from svmlab.questions.figures import render_png
from svmlab.questions.parts import TWO_DECIMALS_TOLERANCE, Choice, Numbers
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant

# The result of `serialize_task`, with "figure_base64", which is a PNG file or "", and "tolerances", which has the
# tolerance as text, by name, of each part that does not take the usual two decimals.
type QuizItem = dict[str, Any]

OPTION_ORDER_SEED = "letters"  # changing it changes every course's quizzes


def generate_quiz_variant(question_number: int, *seed: object) -> Variant:
    """Return the question's variant for `seed`, with the options of its built-in multiple-choice tasks shuffled.

    Only a task whose text is unmodified and whose parts are all unordered choices is shuffled. The order is determined
    by `question_number` and `seed`.
    """
    variant = registry.generate_variant(question_number, *seed)
    rng = RandomGenerator(OPTION_ORDER_SEED, question_number, *seed)
    tasks = {}
    for letter, task in variant.tasks.items():
        shuffled_task = _shuffle_options(task, rng)  # even if unused, so that it changes no later task's order
        tasks[letter] = shuffled_task if task.options and _has_built_in_text(variant, letter) else task
    return replace(variant, tasks=tasks)


def build_quiz_item(variant: Variant, letter: str, lang: str) -> QuizItem:
    """Return task `letter` of `variant` as template data in `lang`, with its figure rendered.

    It is the result of `serialize_task` with two more keys. "figure_base64" is a PNG file, or "" without a figure.
    "tolerances" has, by part name, the text of each tolerance other than TWO_DECIMALS_TOLERANCE.
    """
    task = variant.tasks[letter]
    item = serialization.serialize_task(variant, letter, lang)
    item["figure_base64"] = b64encode(render_png(task.figure, lang)).decode() if task.figure else ""
    item["tolerances"] = {
        part.name: np.format_float_positional(float(part.tolerance), trim="-")
        for part in task.parts
        if isinstance(part, Numbers) and part.tolerance != TWO_DECIMALS_TOLERANCE
    }
    return item


def _has_built_in_text(variant: Variant, letter: str) -> bool:
    """Return True if the statement, solution and options of task `letter` equal the built-in texts.

    Each of the course's languages is compared. The built-in texts never refer to an option by its letter. An
    instructor's text may do so, and shuffling the options would then make that text false.
    """
    course_registry = registry.get_registry()
    for local_key in [f"{letter}.statement", f"{letter}.solution", *variant.tasks[letter].options.values()]:
        key = f"{variant.name}.{local_key}"
        translations = course_registry.messages.get(key, {})
        built_in_translations = _load_built_in_messages().get(key, {})
        for lang in course_registry.material.settings.languages:
            if translations.get(lang) != built_in_translations.get(lang):
                return False
    return True


@cache
def _load_built_in_messages() -> dict[str, Any]:
    """Return the cached messages of the built-in questions, by key and then by language, ignoring the course's."""
    return registry.QuestionRegistry().messages


def _shuffle_options(task: Task, rng: RandomGenerator) -> Task:
    """Return a copy of `task` with its options permuted, and its correct answers and mistakes relabelled to match.

    `task` is returned unchanged unless it has options and all its parts are unordered choices. In the notebooks the
    same few sets of letters are correct for every student, so they could be memorized.
    """
    choices = [part for part in task.parts if isinstance(part, Choice) and not part.ordered]
    if not task.options or len(choices) < len(task.parts):
        return task
    new_by_old = dict(zip(task.options, rng.shuffled(list(task.options)), strict=True))
    old_by_new = {new: old for old, new in new_by_old.items()}

    def map_letters(letters: str, mapping: dict[str, str]) -> str:
        """Return `letters` translated by `mapping`, in alphabetical order."""
        return "".join(sorted(mapping[letter] for letter in letters))

    def relabel_part(part: Choice) -> Choice:
        """Return a copy of `part` whose key and `mistake` function use the options' new letters."""
        return replace(
            part,
            key=map_letters(part.key, new_by_old),
            mistake=lambda answer: part.mistake(map_letters(answer, old_by_new)),
        )

    options = {letter: task.options[old_by_new[letter]] for letter in task.options}
    return replace(task, parts=list(map(relabel_part, choices)), options=options)
