"""The instructor's version of a notebook: as it was released, with its hidden tests, in each language."""

import base64
import builtins
import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbgrader import utils as nbgrader_utils
from nbgrader.api import MissingEntry, Notebook

from svmlab.grading.autograder.cell_identity import split_words
from svmlab.grading.autograder.safe_markdown import IMAGE_REFERENCE
from svmlab.grading.autograder.submission import StudentCell
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.i18n.language import LANGUAGES
from svmlab.utils.code_analysis import analyze_names

MAX_PATH_LENGTH = 255
# Released notebooks hold these calls, so the names are stored data.
LANGUAGE_CALL = re.compile(r"""(?P<prefix>(?:use_language\(|set_up\(globals\(\), )\s*["'])(?P<language>\w+)(?=["'])""")


@dataclass(frozen=True)
class TemplateCell:
    cell_type: str
    source: str
    cell_id: str = ""
    grade_id: str = ""
    is_graded: bool = False  # nbgrader's "grade"
    is_solution: bool = False
    is_locked: bool = False
    is_task: bool = False
    points: float = 0
    attachments: dict[str, Any] | None = None
    full_source: str | None = None  # of a locked, graded cell: with its hidden tests or its mark scheme
    fields: dict[str, Any] = field(default_factory=dict)  # the cell as the notebook's file has it

    @property
    def has_score(self) -> bool:
        """True if the cell carries points: it is an nbgrader grade cell or task cell."""
        return self.is_graded or self.is_task

    @property
    def is_test(self) -> bool:
        """True for an autograded cell: a graded code cell that is not a solution cell."""
        return self.cell_type == "code" and self.is_graded and not self.is_solution

    @property
    def svmlab_metadata(self) -> dict[str, Any]:
        """The cell's `metadata.svmlab` dict, or {} if it has none."""
        return self.fields.get("metadata", {}).get("svmlab", {})

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The source as a `split_words` key, for comparisons that ignore whitespace."""
        return split_words(self.source)


@dataclass(frozen=True)
class Template:
    name: str  # the notebook's file name, without the suffix
    cells: list[TemplateCell]
    metadata: dict[str, Any] = field(default_factory=dict)
    language: str = "en"
    translations: tuple["Template", ...] = ()

    @property
    def file_name(self) -> str:
        """The notebook's base name with its suffix, such as "questions.ipynb"."""
        return f"{self.name}.ipynb"

    @property
    def has_scores(self) -> bool:
        """True if any cell carries points."""
        return any(cell.has_score for cell in self.cells)

    def is_student_name(self, name: str) -> bool:
        """Return True if the student is expected to define the global `name`.

        It is False if a non-solution cell binds `name`, or a solution cell imports it. Otherwise it is True if a
        solution cell binds it. A name that no cell binds is the student's unless it is a built-in or `_`, or a cell may
        bind arbitrary names, as `import *` does.
        """
        code_cells = [cell for cell in self.cells if cell.cell_type == "code"]
        analyses = [analyze_names(cell.full_source or cell.source) for cell in code_cells]
        for cell, names in zip(code_cells, analyses, strict=True):
            instructor_names = names.imported if cell.is_solution else names.bound
            if name in instructor_names:
                return False
        if any(name in names.bound for names in analyses):
            return True
        return not (hasattr(builtins, name) or name == "_" or any(names.may_bind_any for names in analyses))

    def select_translation(self, student_cells: Sequence[StudentCell]) -> "Template":
        """Return this template or one of its `translations`, whichever shares the most cell texts with `student_cells`.

        A tie goes to a language that the student's code selects, and then to this template. So the language does not
        depend on which assignment the student submitted to.
        """
        student_texts = {split_words(cell.source) for cell in student_cells}
        student_languages = find_language_calls([cell.source for cell in student_cells])

        def compute_similarity(template: Template) -> tuple[int, bool]:
            """Return the count of shared cell texts, and whether the student's code selects `template.language`."""
            shared_texts = student_texts.intersection(cell.words for cell in template.cells)
            return len(shared_texts), template.language in student_languages

        return max([self, *self.translations], key=compute_similarity)


def find_language_calls(sources: Sequence[str]) -> list[str]:
    """Return the language codes, in order, that the cells `sources` pass to `use_language` or `set_up` as literals."""
    return [match["language"] for match in LANGUAGE_CALL.finditer("\n".join(sources))]


def read_templates(course: Course, assignment: str) -> list[Template]:
    """Return a Template for each released notebook of `assignment`, with its hidden tests and its translations.

    The hidden tests come from the gradebook, whose database is created if it is missing. Raise CourseError if the
    released notebooks are missing, differ from the gradebook's, or are not in Python.
    """
    with course.open_gradebook() as gradebook:
        try:
            entries = gradebook.find_assignment(assignment).notebooks
            templates = [_read_graded_template(course.get_directory("release", assignment), entry) for entry in entries]
        except (MissingEntry, FileNotFoundError):
            raise CourseError(
                f"The released '{assignment}' is missing or out of step; run `svmlab assign {assignment}`."
            ) from None
    return [_add_translations(template, course, assignment) for template in templates]


