"""Finds the ways in which one cell may have run differently in the student's Jupyter."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.question_protocol import GradablePart
from svmlab.grading.sandbox.limits import MAX_DETAIL_LENGTH
from svmlab.grading.sandbox.protocol import Difference, DifferenceKind, Outcome, StopReason
from svmlab.questions.results import PartStatus
from svmlab.utils.code_analysis import find_history_reads

STOP_CODES = {
    StopReason.CPU_TIMEOUT: NoteCode.CPU_TIMEOUT,
    StopReason.IDLE_TIMEOUT: NoteCode.IDLE_TIMEOUT,
    StopReason.RESOURCE_LIMIT: NoteCode.RESOURCE_LIMIT,
    StopReason.PROCESS_EXITED: NoteCode.PROCESS_EXITED,
    StopReason.NOTEBOOK_TIMEOUT: NoteCode.NOTEBOOK_TIMEOUT,
}
# The name of the note's argument that holds a difference's detail, for the kinds that have one.
DETAIL_ARGUMENT_NAMES = {
    DifferenceKind.ENVIRONMENT_ERROR: "error",
    DifferenceKind.QUESTION_UNAVAILABLE: "number",
    DifferenceKind.COMMAND_OUTPUT_MISSING: "command",
    DifferenceKind.MAGIC_OUTPUT_MISSING: "magic",
}

# With these, code can get another result than in the student's Jupyter, and raise no error.
_ENVIRONMENT_ACCESS = re.compile(
    r"\b(?:environ|getenv|Out\[|In\[|_i?\d+\b|_exit_code)"
    r"|\.(?:exists|isfile|is_file|listdir|iterdir|r?glob|which|find_spec|system)\("
)
_POSSIBLE_HISTORY_READ = re.compile(r"\b(_|In|Out|hist|last_)")  # Only cells that match it are analyzed.


def list_cell_differences(cell: MergedCell, outcome: Outcome, extra_files: Sequence[str]) -> list[Note]:
    """Return a note for each way in which `cell` may have run differently in Jupyter, the likeliest cause first.

    `outcome` is the cell's result in the worker, and `extra_files` are the submitted files that were not released. If
    the worker was stopped, the stop reason is the only note. For a student's code, only the first of these kinds that
    occurs is reported: uses of `extra_files`, differences in `outcome` (unless Jupyter showed the same exception),
    reads of the environment. `cell.difference` comes last.
    """
    if outcome.stop_reason:
        return [Note(STOP_CODES[outcome.stop_reason])]
    differences = list(map(convert_difference, outcome.differences))
    if not differences and _has_error_only_in_grading(cell, outcome):
        error = " ".join(outcome.error_message.split())[-MAX_DETAIL_LENGTH:]
        differences = [Note(NoteCode.ERROR_ONLY_IN_GRADING, {"error": error})]
    if cell.is_student_text and cell.is_code:
        if outcome.error_name and outcome.error_name == cell.saved_error and not outcome.skipped_commands:
            differences = []  # The student's Jupyter showed the same error.
        differences = _list_file_uses(cell.source, extra_files) or differences or _list_environment_reads(cell.source)
    if cell.difference:
        differences.append(Note(cell.difference))
    return differences


def convert_difference(difference: Difference) -> Note:
    """Return the Note whose code is the kind of `difference`, which a worker reported.

    For a kind in DETAIL_ARGUMENT_NAMES, `difference.detail` is the note's only argument. Other kinds have no argument.
    """
    argument_name = DETAIL_ARGUMENT_NAMES.get(difference.kind)
    return Note(NoteCode(difference.kind), {argument_name: difference.detail} if argument_name else {})


def is_right_in_visible_check(part: GradablePart, outcome: Outcome) -> bool:
    """Return True if `outcome.answer` is right for `part` on the public cases alone, as checked in Jupyter.

    The hidden cases and the course's secret are not used.
    """
    visible_answer = outcome.answer.copy()
    if "results" in visible_answer:
        visible_call_count = len(part.generate_calls(None) or [])
        visible_answer["results"] = visible_answer["results"][:visible_call_count]
    return part.grade_answer(visible_answer, None).status is PartStatus.RIGHT


def _has_error_only_in_grading(cell: MergedCell, outcome: Outcome) -> bool:
    """Return True if `cell` raised an exception in grading, although the saved notebook shows that it ran without one.

    A SyntaxError never counts. In a cell with hidden tests, only an AttributeError counts.
    """
    if not outcome.error_name or cell.saved_error != "":
        return False
    if outcome.error_name == SyntaxError.__name__:  # It was edited after it last ran.
        return False
    has_hidden_tests = cell.visible_source.split() != cell.source.split()  # They may fail where the others passed.
    return not has_hidden_tests or outcome.error_name == AttributeError.__name__


def _list_file_uses(source: str, files: Sequence[str]) -> list[Note]:
    """Return a USES_EXTRA_FILE note for each of `files` that the code `source` imports or mentions by name."""
    return [
        Note(NoteCode.USES_EXTRA_FILE, {"file": file}) for file in files if _is_file_used(source, PurePosixPath(file))
    ]


def _is_file_used(source: str, file: PurePosixPath) -> bool:
    """Return True if the text of `source` has an import of the module `file`, or the base name of `file`.

    The base name counts only after whitespace, a quotation mark or a slash.
    """
    if file.suffix == ".py" and re.search(rf"\b(import|from)\s+(\w+\.)*{re.escape(file.stem)}\b", source):
        return True
    return bool(re.search(rf"[\s'\"/]{re.escape(file.name)}\b", source))


def _list_environment_reads(source: str) -> list[Note]:
    """Return a READS_ENVIRONMENT note for each name in the code `source` whose value depends on where it runs.

    Those names read environment variables, the file system or IPython's history. `source` is not executed.
    """
    names = [match.strip(".([") for match in _ENVIRONMENT_ACCESS.findall(source)]
    if _POSSIBLE_HISTORY_READ.search(source):  # The history depends on the order in which the student ran the cells.
        names += find_history_reads(source)
    return [Note(NoteCode.READS_ENVIRONMENT, {"name": name}) for name in names]
