"""Reading the files that a student submitted."""

import json
import zipfile

import pytest

from svmlab.grading.autograder import submission
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.submission import compute_directory_digest, list_submitted_files, read_submission
from tests.classroom import create_zip

NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "x = 1"}]})
CENTRAL_DIRECTORY = b"PK\x01\x02"
FLAGS_OFFSET = 8
SIZE_OFFSET = 24


def write_and_read_files(directory, files):
    for name, content in files.items():
        (directory / name).write_bytes(content)
    return read_submission(directory)


def overwrite_bytes(content, marker, offset, value):
    """Return `content` with `value` written `offset` bytes after the start of the last `marker`."""
    index = content.rindex(marker) + offset
    return content[:index] + value + content[index + len(value) :]


def test_zip_is_read_without_writing_anything(tmp_path):
    names = ["../up.ipynb", "/root.ipynb", "win\\a.ipynb", "a/.ipynb_checkpoints/b.ipynb", "notes.pdf", "data.json"]
    directory = tmp_path / "in"
    directory.mkdir()
    files = write_and_read_files(
        directory, {"a.zip": create_zip({name: NOTEBOOK if "ipynb" in name else "[" for name in names})}
    )
    assert list(files.notebooks) == ["a.zip/../up.ipynb", "a.zip//root.ipynb", "a.zip/win/a.ipynb"]
    assert files.other_files == ["a.zip/notes.pdf", "a.zip/data.json"]
    assert files.unreadable_files == {}
    assert [file.name for file in tmp_path.rglob("*")] == ["in", "a.zip"]


@pytest.mark.slow
def test_size_limit_applies_to_the_notebooks_of_all_zips_together(tmp_path):
    padded_notebook = NOTEBOOK + " " * (submission.MAX_BYTES * 6 // 10)
    content = create_zip({"video.mp4": bytes(submission.MAX_BYTES + 1), "q.ipynb": padded_notebook})
    files = write_and_read_files(tmp_path, {"a.zip": content, "b.zip": content})
    assert list(files.notebooks) == ["a.zip/q.ipynb"]
    assert files.unreadable_files["b.zip/q.ipynb"].code is NoteCode.ZIP_LIMIT_EXCEEDED


def test_nesting_of_zips_is_limited(tmp_path):
    content = create_zip({"q.ipynb": NOTEBOOK})
    for _ in range(submission.MAX_ZIP_ENTRIES):
        content = create_zip({"z.zip": content}, zipfile.ZIP_STORED)
    files = write_and_read_files(tmp_path, {"z.zip": content})
    assert files.notebooks == {}
    assert [note.code for note in files.unreadable_files.values()] == [NoteCode.ZIP_LIMIT_EXCEEDED]


@pytest.mark.parametrize(
    ("content", "file", "code"),
    [
        (b"", "a.zip", NoteCode.ZIP_INCOMPLETE),
        (
            overwrite_bytes(create_zip({"q.ipynb": NOTEBOOK}, zipfile.ZIP_STORED), b"x = 1", 4, b"2"),
            "a.zip/q.ipynb",
            NoteCode.ZIP_ENTRY_CORRUPT,
        ),
        (
            overwrite_bytes(create_zip({"q.ipynb": NOTEBOOK}), CENTRAL_DIRECTORY, FLAGS_OFFSET, b"\x01"),
            "a.zip/q.ipynb",
            NoteCode.ZIP_ENCRYPTED,
        ),
        (
            overwrite_bytes(
                create_zip({"q.ipynb": NOTEBOOK + 10**6 * " "}), CENTRAL_DIRECTORY, SIZE_OFFSET, b"\x09\0\0\0"
            ),
            "a.zip/q.ipynb",
            NoteCode.ZIP_ENTRY_CORRUPT,
        ),
        (create_zip({"q.ipynb": NOTEBOOK}, zipfile.ZIP_BZIP2), "a.zip/q.ipynb", NoteCode.ZIP_METHOD_UNSUPPORTED),
    ],
    ids=["empty", "changed_byte", "encrypted", "understated_size", "bzip2"],
)
def test_unreadable_zip_is_reported_with_its_cause(tmp_path, content, file, code):
    assert write_and_read_files(tmp_path, {"a.zip": content}).unreadable_files == {file: Note(code, {"file": file})}


def test_image_pasted_in_colab_does_not_count_as_text(tmp_path):
    image = "A" * 2 * submission.MAX_CHARACTERS
    notebook = {"cells": [{"cell_type": "markdown", "source": f"![](data:image/jpeg;base64,{image})"}]}
    (cell,) = write_and_read_files(tmp_path, {"q.ipynb": json.dumps(notebook).encode()}).notebooks["q.ipynb"]
    assert cell.source == "![](attachment:pasted-0)"
    assert cell.attachments == {"pasted-0": {"image/jpeg": image}}


def test_directory_digest_equals_that_of_format_2_without_the_ignored_files(tmp_path):
    expected = "afb945cd66154a9f356c181aec2a42145cf7b64ba14175da0f47a74f6f79ecbd"
    (tmp_path / "q.ipynb").write_text(NOTEBOOK)
    (tmp_path / ".svmlab-origin.json").write_text("{}")
    assert list_submitted_files(tmp_path) == [tmp_path / "q.ipynb"]
    assert compute_directory_digest(tmp_path) == expected
    (tmp_path / "timestamp.txt").write_text("2027-01-10")
    assert compute_directory_digest(tmp_path) != expected
    assert compute_directory_digest(tmp_path, excluded_names=["timestamp.txt"]) == expected
