"""Resolves references to lessons, assignments and questions, so that adding or dropping one changes no other source.

    {lesson:slack}                          that lesson's number
    [text](lesson:slack#overlap)            a link to one of its cells, or to its top if #CELL-ID is omitted
    [text](assignment:soft_margin#q2)       the same for an assignment
    {if lesson:slack question:2}…{end}      text for a course that has all of these; {else} may divide it

A link to something that the course has dropped becomes plain text.
"""

import re

from svmlab.authoring.outline import CourseOutline
from svmlab.utils.course_files import get_lesson_number

_LESSON_NUMBER_PATTERN = re.compile(r"\{lesson:(?P<name>[\w-]+)\}")
_LINK_PATTERN = re.compile(
    r"\[(?P<text>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]"  # the text may hold one level of brackets
    r"\((?P<kind>lesson|assignment):(?P<name>[\w-]+)(?:#(?P<cell_id>[\w-]+))?\)"
)
# It matches a conditional that holds no other, so that nested ones are resolved from the inside.
_CONDITIONAL_PATTERN = re.compile(r"\{if (?P<conditions>[^{}]+)\}(?P<body>(?:(?!\{if ).)*?)\{end\}")
_UNMATCHED_CONDITIONAL_PATTERN = re.compile(r"\{if \w+:[^{}]*\}")
_QUESTION_CELL_ID_PATTERN = re.compile(r"q(?P<number>\d+)")


class UnknownReferenceError(ValueError):
    """`reference`, as the source spells it, cannot be resolved."""

    def __init__(self, reference: str, *, problem: str, remedy: str) -> None:
        """Create the error "`problem`; `remedy`." for `reference`, which is the unresolved text in the source."""
        super().__init__(f"{problem}; {remedy}.")
        self.reference = reference
        self.problem = problem
        self.remedy = remedy


def resolve_references(text: str, *, lang: str, outline: CourseOutline, is_lesson: bool) -> str:
    """Return the Markdown `text` with its conditionals, lesson numbers and links resolved for `outline` and `lang`.

    `{if …}…{end}` becomes the branch that applies, `{lesson:NAME}` a number, and a `lesson:` or `assignment:` link
    target a relative URL. A link to something that the course has dropped becomes plain text.

    `is_lesson` says that `text` belongs to a lesson, which is in the same directory as the other lessons. Every
    notebook is two directories below the course's root. Raises UnknownReferenceError for a name not in `outline`, or
    for an `{if …}` without `{end}`.
    """

    def format_lesson_number(match: re.Match[str]) -> str:
        """Return the number of the lesson that `match` names, even a dropped one, or raise UnknownReferenceError."""
        name = match["name"]
        sources = outline.lessons if is_in_course(outline, "lesson", name) else outline.dropped_lessons
        return str(get_lesson_number(sources[name]))

    def format_link(match: re.Match[str]) -> str:
        """Return the matched link with a relative URL, or only its text if the course lacks its target."""
        name = match["name"]
        if not is_in_course(outline, match["kind"], name):
            return match["text"]
        if match["kind"] == "assignment":
            question_match = _QUESTION_CELL_ID_PATTERN.match(match["cell_id"] or "")
            if question_match and int(question_match["number"]) not in outline.assignments[name]:
                return match["text"]
            url = f"../../exercises/{name}_{lang}/questions.ipynb"
        else:
            directory = "" if is_lesson else f"../../lessons/{lang}/"
            url = f"{directory}{outline.lessons[name].stem}.ipynb"
        if match["cell_id"]:
            url += f"#cell-id={match['cell_id']}"
        return f"[{match['text']}]({url})"

    text = _resolve_conditionals(text, outline)
    text = _LESSON_NUMBER_PATTERN.sub(format_lesson_number, text)
    return _LINK_PATTERN.sub(format_link, text)


def is_in_course(outline: CourseOutline, kind: str, name: str) -> bool:
    """Return True if the course has `name`, and False if it has dropped it.

    `kind` is "lesson", "assignment" or "question", whose `name` is its number. Raises UnknownReferenceError for another
    `kind`, or if no such source exists.
    """
    is_included_by_kind = {
        "lesson": dict.fromkeys(outline.lessons, True) | dict.fromkeys(outline.dropped_lessons, False),
        "assignment": {assignment: bool(numbers) for assignment, numbers in outline.assignments.items()},
        "question": {str(number): number in outline.question_numbers for number in outline.questions},
    }
    reference = f"{kind}:{name}"
    if kind not in is_included_by_kind:
        remedy = "write lesson:NAME, assignment:NAME or question:NUMBER"
        raise UnknownReferenceError(kind, problem=f"'{kind}' is not a condition", remedy=remedy)
    is_included = is_included_by_kind[kind]
    if name not in is_included:
        remedy = f"choose from {', '.join(is_included)}"
        raise UnknownReferenceError(reference, problem=f"there is no {kind} '{name}'", remedy=remedy)
    return is_included[name]


def _resolve_conditionals(text: str, outline: CourseOutline) -> str:
    """Return `text` with each {if …}…{end} replaced by the branch that applies to `outline`.

    The first branch applies if the course has every listed KIND:NAME; otherwise the one after {else}, or no text.
    Raises UnknownReferenceError for an unknown condition, or if {end} is not on the same line.
    """

    def select_branch(match: re.Match[str]) -> str:
        """Return the body before {else} if every matched condition holds, and otherwise the body after it, or ""."""
        conditions = [condition.partition(":") for condition in match["conditions"].split()]
        results = [is_in_course(outline, kind, name) for kind, _, name in conditions]
        true_branch, _, false_branch = match["body"].partition("{else}")
        return true_branch if all(results) else false_branch

    while _CONDITIONAL_PATTERN.search(text):
        text = _CONDITIONAL_PATTERN.sub(select_branch, text)
    if unmatched := _UNMATCHED_CONDITIONAL_PATTERN.search(text):
        raise UnknownReferenceError(
            unmatched[0], problem=f"{unmatched[0]} has no {{end}}", remedy="add one on its line"
        )
    return text
