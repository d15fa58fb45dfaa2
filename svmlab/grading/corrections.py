"""Merging a corrected assignment into the copy that a student has fetched and started."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from nbformat import from_dict
from nbgrader.utils import compute_checksum

from svmlab.grading.autograder.cell_identity import CellIdentity, find_released_indices, split_words
from svmlab.grading.autograder.submission import compute_directory_digest
from svmlab.utils.files import write_atomically

type Cell = dict[str, Any]

FETCH_RECORD_FILENAME = ".fetched.json"
EMPTY_CELL_KEY = " "  # for a cell with no id and no text
UNMATCHED_ANSWER_TAG = "unmatched-answer"  # on an answer whose task was removed, so that later corrections keep it too
MAY_FAIL_TAG = "raises-exception"  # Jupyter's Run All continues past an error in such a cell.


class FetchRecord(msgspec.Struct, frozen=True):
    """The content of .fetched.json in the student's directory: which release was fetched last."""

    release_digest: str = msgspec.field(name="digest")
    cell_keys: list[str] = msgspec.field(name="cells")


def record_fetched_release(release_directory: Path, student_directory: Path) -> None:
    """Write the digest and the cell keys of `release_directory` to .fetched.json in `student_directory`."""
    record = FetchRecord(
        release_digest=compute_directory_digest(release_directory),
        cell_keys=[_get_cell_key(cell) for cell in _read_all_cells(release_directory)],
    )
    write_atomically(student_directory / FETCH_RECORD_FILENAME, msgspec.json.encode(record))


def has_correction(release_directory: Path, student_directory: Path) -> bool:
    """Return True if the release differs from the one that was fetched into `student_directory`.

    Without a readable .fetched.json, return True if the source of some released cell, other than a solution cell, is in
    none of the student's notebooks.
    """
    if record := _read_fetch_record(student_directory):
        return record.release_digest != compute_directory_digest(release_directory)
    student_sources = {_get_source(cell) for cell in _read_all_cells(student_directory)}
    released_sources = {_get_source(cell) for cell in _read_all_cells(release_directory) if not _is_solution(cell)}
    return not released_sources <= student_sources


def apply_correction(release_directory: Path, student_directory: Path) -> Path:
    """Update `student_directory` to the release, keeping the answers. Return the path of a backup made first.

    Notebooks are merged, even one that the student has renamed, and other released files are overwritten. No file is
    deleted, and .fetched.json is not updated.
    """
    backup_directory = back_up_directory(student_directory)
    record = _read_fetch_record(student_directory)
    previous_keys = set(record.cell_keys) if record else set()

    for released_path in filter(Path.is_file, release_directory.rglob("*")):
        student_path = student_directory / released_path.relative_to(release_directory)
        if released_path.suffix != ".ipynb":
            write_atomically(student_path, released_path.read_bytes())
            continue
        if not student_path.exists():
            renamed_path = _find_renamed_notebook(_read_cells(released_path), student_directory, release_directory)
            student_path = renamed_path or student_path
        merge_notebook(released_path.read_bytes(), student_path, previous_keys)
    return backup_directory


def back_up_directory(directory: Path) -> Path:
    """Copy `directory` to a new sibling, NAME-before-TIME, and return the copy's path."""
    name = f"{directory.name}-before-{datetime.now():%Y-%m-%d-%H%M%S}"
    backup_directory = directory.with_name(name)
    copy_number = 1
    while backup_directory.exists():
        copy_number += 1
        backup_directory = directory.with_name(f"{name}-{copy_number}")
    shutil.copytree(directory, backup_directory, symlinks=True)
    return backup_directory


def merge_notebook(released_content: bytes, student_path: Path, previous_keys: set[str]) -> None:
    """Replace the notebook at `student_path` with `released_content`, keeping the student's answers and added cells.

    `previous_keys` are the cell keys (see `list_cell_keys`) of the release that the student started from; they
    distinguish a cell that the instructor removed from one that the student added. If the student's notebook is missing
    or unreadable, the released notebook is written with no answers. No backup is made.
    """
    notebook = json.loads(released_content)
    notebook["cells"] = _merge_cells(notebook["cells"], _read_cells(student_path), previous_keys)
    write_atomically(student_path, json.dumps(notebook, ensure_ascii=False, indent=1))


def list_cell_keys(notebook_path: Path) -> list[str]:
    """Return each cell's key, which identifies it across releases, or [] if the notebook is missing or unreadable.

    The key is the cell's `grade_id`, or else its id, or else its source.
    """
    return [_get_cell_key(cell) for cell in _read_cells(notebook_path)]


def _find_renamed_notebook(released_cells: list[Cell], student_directory: Path, release_directory: Path) -> Path | None:
    """Return the student's renamed copy of the notebook with `released_cells`, or None unless exactly one is found.

    A candidate is directly in `student_directory`, has the key of one of the released solution cells, and has a file
    name that `release_directory` lacks.
    """
    solution_keys = {_get_cell_key(cell) for cell in released_cells if _is_solution(cell)}
    candidates = []
    for path in student_directory.glob("*.ipynb"):
        has_released_name = (release_directory / path.name).exists()
        if not has_released_name and any(_get_cell_key(cell) in solution_keys for cell in _read_cells(path)):
            candidates.append(path)
    return candidates[0] if len(candidates) == 1 else None


