"""The built form of a course, which has the same layout in the package, a course directory and a bundle.

course.toml                       optional
questions/                        optional: a search path for the question registry
lessons/LANGUAGE/N-name.ipynb     absent where the course has the built-in lessons
exercises/ASSIGNMENT/*.ipynb      the released assignments
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from svmlab.material.settings import CourseSettings, read_settings
from svmlab.utils.course_files import MATERIAL_DIRECTORY, get_lesson_number

QUESTIONS_DIRECTORY = "questions"
_CHECK_CELL_ID = re.compile(r"q(\d+)([a-z])-check")  # identifies a task in format 1, whose cells have no metadata

type TaskKey = tuple[int, str]  # a question's number and a task's letter


@dataclass(frozen=True)
class CourseMaterial:
    """The course in `directory`, by default the built-in one. Each property is read once, on first use."""

    directory: Path = MATERIAL_DIRECTORY
    excluded_assignments: frozenset[str] = frozenset()  # without a language suffix; they count as not released

    @cached_property
    def settings(self) -> CourseSettings:
        """The settings in course.toml, or the defaults without that file. Raises SourceError if it is invalid."""
        return read_settings(self.directory)

    @property
    def question_paths(self) -> list[Path]:
        """The course's own search paths for questions: `questions/`, if it exists."""
        path = self.directory / QUESTIONS_DIRECTORY
        return [path] if path.is_dir() else []

    @cached_property
    def lessons_directory(self) -> Path:
        """The directory that holds LANGUAGE/N-name.ipynb: the course's own lessons/, or else the package's.

        It is the course's own if that holds a built lesson, or if course.toml sets `lessons = []`.
        """
        own_directory = self.directory / "lessons"
        has_own_lessons = any(own_directory.glob("*/[0-9]*-*.ipynb")) or self.settings.lessons == []
        return own_directory if has_own_lessons else MATERIAL_DIRECTORY / "lessons"

    def list_lesson_files(self, language: str) -> list[Path]:
        """Return the lessons' notebooks in `language`, by ascending number."""
        return sorted((self.lessons_directory / language).glob("[0-9]*-*.ipynb"), key=get_lesson_number)

    def list_exercise_files(self, language: str) -> list[Path]:
        """Return the sorted released notebooks of the assignments NAME_`language`, except `excluded_assignments`."""
        files = sorted(self.directory.glob(f"exercises/*_{language}/[!.]*.ipynb"))
        excluded_directories = {f"{name}_{language}" for name in self.excluded_assignments}
        return [file for file in files if file.parent.name not in excluded_directories]

    @cached_property
    def task_points(self) -> dict[TaskKey, float]:
        """The points of each task in the released assignments, by (question number, task letter).

        A task that the course has dropped is absent. If the languages disagree, the first in the settings has priority.
        """
        points: dict[TaskKey, float] = {}
        for language in reversed(self.settings.languages):
            for file in self.list_exercise_files(language):
                points.update(iterate_task_points(json.loads(file.read_bytes())["cells"]))
        return points


def iterate_task_points(cells: list[dict[str, Any]]) -> Iterator[tuple[TaskKey, float]]:
    """Yield ((question number, task letter), points) for each of `cells` that nbgrader grades for a task.

    The task comes from the cell's svmlab metadata, or else from a grade id such as q1a-check.
    """
    for cell in cells:
        nbgrader_metadata = cell["metadata"].get("nbgrader", {})
        svmlab_metadata = cell["metadata"].get("svmlab", {})
        if not nbgrader_metadata.get("grade"):
            continue
        if "question" in svmlab_metadata:
            yield (svmlab_metadata["question"], svmlab_metadata["task"]), nbgrader_metadata["points"]
        elif match := _CHECK_CELL_ID.fullmatch(nbgrader_metadata["grade_id"]):
            yield (int(match[1]), match[2]), nbgrader_metadata["points"]
