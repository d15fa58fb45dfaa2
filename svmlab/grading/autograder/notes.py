"""What the autograder reports about a notebook, as a code with arguments, and the English text for each.

Acceptances are keyed by notes, so the codes' values and the arguments' names and formats are stored data.
The messages are not, and may be reworded.
"""

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from svmlab.grading.sandbox.protocol import DifferenceKind

MAX_LISTED_CELLS = 4


class NoteCode(StrEnum):
    # Why a file, or the whole submission, cannot be scored.
    FILE_TOO_LARGE = "file_too_large"
    ZIP_INCOMPLETE = "zip_incomplete"
    ZIP_LIMIT_EXCEEDED = "zip_limit_exceeded"
    ZIP_METHOD_UNSUPPORTED = "zip_method_unsupported"
    ZIP_ENCRYPTED = "zip_encrypted"
    ZIP_ENTRY_CORRUPT = "zip_entry_corrupt"
    INVALID_JSON = "invalid_json"
    NOT_A_NOTEBOOK = "not_a_notebook"
    NOTEBOOK_TOO_LARGE = "notebook_too_large"
    OTHER_ASSIGNMENT = "other_assignment"
    NO_NOTEBOOK = "no_notebook"
    NO_NOTEBOOK_AMONG_FILES = "no_notebook_among_files"
    INTERNAL_ERROR = "internal_error"
    QUESTION_ERROR = "question_error"

    # Review reasons that concern a whole notebook or one test cell.
    SEVERAL_NOTEBOOKS = "several_notebooks"
    UNRECOGNIZED_NOTEBOOK = "unrecognized_notebook"
    STUDENT_ID_NOT_LITERAL = "student_id_not_literal"
    SEVERAL_STUDENT_IDS = "several_student_ids"
    TEST_SKIPPED_COMMAND = "test_skipped_command"
    INVALID_PARTIAL_CREDIT = "invalid_partial_credit"
    MATCHES_PUBLIC_SOLUTIONS = "matches_public_solutions"
    MORE_REASONS = "more_reasons"
    PREDICATE_ERROR = "predicate_error"

    # Review reasons for work that was done on another version of the assignment.
    STOCK_NOTEBOOK = "stock_notebook"
    UNKNOWN_VERSION = "unknown_version"
    QUESTION_CHANGED = "question_changed"
    QUESTION_ADDED = "question_added"

    # Review reasons that name a cell which may have run differently in Jupyter. Each has the argument
    # "affected_cells", the location arguments of `render_note`, and "function" if it arose in a call of an answer.
    CPU_TIMEOUT = "cpu_timeout"
    IDLE_TIMEOUT = "idle_timeout"
    RESOURCE_LIMIT = "resource_limit"
    PROCESS_EXITED = "process_exited"
    NOTEBOOK_TIMEOUT = "notebook_timeout"
    ENVIRONMENT_ERROR = DifferenceKind.ENVIRONMENT_ERROR.value
    STDIN_UNAVAILABLE = DifferenceKind.STDIN_UNAVAILABLE.value
    UNIDENTIFIED_CHECK = DifferenceKind.UNIDENTIFIED_CHECK.value
    CHECK_INPUTS_UNAVAILABLE = DifferenceKind.CHECK_INPUTS_UNAVAILABLE.value
    QUESTION_UNAVAILABLE = DifferenceKind.QUESTION_UNAVAILABLE.value
    COMMAND_OUTPUT_MISSING = DifferenceKind.COMMAND_OUTPUT_MISSING.value
    MAGIC_OUTPUT_MISSING = DifferenceKind.MAGIC_OUTPUT_MISSING.value
    COMMAND_SKIPPED = "command_skipped"
    ERROR_ONLY_IN_GRADING = "error_only_in_grading"
    USES_EXTRA_FILE = "uses_extra_file"
    READS_ENVIRONMENT = "reads_environment"
    CELL_MOVED = "cell_moved"
    CELL_MISSING = "cell_missing"
    OTHER_CELL_VERSION = "other_cell_version"
    SAVED_RESULT_DIFFERS = "saved_result_differs"

    # Repairs, which need no review.
    ENCODING_DETECTED = "encoding_detected"
    FILE_RENAMED = "file_renamed"
    EDITED_CELLS_RESTORED = "edited_cells_restored"
    OUTDATED_CELLS_REPLACED = "outdated_cells_replaced"
    MISSING_CELLS_RESTORED = "missing_cells_restored"
    DUPLICATE_CELLS_RUN = "duplicate_cells_run"
    CELLS_WITHOUT_METADATA = "cells_without_metadata"
    CELL_OMITTED = "cell_omitted"
    NON_ASCII_DIGIT = "non_ascii_digit"


