"""`svmlab.question` and `svmlab.exercise`: the objects with which a notebook shows tasks and checks answers."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from IPython import get_ipython
from IPython.core.interactiveshell import ExecutionResult
from IPython.display import DisplayHandle, display

from svmlab.i18n.translation import translate, translate_html, wrap_directional_block
from svmlab.questions import presentation, registry
from svmlab.questions.answer_extraction import build_arguments, extract_answer
from svmlab.questions.availability import check_question_available
from svmlab.questions.parameters import QuestionParameters
from svmlab.questions.parts import Part, Remark, resolve_dependent_results
from svmlab.questions.results import PartResult, PartStatus
from svmlab.questions.stale_variables import get_tracker
from svmlab.questions.student_ids import normalize_student_id
from svmlab.questions.variant import Task
from svmlab.utils.code_analysis import find_non_ascii_digit

ASCII_PUNCTUATION = {"٫": ".", "،": ",", "−": "-", "–": "-", "«": '"', "»": '"', "“": '"', "”": '"'}

type MimeBundle = dict[str, str]


def question(
    number: int,
    student_id: str,
    lang: str | None = None,
    *,
    points: dict[str, float] | None = None,
    version: str = "",
    stamp: str = "",
) -> "NotebookQuestion":
    """Return a student's variant of a question.

    Parameters
    ----------
    number : int
        The question's number.
    student_id : str
        Selects the variant. Case and whitespace are ignored. If it is empty, the object has no parameters, and
        `show` and `check` ask for the id.
    lang : {"en", "fa"}, optional
        The language of the messages. The default is the one that `use_language` selected or, if the course lacks
        that language, the first of the course's languages.
    points : dict, optional
        The points to show, by task letter, where they differ from the question's own. They change no grade.
    version : str, optional
        Identifies the course's own code and wording of the question. It is empty for a built-in question.
    stamp : str, optional
        Tells the grader which release of the assignment this is. `svmlab assign` writes these three keywords.

    Returns
    -------
    NotebookQuestion
        It has the variant's parameters as attributes, and the methods `show`, `hint`, `check` and `inputs`.

    Raises
    ------
    ValueError
        If `number` or `lang` is unknown, or if the loaded question is not the `version` that was released.
    """
    course_registry = registry.get_registry()
    lang = course_registry.resolve_course_language(lang)
    is_released = bool(stamp or version)
    check_question_available(number, lang, version=version if is_released else None)
    if is_released or points is not None:
        course_registry.set_notebook_points(number, points or {})
    _register_cell_callbacks()
    caller_globals = sys._getframe(1).f_globals
    return NotebookQuestion(
        number=number,
        student_id=normalize_student_id(student_id),
        lang=lang,
        uses_global_id=caller_globals.get("student_id") is student_id,
    )


def exercise(name: str, lang: str | None = None) -> "Exercise":
    """Return one of the lessons' exercises.

    Parameters
    ----------
    name : str
        The exercise's name, in the form LESSON.TASK.
    lang : {"en", "fa"}, optional
        The language of the messages. The default is the one that `use_language` selected.

    Returns
    -------
    Exercise
        Its method `check` grades the answer in the notebook's variables.

    Raises
    ------
    ValueError
        If `name` or `lang` is unknown.
    """
    _register_cell_callbacks()
    return Exercise(name, registry.get_registry().resolve_course_language(lang))


class NotebookQuestion(QuestionParameters):
    """A student's variant of a question. Its attributes are the variant's parameters, as floats and arrays.

    The methods take a task's `letter`, such as "a" or "2a", and raise ValueError if the question has no such task.
    """

    def __init__(self, *, number: int, student_id: str, lang: str, uses_global_id: bool) -> None:
        """Generate the student's variant, and set its parameters as attributes unless `student_id` is empty.

        `uses_global_id` says that `student_id` came from the notebook's variable, which must then not change.
        """
        self._variant = registry.generate_student_variant(number, student_id)
        self._student_id = student_id
        self._lang = lang
        self._uses_global_id = uses_global_id
        self._hint_counts: Counter[str] = Counter()
        super().__init__(self._variant.serialize_parameters() if student_id else {})

    def show(self, letter: str) -> None:
        """Display the statement of the task `letter` and any figure. If the student id is empty, ask for it."""
        letter = self._parse_task_letter(letter)
        if not self._student_id:
            _display_message("question.no_id", self._lang)
            return
        html = presentation.render_statement(self._variant, letter, self._lang, in_notebook=True)
        display(_create_bundle(html, f"{self._variant.number}{letter}"), raw=True)
        if figure := self._variant.tasks[letter].figure:
            display(figure(self._lang))

    def hint(self, letter: str = "a") -> None:
        """Display the hints for the task `letter`: one more on each call."""
        letter = self._parse_task_letter(letter)
        self._hint_counts[letter] += 1
        html = presentation.render_hints(self._variant, letter, self._hint_counts[letter], self._lang)
        display(_create_bundle(html, "hint"), raw=True)

    def check(self, letter: str) -> float | None:
        """Grade the task `letter` from the caller's global variables, and display each part's result.

        Return the score under nbgrader's own autograder, which reads a cell's last value, and otherwise None. Under
        nbgrader's Validate, also write the results to stderr unless every part is right. For a written task, only
        display a notice and return None.

        A notice replaces the displayed results when a cell that assigned an answer runs again. Raise ValueError if the
        question has no such task.
        """
        task = self._variant.tasks[self._parse_task_letter(letter)]
        if task.is_written:
            _display_message("question.written", self._lang)
            return None
        results = self._grade_student_task(task, namespace=sys._getframe(1).f_globals)
        html = presentation.render_results_html(results, self._lang, presentation.find_course_url(self._lang))
        text = presentation.render_results_text(results, self._lang)
        if handle := display(_create_bundle(html, text), raw=True, display_id=True):
            _invalidate_on_change(handle, task.parts, self._lang)
        nbgrader_mode = os.environ.get("NBGRADER_EXECUTION")
        if nbgrader_mode == "validate" and any(result.status is not PartStatus.RIGHT for result in results):
            print(text, file=sys.stderr)  # nbgrader's Validate fails a cell that writes to stderr.
        score = min(sum(result.score for result in results), task.points)  # Rescaled parts have rounding errors.
        return score if nbgrader_mode == "autograde" else None

    def inputs(self, label: str, k: int) -> list[Any]:
        """Return the positional arguments with which `check` calls a student's function in the public case `k`.

        `k` counts from 0. `label` is the part's name as the results show it, such as "smo_step: η > 0". Raise KeyError
        for an unknown `label`, and IndexError if the part has no such case or is not a function.
        """
        parts = {part.label: part for task in self._variant.tasks.values() for part in task.parts}
        cases = parts[label].generate_calls(None) or []
        return list(build_arguments(cases[k]).values())

    def _grade_student_task(self, task: Task, namespace: dict[str, Any]) -> list[PartResult]:
        """Return a result for each part of `task`, graded from the notebook's variables in `namespace`.

        Every part is unanswered if the student id is empty, in which case a request for the id is also displayed. The
        same results, with an explanation, are returned if the id came from the variable `student_id` and that variable
        has changed.
        """
        if not self._student_id:
            _display_message("question.no_id", self._lang)
            return [part.create_result(PartStatus.UNANSWERED) for part in task.parts]
        current_id = namespace.get("student_id", self._student_id)
        if self._uses_global_id and normalize_student_id(current_id) != self._student_id:
            return [part.create_result(PartStatus.UNANSWERED, Remark("form.other_id")) for part in task.parts]
        return _grade_task(task, namespace)

    def _parse_task_letter(self, task_name: str) -> str:
        """Return "a" for "a", "A" or, in question 2, "2a". Raise ValueError if the question has no such task."""
        number = self._variant.number
        letter = str(task_name).lower().removeprefix(str(number))
        if letter not in self._variant.tasks:
            raise ValueError(f"Question {number} has the tasks {', '.join(self._variant.tasks)}, not {task_name!r}.")
        return letter


class Exercise:
    """An ungraded task in a lesson, with the same values for every student."""

    def __init__(self, name: str, lang: str) -> None:
        """Look up the exercise `name`, in the form LESSON.TASK. Raise ValueError if there is none."""
        self._name = name
        self._lang = lang
        self._variant, self._task_name = registry.get_exercise(name)

    def check(self) -> None:
        """Grade the caller's global variables, and display the result above the collapsed hints and solution."""
        results = _grade_task(self._variant.tasks[self._task_name], namespace=sys._getframe(1).f_globals)
        course_url = presentation.find_course_url(self._lang)
        html = presentation.render_results_html(results, self._lang, course_url, show_points=False)
        html += presentation.render_exercise_help(self._variant, self._task_name, self._lang)
        text = presentation.render_results_text(results, self._lang, show_points=False)
        display(_create_bundle(html, text), raw=True, metadata={"svmlab": {"exercise": self._name}})


