"""Renders a part of a task as the boxes of a Moodle cloze question, such as {2:NUMERICAL:=0.75:0.005~1.5:0.005#Why}.

The grammar is that of Moodle's question/type/multianswer/questiontype.php. Of a box's answers, the first that matches
applies. Moodle grades each box alone, so one entry of a list cannot identify a mistake: its feedback only lists the
mistakes that produce that entry.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from svmlab.authoring.quiz.weights import Weighting, compute_weighting
from svmlab.questions import presentation
from svmlab.questions.messages import translate_message_html
from svmlab.questions.registry import QuestionRegistry, get_registry
from svmlab.rendering.pages import render_template

type Part = dict[str, Any]  # an item of the result of `serialize_parts`
type Mistake = tuple[str, Sequence[Any]]  # a message key, and the entries that the mistake produces

GUESSABLE_VALUES = (-1, 0, 1)  # such an entry of a list has the minimum weight, so guessing earns almost nothing
MAX_MENU_LENGTH = 40  # beyond this, a sequence of letters gets one menu for each position
EMPTY_LIST_ANSWER = 999  # what a student types for an empty list, which a numerical box cannot take
MISTAKE_PREFIX = "mistake."

# Moodle decodes a feedback's entities once, after it has split the box at these characters.
ESCAPE_TABLE = str.maketrans({"&": "&amp;"} | {char: f"&#{ord(char)};" for char in "~}\\"})


def compute_box_weights(parts: list[Part]) -> Weighting:
    """Return the integer Moodle weight of each input box of a task's serialized `parts`, and the weights' unit."""
    return compute_weighting([part["points"] for part in parts], [_flag_guessable_boxes(part) for part in parts])


def render_boxes(part: Part, lang: str, weights: list[int]) -> list[Markup]:
    """Return the Moodle cloze markup of each input box of the serialized `part`, with feedback in `lang`.

    `weights` has one entry for each box. A numeric part has a box for each entry of its correct answer. A choice has
    one menu or, if it is ordered and has too many possible answers, one for each position.
    """
    if part["kind"] == "numbers":
        return _render_number_boxes(part, lang, weights)
    if _needs_menu_per_position(part):
        return _render_position_menus(part, lang, weights)
    return [_render_single_menu(part, lang, weights[0])]


def has_empty_answer(part: Part) -> bool:
    """Return True if `part` is numeric, and its correct answer or a recognized wrong answer is the empty list."""
    if part["kind"] != "numbers":
        return False
    return not part["key"] or any(not wrong["value"] for wrong in part["wrong"])


def _needs_menu_per_position(part: Part) -> bool:
    """Return True if the choice `part` is a sequence with too many possible answers for one menu."""
    return part["ordered"] and len(part["options"]) ** len(part["key"]) > MAX_MENU_LENGTH


def _flag_guessable_boxes(part: Part) -> list[bool]:
    """Return one flag for each box of `part`, which is True if its answer is in GUESSABLE_VALUES."""
    if part["kind"] == "numbers":
        return [value in GUESSABLE_VALUES for value in _get_box_keys(part)]
    if _needs_menu_per_position(part):
        return [False for _ in part["key"]]
    return [False]


def _get_box_keys(part: Part) -> list[float]:
    """Return the correct entry of each box of the numeric `part`, or [EMPTY_LIST_ANSWER] if its answer is empty."""
    return part["key"] or [EMPTY_LIST_ANSWER]


def _render_number_boxes(part: Part, lang: str, weights: list[int]) -> list[Markup]:
    """Return a NUMERICAL cloze box for each entry of the correct answer, with feedback for recognized wrong values.

    `weights` has one entry for each box. A wrong answer whose length differs from the correct one's is ignored.
    """
    key = _get_box_keys(part)
    tolerance = part["tolerance"]
    wrong_answers = [wrong | {"value": wrong["value"] or [EMPTY_LIST_ANSWER] * len(key)} for wrong in part["wrong"]]
    wrong_answers = [wrong for wrong in wrong_answers if len(wrong["value"]) == len(key)]
    mistakes = [(wrong["reason"], wrong["value"]) for wrong in wrong_answers if _is_mistake(wrong)]
    find_causes = _build_cause_finder(mistakes, key, lambda left, right: abs(left - right) <= 2 * tolerance)

    boxes = []
    for index, weight in enumerate(weights):
        correct_answer = _format_number(key[index], tolerance)
        feedback_by_answer = {correct_answer: ""}
        for wrong in wrong_answers:
            value = wrong["value"][index]
            if len(key) > 1 and _is_mistake(wrong):
                feedback = _render_possible_causes(find_causes(index, value), lang)
            else:
                feedback = _render_explanation(wrong["reason"], lang)
            feedback_by_answer.setdefault(_format_number(value, wrong["tolerance"]), feedback)
        boxes.append(render_box("NUMERICAL", feedback_by_answer.items(), weight=weight, correct_answer=correct_answer))
    return boxes


def _format_number(value: float, tolerance: float) -> str:
    """Return a numerical answer in Moodle's form VALUE:TOLERANCE."""
    return f"{value + 0:.10g}:{tolerance:.10g}"  # adding 0 turns -0.0 into 0.0


def _is_mistake(wrong_answer: dict[str, Any]) -> bool:
    """Return True if the reason of `wrong_answer` names a mistake, as opposed to describing the answer."""
    return wrong_answer["reason"].startswith(MISTAKE_PREFIX)


