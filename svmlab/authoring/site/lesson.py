"""Renders a lesson notebook as a page: its prose, and its code with the outputs."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from svmlab.authoring.site.assets import ResponsiveFigure, get_asset_url, write_data_script, write_figure
from svmlab.authoring.site.rounds import get_rounds_filename, list_practice_questions, serialize_exercise
from svmlab.authoring.site.shell import CellRunner, TextOutput, open_shell
from svmlab.i18n.language import use_language
from svmlab.material.errors import find_line_number
from svmlab.questions.practice import Practice
from svmlab.questions.presentation import render_exercise_help
from svmlab.questions.registry import get_exercise, get_registry
from svmlab.rendering.pages import render_code, render_markdown, render_template
from svmlab.utils.course_files import get_lesson_name

PRACTICE_PAGE_NAME = "questions"
DOWNLOAD_SECTION_ID = "notebooks"  # in site/questions.html
_NOTEBOOK_URL_PATTERN = re.compile(
    r"(?<=\]\()"  # only as the target of a Markdown link
    r"(?P<directory>[./\w-]*/)?(?P<stem>[\w-]+)\.ipynb"
    r"(?:#cell-id=(?P<cell_id>[\w-]+))?(?=\))"
)


@dataclass(frozen=True)
class Page:
    """The page LANG/`name`.html. `body` is None for the table of contents."""

    name: str
    title: Markup
    body: Markup | None


class BlockKind(StrEnum):
    HTML = "html"
    TEXT = "text"  # preformatted output
    FIGURE = "figure"
    SCRIPT = "script"  # the URL of a data script, which renders a widget or a form


@dataclass(frozen=True)
class Block:
    """One element of a cell's section, as site/lesson.html renders it."""

    kind: BlockKind
    value: str | ResponsiveFigure


def render_lesson_pages(site_directory: Path, notebook_paths: Mapping[str, Path]) -> dict[str, Page]:
    """Run one lesson in this process, write its assets to `site_directory`, and return its page in each language.

    `notebook_paths` has the lesson's notebook by language. A cell that outputs only text runs once if its code is the
    same in each language: cells are self-contained, and one that depends on the language calls `use_language`.
    Raises ValueError, which names the lesson's file and the cell, if a cell fails.
    """
    printed_outputs: dict[str, list[Any]] = {}  # by the cell's code
    with open_shell() as run_cell:

        def run_or_reuse_cell(code: str) -> list[Any]:
            """Return the cached outputs of `code`, or else run it. Its outputs are cached if all are text."""
            if code in printed_outputs:
                return printed_outputs[code]
            outputs = run_cell(code)
            if outputs and all(isinstance(output, TextOutput) for output in outputs):
                printed_outputs[code] = outputs
            return outputs

        return {
            lang: _render_page(path, site_directory=site_directory, run_cell=run_or_reuse_cell, lang=lang)
            for lang, path in notebook_paths.items()
        }


def _render_page(notebook_path: Path, *, site_directory: Path, run_cell: CellRunner, lang: str) -> Page:
    """Run the lesson's notebook with `run_cell`, write its assets to `site_directory`, and return its page.

    Sets the process's default language to `lang`. The page's title is the first <h1>, or else the lesson's name. Raises
    ValueError, which names the file and the cell, if a cell fails.
    """
    use_language(lang)  # An earlier notebook in this process may have set another.
    sections = []
    for cell in json.loads(notebook_path.read_bytes())["cells"]:
        try:
            blocks = _render_cell(cell, site_directory=site_directory, run_cell=run_cell, lang=lang)
        except (Exception, SystemExit) as error:
            raise ValueError(
                f"{_locate_cell(notebook_path, cell['id'])}: {type(error).__name__}: {error}; "
                "correct the cell, or add `notebook-only` after its id to leave it out of the site."
            ) from error
        sections.append((cell["id"], blocks))
    body = render_template("site/lesson.html", sections=sections)
    heading = re.search("<h1>(.+?)</h1>", body)
    title = Markup(heading[1]) if heading else Markup.escape(get_lesson_name(notebook_path))
    return Page(name=notebook_path.stem, title=title, body=body)


def _locate_cell(notebook_path: Path, cell_id: str) -> str:
    """Return "FILE, line N, cell 'ID'" for the instructor's source of the lesson, or else "NOTEBOOK, cell 'ID'"."""
    for source_path in (get_registry().material.directory / "lessons").glob("*.md"):
        if get_lesson_name(notebook_path) in (get_lesson_name(source_path), source_path.stem):
            line_number = find_line_number(source_path.read_text(encoding="utf-8-sig"), f"code {cell_id}")
            return f"{source_path}, line {line_number}, cell {cell_id!r}"
    return f"{notebook_path}, cell {cell_id!r}"


