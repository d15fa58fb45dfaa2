"""The stored format of .fetched.json. test_exchange.py covers corrections through the exchange."""

import json

import nbformat
import pytest

from svmlab.grading.corrections import apply_correction, has_correction, record_fetched_release
from tests.grading.sample_assignment import make_cell


def write_notebook(directory, *cells):
    directory.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), directory / "work.ipynb")
    return directory


def test_fetch_record_keeps_its_stored_keys(tmp_path):
    release_directory = write_notebook(tmp_path / "release", make_cell("setup", "x = 1"))
    record_fetched_release(release_directory, tmp_path / "student")
    record = json.loads((tmp_path / "student/.fetched.json").read_bytes())
    assert set(record) == {"digest", "cells"}
    assert record["cells"] == ["setup"]
    assert not has_correction(release_directory, tmp_path / "student")


@pytest.mark.parametrize(
    ("record_text", "expected_sources"),
    [
        ('{"digest": "0", "cells": ["setup", "removed", "answer"]}', ["x = 2", "my answer"]),
        ('{"cells": 5}', ["x = 2", "old", "my answer"]),
        ("{", ["x = 2", "old", "my answer"]),
    ],
)
def test_correction_drops_only_cells_that_a_valid_record_lists(tmp_path, record_text, expected_sources):
    release_directory = write_notebook(
        tmp_path / "release", make_cell("setup", "x = 2"), make_cell("answer", "", is_solution=True)
    )
    student_directory = write_notebook(
        tmp_path / "student",
        make_cell("setup", "x = 1"),
        make_cell("removed", "old"),
        make_cell("answer", "my answer", is_solution=True),
    )
    (student_directory / ".fetched.json").write_text(record_text)
    assert has_correction(release_directory, student_directory)
    apply_correction(release_directory, student_directory)
    assert [cell.source for cell in nbformat.read(student_directory / "work.ipynb", 4).cells] == expected_sources


def test_correction_matches_by_text_and_keeps_an_answer_whose_cell_id_was_reused(tmp_path):
    def create_cell(cell_id, source, **nbgrader_metadata):
        return nbformat.v4.new_code_cell(source, id=cell_id, metadata={"nbgrader": nbgrader_metadata})

    release_directory = write_notebook(
        tmp_path / "release", create_cell("first", "x = 1"), create_cell("second", "y = 2", grade_id="setup")
    )
    student_directory = write_notebook(
        tmp_path / "student",
        create_cell("regenerated", "x = 1"),
        create_cell("second", "my answer", grade_id="answer", solution=True),
    )
    apply_correction(release_directory, student_directory)
    cells = json.loads((student_directory / "work.ipynb").read_bytes())["cells"]
    assert ["".join(cell["source"]) for cell in cells] == ["x = 1", "my answer", "y = 2"]
