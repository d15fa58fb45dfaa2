"""Builds students' notebooks and submissions, runs commands, and reads a course directory's files."""

import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from svmlab.questions.student_ids import replace_student_id

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS_DIRECTORY = Path(sys.executable).parent
COMMAND_TIMEOUT_SECONDS = 400
STOCK_CONFIG = """c = get_config()
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "exercises"
"""


def run_program(directory, program, *arguments, expected_status=0, **variables):
    """Run the console script `program` in `directory`, assert `expected_status`, and return its stdout and stderr.

    The virtual environment is not on PATH, as if it were not activated. `variables` are extra environment variables.
    """
    search_path = [entry for entry in os.get_exec_path() if entry != str(SCRIPTS_DIRECTORY)]
    environment = os.environ | {"PATH": os.pathsep.join(search_path)} | variables
    command = [SCRIPTS_DIRECTORY / program, *map(str, arguments)]
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, encoding="utf-8", timeout=COMMAND_TIMEOUT_SECONDS
    )
    output = process.stdout + process.stderr
    assert process.returncode == expected_status, output
    assert "Traceback" not in process.stderr, output
    return output


def get_activated_environment():
    """Return the environment variables with the virtual environment on PATH, which stock nbgrader needs."""
    return os.environ | {"PATH": f"{SCRIPTS_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}


def read_grades(course):
    """Return the rows of the grades.csv in the directory `course`, by student id."""
    with open(course / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def read_files(directory):
    """Return the content of every file below `directory`, by path. There must be at least one."""
    files = {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}
    assert files, f"{directory} has no files"
    return files


def _read_builtin_notebook(directory_name, assignment):
    return json.loads((ROOT / directory_name / assignment / "questions.ipynb").read_bytes())


# Correct for any student id. They replace those public solutions whose copies would get the status `review`.
INDEPENDENT_ANSWERS = {
    "q1a-answer": "order = [name for _, name in sorted((np.dot(w, w), name) for name, w in q1.fits.items())]",
    "q2b-answer": """z = np.round(q2.y * (q2.X @ q2.w + q2.b), 9)
regions = "".join("A" if m >= 1 else "B" if m > 0 else "C" if m == 0 else "D" for m in z)""",
    "q4a-answer": """places = {0: "AB", float(q4.C_a): "BCD"}
place_1, place_2, place_3 = [places.get(float(a), "B") for a in q4.alpha_a]""",
    "q4c-answer": """slope, lows, highs = np.sum(q4.alpha_c * q4.y_c * q4.x_c), [], []
for x, label, a in zip(q4.x_c, q4.y_c, q4.alpha_c):
    (highs if label * (1 if a > 0 else -1) > 0 else lows).append(label - slope * x)
b_interval = (max(lows), min(highs))""",
    "q5c-answer": """def read_alpha(alpha, X, y, C):
    w, kinds, limits = X.T.dot(y * alpha), [], {"free": [], 1: [], -1: []}
    for a, x, label in zip(alpha, X, y):
        kind = "zero" if a < 1e-5 * C else "bound" if C - a < 1e-5 * C else "free"
        kinds.append(kind)
        limits[{"zero": label, "bound": -label}.get(kind, kind)].append(label - w.dot(x))
    return kinds, np.average(limits["free"] or [max(limits[1]), min(limits[-1])])""",
}


class NotebookBuilder:
    """A built-in assignment's released notebook, with the id `student_id` filled in. Its editing methods return `self`.

    The answers are correct unless `is_blank` is True. With `uses_public_solutions`, they are the public solutions.
    """

    def __init__(self, student_id, lang="en", is_blank=False, uses_public_solutions=False, assignment="soft_margin"):
        self.content = _read_builtin_notebook("exercises", f"{assignment}_{lang}")
        self.cells = self.content["cells"]
        source_cells = self.cells
        if not is_blank:
            source_cells = _read_builtin_notebook("solutions", f"{assignment}_{lang}")["cells"]
        for cell, source_cell in zip(self.cells, source_cells, strict=True):
            cell["source"] = replace_student_id("".join(source_cell["source"]), student_id)
            if not is_blank and not uses_public_solutions:
                cell["source"] = INDEPENDENT_ANSWERS.get(cell["id"], cell["source"])

    def __getitem__(self, cell_id):
        return next(cell for cell in self.cells if cell.get("id") == cell_id)

    def set_answer(self, task, code):
        """Replace the source of the answer cell of `task`, such as "2c", with `code`."""
        self[f"q{task}-answer"]["source"] = code
        return self

    def append_to_answer(self, task, code):
        """Add `code` at the end of the answer to `task`."""
        return self.set_answer(task, self[f"q{task}-answer"]["source"] + "\n" + code)

    def prepend_to_answer(self, task, code):
        """Add `code` at the start of the answer to `task`."""
        return self.set_answer(task, code + "\n" + self[f"q{task}-answer"]["source"])

    def insert_cell(self, after, source, kind="code"):
        """Insert a cell of type `kind` below the cell whose id is `after`."""
        cell = {"cell_type": kind, "id": f"new-{len(self.cells)}", "metadata": {}, "source": source}
        if kind == "code":
            cell |= {"outputs": [], "execution_count": None}
        self.cells.insert(self.cells.index(self[after]) + 1, cell)
        return self

    def remove_cells(self, *id_suffixes):
        """Remove the cells whose id ends in one of `id_suffixes`."""
        self.cells[:] = [cell for cell in self.cells if not cell["id"].endswith(id_suffixes)]
        return self

    def edit_cells(self, change):
        """Call `change(cell)` on every cell."""
        for cell in self.cells:
            change(cell)
        return self

    def to_json(self):
        """Return the notebook as JSON."""
        return json.dumps(self.content, ensure_ascii=False, indent=1)


def write_submission(course, student, files, assignment="soft_margin_en", timestamp="2027-01-10 10:00:00.000000 UTC"):
    """Write `files` and timestamp.txt to submitted/`student`/`assignment`, and return that directory.

    `files` maps names to contents, or is the content of questions.ipynb. A content is bytes, text or a NotebookBuilder.
    """
    directory = course / "submitted" / student / assignment
    if not isinstance(files, dict):
        files = {"questions.ipynb": files}
    for name, content in (files | {"timestamp.txt": timestamp}).items():
        if isinstance(content, NotebookBuilder):
            content = content.to_json()
        if isinstance(content, str):
            content = content.encode()
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return directory


def create_zip(files, method=zipfile.ZIP_DEFLATED):
    """Return the bytes of a zip of `files`, which maps names to contents, with the compression `method`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