def _render_cell(cell: dict[str, Any], *, site_directory: Path, run_cell: CellRunner, lang: str) -> list[Block]:
    """Return the page's blocks for a notebook `cell`, and write the assets that they need to `site_directory`.

    Its `metadata.svmlab.site`, if present, replaces its source, and an empty source gives []. A code cell is run, and
    gives its code and outputs. An exercise's cell is not run, and goes to `_render_exercise`. A cell that displays a
    practice widget gives only the scripts of the precomputed variants.
    """
    metadata = cell["metadata"].get("svmlab", {})
    source = metadata.get("site", "".join(cell["source"]))
    if not source:
        return []
    if cell["cell_type"] == "markdown":
        markdown = _NOTEBOOK_URL_PATTERN.sub(lambda match: _convert_notebook_url(match, lang), source)
        return [Block(BlockKind.HTML, render_markdown(markdown))]
    if "exercise" in metadata:
        return _render_exercise(metadata["exercise"], code=source, site_directory=site_directory, lang=lang)
    outputs = run_cell(source)
    question_numbers = [output.number for output in outputs if isinstance(output, Practice)]
    if question_numbers:  # the precomputed rounds replace the practice widget and its code
        released_numbers = [number for number in question_numbers if number in list_practice_questions()]
        urls = [get_asset_url(get_rounds_filename(number, lang)) for number in released_numbers]
        return [Block(BlockKind.SCRIPT, url) for url in urls]
    output_blocks = [_render_output(site_directory, output) for output in outputs]
    return [Block(BlockKind.HTML, render_code(source)), *output_blocks]


def _render_output(site_directory: Path, output: Any) -> Block:
    """Return the block for a TextOutput, a figure or a widget, and write the assets that it needs.

    Raises TypeError for a widget that has no `export_offline_state`.
    """
    if isinstance(output, TextOutput):
        if output.html:
            return Block(BlockKind.HTML, Markup(output.html))
        return Block(BlockKind.TEXT, output.plain_text.rstrip())
    if isinstance(output, Figure):
        return Block(BlockKind.FIGURE, write_figure(site_directory, output))
    if not hasattr(output, "export_offline_state"):
        raise TypeError(f"the widget {type(output).__name__} needs a running kernel")
    return Block(
        BlockKind.SCRIPT, write_data_script(site_directory, "renderOfflineWidget", output.export_offline_state())
    )


def _render_exercise(exercise_name: str, *, code: str, site_directory: Path, lang: str) -> list[Block]:
    """Return an exercise's answer form, or its `code` if it needs Python, followed by its hints and solution.

    The form's data is written as an asset in `site_directory`. `code` is shown without its last line, which is the
    check, and without its imports from svmlab.
    """
    variant, task_name = get_exercise(exercise_name)
    help_block = Block(BlockKind.HTML, render_exercise_help(variant, task_name, lang))
    if task_name in variant.paper_tasks:
        data = serialize_exercise(exercise_name, lang)
        return [Block(BlockKind.SCRIPT, write_data_script(site_directory, "showExercise", data)), help_block]
    lines_before_check = code.splitlines()[:-1]
    lines = [line for line in lines_before_check if not line.startswith("from svmlab import")]
    return [Block(BlockKind.HTML, render_code("\n".join(lines).strip())), help_block]


def _convert_notebook_url(match: re.Match[str], lang: str) -> str:
    """Return the site's URL for the link to a notebook that `match`, of _NOTEBOOK_URL_PATTERN, holds.

    A lesson's notebook gives that lesson's page, and an assignment's notebook gives the practice page. A cell id
    becomes the URL's fragment. A link to an assignment or a question that has no practice leads to the section where
    the notebook can be downloaded.
    """
    section_id = match["cell_id"]
    page_name = match["stem"]
    directory = PurePosixPath(match["directory"] or "")
    if directory.parent.name == "exercises":
        page_name = PRACTICE_PAGE_NAME
        assignment = directory.name.removesuffix(f"_{lang}")
        question_numbers = set(get_registry().assignments.get(assignment, [])).intersection(list_practice_questions())
        practice_section_ids = [f"q{number}" for number in question_numbers]
        if not question_numbers or (section_id and section_id not in practice_section_ids):
            section_id = DOWNLOAD_SECTION_ID
    return f"{page_name}.html#{section_id}" if section_id else f"{page_name}.html"