def _read_graded_template(release_directory: Path, entry: Notebook) -> Template:
    """Return the template for the gradebook's notebook `entry`, read from its file in `release_directory`.

    Each locked, scored cell gets its `full_source`, which includes the hidden tests, from `entry`. Raise MissingEntry
    if the scored cells of the file and of `entry` have different grade ids, FileNotFoundError if the file is missing,
    and CourseError if the kernel is not Python.
    """
    template = _read_template(release_directory / f"{entry.name}.ipynb")
    released_ids = {cell.grade_id for cell in template.cells if cell.has_score}
    if released_ids != {cell.name for cell in entry.grade_cells + entry.task_cells}:
        raise MissingEntry
    if template.metadata.get("kernelspec", {}).get("language", "python") != "python":
        raise CourseError(f"{template.file_name} is not in Python; grade it in a plain nbgrader course.")
    full_sources = {cell.name: cell.source for cell in entry.source_cells}
    cells = [
        replace(cell, full_source=full_sources.get(cell.grade_id)) if cell.has_score and cell.is_locked else cell
        for cell in template.cells
    ]
    return replace(template, cells=cells)


def _read_template(file: Path) -> Template:
    """Return the notebook `file` as a template, with the local images of its Markdown cells attached.

    It has no hidden tests or translations yet, and its language is the default.
    """
    # nbformat.read would also validate the notebook, which is slow, and which nbgrader did when it released it.
    notebook = nbformat.convert(nbformat.reader.reads(file.read_text(encoding="utf-8")), 4)
    for node in notebook.cells:
        if node.cell_type == "markdown":
            _attach_local_images(node, file.parent.resolve())
    return Template(file.stem, [create_template_cell(node) for node in notebook.cells], notebook.metadata)


def create_template_cell(node: nbformat.NotebookNode) -> TemplateCell:
    """Return the TemplateCell for the cell `node`, with its nbgrader flags and points, and no `full_source`."""
    nbgrader_metadata = node.metadata.get("nbgrader", {})
    return TemplateCell(
        cell_type=node.cell_type,
        source=node.source,
        cell_id=node.get("id", ""),
        grade_id=nbgrader_metadata.get("grade_id", ""),
        is_graded=nbgrader_utils.is_grade(node),
        is_solution=nbgrader_utils.is_solution(node),
        is_locked=nbgrader_utils.is_locked(node),
        is_task=nbgrader_utils.is_task(node),
        points=nbgrader_metadata.get("points", 0),
        attachments=node.get("attachments"),
        fields=node,
    )


def _attach_local_images(node: nbformat.NotebookNode, directory: Path) -> None:
    """Add each image file under `directory` that the Markdown cell `node` refers to, to `node.attachments`, by its URL.

    Feedback is read where those files are not available.
    """
    for match in IMAGE_REFERENCE.finditer(node.source):
        url = match["markdown_url"] or match["html_url"]
        image_file = (directory / unquote(url)[:MAX_PATH_LENGTH]).resolve()
        mime_type = mimetypes.guess_type(url)[0] or ""
        if mime_type.startswith("image/") and image_file.is_relative_to(directory) and image_file.is_file():
            node.setdefault("attachments", {})[url] = {mime_type: base64.b64encode(image_file.read_bytes()).decode()}


def _add_translations(template: Template, course: Course, assignment: str) -> Template:
    """Return a copy of `template` with its `language` detected and its `translations` filled in.

    The language is the first supported one that the notebook passes to `use_language` or `set_up`, or else the suffix
    of `assignment`, or else "en". Each other language gets a translation if this notebook is released in that language,
    or if `template` has such a call.
    """
    base_name = get_base_name(assignment)
    called_languages = find_language_calls([cell.source for cell in template.cells])
    candidates = [*called_languages, assignment.removeprefix(f"{base_name}_")]
    language = next((candidate for candidate in candidates if candidate in LANGUAGES), "en")
    translations = []
    for other_language in LANGUAGES:
        file = course.get_directory("release", f"{base_name}_{other_language}") / template.file_name
        if other_language != language and (file.is_file() or called_languages):
            translated_cells = _read_template(file).cells if file.is_file() else []
            translations.append(_translate_template(template, other_language, translated_cells))
    return replace(template, language=language, translations=tuple(translations))


def _translate_template(template: Template, language: str, translated_cells: list[TemplateCell]) -> Template:
    """Return a copy of `template` in `language`, with the prose and solution placeholders of `translated_cells`.

    Cells are paired by grade id or cell id. In the other code cells, only the argument of a language call changes.
    Hidden tests and points are unchanged.
    """
    translations = {key: cell for cell in translated_cells if (key := cell.grade_id or cell.cell_id)}
    cells = []
    for cell in template.cells:
        translation = translations.get(cell.grade_id or cell.cell_id)
        is_translatable = cell.cell_type != "code" or cell.is_solution
        if translation and translation.cell_type == cell.cell_type and is_translatable:
            attachments = cell.attachments if translation.attachments is None else translation.attachments
            cell = replace(cell, source=translation.source, attachments=attachments)
        elif cell.cell_type == "code":
            cell = replace(cell, source=LANGUAGE_CALL.sub(rf"\g<prefix>{language}", cell.source))
        cells.append(cell)
    return replace(template, cells=cells, language=language)
