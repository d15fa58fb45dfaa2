"""The manual's commands, and notebooks with a known score and author. The check against a real Moodle shares them."""

import re

from tests.classroom import ROOT, NotebookBuilder

TASK_POINTS = {"1a": 3, "1b": 14, "1c": 3, "2a": 11, "2b": 5, "2c": 4}


def build_notebook(student_id, tasks, lang="en"):
    """Return a notebook with correct answers to `tasks` only, and a comment that identifies it in the feedback."""
    notebook = NotebookBuilder(student_id, lang, is_blank=True)
    solved_notebook = NotebookBuilder(student_id, lang)
    for task in tasks:
        notebook.set_answer(task, solved_notebook[f"q{task}-answer"]["source"])
    return notebook.append_to_answer("1a", f"# written by {student_id}.")


def find_authors(page):
    return set(re.findall(r"written by (\w+)\.", page))


def read_shell_commands(page_path, lms_name=""):
    """Return the lines of the page's shell blocks, except those whose comment names another LMS."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page_path).read_text(encoding="utf-8"), re.DOTALL)
    return [line for line in "".join(blocks).splitlines() if line.partition("  # ")[2] in ("", lms_name)]
