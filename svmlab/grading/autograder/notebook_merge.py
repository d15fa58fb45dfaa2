"""Builds the notebook that is graded: the instructor's, with the student's code copied into it.

Only the cells' text and images come from the student's file, with the ids that say where each belongs.
"""

import json
from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from svmlab.grading.autograder.cell_identity import split_words
from svmlab.grading.autograder.cell_matching import BEFORE_FIRST_CELL, CellMatching, match_cells
from svmlab.grading.autograder.notes import Note, NoteCode, join_grade_ids
from svmlab.grading.autograder.submission import StudentCell
from svmlab.grading.autograder.templates import Template, TemplateCell
from svmlab.grading.question_sets import TASK_CELL_ID
from svmlab.questions.stamps import remove_keywords
from svmlab.questions.student_ids import replace_student_id


@dataclass
class MergedCell:
    """A cell of the graded notebook: one of the template's, or one that the student added."""

    template: TemplateCell  # For a cell that the student added, an empty one.
    source: str
    is_student_text: bool = False
    attachments: dict[str, Any] | None = None
    is_blank: bool = False  # an answer that is as it was released
    saved_error: str | None = None  # see StudentCell
    saved_text: str = ""
    difference: NoteCode | None = None  # why it may not do what it did in the student's Jupyter
    discarded_source: str | None = None  # the student's version of a locked cell, which is not run
    is_edited_copy: bool = False  # the student's version of the next cell, which is locked
    outputs: list[dict[str, Any]] = field(default_factory=list)
    has_generated_outputs: bool = False  # They are a task's statement or results, and not the code's own.

    @property
    def grade_id(self) -> str:
        return self.template.grade_id

    @property
    def is_code(self) -> bool:
        return self.template.cell_type == "code"

    @property
    def visible_source(self) -> str:
        """The source without hidden tests."""
        return self.source if self.template.full_source is None else self.template.source


@dataclass
class MergedNotebook:
    language: str
    recognized_share: float  # the share of the template's cells that the student's file has
    is_other_assignment: bool  # Most of its nbgrader cells are not the template's.
    student_cells: list[StudentCell]  # as they were submitted
    cells: list[MergedCell] = field(default_factory=list)
    repairs: list[Note] = field(default_factory=list)
    answer_count: int = 0  # Any added cells count as one answer.

    def compute_answers_digest(self) -> str:
        """Return one SHA-256 hex digest of the sources and attachments of all the cells that have `is_student_text`.

        Those are the student's answers, unlocked code and added cells. Outputs and the instructor's cells are not
        hashed. When an instructor accepts a review reason, this digest is stored with the acceptance to identify the
        answers that were reviewed. A change to how it is computed would therefore invalidate the stored acceptances.
        """
        student_cells = [cell for cell in self.cells if cell.is_student_text]
        sources = [cell.source for cell in student_cells]
        attachments = [cell.attachments for cell in student_cells if cell.attachments is not None]
        return sha256(json.dumps([*sources, *attachments], sort_keys=True).encode()).hexdigest()


def merge_notebook(template: Template, student_cells: list[StudentCell]) -> MergedNotebook:
    """Return the notebook to grade: `template`, in the student's language, with `student_cells` copied into it.

    It has the student's answers, unlocked code and added cells, and the instructor's locked cells and hidden tests.
    With no `student_cells`, it has only the instructor's cells.
    """
    return _NotebookMerger(template.select_translation(student_cells), student_cells).merge_cells()


