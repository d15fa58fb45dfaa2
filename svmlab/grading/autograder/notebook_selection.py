"""Decides which of a submission's notebooks is the student's version of a template."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from svmlab.grading.autograder.notebook_merge import MergedNotebook, merge_notebook
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.submission import RECEIPT_FILES, Submission
from svmlab.grading.autograder.templates import Template

MIN_RECOGNIZED_SHARE = 0.3  # A notebook with this share of the template's cells is a copy of it, whatever its name.
MAX_LISTED_FILES = 5


class UnscorableSubmissionError(ValueError):
    """The submission has no notebook that can be scored. `failures` holds the causes."""

    def __init__(self, failures: list[Note]) -> None:
        super().__init__(failures)
        self.failures = failures


@dataclass(frozen=True)
class Selection:
    notebook: MergedNotebook
    review_reasons: list[Note]


def select_notebook(submission: Submission, template: Template, templates: list[Template]) -> Selection:
    """Return a Selection: the student's version of `template`, merged into it, and review reasons about the choice.

    `templates` are all of the assignment's notebooks. The candidates are the submitted notebooks that have the
    template's file name or at least MIN_RECOGNIZED_SHARE of its cells. If there are none and the assignment has one
    notebook, every submitted notebook is a candidate. A notebook of another assignment is never a candidate. The
    candidate with the most answers is chosen, and the template's file name breaks a tie.

    If there is no candidate and `template` has no scored cells, the Selection holds the released notebook. Otherwise
    raise UnscorableSubmissionError if there is no candidate, or if the chosen notebook has no answers and another file
    is unreadable.
    """
    expected_file = template.file_name
    other_templates = [other for other in templates if other is not template]
    read_errors = _list_read_errors(submission, other_templates)
    notebooks = _merge_candidates(submission, template, other_templates)
    misplaced_files = [file for file, notebook in notebooks.items() if notebook.is_other_assignment]
    notebooks = {file: notebook for file, notebook in notebooks.items() if file not in misplaced_files}
    related_files = [
        file
        for file, notebook in notebooks.items()
        if file == expected_file or notebook.recognized_share >= MIN_RECOGNIZED_SHARE
    ]
    candidates = related_files if related_files or other_templates else list(notebooks)
    selected_file = max(
        candidates, key=lambda file: (notebooks[file].answer_count, file == expected_file), default=None
    )

    if selected_file is None and not template.has_scores:  # A notebook without scores need not be submitted.
        notebook = merge_notebook(template, [])
        notebook.repairs = []
        return Selection(notebook, [])
    if selected_file is None or (read_errors and not notebooks[selected_file].answer_count):
        failures = read_errors + [Note(NoteCode.OTHER_ASSIGNMENT, {"file": file}) for file in misplaced_files]
        raise UnscorableSubmissionError(failures[:MAX_LISTED_FILES] or [_describe_absence(submission, expected_file)])

    notebook = notebooks[selected_file]
    notebook.repairs[:0] = _list_file_repairs(submission, selected_file, expected_file)
    review_reasons = read_errors[:MAX_LISTED_FILES]
    alternative_files = [
        file
        for file, other in notebooks.items()
        if _list_sources(other) != _list_sources(notebook)
        and (file == expected_file or not notebook.answer_count or (file in related_files and other.answer_count))
    ]
    if alternative_files:
        other_files = ", ".join(alternative_files[:MAX_LISTED_FILES])
        review_reasons.append(Note(NoteCode.SEVERAL_NOTEBOOKS, {"file": selected_file, "other_files": other_files}))
    if not related_files:
        review_reasons.append(Note(NoteCode.UNRECOGNIZED_NOTEBOOK))
    return Selection(notebook, review_reasons)


def _list_read_errors(submission: Submission, other_templates: list[Template]) -> list[Note]:
    """Return the notes on unreadable files, except for files that are named after one of `other_templates`."""
    other_prefixes = tuple(f"{template.name}." for template in other_templates)
    errors = submission.unreadable_files
    return [note for file, note in errors.items() if not PurePosixPath(file).name.startswith(other_prefixes)]


def _merge_candidates(
    submission: Submission, template: Template, other_templates: list[Template]
) -> dict[str, MergedNotebook]:
    """Return each submitted notebook merged into `template`, by relative path, except those of `other_templates`.

    A notebook is another template's if it has that template's file name or a greater share of its cells. The file at
    the path `template.file_name` is always included.
    """
    notebooks = {}
    for file, cells in submission.notebooks.items():
        notebook = merge_notebook(template, cells)
        is_other_notebook = file != template.file_name and any(
            PurePosixPath(file).name == other.file_name
            or merge_notebook(other, cells).recognized_share > notebook.recognized_share
            for other in other_templates
        )
        if not is_other_notebook:
            notebooks[file] = notebook
    return notebooks


def _describe_absence(submission: Submission, expected_file: str) -> Note:
    """Return the failure note for a submission that has no notebook like `expected_file`.

    It is NO_NOTEBOOK_AMONG_FILES with up to MAX_LISTED_FILES of the submitted paths, or NO_NOTEBOOK if there are no
    paths to list. RECEIPT_FILES and unreadable files are not listed.
    """
    files = [file for file in [*submission.notebooks, *submission.other_files] if file not in RECEIPT_FILES]
    if not files:
        return Note(NoteCode.NO_NOTEBOOK, {"expected_file": expected_file})
    listed_files = ", ".join(files[:MAX_LISTED_FILES])
    return Note(NoteCode.NO_NOTEBOOK_AMONG_FILES, {"expected_file": expected_file, "files": listed_files})


def _list_file_repairs(submission: Submission, file: str, expected_file: str) -> list[Note]:
    """Return a note if the graded `file` is not named `expected_file`, and one if it is not UTF-8."""
    repairs = []
    if file != expected_file:
        repairs.append(Note(NoteCode.FILE_RENAMED, {"file": file, "expected_file": expected_file}))
    if submission.encodings[file] != "utf-8":
        repairs.append(Note(NoteCode.ENCODING_DETECTED, {"file": file, "encoding": submission.encodings[file]}))
    return repairs


def _list_sources(notebook: MergedNotebook) -> list[str]:
    """Return the source text of each cell of `notebook`, in order, including the instructor's cells."""
    return [cell.source for cell in notebook.cells]
