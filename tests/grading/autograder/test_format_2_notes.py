"""The sentences that records of format 2 store. They are stored data, so they never change here."""

import pytest

from svmlab.grading.autograder.format_2_notes import parse_format_2_note, parse_format_2_notes
from svmlab.grading.autograder.notes import MESSAGES, Note, NoteCode, render_note

SENTENCES = {
    "q.ipynb is larger than 100 MB": ("file_too_large", {"file": "q.ipynb", "max_megabytes": "100"}),
    "my work.zip is not a whole zip file": ("zip_incomplete", {"file": "my work.zip"}),
    "a.zip/q.ipynb is past the 100 MB or 100 notebooks that zips may hold": (
        "zip_limit_exceeded",
        {"file": "a.zip/q.ipynb", "max_megabytes": "100", "max_entries": "100"},
    ),
    "a.zip/q.ipynb is encrypted, or packed by an unusual method": ("zip_method_unsupported", {"file": "a.zip/q.ipynb"}),
    "a.zip/q.ipynb needs a password": ("zip_encrypted", {"file": "a.zip/q.ipynb"}),
    "a.zip/q.ipynb is damaged": ("zip_entry_corrupt", {"file": "a.zip/q.ipynb"}),
    "q (1).ipynb is not valid JSON, and may be truncated (Expecting value: line 1 column 1 (char 0))": (
        "invalid_json",
        {"file": "q (1).ipynb", "error": "Expecting value: line 1 column 1 (char 0)"},
    ),
    "q.ipynb is JSON but not a notebook": ("not_a_notebook", {"file": "q.ipynb"}),
    "q.ipynb has more than 1,000 cells or 1,000,000 characters of text": (
        "notebook_too_large",
        {"file": "q.ipynb", "max_cells": "1,000", "max_characters": "1,000,000"},
    ),
    "q.ipynb is the notebook of another assignment": ("other_assignment", {"file": "q.ipynb"}),
    "the submission has no notebook like q.ipynb": ("no_notebook", {"expected_file": "q.ipynb"}),
    "the submission has no notebook like q.ipynb, only a.pdf, b.py": (
        "no_notebook_among_files",
        {"expected_file": "q.ipynb", "files": "a.pdf, b.py"},
    ),
    "grading broke down: OSError('a; b is damaged')": ("internal_error", {"error": "OSError('a; b is damaged')"}),
    "graded b.ipynb, but the submission also has q.ipynb, c.ipynb": (
        "several_notebooks",
        {"file": "b.ipynb", "other_files": "q.ipynb, c.ipynb"},
    ),
    "the graded file does not look like the released notebook": ("unrecognized_notebook", {}),
    "student_id is not a plain string": ("student_id_not_literal", {}),
    "student_id is set to several values; the last one's variant was scored": ("several_student_ids", {}),
    "test-1 passed without running `!ls`": ("test_skipped_command", {"cell": "test-1", "command": "!ls"}),
    "test-1 ended in -1, which was taken as no credit": ("invalid_partial_credit", {"cell": "test-1", "value": "-1"}),
    "the code for 4c, 5c has the same steps as svmlab's public solutions, in all or in most of its lines; "
    "the score is unchanged": ("matches_public_solutions", {"tasks": "4c, 5c"}),
    "3 more such causes": ("more_reasons", {"count": "3"}),
}
CAUSES = {
    "it passed the time limit": ("cpu_timeout", {}),
    "it slept or waited past the time limit": ("idle_timeout", {}),
    "it passed a limit on memory, threads or disk": ("resource_limit", {}),
    "it ended Python": ("process_exited", {}),
    "the notebook's total time ran out before it": ("notebook_timeout", {}),
    "ModuleNotFoundError: No module named 'x'": (
        "environment_error",
        {"error": "ModuleNotFoundError: No module named 'x'"},
    ),
    "input() has no keyboard in grading": ("stdin_unavailable", {}),
    'this test calls a check that grading cannot identify; write it as q1.check("a")': ("unidentified_check", {}),
    "the inputs of a check are only there in Jupyter": ("check_inputs_unavailable", {}),
    "question 9 is not part of this assignment": ("question_unavailable", {"number": "9"}),
    "the shell command `ls -l` was not run, so it gave no output": ("command_output_missing", {"command": "ls -l"}),
    "the shell command `" + 181 * "x": ("command_output_missing", {"command": 100 * "x"}),
    "%sx was not run, so it gave no output": ("magic_output_missing", {"magic": "sx"}),
    "`!ls` was not run": ("command_skipped", {"command": "!ls"}),
    "it ran in the student's Jupyter, but here raised KeyError: 1": ("error_only_in_grading", {"error": "KeyError: 1"}),
    "it uses my data.csv, but only the notebook is graded": ("uses_extra_file", {"file": "my data.csv"}),
    "`environ` may give another result in grading": ("reads_environment", {"name": "environ"}),
    "it was moved, and ran in the released order": ("cell_moved", {}),
    "the notebook lacks it, and may have been fetched before it was added": ("cell_missing", {}),
    "the student ran another version of it": ("other_cell_version", {}),
    "the saved notebook shows f: w as right, but run from the top it is not": (
        "saved_result_differs",
        {"part": "f: w"},
    ),
}
PREFIXES = {
    "q2a-answer: ": {"cell": "q2a-answer"},
    "a cell below q1a-check: ": {"previous_cell": "q1a-check"},
    "a cell at the top: ": {"previous_cell": ""},
    "q3a-check: in calling hinge, ": {"cell": "q3a-check", "function": "hinge"},
}


@pytest.mark.parametrize("text", SENTENCES)
def test_sentence_about_a_notebook_is_parsed(text):
    code, arguments = SENTENCES[text]
    expected = Note(NoteCode(code), arguments)
    assert parse_format_2_note(text) == expected
    assert parse_format_2_notes(text) == [expected]
    assert all(value in render_note(expected) for value in arguments.values())


@pytest.mark.parametrize("cause", CAUSES)
def test_sentence_about_a_cell_is_parsed(cause):
    code, arguments = CAUSES[cause]
    for prefix, location in PREFIXES.items():
        expected = Note(NoteCode(code), arguments | location | {"affected_cells": "a, b, c, d …"})
        assert parse_format_2_note(f"{prefix}{cause}; this may have cost marks in a, b, c, d …") == expected
        assert all(value in render_note(expected) for value in expected.arguments.values())


def test_joined_failure_gives_one_note_for_each_file():
    assert parse_format_2_notes("a; b.zip is not a whole zip file; c.ipynb is the notebook of another assignment") == [
        Note(NoteCode.ZIP_INCOMPLETE, {"file": "a; b.zip"}),
        Note(NoteCode.OTHER_ASSIGNMENT, {"file": "c.ipynb"}),
    ]


@pytest.mark.parametrize("text", ["", "waiting for a manual grade: essay", "q1b-check has 20 of 14 points"])
def test_sentence_of_another_module_is_not_parsed(text):
    assert parse_format_2_note(text) is None
    assert parse_format_2_notes(text) == []


def test_every_code_has_a_message():
    assert set(MESSAGES) == set(NoteCode)