class Note(msgspec.Struct, frozen=True):
    """`arguments` holds names, numbers and excerpts of the student's code or of its exceptions, never our prose."""

    code: NoteCode
    arguments: dict[str, str] = {}

    def __hash__(self) -> int:
        return hash((self.code, frozenset(self.arguments.items())))


MESSAGES = {
    NoteCode.FILE_TOO_LARGE: "{file} is larger than {max_megabytes} MB",
    NoteCode.ZIP_INCOMPLETE: "{file} is not a whole zip file",
    NoteCode.ZIP_LIMIT_EXCEEDED: "{file} is past the {max_megabytes} MB or {max_entries} notebooks that zips may hold",
    NoteCode.ZIP_METHOD_UNSUPPORTED: "{file} is encrypted, or packed by an unusual method",
    NoteCode.ZIP_ENCRYPTED: "{file} needs a password",
    NoteCode.ZIP_ENTRY_CORRUPT: "{file} is damaged",
    NoteCode.INVALID_JSON: "{file} is not valid JSON, and may be truncated ({error})",
    NoteCode.NOT_A_NOTEBOOK: "{file} is JSON but not a notebook",
    NoteCode.NOTEBOOK_TOO_LARGE: "{file} has more than {max_cells} cells or {max_characters} characters of text",
    NoteCode.OTHER_ASSIGNMENT: "{file} is the notebook of another assignment",
    NoteCode.NO_NOTEBOOK: "the submission has no notebook like {expected_file}",
    NoteCode.NO_NOTEBOOK_AMONG_FILES: "the submission has no notebook like {expected_file}, only {files}",
    NoteCode.INTERNAL_ERROR: "grading broke down: {error}",
    NoteCode.QUESTION_ERROR: (
        "{file}, line {line}: the question's code raised {error}; correct it, and run `svmlab assign`"
    ),
    NoteCode.PREDICATE_ERROR: (
        "{file}, line {line}: the test of {part} raised {error}; "
        "either the student's result is malformed, or that line is wrong"
    ),
    NoteCode.STOCK_NOTEBOOK: "done on the stock notebook, not on this course's version; scored by this course's tasks",
    NoteCode.UNKNOWN_VERSION: (
        "done on a version that this course has not released (stamp {stamp}); scored by this course's tasks"
    ),
    NoteCode.QUESTION_CHANGED: "done on an earlier version, in which question {number} had other numbers or keys",
    NoteCode.QUESTION_ADDED: "done on an earlier version, which lacks question {number} or one of its tasks",
    NoteCode.SEVERAL_NOTEBOOKS: "graded {file}, but the submission also has {other_files}",
    NoteCode.UNRECOGNIZED_NOTEBOOK: "the graded file does not look like the released notebook",
    NoteCode.STUDENT_ID_NOT_LITERAL: "student_id is not a plain string",
    NoteCode.SEVERAL_STUDENT_IDS: "student_id is set to several values; the last one's variant was scored",
    NoteCode.TEST_SKIPPED_COMMAND: "{cell} passed without running `{command}`",
    NoteCode.INVALID_PARTIAL_CREDIT: "{cell} ended in {value}, which was taken as no credit",
    NoteCode.MATCHES_PUBLIC_SOLUTIONS: (
        "the code for {tasks} has the same steps as svmlab's public solutions, "
        "in all or in most of its lines; the score is unchanged"
    ),
    NoteCode.MORE_REASONS: "{count} more such causes",
    NoteCode.CPU_TIMEOUT: "it passed the time limit",
    NoteCode.IDLE_TIMEOUT: "it slept or waited past the time limit",
    NoteCode.RESOURCE_LIMIT: "it passed a limit on memory, threads or disk",
    NoteCode.PROCESS_EXITED: "it ended Python",
    NoteCode.NOTEBOOK_TIMEOUT: "the notebook's total time ran out before it",
    NoteCode.ENVIRONMENT_ERROR: "{error}",
    NoteCode.STDIN_UNAVAILABLE: "input() has no keyboard in grading",
    NoteCode.UNIDENTIFIED_CHECK: 'this test calls a check that grading cannot identify; write it as q1.check("a")',
    NoteCode.CHECK_INPUTS_UNAVAILABLE: "the inputs of a check are only there in Jupyter",
    NoteCode.QUESTION_UNAVAILABLE: "question {number} is not part of this assignment",
    NoteCode.COMMAND_OUTPUT_MISSING: "the shell command `{command}` was not run, so it gave no output",
    NoteCode.MAGIC_OUTPUT_MISSING: "%{magic} was not run, so it gave no output",
    NoteCode.COMMAND_SKIPPED: "`{command}` was not run",
    NoteCode.ERROR_ONLY_IN_GRADING: "it ran in the student's Jupyter, but here raised {error}",
    NoteCode.USES_EXTRA_FILE: "it uses {file}, but only the notebook is graded",
    NoteCode.READS_ENVIRONMENT: "`{name}` may give another result in grading",
    NoteCode.CELL_MOVED: "it was moved, and ran in the released order",
    NoteCode.CELL_MISSING: "the notebook lacks it, and may have been fetched before it was added",
    NoteCode.OTHER_CELL_VERSION: "the student ran another version of it",
    NoteCode.SAVED_RESULT_DIFFERS: "the saved notebook shows {part} as right, but run from the top it is not",
    NoteCode.ENCODING_DETECTED: "read {file} as {encoding}",
    NoteCode.FILE_RENAMED: "graded {file} as {expected_file}",
    NoteCode.EDITED_CELLS_RESTORED: "restored the edited cell {cells}",
    NoteCode.OUTDATED_CELLS_REPLACED: "used the current version of {cells}",
    NoteCode.MISSING_CELLS_RESTORED: "restored cells that the notebook lacks: {cells}",
    NoteCode.DUPLICATE_CELLS_RUN: "ran the copies or pieces, in order, of {cells}",
    NoteCode.CELLS_WITHOUT_METADATA: "placed cells that had lost their metadata: {cells}",
    NoteCode.CELL_OMITTED: "left out {location}: {cause}",
    NoteCode.NON_ASCII_DIGIT: (
        "SyntaxError in {location}: Python cannot read the Persian digit {digit} in code. "
        "Type {ascii_digit} with an English keyboard."
    ),
}


