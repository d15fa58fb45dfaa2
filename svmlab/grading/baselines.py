"""Digests of a generated notebook's cells. A difference from them is an instructor's edit.

They are stored in .baselines/ under the notebook's own path, and belong in version control with the notebook.
A course of format 1 or 2 has none, so released_solutions.json has those of the notebooks that it was created with.
"""

from hashlib import sha256
from pathlib import Path

import msgspec

from svmlab.grading.errors import CourseError
from svmlab.utils.course_files import MATERIAL_DIRECTORY
from svmlab.utils.file_changes import FileChanges
from svmlab.utils.notebook_files import Notebook, NotebookCell, read_notebook

BASELINES_DIRECTORY = ".baselines"
NOTEBOOK_FILENAME = "questions.ipynb"  # of an assignment that is built from questions
RELEASED_SOLUTIONS_FILE = Path(__file__).with_name("released_solutions.json")
GRADING_FLAGS = ("grade", "solution", "locked", "task")  # in a cell's `metadata.nbgrader`
DIGEST_LENGTH = 12


class CellState(msgspec.Struct, frozen=True, array_like=True):
    """What an instructor can edit in a cell. Its outputs and Jupyter's metadata are not part of it."""

    content: str  # a digest of the type, the source and GRADING_FLAGS
    points: float | None


type CellStates = dict[str, CellState]  # by `get_cell_key`, in the notebook's order


class NotebookBaseline(msgspec.Struct):
    """The content of a file in .baselines/. Its field names are stored data."""

    built: CellStates  # as last generated from the source, without edits
    assigned: CellStates | None = None  # as last released, with edits


def get_cell_key(cell: NotebookCell) -> str:
    """Return nbgrader's `grade_id` of `cell`, or its Jupyter id if it has none.

    The `grade_id` has priority, since Jupyter renews its own id when a cell is cut and pasted.
    """
    return cell["metadata"].get("nbgrader", {}).get("grade_id") or cell["id"]


def list_grading_flags(cell: NotebookCell) -> list[str]:
    """Return those of "grade", "solution", "locked" and "task" that are true in the nbgrader metadata of `cell`."""
    return [flag for flag in GRADING_FLAGS if cell["metadata"].get("nbgrader", {}).get(flag)]


def compute_cell_state(cell: NotebookCell) -> CellState:
    """Return a digest of the type, source and grading flags of `cell`, together with its points.

    The digest ignores CRLF line endings and surrounding whitespace. The points are None unless the cell has the flag
    "grade" or "task".
    """
    flags = list_grading_flags(cell)
    source = cell["source"].replace("\r\n", "\n").strip()
    digest = sha256(ascii([cell["cell_type"], source, flags]).encode()).hexdigest()[:DIGEST_LENGTH]
    points = cell["metadata"]["nbgrader"].get("points") if {"grade", "task"}.intersection(flags) else None
    return CellState(digest, points)


def index_cells(notebook: Notebook) -> dict[str, NotebookCell]:
    """Return the cells of `notebook`, not copied, by `get_cell_key` and in order.

    Blank cells with neither nbgrader nor svmlab metadata are omitted, since Jupyter appends one when the last cell is
    run.
    """
    cells: dict[str, NotebookCell] = {}
    for cell in notebook["cells"]:
        if cell["source"].strip() or cell["metadata"].keys() & {"nbgrader", "svmlab"}:
            cells[get_cell_key(cell)] = cell
    return cells


def compute_cell_states(notebook: Notebook) -> CellStates:
    """Return the content digest and the points of each cell by key, omitting blank cells as `index_cells` does."""
    return {key: compute_cell_state(cell) for key, cell in index_cells(notebook).items()}


def read_editable_notebook(file: Path) -> Notebook:
    """Return the notebook in `file` as a dictionary, with each cell's source joined into one string.

    Raise CourseError if two cells have the same key (the `grade_id`, or else the Jupyter id), since a merge would lose
    one of them. Raise ValueError if `file` is not a notebook.
    """
    notebook = read_notebook(file)
    keys = [get_cell_key(cell) for cell in notebook["cells"]]
    for key in keys:
        if keys.count(key) > 1:
            raise CourseError(f"In {file}, more than one cell has the id {key}; give each an id of its own.")
    return notebook


def read_baseline(root: Path, relative_path: Path, notebook: Notebook) -> NotebookBaseline:
    """Return the stored baseline of `notebook`, which is at `relative_path` in the course `root`.

    A baseline holds each cell's digest and points as last built, and as last released. If none is stored, `built`
    describes the most similar notebook that any version of svmlab has shipped at that path, or is empty if there is no
    such notebook, and `assigned` is None. Raises CourseError if the file in .baselines/ is damaged.
    """
    file = get_baseline_path(root, relative_path)
    if file.exists():
        try:
            return msgspec.json.decode(file.read_bytes(), type=NotebookBaseline)
        except msgspec.DecodeError as error:
            raise CourseError(f"{file} is damaged ({error}); restore it from a backup, or delete it.") from None
    states = compute_cell_states(notebook)
    candidates = _list_stock_states(relative_path)
    return NotebookBaseline(min(candidates, key=lambda stock: len(stock.items() ^ states.items()), default={}))


def write_baseline(root: Path, relative_path: Path, baseline: NotebookBaseline, *, changes: FileChanges) -> None:
    """Write `baseline` as JSON, through `changes`, for the notebook at `relative_path` in the course `root`."""
    changes.write_file(get_baseline_path(root, relative_path), msgspec.json.encode(baseline) + b"\n")


def get_baseline_path(root: Path, relative_path: Path) -> Path:
    """Return `root`/.baselines/`relative_path` with the suffix .json: the file of that notebook's cell digests."""
    return root / BASELINES_DIRECTORY / relative_path.with_suffix(".json")


def get_solution_path(assignment: str) -> Path:
    """Return solutions/`assignment`/questions.ipynb, relative to a course's root.

    `assignment` is question-based and includes its language suffix, as in soft_margin_en.
    """
    return Path("solutions", assignment, NOTEBOOK_FILENAME)


def _list_stock_states(relative_path: Path) -> list[CellStates]:
    """Return the cell states of each built-in version, released or current, of the notebook at `relative_path`.

    `relative_path` is relative to a course's root. The list is empty if svmlab has never shipped such a notebook.
    """
    released_states = msgspec.json.decode(RELEASED_SOLUTIONS_FILE.read_bytes(), type=dict[str, list[CellStates]])
    candidates = released_states.get(relative_path.as_posix(), [])
    if (MATERIAL_DIRECTORY / relative_path).is_file():
        candidates.append(compute_cell_states(read_notebook(MATERIAL_DIRECTORY / relative_path)))
    return candidates
