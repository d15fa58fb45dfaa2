"""Detects answers that are copies of the public solutions. That changes no score: it causes a review."""

import json
import re
from collections.abc import Container, Iterable
from functools import cache

from svmlab.grading.autograder.dataflow import hash_operations
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.utils import course_files

# These answers only put a lesson's formula into NumPy. Independent students write them alike, so they are no evidence.
FORMULA_TASKS = {"1b", "2a", "2c", "3a", "3b", "3c", "4b", "4d", "5a", "5b", "6a", "8b", "9a"}
MIN_SIMILARITY = 0.75  # the share of a solution's operations that makes a match; a copy with one edited line keeps more
MIN_MATCHING_OPERATIONS = 20  # one long answer, or several short ones


def detect_copied_solutions(sources: Iterable[str], tasks: Container[str] | None = None) -> Note | None:
    """Return a note that names the tasks whose public solutions the code cells `sources` match, or None.

    A solution matches if `sources` have the share MIN_SIMILARITY of its operations. There is a note only if the matches
    total at least MIN_MATCHING_OPERATIONS operations. FORMULA_TASKS are never compared, and only `tasks`, such as "2b",
    are compared unless it is None. A course's own questions have no public solutions.
    """
    student_hashes = hash_operations(sources)
    match_counts = {}
    for task, solution_hashes in _hash_public_solutions().items():
        if tasks is not None and task not in tasks:
            continue
        match_count = len(solution_hashes & student_hashes)
        if match_count >= MIN_SIMILARITY * len(solution_hashes):
            match_counts[task] = match_count
    if sum(match_counts.values()) < MIN_MATCHING_OPERATIONS:
        return None
    return Note(NoteCode.MATCHES_PUBLIC_SOLUTIONS, {"tasks": ", ".join(match_counts)})


@cache
def _hash_public_solutions() -> dict[str, set[int]]:
    """Return the operation hashes of each public code solution by task name, such as "2b", except for FORMULA_TASKS."""
    hashes = {}
    for notebook_file in sorted((course_files.MATERIAL_DIRECTORY / "solutions").glob("*_en/questions.ipynb")):
        for cell in json.loads(notebook_file.read_bytes())["cells"]:
            match = re.fullmatch(r"q(\d+[a-z])-answer", cell.get("id", ""))
            if match and cell["cell_type"] == "code" and match[1] not in FORMULA_TASKS:
                hashes[match[1]] = hash_operations(["".join(cell["source"])])
    return hashes