def render_note(note: Note) -> str:
    """Return the English message for `note` as plain text: the entry of MESSAGES, formatted with `note.arguments`.

    In `note.arguments`, "cell" is a grade id. A cell without a grade id has "previous_cell" instead: the nearest grade
    id above it, or "" if there is none. "cause" is the value of another NoteCode, and is shown as that code's message.
    "function" adds the name of the called function. "affected_cells" adds the cell's location and the cells that may
    have lost marks.
    """
    arguments = note.arguments | {"location": _render_location(note)}
    if "cause" in arguments:
        arguments["cause"] = MESSAGES[NoteCode(arguments["cause"])]
    message = MESSAGES[note.code].format_map(arguments)
    if "function" in arguments:
        message = f"in calling {arguments['function']}, {message}"
    if "affected_cells" in arguments:
        message = f"{arguments['location']}: {message}; this may have cost marks in {arguments['affected_cells']}"
    return message


def _render_location(note: Note) -> str:
    """Return the note's cell in English: its grade id, "a cell below PREVIOUS_CELL", or "a cell at the top"."""
    if "cell" in note.arguments:
        return note.arguments["cell"]
    if previous_cell := note.arguments.get("previous_cell"):
        return f"a cell below {previous_cell}"
    return "a cell at the top"


def join_grade_ids(grade_ids: Sequence[str]) -> str:
    """Return the first MAX_LISTED_CELLS of `grade_ids` joined by commas, followed by " …" if there are more."""
    listed = ", ".join(grade_ids[:MAX_LISTED_CELLS])
    return f"{listed} …" if len(grade_ids) > MAX_LISTED_CELLS else listed
