"""Converts the English sentences that records of format 2 store into notes.

The patterns describe stored data, so they must not follow any rewording in notes.py.
"""

import re

from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.sandbox.limits import MAX_COMMAND_LENGTH

_FILE_PATTERNS = {
    NoteCode.FILE_TOO_LARGE: r"(?P<file>.+?) is larger than (?P<max_megabytes>\d+) MB",
    NoteCode.ZIP_INCOMPLETE: r"(?P<file>.+?) is not a whole zip file",
    NoteCode.ZIP_LIMIT_EXCEEDED: (
        r"(?P<file>.+?) is past the (?P<max_megabytes>\d+) MB or (?P<max_entries>\d+) notebooks that zips may hold"
    ),
    NoteCode.ZIP_METHOD_UNSUPPORTED: r"(?P<file>.+?) is encrypted, or packed by an unusual method",
    NoteCode.ZIP_ENCRYPTED: r"(?P<file>.+?) needs a password",
    NoteCode.ZIP_ENTRY_CORRUPT: r"(?P<file>.+?) is damaged",
    NoteCode.INVALID_JSON: r"(?P<file>.+?) is not valid JSON, and may be truncated \((?P<error>.*)\)",
    NoteCode.NOT_A_NOTEBOOK: r"(?P<file>.+?) is JSON but not a notebook",
    NoteCode.NOTEBOOK_TOO_LARGE: (
        r"(?P<file>.+?) has more than (?P<max_cells>[\d,]+) cells or (?P<max_characters>[\d,]+) characters of text"
    ),
    NoteCode.OTHER_ASSIGNMENT: r"(?P<file>.+?) is the notebook of another assignment",
}
_NOTEBOOK_PATTERNS = {
    NoteCode.INTERNAL_ERROR: r"grading broke down: (?P<error>.*)",
    NoteCode.NO_NOTEBOOK_AMONG_FILES: r"the submission has no notebook like (?P<expected_file>.+?), only (?P<files>.+)",
    NoteCode.NO_NOTEBOOK: r"the submission has no notebook like (?P<expected_file>.+)",
    NoteCode.SEVERAL_NOTEBOOKS: r"graded (?P<file>.+?), but the submission also has (?P<other_files>.+)",
    NoteCode.UNRECOGNIZED_NOTEBOOK: r"the graded file does not look like the released notebook",
    NoteCode.STUDENT_ID_NOT_LITERAL: r"student_id is not a plain string",
    NoteCode.SEVERAL_STUDENT_IDS: r"student_id is set to several values; the last one's variant was scored",
    NoteCode.TEST_SKIPPED_COMMAND: r"(?P<cell>\S+) passed without running `(?P<command>.*)`",
    NoteCode.INVALID_PARTIAL_CREDIT: r"(?P<cell>\S+) ended in (?P<value>\S+), which was taken as no credit",
    NoteCode.MATCHES_PUBLIC_SOLUTIONS: (
        r"the code for (?P<tasks>.+) has the same steps as svmlab's public solutions, "
        r"in all or in most of its lines; the score is unchanged"
    ),
    NoteCode.MORE_REASONS: r"(?P<count>\d+) more such causes",
}
_CELL_PATTERN = (
    r"(?:a cell below (?P<previous_cell>\S+)|a cell at the top|(?P<cell>\S+)): (?:in calling (?P<function>\w+), )?"
    r"(?P<cause>.*); this may have cost marks in (?P<affected_cells>.+)"
)
_CAUSE_PATTERNS = {
    NoteCode.CPU_TIMEOUT: r"it passed the time limit",
    NoteCode.IDLE_TIMEOUT: r"it slept or waited past the time limit",
    NoteCode.RESOURCE_LIMIT: r"it passed a limit on memory, threads or disk",
    NoteCode.PROCESS_EXITED: r"it ended Python",
    NoteCode.NOTEBOOK_TIMEOUT: r"the notebook's total time ran out before it",
    NoteCode.STDIN_UNAVAILABLE: r"input\(\) has no keyboard in grading",
    NoteCode.UNIDENTIFIED_CHECK: r'this test calls a check that grading cannot identify; write it as q1\.check\("a"\)',
    NoteCode.CHECK_INPUTS_UNAVAILABLE: r"the inputs of a check are only there in Jupyter",
    NoteCode.QUESTION_UNAVAILABLE: r"question (?P<number>.+) is not part of this assignment",
    # Format 2 truncated this sentence at 200 characters, so its end may be missing.
    NoteCode.COMMAND_OUTPUT_MISSING: r"the shell command `(?P<command>.*?)(?:` was not run, so it gave no output)?",
    NoteCode.MAGIC_OUTPUT_MISSING: r"%(?P<magic>\S+) was not run, so it gave no output",
    NoteCode.COMMAND_SKIPPED: r"`(?P<command>.*)` was not run",
    NoteCode.ERROR_ONLY_IN_GRADING: r"it ran in the student's Jupyter, but here raised (?P<error>.*)",
    NoteCode.USES_EXTRA_FILE: r"it uses (?P<file>.+), but only the notebook is graded",
    NoteCode.READS_ENVIRONMENT: r"`(?P<name>\w+)` may give another result in grading",
    NoteCode.CELL_MOVED: r"it was moved, and ran in the released order",
    NoteCode.CELL_MISSING: r"the notebook lacks it, and may have been fetched before it was added",
    NoteCode.OTHER_CELL_VERSION: r"the student ran another version of it",
    NoteCode.SAVED_RESULT_DIFFERS: r"the saved notebook shows (?P<part>.+) as right, but run from the top it is not",
    NoteCode.ENVIRONMENT_ERROR: r"(?P<error>.*)",  # Any other cause is an exception's class and message.
}
# An AttributeError's message names the class, and these two have been renamed.
_CLASS_NAMES = {"'Shell' object": "'ZMQInteractiveShell' object", "'Sheet' object": "'QuestionStub' object"}


