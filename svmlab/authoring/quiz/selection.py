"""Chooses a quiz's tasks and language among those of the current registry's course."""

from collections.abc import Iterable

from svmlab.questions.registry import get_registry

type TaskSelection = dict[int, list[str]]  # the tasks' letters by question number


def select_tasks(task_ids: Iterable[str] | None = None) -> TaskSelection:
    """Return the letters of the paper-and-pencil tasks `task_ids` by question number, in the course's order.

    An id has the form "1b", and None selects every such task. Raises ValueError if the course has no paper-and-pencil
    tasks, or if an id is not one of them; that error lists the valid ids.
    """
    paper_tasks = get_registry().list_paper_tasks()
    if not paper_tasks:
        raise ValueError("A quiz needs a paper-and-pencil task, and the notebooks in exercises/ have none.")
    if task_ids is None:
        return paper_tasks
    valid_ids = [f"{number}{letter}" for number, letters in paper_tasks.items() for letter in letters]
    requested_ids = list(task_ids)
    if invalid_ids := [task_id for task_id in requested_ids if task_id not in valid_ids]:
        raise ValueError(
            f"This course has no paper-and-pencil task {', '.join(map(repr, invalid_ids))}; "
            f"give --tasks one or more of {' '.join(valid_ids)}."
        )
    selection = {}
    for number, letters in paper_tasks.items():
        if selected_letters := [letter for letter in letters if f"{number}{letter}" in requested_ids]:
            selection[number] = selected_letters
    return selection


def select_language(lang: str | None) -> str:
    """Return `lang`, or the course's first language if it is None. Raise ValueError if the course lacks `lang`."""
    languages = get_registry().material.settings.languages
    if lang is None:
        return languages[0]
    if lang not in languages:
        raise ValueError(
            f"This course has no language '{lang}'; use --lang {' or '.join(languages)}, "
            "or add it to `languages` in course.toml."
        )
    return lang


def select_heading(title: str, lang: str) -> str:
    """Return `title` or, if it is empty, the course's title in `lang`. That is "" if course.toml has none."""
    return title or get_registry().material.settings.titles.get(lang, "")
