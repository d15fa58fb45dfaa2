"""Lets a student start a notebook at any question, as the lessons' links do. It holds no answer key."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

import svmlab
from svmlab.i18n.language import use_language
from svmlab.questions.student_ids import find_student_ids


def set_up(namespace: dict[str, Any], lang: str) -> None:
    """Select the language `lang`, and define `np`, `svmlab` and `student_id` in `namespace` unless they are set.

    A missing or empty `student_id` is read from the running notebook's saved file, and is "" if none is found.
    """
    use_language(lang)
    namespace.setdefault("np", np)
    namespace.setdefault("svmlab", svmlab)
    if not namespace.get("student_id"):
        namespace["student_id"] = _read_saved_student_id()


def _read_saved_student_id() -> str:
    """Return the value of the last `student_id = …` line in the running notebook's saved file.

    Return "" if there is no such line, if its value is not a literal, or if the file is unreadable or unknown, as on
    Colab.
    """
    try:
        file_name = Path(os.environ["JPY_SESSION_NAME"]).name  # The kernel runs in the notebook's directory.
        cells = json.loads(Path(file_name).read_bytes())["cells"]
    except (KeyError, OSError, ValueError):
        return ""
    student_id = ""
    for cell in cells:
        if cell["cell_type"] == "code":
            for value in find_student_ids("".join(cell["source"])):
                student_id = value or ""
    return student_id