class _NotebookMerger:
    def __init__(self, template: Template, student_cells: list[StudentCell]) -> None:
        """Match `student_cells` to the cells of `template`, and create `notebook` with no cells yet."""
        self.template_cells = template.cells
        self.student_cells = student_cells
        self.matching = match_cells(template.cells, student_cells)
        student_order = list(self.matching.matched_cells)
        self.moved_indices = {
            index for index, expected in zip(student_order, sorted(student_order), strict=True) if index != expected
        }
        self.edited_ids: list[str] = []  # locked cells that the student may have changed
        self.outdated_ids: list[str] = []  # locked cells that the instructor has changed since they were fetched
        recognized_indices = set(self.matching.template_indices) - {None}
        self.notebook = MergedNotebook(
            language=template.language,
            recognized_share=len(recognized_indices) / max(len(template.cells), 1),
            is_other_assignment=_is_other_assignment(student_cells, self.matching),
            student_cells=student_cells,
        )

    def merge_cells(self) -> MergedNotebook:
        """Fill in the cells, answer count and repairs of `notebook`, and return it. Call this only once."""
        self._append_added_cells(BEFORE_FIRST_CELL)
        for index in range(len(self.template_cells)):
            self._append_template_cell(index)
            self._append_added_cells(index)
        if self.matching.added_cells:
            self.notebook.answer_count += 1
        self.notebook.repairs = self._list_repairs()
        return self.notebook

    def _append_added_cells(self, index: int) -> None:
        """Append the cells that the student added after the template's cell `index`."""
        self.notebook.cells += map(_create_added_cell, self.matching.added_cells.get(index, []))

    def _append_template_cell(self, index: int) -> None:
        """Append the template's cell `index` to `notebook`, with hidden tests, and the student's text if editable.

        The student's version of an edited setup cell is appended before it, and text that the student inserted into the
        instructor's Markdown is appended after it.
        """
        template_cell = self.template_cells[index]
        student_cell = self.matching.matched_cells.get(index)
        cell = MergedCell(template_cell, template_cell.source, attachments=template_cell.attachments)
        if template_cell.is_solution:
            self._classify_answer(cell, index)
        if student_cell is None:
            if template_cell.is_solution:
                self._restore_missing_answer(cell, index)
        elif _is_editable(template_cell, student_cell):
            _copy_student_text(student_cell, cell)
            if index in self.moved_indices:
                cell.difference = NoteCode.CELL_MOVED
        elif cell.is_code and not _split_lines(student_cell.source) <= _split_lines(template_cell.source):
            self._restore_locked_cell(cell, student_cell)

        if student_cell and template_cell.is_graded and cell.discarded_source is None and student_cell.is_unmodified:
            cell.saved_error = student_cell.saved_error
            cell.saved_text = student_cell.saved_text
        if template_cell.full_source is not None:
            cell.source = template_cell.full_source
        self.notebook.cells.append(cell)
        if student_cell and (inserted_text := _extract_inserted_text(template_cell, student_cell)):
            self.notebook.cells.append(_create_added_cell(inserted_text))

    def _classify_answer(self, cell: MergedCell, index: int) -> None:
        """Increment `notebook.answer_count` if the student edited solution cell `index`; or else set `cell.is_blank`.

        `cell` is the merged cell for `index`. `is_blank` is set to False if a cell that the student added may hold the
        answer: any added cell directly below `cell` or, if `cell` is graded, an added Markdown cell directly above it.
        """
        student_cell = self.matching.matched_cells.get(index)
        if student_cell is not None and _is_answered(student_cell, cell.template):
            self.notebook.answer_count += 1
            return
        has_cell_below = index in self.matching.added_cells
        has_text_above = bool(self.notebook.cells) and _is_added_text(self.notebook.cells[-1])
        cell.is_blank = not has_cell_below and not (cell.template.is_graded and has_text_above)

    def _restore_missing_answer(self, cell: MergedCell, index: int) -> None:
        """Update `cell`, the merged cell for the template's solution cell `index`, which the student's file lacks.

        If the student added a cell anywhere in the notebook, `cell.source` becomes "". Otherwise, if the student's file
        also lacks the template's next cell, `cell.difference` becomes CELL_MISSING.
        """
        next_index = index + 1
        if self.matching.added_cells:
            cell.source = ""  # The answer may be in another cell, and the placeholder must not overwrite it.
        elif next_index < len(self.template_cells) and next_index not in self.matching.matched_cells:
            cell.difference = NoteCode.CELL_MISSING

    def _restore_locked_cell(self, cell: MergedCell, student_cell: StudentCell) -> None:
        """Handle a `student_cell` whose source differs from the instructor's locked `cell`, which keeps its own source.

        If `student_cell` still matches its nbgrader checksum, it is from an earlier release, and the grade id is
        appended to `outdated_ids`. Otherwise the grade id is appended to `edited_ids`.

        If `student_cell` is from an earlier release or `cell` is graded, the student's source is stored in
        `cell.discarded_source` and is not run. Otherwise `student_cell`, if it is code, is appended to `notebook.cells`
        so that it runs before `cell`.
        """
        if student_cell.is_unmodified:
            self.outdated_ids.append(cell.grade_id)
        else:
            self.edited_ids.append(cell.grade_id)
        if student_cell.is_unmodified or cell.template.is_graded:
            cell.discarded_source = student_cell.source
        elif student_cell.cell_type == "code":
            # The imports that the student added count. The original runs next, so it prevails.
            edited_copy = _create_added_cell(student_cell)
            edited_copy.is_edited_copy = True
            self.notebook.cells.append(edited_copy)

    def _list_repairs(self) -> list[Note]:
        """Return a note for each kind of damage that the merge repaired, with the grade ids of its cells."""
        index_by_id = {cell.grade_id: index for index, cell in enumerate(self.template_cells) if cell.grade_id}
        id_counts = Counter(cell.grade_id for cell in self.student_cells if cell.grade_id in index_by_id)
        present_ids = [grade_id for grade_id, index in index_by_id.items() if index in self.matching.matched_cells]
        # A cell without its metadata has no checksum, so nothing shows that the student changed it.
        unverified_ids = [grade_id for grade_id in self.edited_ids if grade_id not in id_counts]
        ids_by_code = {
            NoteCode.EDITED_CELLS_RESTORED: [grade_id for grade_id in self.edited_ids if grade_id in id_counts],
            NoteCode.OUTDATED_CELLS_REPLACED: self.outdated_ids + unverified_ids,
            NoteCode.MISSING_CELLS_RESTORED: [grade_id for grade_id in index_by_id if grade_id not in present_ids],
            NoteCode.DUPLICATE_CELLS_RUN: sorted(grade_id for grade_id, count in id_counts.items() if count > 1),
            NoteCode.CELLS_WITHOUT_METADATA: [grade_id for grade_id in present_ids if grade_id not in id_counts],
        }
        return [Note(code, {"cells": join_grade_ids(ids)}) for code, ids in ids_by_code.items() if ids]


