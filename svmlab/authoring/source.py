"""Parses a text source, which holds each Markdown cell in every language and each code cell once.

    ::: text CELL-ID        Markdown in English, one paragraph to a line
    ::: fa                  the same cell in Persian
    ::: code CELL-ID        Python; `locked`, `answer`, `points=N` or `notebook-only` may follow
    ::: include NAME        the cells of cells/NAME.md, which many notebooks share

A course in one language needs only that language's text, which may directly follow `::: text`.

In Markdown, a line `?? summary :: body` is a collapsed <details> element, and a line that starts with `@notebook ` or
`@site ` appears only in that edition. `{lang}` stands for the notebook's language. links.py describes references to
lessons.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from svmlab.i18n.language import LANGUAGES
from svmlab.material.errors import SourceError
from svmlab.material.source_files import read_source_text

PRIMARY_LANGUAGE = "en"  # of the text under `::: text`, with which each translation is compared
SHARED_CELLS_DIRECTORY = Path(__file__).with_name("cells")
FORMULA_PATTERN = re.compile(r"\$\$.+?\$\$|\$[^$\n]+\$", re.DOTALL)
_DIRECTIVE_PATTERN = re.compile(r"^:::(.*)$", re.MULTILINE)
_CELL_ID_PATTERN = re.compile(r"[a-zA-Z0-9_-]{1,64}")  # as nbformat requires
_POINTS_OPTION_PATTERN = re.compile(r"points=(?P<points>[0-9]+(?:\.[0-9]+)?)")
_LINK_TARGET_PATTERN = re.compile(r"\]\(([^)]+)\)")
_LINE_MARKER_PATTERN = re.compile(r"^(?:@\w+ )?(?:#+|- |\d+\. |\?\?|\||\$\$)?")
_ARABIC_YEH_OR_KAF_PATTERN = re.compile("[يك]")
_DIRECTIVE_REMEDY = "write '::: text ID', '::: code ID', '::: fa' after a text cell, or '::: include install'"


class CellKind(StrEnum):
    TEXT = "text"
    CODE = "code"


class CellOption(StrEnum):
    """The word that may follow a code cell's id."""

    LOCKED = "locked"  # students cannot edit the cell
    ANSWER = "answer"  # nbgrader removes its solution from the students' version
    POINTS = "points"  # a locked cell that nbgrader grades
    NOTEBOOK_ONLY = "notebook-only"  # the static site omits the cell


@dataclass
class Cell:
    """One cell of a source. `content` is its Markdown or code, by language. `points` goes with CellOption.POINTS."""

    kind: CellKind
    id: str
    content: dict[str, str]
    option: CellOption | None = None
    points: float | None = None
    file: Path = Path()
    line_number: int = 1  # of its directive
    content_line_numbers: dict[str, int] = field(default_factory=dict)  # where each language's content starts

    def create_error(self, *, problem: str, remedy: str, lang: str | None = None, line_index: int = 0) -> SourceError:
        """Return a SourceError at the 0-based line `line_index` of this cell's content in `lang`.

        If `lang` is None, the lines are counted from the cell's `:::` directive. The message has the cell's id,
        `problem` and `remedy`.
        """
        line_number = self.content_line_numbers.get(lang or "", self.line_number) + line_index
        return SourceError(self.file, line_number, problem=f"in the cell '{self.id}', {problem}", remedy=remedy)

    def find_line_index(self, lang: str, text: str) -> int:
        """Return the index of the first line of the content in `lang` that holds `text`, or 0 if none does."""
        content = self.content[lang]
        return content.count("\n", 0, max(content.find(text), 0))


def read_source(path: Path, languages: Collection[str] = LANGUAGES) -> list[Cell]:
    """Read the text source at `path`, and return its cells. See `parse_source` for the checks and the errors."""
    return parse_source(read_source_text(path), path, languages)