def _grade_task(task: Task, namespace: dict[str, Any]) -> list[PartResult]:
    """Return each part's result for the answers in `namespace`, after `resolve_dependent_results`.

    Functions are graded on the public cases only.
    """
    results = [_grade_part(part, namespace) for part in task.parts]
    return resolve_dependent_results(task.parts, results)


def _grade_part(part: Part, namespace: dict[str, Any]) -> PartResult:
    """Grade the answer in `namespace` on the public cases.

    A stale variable counts as unanswered: one that kept an old value because its cell failed or no longer assigns it.
    """
    shell = get_ipython()
    if shell and shell.user_ns is namespace and (reason := get_tracker(shell).find_stale_reason(part.name)):
        return part.create_result(PartStatus.UNANSWERED, Remark(reason.value))
    answer = extract_answer(namespace, part.name, part.generate_calls(None))
    return part.grade_answer(answer, None)


def _invalidate_on_change(handle: DisplayHandle, parts: Sequence[Part], lang: str) -> None:
    """Replace the output `handle` with a notice when a cell that assigns the answer to one of `parts` runs again."""
    if shell := get_ipython():
        notice = _create_message_bundle("question.outdated", lang)
        names = [part.name for part in parts]
        get_tracker(shell).add_change_listener(names, lambda: handle.update(notice, raw=True))