def parse_format_2_note(text: str) -> Note | None:
    """Return the note for one review or failure sentence, or None if the autograder did not write `text`.

    A record's "failure" may join several sentences; `parse_format_2_notes` reads those.
    """
    return _parse_cell_sentence(text) or _match_patterns(_NOTEBOOK_PATTERNS | _FILE_PATTERNS, text)


def parse_format_2_notes(text: str) -> list[Note]:
    """Return the notes for a format 2 record's `text`: one sentence, or several about files joined with "; ".

    Return [] if any part of `text` is not a sentence that the autograder wrote.
    """
    if note := _parse_cell_sentence(text) or _match_patterns(_NOTEBOOK_PATTERNS, text):
        return [note]
    notes = []
    pending_pieces = []  # A file's name may hold the separator too.
    for piece in text.split("; "):
        pending_pieces.append(piece)
        if note := _match_patterns(_FILE_PATTERNS, "; ".join(pending_pieces)):
            notes.append(note)
            pending_pieces.clear()
    return [] if pending_pieces else notes


def _parse_cell_sentence(text: str) -> Note | None:
    """Return the note for a sentence of the form "CELL: CAUSE; this may have cost marks in CELLS", or else None.

    The cause determines the note's code. Old class names in an error message are replaced with the current ones.
    """
    match = re.fullmatch(_CELL_PATTERN, text, re.DOTALL)
    if match is None:
        return None
    arguments = {name: value for name, value in match.groupdict().items() if value is not None}
    if "cell" not in arguments:
        arguments.setdefault("previous_cell", "")
    cause = _match_patterns(_CAUSE_PATTERNS, arguments.pop("cause"))
    assert cause is not None  # The last pattern matches any text.
    arguments |= cause.arguments
    if cause.code is NoteCode.COMMAND_OUTPUT_MISSING:
        arguments["command"] = arguments["command"].strip()[:MAX_COMMAND_LENGTH]
    if "error" in arguments:
        for old_name, new_name in _CLASS_NAMES.items():
            arguments["error"] = arguments["error"].replace(old_name, new_name)
    return Note(cause.code, arguments)


def _match_patterns(patterns: dict[NoteCode, str], text: str) -> Note | None:
    """Return a note for the first regular expression in `patterns` that matches all of `text`, or None if none does.

    The note's code is the pattern's key, and its arguments are the pattern's named groups.
    """
    for code, pattern in patterns.items():
        if match := re.fullmatch(pattern, text, re.DOTALL):
            return Note(code, match.groupdict())
    return None
