"""Times `svmlab assign` in an adapted course: a full build, and a rebuild after one edit. Each is a whole command."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import format_duration, print_header, print_row
from tests.adapted_course import replace_text, write_example_question
from tests.classroom import run_program

REPEAT_COUNT = 3
# The file that each edit changes, with a text in it and that text's replacement.
EDITS = {
    "A lesson": ("lessons/4-dual.md", "The dual", "The dual problem"),
    "A question's wording": ("questions/soft_margin/q2_slack/words.toml", "A classifier has", "Our classifier has"),
    "A question's code": ("questions/soft_margin/q20_length/question.py", "point(6)", "point(7)"),
}


def time_assign(course: Path) -> float:
    """Run `svmlab assign` in the directory `course`, and return its wall-clock seconds."""
    start_time = time.perf_counter()
    run_program(course, "svmlab", "assign")
    return time.perf_counter() - start_time


def main() -> None:
    """Print a table of the median time of a full build, and of the rebuild after each of `EDITS`."""
    durations: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as directory:
        template = Path(directory, "template")
        run_program(Path(directory), "svmlab", "course", template.name)
        (template / "course.toml").write_text('title = "ML 301"\n', encoding="utf-8")
        run_program(template, "svmlab", "copy", "lesson", "dual")
        run_program(template, "svmlab", "copy", "question", "2")
        write_example_question(template)
        for index in range(REPEAT_COUNT):
            course = shutil.copytree(template, Path(directory, f"course-{index}"))
            durations.setdefault("Everything", []).append(time_assign(course))
            for name, (path, old_text, new_text) in EDITS.items():
                replace_text(course / path, old_text, new_text)
                durations.setdefault(name, []).append(time_assign(course))

    full_seconds = median(durations["Everything"])
    print_header("Changed", "`svmlab assign`", "Share of a full build")
    for name, seconds in durations.items():
        print_row(name, format_duration(median(seconds)), f"{median(seconds) / full_seconds:.0%}")
