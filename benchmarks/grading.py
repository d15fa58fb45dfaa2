"""svmlab grade beside stock nbgrader, on the same notebooks.

`python -m benchmarks.grading --baseline PATH` adds the same rows for the `svmlab` of another environment.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import psutil

from benchmarks.timing import format_duration, format_ratio, print_header, print_row
from tests.classroom import (
    SCRIPTS_DIRECTORY,
    STOCK_CONFIG,
    NotebookBuilder,
    get_activated_environment,
    read_grades,
    write_submission,
)

ASSIGNMENT = "soft_margin_en"
CLASS_SIZES = (60, 200)
STOCK_SAMPLE_SIZE = 24  # Stock nbgrader starts a kernel for each student, so its time is proportional to the class.
BLANK_TASK_COUNT = 3
SLOW_IMPORTS = "import matplotlib.pyplot as plt\nimport pandas as pd\nfrom sklearn.svm import SVC"
SAMPLING_SECONDS = 0.2


def create_class(svmlab: Path, directory: Path, size: int) -> Path:
    """Create a course in `directory` with the executable `svmlab`, add `size` submissions, and return `directory`.

    The student ids are s0, s1 and so on. Each student leaves `BLANK_TASK_COUNT` random tasks blank, and every second
    student's notebook includes `SLOW_IMPORTS`.
    """
    run_command([svmlab, "course", directory], directory.parent)
    for index in range(size):
        notebook = NotebookBuilder(f"s{index}")
        tasks = [cell["id"][1:3] for cell in notebook.cells if cell["id"].endswith("-answer")]
        for task in random.Random(index).sample(tasks, BLANK_TASK_COUNT):
            notebook.set_answer(task, "")
        if index % 2:
            notebook.prepend_to_answer("2a", SLOW_IMPORTS)
        write_submission(directory, f"s{index}", notebook)
    return directory


def start_command(command: Sequence[Path | str], directory: Path) -> subprocess.Popen:
    """Start `command` in `directory`, with the virtual environment activated and its output discarded."""
    environment = get_activated_environment()
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    return subprocess.Popen(command, cwd=directory, env=environment, stdout=DEVNULL, stderr=DEVNULL)


def run_command(command: Sequence[Path | str], directory: Path) -> float:
    """Run `command` in `directory`, assert that it succeeds, and return its wall-clock seconds."""
    start_time = time.perf_counter()
    assert start_command(command, directory).wait() == 0, command
    return time.perf_counter() - start_time


def measure_peak_memory(command: Sequence[Path | str], directory: Path) -> str:
    """Run `command`, and return the peak proportional set size of it and its descendants, as text such as "120 MB".

    Assert that it succeeds. The sampling slows the command.
    """
    peak_bytes = 0
    process = start_command(command, directory)
    root = psutil.Process(process.pid)
    while process.poll() is None:
        total_bytes = 0
        for member in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total_bytes += member.memory_full_info().pss
        peak_bytes = max(peak_bytes, total_bytes)
        time.sleep(SAMPLING_SECONDS)
    assert process.returncode == 0, command
    return f"{peak_bytes / 1e6:.0f} MB"


def measure_stock(directory: Path, size: int) -> float:
    """Create a course of `size` submissions in `directory`, grade it with stock nbgrader, and print its row.

    Return the seconds per submission of `autograde` and `generate_feedback`, excluding their startup time.
    """
    create_class(SCRIPTS_DIRECTORY / "svmlab", directory, size)
    (directory / "nbgrader_config.py").write_text(STOCK_CONFIG)
    nbgrader = SCRIPTS_DIRECTORY / "nbgrader"
    step_seconds = [run_command([nbgrader, step, ASSIGNMENT], directory) for step in ("autograde", "generate_feedback")]
    start_seconds = run_command([nbgrader, "export", "--assignment", ASSIGNMENT], directory)
    seconds = sum(step_seconds) - len(step_seconds) * start_seconds
    memory = measure_peak_memory([nbgrader, "autograde", ASSIGNMENT, "--student", "s1", "--force"], directory)
    print_row("`nbgrader autograde` and `generate_feedback`", size, format_duration(seconds), "", "", memory)
    return seconds / size


def measure_svmlab(
    label: str, svmlab: Path, *, size: int, stock_seconds: float, stock_scores: dict[str, float]
) -> None:
    """Print a row with the grading time, regrading time and peak memory of the program `svmlab` on `size` submissions.

    `stock_seconds` is stock nbgrader's time per submission. Assert that every submission is graded, and that the scores
    equal `stock_scores`, which are by student id.
    """
    command = [svmlab, "grade", ASSIGNMENT]
    with tempfile.TemporaryDirectory() as temporary_directory:
        course = create_class(svmlab, Path(temporary_directory, "course"), size)
        course_copy = shutil.copytree(course, Path(temporary_directory, "copy"))
        memory = measure_peak_memory(command, course_copy)
        seconds = run_command(command, course)
        regrade_seconds = run_command(command, course)
        rows = read_grades(course)
    assert [values["status"] for values in rows.values()] == ["graded"] * size
    assert {student_id: float(rows[student_id]["score"]) for student_id in stock_scores} == stock_scores
    print_row(
        label,
        size,
        format_duration(seconds),
        format_ratio(stock_seconds * size / seconds),
        format_duration(regrade_seconds),
        memory,
    )


def main(
    class_sizes: Sequence[int] = CLASS_SIZES, sample_size: int = STOCK_SAMPLE_SIZE, baseline: Path | None = None
) -> None:
    """Print a table of stock nbgrader on `sample_size` submissions, and `svmlab grade` on each of `class_sizes`.

    `baseline` is the path of another environment's `svmlab` command, which is then measured too.
    """
    print_header("Grader", "Submissions", "Time", "Ratio", "Regrade with no change", "Peak memory")
    with tempfile.TemporaryDirectory() as temporary_directory:
        stock_course = Path(temporary_directory, "stock")
        stock_seconds = measure_stock(stock_course, sample_size)
        stock_scores = {student_id: float(values["score"]) for student_id, values in read_grades(stock_course).items()}
    assert len(stock_scores) == sample_size
    programs = {"`svmlab grade`": SCRIPTS_DIRECTORY / "svmlab"}
    if baseline:
        programs["The baseline's `svmlab grade`"] = baseline.absolute()
    for size in class_sizes:
        for label, svmlab in programs.items():
            measure_svmlab(label, svmlab, size=size, stock_seconds=stock_seconds, stock_scores=stock_scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grading", description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the path of another environment's svmlab command")
    parser.add_argument("--sizes", type=int, nargs="+", default=CLASS_SIZES, help="the classes' sizes")
    parser.add_argument("--sample", type=int, default=STOCK_SAMPLE_SIZE, help="submissions for stock nbgrader")
    options = parser.parse_args()
    main(options.sizes, options.sample, options.baseline)