def _merge_cells(released_cells: list[Cell], student_cells: list[Cell], previous_keys: set[str]) -> list[Cell]:
    """Return `released_cells` merged with the student's answers and added cells. The released cells are mutated.

    An added cell stays after the cell that preceded it, and loses its metadata. An answer that matches no released cell
    is kept too, with UNMATCHED_ANSWER_TAG and MAY_FAIL_TAG. Any other unmatched cell is dropped if it has neither id
    nor source, or if its key is in `previous_keys`, the keys of the release that the student fetched, and no longer in
    the release.
    """
    removed_keys = previous_keys - {_get_cell_key(cell) for cell in released_cells}
    removed_keys.add(EMPTY_CELL_KEY)  # It matches nothing, so each correction would add another copy.
    indices = find_released_indices(list(map(_get_identity, released_cells)), list(map(_get_identity, student_cells)))
    leading_cells: list[Cell] = []
    following_cells: dict[int, list[Cell]] = {}  # by the index of a released cell that the student's notebook has
    added_cells = leading_cells
    for student_cell, index in zip(student_cells, indices, strict=True):
        if index is not None and index not in following_cells and _is_replaceable(student_cell, released_cells[index]):
            added_cells = following_cells[index] = []
            _copy_answer(student_cell, released_cells[index])
        elif _has_answer(student_cell):
            added_cells.append(student_cell | {"metadata": {"tags": [UNMATCHED_ANSWER_TAG, MAY_FAIL_TAG]}})
        elif _get_cell_key(student_cell) not in removed_keys:
            added_cells.append(student_cell | {"metadata": {}})

    merged_cells = list(leading_cells)
    for index, released_cell in enumerate(released_cells):
        merged_cells.append(released_cell)
        merged_cells.extend(following_cells.get(index, []))
    return merged_cells


def _is_replaceable(student_cell: Cell, released_cell: Cell) -> bool:
    """Return True if `student_cell` and the `released_cell` matched to it have the same key or the same words.

    Otherwise the release has reused a cell id for another role, and the student's cell must be kept as it is.
    """
    has_same_key = _get_cell_key(student_cell) == _get_cell_key(released_cell)
    return has_same_key or split_words(_get_source(student_cell)) == split_words(_get_source(released_cell))


def _copy_answer(student_cell: Cell, released_cell: Cell) -> None:
    """Copy the source and attachments of `student_cell` into `released_cell`, if `released_cell` is a solution cell.

    Nothing is copied if `student_cell` is unedited: its content matches the checksum that it was released with.
    """
    if not _is_solution(released_cell) or _is_unedited(student_cell):
        return
    released_cell["source"] = student_cell["source"]
    if "attachments" in student_cell:
        released_cell["attachments"] = student_cell["attachments"]


def _read_fetch_record(student_directory: Path) -> FetchRecord | None:
    """Return the content of .fetched.json in `student_directory`, or None if it is missing or invalid."""
    try:
        return msgspec.json.decode((student_directory / FETCH_RECORD_FILENAME).read_bytes(), type=FetchRecord)
    except (OSError, ValueError):
        return None


def _read_all_cells(directory: Path) -> list[Cell]:
    """Return the cells of all the readable notebooks directly in `directory`, as one list."""
    return [cell for notebook_path in directory.glob("*.ipynb") for cell in _read_cells(notebook_path)]


def _read_cells(notebook_path: Path) -> list[Cell]:
    """Return the cells of the notebook at `notebook_path`, or [] if it is missing or unreadable."""
    try:
        return json.loads(notebook_path.read_bytes())["cells"]
    except (OSError, ValueError, TypeError, KeyError):
        return []


def _get_cell_key(cell: Cell) -> str:
    """Return the first non-empty one of the cell's `grade_id`, id and source, or else EMPTY_CELL_KEY.

    The key identifies the cell across releases, and is stored in FetchRecord.
    """
    return _get_nbgrader_metadata(cell).get("grade_id") or cell.get("id") or _get_source(cell) or EMPTY_CELL_KEY


def _get_identity(cell: Cell) -> CellIdentity:
    """Return the fields by which `cell` is matched to a released cell. A missing id becomes ""."""
    return CellIdentity(
        grade_id=_get_nbgrader_metadata(cell).get("grade_id") or "",
        cell_id=cell.get("id") or "",
        source=_get_source(cell),
        is_solution=_is_solution(cell),
    )


def _get_source(cell: Cell) -> str:
    """Return the source of `cell` as one string, even if it is stored as a list of lines."""
    return "".join(cell["source"])


def _get_nbgrader_metadata(cell: Cell) -> dict[str, Any]:
    """Return the "nbgrader" entry of the metadata of `cell`, or {} if there is none."""
    return cell["metadata"].get("nbgrader", {})


def _is_solution(cell: Cell) -> bool:
    """Return True if nbgrader's metadata marks `cell` as a solution cell, in which the student answers."""
    return bool(_get_nbgrader_metadata(cell).get("solution"))


def _has_answer(cell: Cell) -> bool:
    """Return True if `cell` is an edited solution cell, or an earlier merge tagged it as an unmatched answer."""
    return is_edited_solution(cell) or UNMATCHED_ANSWER_TAG in cell["metadata"].get("tags", [])


def is_edited_solution(cell: Cell) -> bool:
    """Return True if `cell` is a solution cell whose released checksum is absent or no longer matches its content."""
    return _is_solution(cell) and not _is_unedited(cell)


def _is_unedited(cell: Cell) -> bool:
    """Return True if the nbgrader metadata of `cell` has a checksum, and it matches the cell's current content."""
    released_checksum = _get_nbgrader_metadata(cell).get("checksum")
    if not released_checksum:
        return False
    return released_checksum == compute_checksum(from_dict(cell | {"source": _get_source(cell)}))
