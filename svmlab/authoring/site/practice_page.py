"""Renders the page with the practice questions and the assignments' notebooks."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from svmlab.authoring.site.assets import get_asset_url, write_asset
from svmlab.authoring.site.lesson import PRACTICE_PAGE_NAME, Page
from svmlab.authoring.site.rounds import get_rounds_filename, list_practice_questions
from svmlab.i18n.translation import translate_html
from svmlab.material.course_material import iterate_task_points
from svmlab.questions.registry import get_registry
from svmlab.rendering.pages import render_markdown, render_template
from svmlab.utils.course_files import BIDI_ISOLATES

BUILT_NOTEBOOK_STEM = "questions"  # of the one notebook of an assignment that is built from questions
_HEADING_PATTERN = re.compile(r"^##? (.+)", re.MULTILINE)


@dataclass(frozen=True)
class PracticeSection:
    """One question's section of the practice page. `heading` is an <h2> element."""

    question_number: int
    heading: Markup
    rounds_url: str


def render_practice_page(site_directory: Path, lang: str) -> Page:
    """Return the page in `lang` with the current registry's practice questions and links to its released notebooks.

    Those notebooks are copied to the assets in `site_directory`.
    """
    notebook_paths = sorted(get_registry().material.list_exercise_files(lang), key=_find_lowest_question_number)
    headings = _read_question_headings(notebook_paths)
    sections = []
    for number in list_practice_questions():
        heading = render_markdown(f"## {headings.get(number, number)}").rstrip()
        sections.append(PracticeSection(number, heading, get_asset_url(get_rounds_filename(number, lang))))
    notebook_urls = {}
    for path in notebook_paths:
        filename = _get_download_filename(path)
        notebook_urls[filename] = write_asset(site_directory, filename, path.read_bytes())
    body = render_template("site/questions.html", sections=sections, notebook_urls=notebook_urls, lang=lang)
    return Page(name=PRACTICE_PAGE_NAME, title=translate_html("site.practice", lang), body=body)


def _find_lowest_question_number(notebook_path: Path) -> float:
    """Return the lowest number of a question in the notebook, or infinity for an ordinary nbgrader notebook."""
    cells = json.loads(notebook_path.read_bytes())["cells"]
    return min((number for (number, _), _ in iterate_task_points(cells)), default=math.inf)


def _get_download_filename(notebook_path: Path) -> str:
    """Return ASSIGNMENT.ipynb for ASSIGNMENT/questions.ipynb, and ASSIGNMENT-NAME.ipynb for ASSIGNMENT/NAME.ipynb."""
    assignment = notebook_path.parent.name
    if notebook_path.stem == BUILT_NOTEBOOK_STEM:
        return f"{assignment}.ipynb"
    return f"{assignment}-{notebook_path.name}"


def _read_question_headings(notebook_paths: list[Path]) -> dict[int, str]:
    """Return each question's heading text in the notebooks, by question number.

    The heading is the last one of level 1 or 2 between the question's first task and the preceding task. If there is
    none, a heading that precedes a later task of the same question is used. A question with neither is omitted.
    """
    headings = {}
    for path in notebook_paths:
        last_heading = None
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell["cell_type"] == "markdown":
                for heading in _HEADING_PATTERN.findall("".join(cell["source"])):
                    last_heading = heading.strip(BIDI_ISOLATES)
            for (number, _), _ in iterate_task_points([cell]):
                if last_heading and number not in headings:
                    headings[number] = last_heading
                last_heading = None
    return headings
