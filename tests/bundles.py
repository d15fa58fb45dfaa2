"""Small bundles that are assembled directly, without a course directory."""

import json

import svmlab
from svmlab.material.bundle import BUNDLE_FORMAT, Bundle, BundleManifest
from tests.classroom import ROOT

EXERCISE = "exercises/soft_margin_en/questions.ipynb"
LESSON = "lessons/en/1-slack.ipynb"
QUESTION_CODE = """from svmlab.questions.parts import Numbers
from svmlab.questions.variant import Task, Variant

EXERCISES = {{"sum": Task([Numbers("total", 1, {value}, [])])}}


def draw(rng):
    return Variant({{"w": {value}}}, {{"a": Task([Numbers("length", 5, 1, [])], "w")}})
"""


def read_builtin_files(*paths):
    return {path: (ROOT / path).read_bytes() for path in paths}


def create_exercise(question_numbers, *, title="ML 301"):
    """Return EXERCISE with `title`, and only the questions `question_numbers`."""
    notebook = json.loads((ROOT / EXERCISE).read_bytes())
    dropped_prefixes = tuple(f"q{number}" for number in range(1, 6) if number not in question_numbers)
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].startswith(dropped_prefixes)]
    notebook["cells"][0]["source"] = f"# {title}"
    return json.dumps(notebook, indent=1).encode()


def create_question_files(value):
    """Return an exercise "own.sum", and a question 20 whose parameter `w` is `value` and that is released."""
    metadata = {"nbgrader": {"grade": True, "points": 5}, "svmlab": {"question": 20, "task": "a"}}
    cell = {"cell_type": "code", "source": 'q20.check("a")', "metadata": metadata}
    return {
        "exercises/own_en/questions.ipynb": json.dumps({"cells": [cell]}).encode(),
        "questions/own/q20/question.py": QUESTION_CODE.format(value=value).encode(),
        "questions/exercises/own/question.py": QUESTION_CODE.format(value=value).encode(),
    }


def create_bundle(files=None, *, language="en", **manifest_fields):
    """Return a Bundle of `files`, by default LESSON and questions 1 to 4 of EXERCISE."""
    if files is None:
        files = read_builtin_files(LESSON) | {EXERCISE: create_exercise([1, 2, 3, 4])}
    has_lessons = any(path.startswith("lessons/") for path in files)
    settings = f'languages = ["{language}"]\n' if has_lessons else f'languages = ["{language}"]\nlessons = []\n'
    defaults = {"format": BUNDLE_FORMAT, "svmlab_version": svmlab.__version__, "course_id": "ours", "revision": 1}
    return Bundle(BundleManifest(**defaults | manifest_fields), {"course.toml": settings.encode()} | files)


def write_bundle_file(file, files=None, **options):
    """Write `create_bundle(files, **options)` to `file`, and return `file`."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(create_bundle(files, **options).encode())
    return file
