"""Correct answers to both assignments: the public solutions, and solutions written independently of them."""

import json
import re
from pathlib import Path

from svmlab.utils.course_files import MATERIAL_DIRECTORY

INDEPENDENT_SOLUTIONS_DIRECTORY = Path(__file__).parent / "grading" / "autograder" / "independent_solutions"


def read_independent_solutions(name):
    """Return the model-written solutions in the file `name`.txt, in which a line such as "### 1" starts each."""
    text = (INDEPENDENT_SOLUTIONS_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8")
    _, *solutions = re.split(r"^### \d+\n", text, flags=re.MULTILINE)
    return solutions


def read_public_solutions(assignment):
    """Return the source of each code answer in the public solutions, by task, such as "5c"."""
    path = MATERIAL_DIRECTORY / "solutions" / f"{assignment}_en" / "questions.ipynb"
    solutions = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["id"].endswith("-answer") and cell["cell_type"] == "code":
            task = cell["id"].removeprefix("q").removesuffix("-answer")
            solutions[task] = "".join(cell["source"])
    return solutions
