"""`svmlab.practice`: a widget that shows random variants of a question and checks typed answers."""

import secrets
from collections.abc import Callable

import ipywidgets as widgets

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import translate, translate_html, wrap_directional_block
from svmlab.questions import presentation, registry
from svmlab.questions.availability import check_question_available
from svmlab.questions.figures import render_png
from svmlab.questions.parts import resolve_dependent_results
from svmlab.questions.variant import Variant
from svmlab.visualization.static_fallback import StaticFallback

PRACTICE_SEED = "practice"
RTL_LABEL_PADDING = "\u00a0\u00a0"  # A label has a margin only on its right.


def practice(question: int, lang: str | None = None) -> "Practice":
    """Return a widget for practicing a question on random variants.

    Parameters
    ----------
    question : int
        The question's number. The widget has those of its tasks that the course sets and that need no code. If
        the course has dropped them all, it says so.
    lang : {"en", "fa"}, optional
        The language of the messages. The default is the one that `use_language` selected.

    Returns
    -------
    Practice
        The widget, with buttons for a check, a hint, the worked solution and a new variant.

    Raises
    ------
    ValueError
        If `question` or `lang` is unknown, or if every task of the question needs code.
    """
    lang = registry.get_registry().resolve_course_language(lang)
    check_question_available(question, lang)
    return Practice(question, lang)


class Practice(StaticFallback, widgets.VBox):
    """The widget that `practice` returns.

    Attributes
    ----------
    number : int
        The question's number.
    variant : Variant
        The variant that is shown.
    fields : dict
        The text box of each part, by the part's name.
    results : dict
        The widget that shows each task's results, by the task's letter.
    """

    def __init__(self, number: int, lang: str) -> None:
        """Build the widget with a random variant of question `number`. Raise ValueError if every task needs code."""
        super().__init__()
        self.number = number
        self.lang = lang
        self.show_new_variant()

    def show_new_variant(self) -> None:
        """Replace the tasks, and any answers, with those of a new random variant.

        Only the course's tasks that need no code are shown, or a notice if it has dropped them all. Raise ValueError if
        every task of the question needs code.
        """
        self.variant = registry.generate_variant(self.number, PRACTICE_SEED, secrets.token_hex(8))
        if not self.variant.paper_tasks:
            raise ValueError(f"Question {self.number} has no task to practise on paper.")
        letters = [
            letter for letter in self.variant.paper_tasks if registry.get_registry().has_task(self.number, letter)
        ]
        forms = [_TaskForm(self.variant, letter, self.lang) for letter in letters]
        self.fields = {name: field for form in forms for name, field in form.fields.items()}
        self.results = {form.letter: form.results_widget for form in forms}
        if not forms:
            notice = translate_html("practice.dropped", self.lang, number=self.number)
            self.children = [widgets.HTML(wrap_directional_block(notice, self.lang))]
            return
        new_variant_button = _create_button("practice.again", self.show_new_variant, self.lang)
        new_variant_button.button_style = "primary"
        task_boxes = [form.create_box() for form in forms]
        self.children = [*task_boxes, _create_row([new_variant_button], self.lang)]


class _TaskForm:
    """The widgets and the state of one task."""

    def __init__(self, variant: Variant, letter: str, lang: str) -> None:
        """Create the widgets for the task `letter`: a text field for each part, the results and the help.

        Editing a field hides its part's result.
        """
        self.variant = variant
        self.letter = letter
        self.lang = lang
        self.task = variant.tasks[letter]
        self.course_url = presentation.find_course_url(lang)
        # JupyterLab opens a link in an Output within the page, but reloads the page for a link in an HTML widget.
        # With no lessons to link to, as on Colab, the simpler HTML widget is enough.
        self.results_widget = widgets.HTML() if self.course_url is None else widgets.Output()
        self.help_widget = widgets.HTML()
        self.hint_count = 0
        self.checked_answers: dict[str, str] = {}  # each field's text when Check was last pressed
        self.fields = {part.name: _create_field(part.name, lang) for part in self.task.parts}
        for field in self.fields.values():
            field.observe(lambda _: self.update_results(), "value")

    def create_box(self) -> widgets.VBox:
        """Return the statement, figure, fields, buttons, results and help in one column."""
        children = [widgets.HTML(presentation.render_statement(self.variant, self.letter, self.lang))]
        if self.task.figure:
            layout = {"max_width": "min(760px, 98%)", "align_self": "center"}
            children.append(widgets.Image(value=render_png(self.task.figure, self.lang), layout=layout))
        buttons = [
            _create_button("practice.check", self.check_answers, self.lang),
            _create_button("practice.hint", self.show_next_hint, self.lang),
            _create_button("practice.solution", self.show_solution, self.lang),
        ]
        children.append(_create_row(list(self.fields.values()), self.lang))
        children.append(_create_row(buttons, self.lang))
        children += [self.results_widget, self.help_widget]
        return widgets.VBox(children, layout={"margin": "0 0 18px 0"})

    def check_answers(self) -> None:
        """Save each field's text in `checked_answers`, then grade it and show the results."""
        self.checked_answers = {name: field.value for name, field in self.fields.items()}
        self.update_results()

    def update_results(self) -> None:
        """Grade the parts whose text field is unchanged since Check was pressed, and show them in `results_widget`.

        The widget's previous content is replaced, so the result of an edited field disappears.
        """
        answers = self.checked_answers
        parts = [part for part in self.task.parts if answers.get(part.name) == self.fields[part.name].value]
        results = [part.grade_answer({"value": answers[part.name]}, None) for part in parts]
        results = resolve_dependent_results(parts, results)
        html = ""
        if results:
            html = str(
                presentation.render_results_html(results, self.lang, self.course_url, task_points=self.task.points)
            )
        if self.course_url is None:
            self.results_widget.value = html
        else:
            output = {"output_type": "display_data", "data": {"text/html": html}, "metadata": {}}
            self.results_widget.outputs = (output,)

    def show_next_hint(self) -> None:
        """Increment `hint_count`, and show that many hints in the help widget, replacing its content."""
        self.hint_count += 1
        self.help_widget.value = presentation.render_hints(self.variant, self.letter, self.hint_count, self.lang)

    def show_solution(self) -> None:
        """Show the worked solution in the help widget, replacing any hints."""
        self.help_widget.value = presentation.render_solution(self.variant, self.letter, self.lang)


def _create_button(message_key: str, on_click: Callable[[], None], lang: str) -> widgets.Button:
    """Return a button that is labelled with the catalog's message `message_key`, and calls `on_click()`."""
    button = widgets.Button(description=translate(message_key, lang))
    button.on_click(lambda _: on_click())
    return button


def _create_field(name: str, lang: str) -> widgets.Text:
    """Return a text box whose label, `name`, precedes it in the direction of `lang`."""
    label = RTL_LABEL_PADDING + name if get_direction(lang) == "rtl" else name
    layout = {"flex_flow": _get_flex_direction(lang), "margin": "2px 12px"}
    return widgets.Text(description=label, style={"description_width": "initial"}, layout=layout)


def _create_row(children: list[widgets.Widget], lang: str) -> widgets.Box:
    """Return a box that lays out `children` in a wrapping row, in the writing direction of `lang`."""
    return widgets.Box(children, layout={"flex_flow": f"{_get_flex_direction(lang)} wrap"})


def _get_flex_direction(lang: str) -> str:
    """Return the CSS flex direction: "row-reverse" if `lang` is right-to-left, and otherwise "row"."""
    return "row-reverse" if get_direction(lang) == "rtl" else "row"