def parse_source(text: str, file: Path, languages: Collection[str] = LANGUAGES) -> list[Cell]:
    """Return the cells in `text`, the content of `file`, with `{lang}` filled in.

    Raises SourceError for an unknown directive, a duplicate cell id, or a text cell that lacks one of `languages` or
    whose formulas, links or paragraphs differ between them.
    """
    cells = _parse_cells(text, file, languages)
    check_distinct_ids(cells)
    for cell in cells:
        if cell.kind is CellKind.TEXT:
            _check_text_cell(cell, languages)
        cell.content = {lang: content.replace("{lang}", lang) for lang, content in cell.content.items()}
    return cells


def check_distinct_ids(cells: list[Cell]) -> None:
    """Raise SourceError at the first of `cells` that has the id of an earlier one."""
    cells_by_id: dict[str, Cell] = {}
    for cell in cells:
        if first_cell := cells_by_id.get(cell.id):
            problem = f"the id is used twice (see {first_cell.file}, line {first_cell.line_number})"
            raise cell.create_error(problem=problem, remedy="rename one of the cells")
        cells_by_id[cell.id] = cell


def _parse_cells(text: str, file: Path, languages: Collection[str]) -> list[Cell]:
    """Split `text`, the content of `file`, into cells at its `:::` directives, without validating their content.

    `::: include NAME` is replaced by those shared cells. Raises SourceError if `text` does not start with a cell, or if
    a directive, id or option is invalid.
    """
    cells: list[Cell] = []
    leading_text, *pieces = _DIRECTIVE_PATTERN.split(text)
    if leading_text.strip() or not pieces:
        raise SourceError(file, 1, problem="the file does not start with a cell", remedy="start with '::: text ID'")
    line_number = leading_text.count("\n") + 1
    for directive, raw_body in zip(pieces[::2], pieces[1::2], strict=True):
        body = raw_body.strip("\n")
        body_line_number = line_number + len(raw_body) - len(raw_body.lstrip("\n"))
        match directive.split():
            case ["include", name] if (SHARED_CELLS_DIRECTORY / f"{name}.md").exists() and not body.strip():
                cells += read_source(SHARED_CELLS_DIRECTORY / f"{name}.md", languages)
            case [CellKind.TEXT | CellKind.CODE as kind, cell_id, *option_words]:
                cell = Cell(CellKind(kind), cell_id, {}, file=file, line_number=line_number)
                _parse_cell_header(cell, option_words)
                is_shared_body = cell.kind is CellKind.CODE or len(languages) == 1
                body_languages = languages if is_shared_body else [PRIMARY_LANGUAGE]
                cell.content = dict.fromkeys(body_languages, body)
                cell.content_line_numbers = dict.fromkeys(body_languages, body_line_number)
                cells.append(cell)
            case [lang] if lang in LANGUAGES and cells and cells[-1].kind is CellKind.TEXT:
                cells[-1].content[lang] = body
                cells[-1].content_line_numbers[lang] = body_line_number
            case _:
                problem = f"svmlab cannot read the line ':::{directive}' here"
                raise SourceError(file, line_number, problem=problem, remedy=_DIRECTIVE_REMEDY)
        line_number += raw_body.count("\n")
    return cells


def _parse_cell_header(cell: Cell, option_words: list[str]) -> None:
    """Validate `cell.id`, and set `cell.option` and `cell.points` from `option_words`, such as ["points=2"].

    A text cell's `option_words` are ignored. Raises SourceError for an invalid id or option.
    """
    if not _CELL_ID_PATTERN.fullmatch(cell.id):
        raise cell.create_error(problem="the id is invalid", remedy="use at most 64 English letters, digits, - and _")
    option = " ".join(option_words)
    if not option or cell.kind is CellKind.TEXT:
        return
    if match := _POINTS_OPTION_PATTERN.fullmatch(option):
        cell.option = CellOption.POINTS
        cell.points = float(match["points"])
    elif option in CellOption and option != CellOption.POINTS:
        cell.option = CellOption(option)
    else:
        remedy = "write locked, answer, points=N or notebook-only"
        raise cell.create_error(problem=f"'{option}' is not an option", remedy=remedy)