def _render_single_menu(part: Part, lang: str, weight: int) -> Markup:
    """Return one MULTICHOICE cloze box with the correct answer of `part`, and every wrong one with its feedback.

    If the correct answer is an ordering of all the options, the menu offers only permutations of them.
    """
    is_permutation = part["ordered"] and sorted(part["key"]) == sorted(part["options"])
    feedback_by_answer = {part["key"]: ""}
    for wrong in part["wrong"]:
        for letters in wrong["letters"]:
            if not is_permutation or sorted(letters) == sorted(part["options"]):
                feedback_by_answer[letters] = _render_explanation(wrong["reason"], lang, **wrong["values"])
    answers = sorted(feedback_by_answer.items(), key=lambda answer: (len(answer[0]), answer[0]))
    return render_box("MULTICHOICE", answers, weight=weight, correct_answer=part["key"])


def _render_position_menus(part: Part, lang: str, weights: list[int]) -> list[Markup]:
    """Return a menu for each position of an ordered choice. An option's feedback lists the mistakes that yield it."""
    key = part["key"]
    mistakes: list[Mistake] = []
    for wrong in filter(_is_mistake, part["wrong"]):
        mistakes += [(wrong["reason"], letters) for letters in _select_nearest(wrong["letters"], key)]
    find_causes = _build_cause_finder(mistakes, key, operator.eq)

    boxes = []
    for index, weight in enumerate(weights):
        answers = [(option, _render_possible_causes(find_causes(index, option), lang)) for option in part["options"]]
        boxes.append(render_box("MULTICHOICE", answers, weight=weight, correct_answer=key[index]))
    return boxes


def _select_nearest(sequences: list[str], key: str) -> list[str]:
    """Return those of `sequences` that have the least Hamming distance from `key`, the correct sequence of letters.

    They are taken to be the results of one mistake alone.
    """
    distances = {letters: sum(map(operator.ne, letters, key)) for letters in sequences}
    return [letters for letters in sequences if distances[letters] == min(distances.values())]


def _build_cause_finder(
    mistakes: list[Mistake], key: Sequence[Any], is_equal: Callable[[Any, Any], bool]
) -> Callable[[int, Any], tuple[str, ...]]:
    """Return a function from a box's index and value to the message keys of the mistakes that its feedback mentions.

    Each of `mistakes` is a message key and the entries that the mistake produces. `key` has the correct entries, and
    `is_equal` compares two entries. The function returns () for a correct value. If several mistakes produce the value,
    such as 0, it returns only the ambiguous ones: those that are not the only cause of their entry in any box.
    """

    def filter_causes(index: int, value: Any, candidates: list[Mistake]) -> tuple[str, ...]:
        """Return the distinct message keys of the `candidates` that put the wrong `value` in box `index`."""
        if is_equal(key[index], value):
            return ()
        return tuple(dict.fromkeys(reason for reason, values in candidates if is_equal(values[index], value)))

    ambiguous_mistakes = [
        (reason, values)
        for reason, values in mistakes
        if not any(filter_causes(index, value, mistakes) == (reason,) for index, value in enumerate(values))
    ]

    def find_causes(index: int, value: Any) -> tuple[str, ...]:
        """Return a tuple of the message keys of the mistakes that put the wrong `value` in box `index`.

        If there are several, only those in `ambiguous_mistakes` are returned. A correct `value` gives ().
        """
        causes = filter_causes(index, value, mistakes)
        return causes if len(causes) == 1 else filter_causes(index, value, ambiguous_mistakes)

    return find_causes


def render_box(box_type: str, answers: Iterable[tuple[str, str]], *, weight: int, correct_answer: str) -> Markup:
    """Return one Moodle cloze box, {WEIGHT:BOX_TYPE:=ANSWER#FEEDBACK~ANSWER#FEEDBACK…}.

    `answers` has pairs of an answer and its feedback as HTML, which is "" for none. The answer that equals
    `correct_answer` gets the "=".
    """
    alternatives = []
    for answer, feedback in answers:
        prefix = "=" if answer == correct_answer else ""
        suffix = f"#{str(feedback).translate(ESCAPE_TABLE)}" if feedback else ""
        alternatives.append(prefix + answer + suffix)
    return Markup(f"{{{weight}:{box_type}:{'~'.join(alternatives)}}}")


def _render_explanation(reason: str, lang: str, **values: Any) -> Markup:
    """Return the HTML feedback with the message whose key is `reason`, and a reference to its lesson, in `lang`.

    `values` fills the message's placeholders.
    """
    return _render_feedback(get_registry(), (reason,), lang, heading="", values=tuple(values.items()))


def _render_possible_causes(reasons: tuple[str, ...], lang: str) -> Markup:
    """Return feedback that lists the messages `reasons` as possible causes, or no feedback if there are none."""
    if not reasons:
        return Markup()
    heading = "quiz.one_cause" if len(reasons) == 1 else "quiz.causes"
    return _render_feedback(get_registry(), reasons, lang, heading=heading, values=())


@lru_cache(maxsize=2048)
def _render_feedback(
    _registry: QuestionRegistry,
    reasons: tuple[str, ...],
    lang: str,
    *,
    heading: str,
    values: tuple[tuple[str, Any], ...],
) -> Markup:
    """Return cached HTML in `lang` with a heading and a message for each of `reasons`, with a reference to its lesson.

    `heading` and `reasons` are message keys, and `heading` is "" for none. `values` has pairs of a placeholder's name
    and its value. `_registry` is the current registry. It only keys the cache, since each course has its own messages
    and lessons.
    """
    explanations = [
        (translate_message_html(reason, lang, **dict(values)), presentation.render_lesson_link(reason, lang))
        for reason in reasons
    ]
    return render_template("quiz/feedback.html", lang=lang, heading=heading, reasons=explanations)