def _is_other_assignment(student_cells: list[StudentCell], matching: CellMatching) -> bool:
    """Return True if most of the `student_cells` that have a grade id match none of the template's cells.

    Return False if any task statement cell (such as q1a-task) matches, since a course may have dropped most of the
    questions.
    """
    matches = [
        (cell, index) for cell, index in zip(student_cells, matching.template_indices, strict=True) if cell.grade_id
    ]
    if any(
        index is not None and cell.grade_id.endswith("-task") and TASK_CELL_ID.fullmatch(cell.grade_id)
        for cell, index in matches
    ):
        return False
    indices = [index for _, index in matches]
    return 2 * indices.count(None) > len(indices)


def _is_editable(template_cell: TemplateCell, student_cell: StudentCell) -> bool:
    """Return True if the student's text replaces the text of `template_cell` in the merged notebook.

    That holds if `template_cell` is a solution cell, or if it is unlocked and both cells are code cells.
    """
    is_code = template_cell.cell_type == student_cell.cell_type == "code"
    return template_cell.is_solution or (is_code and not template_cell.is_locked)


def _is_answered(student_cell: StudentCell, template_cell: TemplateCell) -> bool:
    """Return True if `student_cell` has a new attachment, or text that the student changed from `template_cell`.

    Whitespace and the value of `student_id`, which fetching fills in, are ignored. A cell that still has the checksum
    of its release counts as unchanged text.
    """
    if student_cell.attachments.keys() - (template_cell.attachments or {}).keys():
        return True
    return (
        split_words(replace_student_id(student_cell.source, "")) != template_cell.words
        and not student_cell.is_unmodified
    )


def _is_added_text(cell: MergedCell) -> bool:
    """Return True for a Markdown cell that the student added."""
    return cell.template.cell_type == "markdown" and cell.is_student_text and not cell.grade_id


def _split_lines(source: str) -> set[tuple[str, ...]]:
    """Return the set of non-blank lines of `source`, each as a tuple of words.

    The `points`, `version` and `stamp` arguments of `svmlab.question` calls are removed first.
    """
    return {split_words(line) for line in remove_keywords(source).splitlines() if line.strip()}


def _copy_student_text(student_cell: StudentCell, cell: MergedCell) -> None:
    """Copy the source and saved error of `student_cell` into `cell`, and set `cell.is_student_text`.

    Any attachments are copied too, if `cell` is a Markdown cell.
    """
    cell.source = student_cell.source
    cell.is_student_text = True
    cell.saved_error = student_cell.saved_error
    if student_cell.attachments and cell.template.cell_type == "markdown":
        cell.attachments = student_cell.attachments


def _create_added_cell(student_cell: StudentCell) -> MergedCell:
    """Return a merged cell for `student_cell`, which the student added. Its template is empty and has no grade id."""
    cell = MergedCell(TemplateCell(student_cell.cell_type, source=""), source="")
    _copy_student_text(student_cell, cell)
    return cell


def _extract_inserted_text(template_cell: TemplateCell, student_cell: StudentCell) -> StudentCell | None:
    """Return a new Markdown cell with the lines and images that the student added to the instructor's text, or None.

    Added lines count only if all of the template's lines are still present. The result is None for a code cell, a
    solution cell, or a cell that still has its released checksum.
    """
    if student_cell.cell_type == "code" or template_cell.is_solution or student_cell.is_unmodified:
        return None
    template_images = [data for bundle in (template_cell.attachments or {}).values() for data in bundle.values()]
    template_text = "".join(split_words("".join([template_cell.source, *template_images])))
    new_images = {
        name: bundle
        for name, bundle in student_cell.attachments.items()
        if not any(data in template_text for data in bundle.values())
    }
    template_lines = _split_lines(template_cell.source)
    new_lines = []
    if template_lines < _split_lines(student_cell.source):  # Otherwise it may be an earlier release's text.
        new_lines = [line for line in student_cell.source.splitlines() if split_words(line) not in template_lines]
    if not new_images and not new_lines:
        return None
    return StudentCell("markdown", "\n".join(new_lines), attachments=new_images)
