"""The sources of an adapted course, as an instructor writes them. `svmlab assign` then builds it."""

import re
import shutil

from svmlab.authoring.outline import BUILTIN_CONTENT_DIRECTORY, BUILTIN_LESSONS_DIRECTORY
from tests.classroom import ROOT

TITLES = {"en": "ML 301", "fa": "یادگیری ماشین 301"}
LESSONS = ["start", "slack", "role-of-c", "hinge-loss", "dual"]
QUESTIONS = [1, 2, 3, 4, 20]
MAX_SCORE = 75  # of soft_margin: 100, less 20 for question 5 and 10 for task 1b, plus 5 for question 20
REWORDED_TEXTS = {"en": "Our classifier has", "fa": "دسته‌بند ما با"}  # in the statement of task 2a
NEW_SYMBOL = r"\lambda"  # in place of \alpha, in the lesson "dual"
EXAMPLE_DIRECTORY = "questions/soft_margin/q20_length"

_ORIGINAL_TEXTS = {"en": "A classifier has", "fa": "یک دسته‌بند با"}
_MANUAL = (ROOT / "docs/questions.md").read_text(encoding="utf-8")
_FENCE_LANGUAGES = {"question.py": "python", "words.toml": "toml", "cells.md": "markdown"}
EXAMPLE_FILES = {
    name: re.findall(rf"```{fence}\n(.*?)```", _MANUAL, re.DOTALL)[0] for name, fence in _FENCE_LANGUAGES.items()
}


def adapt_course(directory, language="en"):
    """Write course.toml, questions/ and lessons/4-dual.md in `directory`, for a course in `language` alone.

    The course is retitled and has only LESSONS, with NEW_SYMBOL in "dual". In soft_margin, question 5 is dropped,
    task 1b is worth 4, task 2a is reworded, and the manual's question 20 is added. build_svm keeps its questions.
    """
    settings = f"""title = "{TITLES[language]}"
languages = ["{language}"]
lessons = {LESSONS}

[assignments.soft_margin]
questions = {QUESTIONS}
points = {{ "1b" = 4 }}
"""
    (directory / "course.toml").write_text(settings, encoding="utf-8")
    write_example_question(directory, language)

    question_directory = directory / "questions/soft_margin/q2_slack"
    shutil.copytree(BUILTIN_CONTENT_DIRECTORY / "soft_margin/q2_slack", question_directory)
    replace_text(question_directory / "words.toml", _ORIGINAL_TEXTS[language], REWORDED_TEXTS[language])

    (directory / "lessons").mkdir(exist_ok=True)
    shutil.copy(BUILTIN_LESSONS_DIRECTORY / "4-dual.md", directory / "lessons")
    replace_text(directory / "lessons/4-dual.md", r"\alpha", NEW_SYMBOL)


def write_example_question(directory, language=None):
    """Write the manual's question 20 in the course `directory`, in `language` alone, or in both if it is None."""
    files = dict(EXAMPLE_FILES)
    if language is not None:
        other_language = {"en": "fa", "fa": "en"}[language]
        files["words.toml"] = re.sub(rf"(?m)^\w+\.{other_language} = .*\n", "", files["words.toml"])
        other_heading = {"en": r"::: fa\n.*\n", "fa": r"## Question.*\n::: fa\n"}[language]
        files["cells.md"] = re.sub(other_heading, "", files["cells.md"])
    (directory / EXAMPLE_DIRECTORY).mkdir(parents=True)
    for name, text in files.items():
        (directory / EXAMPLE_DIRECTORY / name).write_text(text, encoding="utf-8")


def replace_text(file, old, new):
    """Replace each `old`, which must occur, with `new` in `file`."""
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")
