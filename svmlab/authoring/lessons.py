"""Builds a lesson's notebooks from its text source."""

import re
from dataclasses import replace
from pathlib import Path

from svmlab.authoring.notebooks import add_course_title, build_notebook
from svmlab.authoring.outline import BUILTIN_LESSONS_DIRECTORY, LESSONS_DIRECTORY, CourseOutline, find_lesson_sources
from svmlab.authoring.preamble import add_preamble
from svmlab.authoring.source import Cell, CellKind, read_source
from svmlab.material.source_files import read_source_text
from svmlab.utils.notebook_files import Notebook

START_LESSON = "start"  # its first cell has the map of the course: tables with a row for each lesson
_MAP_PATTERN = re.compile(r"^(?P<header>\|.*\n\|[-|: ]+)(?P<rows>(?:\n\| *\[.*\]\(lesson:.*)+)", re.MULTILINE)
_LINKED_LESSON_PATTERN = re.compile(r"\]\(lesson:([\w-]+)")
_HEADING_PATTERN = re.compile(r"^#+ (.+)", re.MULTILINE)
_PRACTICE_CELL_PATTERN = re.compile(r"practice\((?P<number>\d+)\)")


def build_lesson_notebooks(name: str, outline: CourseOutline) -> dict[Path, Notebook]:
    """Return the lesson `name` in each language of `outline`, by the path lessons/LANG/NUMBER-NAME.ipynb.

    Raises SourceError if its source is invalid.
    """
    source_path = outline.lessons[name]
    cells = read_source(source_path, outline.languages)
    cells = [_add_cell_preamble(cell) for cell in cells if not _is_practice_of_dropped_question(cell, outline)]
    if name == START_LESSON and cells[0].kind is CellKind.TEXT:
        cells[0].content |= {lang: _update_map(cells[0].content[lang], lang, outline) for lang in outline.languages}
    notebooks = {}
    for lang in outline.languages:
        notebook = build_notebook(cells, lang=lang, outline=outline, is_lesson=True)
        if name == next(iter(outline.lessons)):
            add_course_title(notebook, lang, outline)
        notebooks[Path(LESSONS_DIRECTORY, lang, f"{source_path.stem}.ipynb")] = notebook
    return notebooks


def has_section(outline: CourseOutline, lesson: str, cell_id: str) -> bool:
    """Return True if the source of `lesson` has a text cell `cell_id` that holds a Markdown heading.

    A lesson that the course has dropped is searched too. An unknown `lesson` gives False.
    """
    source_path = outline.lessons.get(lesson) or outline.dropped_lessons.get(lesson)
    if source_path is None:
        return False
    cell_pattern = rf"^::: +text +{re.escape(cell_id)} *\n(?:(?!::: +(?:text|code|include)).*\n)*?#+ "
    return re.search(cell_pattern, read_source_text(source_path), re.MULTILINE) is not None


def _is_practice_of_dropped_question(cell: Cell, outline: CourseOutline) -> bool:
    """Return True if the whole content of `cell` is `practice(N)`, and question N exists but is in no assignment."""
    match = _PRACTICE_CELL_PATTERN.fullmatch(cell.content[outline.languages[0]])
    return match is not None and int(match["number"]) in outline.questions.keys() - outline.question_numbers


def _add_cell_preamble(cell: Cell) -> Cell:
    """Return a copy of a code `cell` with the imports of `add_preamble` prepended, or a text `cell` unchanged.

    Raises SourceError if the code has a syntax error or uses an undefined name.
    """
    if cell.kind is CellKind.TEXT:
        return cell
    content = {}
    for lang, code in cell.content.items():
        try:
            content[lang] = add_preamble(code, lang)
        except SyntaxError as error:
            problem = f"the code is not Python ({error.msg})"
            index = (error.lineno or 1) - 1
            raise cell.create_error(problem=problem, remedy="correct it", lang=lang, line_index=index) from None
        except NameError as error:
            remedy = "define or import it in this cell, since each cell must be self-contained"
            index = cell.find_line_index(lang, error.name or "")
            raise cell.create_error(problem=str(error), remedy=remedy, lang=lang, line_index=index) from None
    return replace(cell, content=content)


def _update_map(text: str, lang: str, outline: CourseOutline) -> str:
    """Return the Markdown `text` with its tables of links to lessons adapted to `outline`.

    The rows of dropped lessons are removed, as is a table that has no row left. The first table gets a row in `lang`
    for each lesson that is neither built in nor linked in `text`.
    """
    mapped_names = {*find_lesson_sources(BUILTIN_LESSONS_DIRECTORY), *_LINKED_LESSON_PATTERN.findall(text)}
    added_rows = [_format_map_row(name, lang, outline) for name in outline.lessons if name not in mapped_names]

    def format_table(match: re.Match[str]) -> str:
        """Return the matched table without the rows of dropped lessons, or "" if it then has no row.

        `added_rows` is appended to the table and then cleared, so that only the first table gets those rows.
        """
        rows = match["rows"].strip().splitlines()
        rows = [row for row in rows if _LINKED_LESSON_PATTERN.findall(row)[0] not in outline.dropped_lessons]
        rows += added_rows
        added_rows.clear()
        return "\n".join([match["header"], *rows]) if rows else ""

    return _MAP_PATTERN.sub(format_table, text)


def _format_map_row(name: str, lang: str, outline: CourseOutline) -> str:
    """Return a Markdown table row that links to the lesson `name`, with an empty second column.

    The link's text is the lesson's first heading in `lang`, or `name` if it has no heading.
    """
    cells = read_source(outline.lessons[name], outline.languages)
    texts = [cell.content[lang] for cell in cells if cell.kind is CellKind.TEXT]
    headings = _HEADING_PATTERN.findall("\n".join(texts))
    title = headings[0].replace("|", "&#124;") if headings else name
    return f"| [{title}](lesson:{name}) | |"
