"""A full build of the built-in course's site with `svmlab html`, into an empty directory.

`python -m benchmarks.site --baseline PATH` also times the `svmlab` of another environment, in alternation.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.grading import run_command
from benchmarks.timing import format_duration, format_ratio, print_header, print_row
from tests.classroom import SCRIPTS_DIRECTORY

REPEAT_COUNT = 1


class BuildTiming(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # of all the build's processes; 0 on Windows
    page_count: int


def get_children_cpu_seconds() -> float:
    """Return the total user and system CPU seconds of the terminated child processes. It is 0 on Windows."""
    times = os.times()
    return times.children_user + times.children_system


def time_build(svmlab: Path) -> BuildTiming:
    """Build the site with the program `svmlab` in a temporary directory, and return the times and the page count."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        start_cpu_seconds = get_children_cpu_seconds()
        wall_seconds = run_command([svmlab, "html", "site"], directory)
        cpu_seconds = get_children_cpu_seconds() - start_cpu_seconds
        return BuildTiming(wall_seconds, cpu_seconds, page_count=len(list(directory.rglob("*.html"))))


def main(baseline: Path | None = None, repeat_count: int = REPEAT_COUNT) -> None:
    """Print a table of the median times of `repeat_count` site builds.

    `baseline` is the path of another environment's `svmlab` command, which is then timed in alternation.
    """
    programs = [("`svmlab html`", SCRIPTS_DIRECTORY / "svmlab")]
    if baseline:
        programs.append(("The baseline's `svmlab html`", baseline.absolute()))
    runs = [[time_build(svmlab) for _, svmlab in programs] for _ in range(repeat_count)]
    medians = [BuildTiming(*map(median, zip(*timings, strict=True))) for timings in zip(*runs, strict=True)]
    print_header("Command", "Pages", "Time", "CPU time", "Speed relative to the baseline")
    for (label, _), timing in zip(programs, medians, strict=True):
        ratio = format_ratio(medians[-1].wall_seconds / timing.wall_seconds) if baseline else ""
        durations = map(format_duration, (timing.wall_seconds, timing.cpu_seconds))
        print_row(label, f"{timing.page_count:g}", *durations, ratio)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site", description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the path of another environment's svmlab command")
    parser.add_argument("--repeats", type=int, default=REPEAT_COUNT, help="builds with each command (default: 1)")
    options = parser.parse_args()
    main(options.baseline, options.repeats)