def _check_text_cell(cell: Cell, languages: Collection[str]) -> None:
    """Raise SourceError at the first problem in the text of `cell` in one of `languages`.

    The problems are missing text, a translation that does not match the English text, and those of
    `_find_line_problem`.
    """
    for lang in languages:
        if not cell.content.get(lang, "").strip():
            raise _create_missing_text_error(cell, lang)
    for lang in languages:
        if lang != PRIMARY_LANGUAGE and PRIMARY_LANGUAGE in languages:
            _check_translation(cell, lang)
        for line_index, line in enumerate(cell.content[lang].splitlines()):
            if problem_and_remedy := _find_line_problem(line):
                problem, remedy = problem_and_remedy
                raise cell.create_error(problem=problem, remedy=remedy, lang=lang, line_index=line_index)


def _create_missing_text_error(cell: Cell, lang: str) -> SourceError:
    """Return, without raising it, a SourceError at `cell` that says its text in `lang` is missing and how to add it."""
    directive = f"::: text {cell.id}" if lang == PRIMARY_LANGUAGE else f"::: {lang}"
    remedy = f"write it below '{directive}', or omit '{lang}' from `languages` in course.toml"
    return cell.create_error(problem=f"the text or translation in '{lang}' is missing", remedy=remedy)


def _check_translation(cell: Cell, lang: str) -> None:
    """Raise SourceError if the text in `lang` has other formulas, links or paragraphs than the English text.

    A text that is identical to the English one counts as a missing translation, and raises it too.
    """
    primary_text = cell.content[PRIMARY_LANGUAGE]
    text = cell.content[lang]
    remedy = "make the same change in both languages, or list only one in `languages` in course.toml"
    if text == primary_text:
        raise _create_missing_text_error(cell, lang)
    for item_name, pattern in (("formulas", FORMULA_PATTERN), ("links", _LINK_TARGET_PATTERN)):
        primary_items = Counter(pattern.findall(primary_text))
        items = Counter(pattern.findall(text))
        if items != primary_items:
            problem = (
                f"the {item_name} differ: only in {PRIMARY_LANGUAGE} {list(primary_items - items)}, "
                f"only in {lang} {list(items - primary_items)}"
            )
            raise cell.create_error(problem=problem, remedy=remedy)
    if _list_line_markers(text) != _list_line_markers(primary_text):
        problem = f"'{lang}' has other paragraphs, headings or list items than '{PRIMARY_LANGUAGE}'"
        raise cell.create_error(problem=problem, remedy=remedy)


def _find_line_problem(line: str) -> tuple[str, str] | None:
    """Return the first problem in a `line` of Markdown and its remedy, or None.

    The problems are a `??` line without exactly one ` :: ` or with a formula in its summary, an Arabic yeh or kaf, and
    a non-ASCII character in a formula.
    """
    if details := re.match(r"(?:@\w+ )?\?\? (.*)", line):
        summary, *bodies = details[1].split(" :: ")
        if len(bodies) != 1:
            return "a '??' line needs exactly one ' :: '", "write it as '?? summary :: body'"
        if "$" in summary:
            return "VS Code shows no formula in the summary of a '??' line", "move it, or write it as `code`"
    if _ARABIC_YEH_OR_KAF_PATTERN.search(line):
        return "the text has the Arabic ي or ك", "use the Persian ی and ک"
    if not all(formula.isascii() for formula in FORMULA_PATTERN.findall(line)):
        return "a formula has a character that is not ASCII", r"use LaTeX, such as \alpha, and \$ for a dollar sign"
    return None


def _list_line_markers(text: str) -> list[str]:
    """Return the marker, such as "##" or "- ", that starts each non-blank line, or "" for a plain paragraph.

    Comparing these lists detects a paragraph that a translation omits.
    """
    return [_LINE_MARKER_PATTERN.findall(line)[0] for line in text.splitlines() if line.strip()]
