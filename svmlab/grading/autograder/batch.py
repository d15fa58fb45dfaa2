"""Grades many submissions on all cores."""

import gc
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing

from tqdm import tqdm

from svmlab.grading.autograder.grader import Grader
from svmlab.grading.autograder.result import GradedSubmission
from svmlab.grading.autograder.submission import read_submission
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.sandbox.isolation import exit_with_parent
from svmlab.grading.sandbox.preloads import PreloadLevel, choose_preload_level

REORDERED_COUNT = 64  # Only this many submissions are started out of order, since their results wait in memory.

_grader: Grader  # set in each process of the pool


def grade_submissions(
    course: Course, submissions: list[tuple[str, str]], jobs: int | None = None
) -> Iterator[GradedSubmission]:
    """Grade the (assignment, student id) pairs `submissions` from submitted/, and yield the results in that order.

    `jobs` is the number of processes, one a core by default. The processes are forked when the first result is
    requested, so no database connection should be open then. Raise CourseError if the self-test fails, an
    assignment is not released, or a process is killed.
    """
    if not submissions:
        return
    assignments = dict.fromkeys(assignment for assignment, _ in submissions)
    with closing(Grader(course)) as grader:
        server = grader.start_server()
        levels = [_estimate_preload_level(course, *submission) for submission in submissions[:REORDERED_COUNT]]
        server.start_loading(max(levels))
        for assignment in assignments:
            grader.prepare_assignment(assignment)
        grader.run_self_test()
        # The submissions that need no slow import are graded while the server makes those imports.
        start_order = sorted(range(len(levels)), key=levels.__getitem__) + list(range(len(levels), len(submissions)))
        pool = ProcessPoolExecutor(
            max_workers=min(jobs or _count_cores(), len(submissions)),
            mp_context=multiprocessing.get_context("fork"),
            initializer=_initialize_process,
            initargs=(grader,),
        )
        try:
            futures = {index: pool.submit(_grade_submission, submissions[index]) for index in start_order}
            for index in tqdm(range(len(submissions)), desc=f"Grading {', '.join(assignments)}", mininterval=0.5):
                yield futures.pop(index).result()
        except BrokenProcessPool:
            raise CourseError(
                "A grading process was killed, perhaps for lack of memory; run this again with --jobs 1."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


def _estimate_preload_level(course: Course, assignment: str, student_id: str) -> PreloadLevel:
    """Return the preload level that the code in a student's submitted notebooks needs; BASE after an OSError.

    It sets the order of grading and what the server loads in advance, not a worker's level.
    """
    try:
        notebooks = read_submission(course.get_directory("submitted", assignment, student_id)).notebooks
    except OSError:
        return PreloadLevel.BASE
    sources = [cell.source for cells in notebooks.values() for cell in cells if cell.cell_type == "code"]
    return choose_preload_level("\n".join(sources))


def _count_cores() -> int:
    """Return the number of CPUs in this process's affinity mask, or the machine's count where there is no mask."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _initialize_process(grader: Grader) -> None:
    """Store the `grader` that this pool process inherited, and make the process exit with its parent."""
    global _grader
    _grader = grader
    gc.freeze()  # Otherwise the collector would visit, and so copy, every page inherited from the parent.
    exit_with_parent()


def _grade_submission(submission: tuple[str, str]) -> GradedSubmission:
    """Grade one (assignment, student id) pair with the grader of this pool process."""
    return _grader.grade_submission(*submission)