def _register_cell_callbacks() -> None:
    """Register the IPython callbacks that explain syntax errors from Persian characters and track stale variables.

    Do nothing outside IPython, or if they are already registered.
    """
    shell = get_ipython()
    if shell and _explain_syntax_error not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _explain_syntax_error)
        get_tracker(shell)


def _explain_syntax_error(result: ExecutionResult | None) -> None:
    """If the cell's syntax error is on a line with a Persian digit or punctuation, display its ASCII equivalent."""
    error = getattr(result, "error_before_exec", None)
    if not isinstance(error, SyntaxError) or not error.text:
        return
    if digit := find_non_ascii_digit(error.text):
        _display_message("form.digit", lang=None, digit=digit, plain=int(digit))
    elif character := next(filter(ASCII_PUNCTUATION.get, error.text), None):
        _display_message("form.mark", lang=None, mark=character, plain=ASCII_PUNCTUATION[character])


def _display_message(key: str, lang: str | None, **values: Any) -> None:
    """Display the catalog's message `key` in the notebook, in `lang`, with `values` in its placeholders."""
    display(_create_message_bundle(key, lang, **values), raw=True)


def _create_message_bundle(key: str, lang: str | None, **values: Any) -> MimeBundle:
    """Return {"text/html": …, "text/plain": …} with the catalog's message `key` in `lang`, filled with `values`."""
    html = wrap_directional_block(translate_html(key, lang, **values), lang)
    return _create_bundle(html, translate(key, lang, **values))


def _create_bundle(html: str, text: str) -> MimeBundle:
    """Return the MIME bundle for IPython's `display(…, raw=True)`, with `text` as the alternative to `html`."""
    return {"text/html": str(html), "text/plain": text}
