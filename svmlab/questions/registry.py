"""Finds the questions, exercises and messages on a list of search paths, and generates variants.

`get_registry` returns the registry that notebooks, the build and the grader use, and `set_registry` replaces it.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import load_catalog
from svmlab.material.course_material import CourseMaterial, TaskKey
from svmlab.material.discovery import find_course
from svmlab.questions.directories import Question, SourceDirectory, find_exercise_sources, find_questions
from svmlab.questions.message_files import read_message_entries
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.source_files import compute_question_version
from svmlab.questions.student_ids import normalize_student_id
from svmlab.questions.variant import Variant
from svmlab.utils.course_files import PACKAGE_DIRECTORY

CONTENT_DIRECTORY = PACKAGE_DIRECTORY / "content"  # the default search path
MAX_DRAW_ATTEMPTS = 10_000  # A well-formed question needs a few dozen at most.
STUDENT_VARIANT_CACHE_SIZE = 64
# Changing either seed changes every student's variants or every course's quizzes.
STUDENT_SEED = "svmlab"
GENERAL_SEED = "dealt"


class QuestionRegistry:
    """The questions, exercises and messages in `search_paths`, which are laid out as directories.py describes.

    A later search path adds to the earlier ones. Its question replaces an earlier one with the same number, and its
    exercises/LESSON replaces the earlier directory of that name.

    `material` has the languages and the lessons that explanations link to; the default is the built-in course.
    `task_points` lists the tasks that the course sets, with their points; None means every task, with its own points.

    Raise ValueError if a search path is not a directory, or holds two questions with the same number.
    """

    def __init__(
        self,
        search_paths: Iterable[str | Path] = (CONTENT_DIRECTORY,),
        *,
        material: CourseMaterial | None = None,
        task_points: dict[TaskKey, float] | None = None,
    ) -> None:
        """Find the questions and exercises in `search_paths`, without importing them.

        A later search path overrides an earlier one. `material` defaults to the built-in course. `task_points` maps
        (number, letter) to points for each task that the course sets; None means every task, with its own points. Raise
        ValueError if a search path is not a directory, or holds two questions with the same number.
        """
        self.material = material or CourseMaterial()
        self.task_points = task_points
        # The points that a released notebook has passed to `svmlab.question`, by number. They override `task_points`.
        self._notebook_points: dict[int, dict[str, float]] = {}
        self.search_paths = tuple(Path(path).resolve() for path in search_paths)
        questions: dict[int, Question] = {}
        exercise_sources: dict[str, SourceDirectory] = {}
        sources: list[SourceDirectory] = []  # including those that a later search path overrides
        for search_path in self.search_paths:
            if not search_path.is_dir():
                raise ValueError(f"The search path {search_path} is not a directory.")
            new_questions = find_questions(search_path)
            new_exercise_sources = find_exercise_sources(search_path)
            sources += [*new_questions.values(), *new_exercise_sources.values()]
            questions |= new_questions
            exercise_sources |= new_exercise_sources
        self.questions: dict[int, Question] = dict(sorted(questions.items()))
        self.exercise_sources = dict(sorted(exercise_sources.items()))
        overridden_sources = set(sources).difference(questions.values(), exercise_sources.values())
        self._overridden_directories = {source.directory for source in overridden_sources}
        self._generate_cached_variant = lru_cache(STUDENT_VARIANT_CACHE_SIZE)(self._generate_distinct_variant)

    @classmethod
    def from_material(cls, material: CourseMaterial) -> Self:
        """Return the registry of a built course: its own questions too, with the released tasks and points."""
        return cls([CONTENT_DIRECTORY, *material.question_paths], material=material, task_points=material.task_points)

    @cached_property
    def assignments(self) -> dict[str, list[int]]:
        """A dictionary from each assignment's name to the numbers of its questions, in ascending order."""
        assignments: dict[str, list[int]] = {}
        for number, question in self.questions.items():
            assignments.setdefault(question.assignment, []).append(number)
        return assignments

    @cached_property
    def messages(self) -> dict[str, Any]:
        """The messages of svmlab's translation catalog and of every words.toml in the search paths, by key.

        A later search path overrides an earlier one's key. If a later search path replaces a question's or a lesson's
        directory, only the replaced directory's [mistake] and [seen] sections are kept, since other questions may use
        them.
        """
        messages: dict[str, Any] = dict(load_catalog())
        for search_path in self.search_paths:
            for entry in read_message_entries(search_path):
                if entry.is_shared or entry.file.parent not in self._overridden_directories:
                    messages[entry.key] = entry.value
        return messages

    def get_question(self, number: int) -> Question:
        """Return question `number`. Raise ValueError, which lists the valid numbers, if there is none."""
        if number not in self.questions:
            raise ValueError(f"There is no question {number!r}; choose one of {list(self.questions)}.")
        return self.questions[number]

    def compute_version(self, number: int) -> str:
        """Return a digest of the course's own code and messages for question `number`, or "" if it is built in."""
        return compute_question_version([path for path in self.search_paths if path != CONTENT_DIRECTORY], number)

    def set_notebook_points(self, number: int, points_by_letter: dict[str, float]) -> None:
        """Set the points of the tasks of question `number` in later variants, overriding `task_points`.

        A task that is not in `points_by_letter` gets the points in the question's code. A change clears the variant
        cache.
        """
        if self._notebook_points.get(number) != points_by_letter:
            self._notebook_points[number] = dict(points_by_letter)
            self._generate_cached_variant.cache_clear()

    def has_task(self, number: int, letter: str) -> bool:
        """Return True if the course sets the task `letter` of question `number`, and False if it has dropped it.

        If `task_points` is None, the result is always True, even for a task that does not exist.
        """
        return self.task_points is None or (number, letter) in self.task_points

    def resolve_course_language(self, lang: str | None = None) -> str:
        """Return the language code for `lang`, even if the course lacks it. Raise ValueError if it is unknown.

        For None, return the language that `use_language` selected if the course has it, and otherwise the first of the
        course's languages.
        """
        languages = self.material.settings.languages
        resolved_language = resolve_language(lang)
        return resolved_language if lang or resolved_language in languages else languages[0]

    def find_assignment_file(self, assignment: str, file_name: str) -> Path:
        """Return ASSIGNMENT/`file_name` from the last search path that has it. Raise ValueError if none does."""
        candidates = [search_path / assignment / file_name for search_path in reversed(self.search_paths)]
        for file in candidates:
            if file.is_file():
                return file
        raise ValueError(f"{candidates[0]} is missing.")

    def generate_student_variant(self, number: int, student_id: str) -> Variant:
        """Return the variant of question `number` that belongs to `student_id`. It is deterministic and cached.

        The id is normalized first, so case, whitespace and Persian digits do not affect it. The tasks have the course's
        points. Raise ValueError if there is no such question.
        """
        return self._generate_cached_variant(number, STUDENT_SEED, number, normalize_student_id(student_id))

    def generate_variant(self, number: int, *seed: object) -> Variant:
        """Return the variant of question `number` that `seed`, such as a course's secret and an index, determines.

        Its random stream differs from that of every student id. The tasks have the course's points. Raise ValueError if
        there is no such question.
        """
        return self._generate_distinct_variant(number, GENERAL_SEED, number, *seed)

    def list_paper_tasks(self) -> dict[int, list[str]]:
        """Return the letters of the tasks that the course sets and that need no code, by question number.

        A question without such a task is omitted. This imports every question's code and generates a variant of it.
        """
        letters_by_number = {}
        for number in self.questions:
            paper_tasks = self.generate_student_variant(number, "").paper_tasks
            if letters := [letter for letter in paper_tasks if self.has_task(number, letter)]:
                letters_by_number[number] = letters
        return letters_by_number

    def list_exercise_names(self) -> list[str]:
        """Return the name of every exercise, in the form LESSON.TASK."""
        names = []
        for lesson, source in self.exercise_sources.items():
            names += [f"{lesson}.{task_name}" for task_name in source.import_code().EXERCISES]
        return names

    def get_exercise(self, name: str) -> tuple[Variant, str]:
        """For the `name` LESSON.TASK, return a pair: a variant whose tasks are LESSON's exercises, and the string TASK.

        This imports the exercises' code. Raise ValueError, which lists the valid names, if there is no such exercise.
        """
        lesson, _, task_name = name.partition(".")
        source = self.exercise_sources.get(lesson)
        tasks = source.import_code().EXERCISES if source else {}
        if task_name not in tasks:
            raise ValueError(f"There is no exercise {name!r}; choose one of {', '.join(self.list_exercise_names())}.")
        return Variant({}, tasks, name=lesson), task_name

    def _get_points_by_letter(self, number: int) -> dict[str, float]:
        """Return the points for the tasks of question `number`: from `set_notebook_points`, or else `task_points`.

        A task that is absent from the result keeps the points in the question's code.
        """
        if number in self._notebook_points:
            return self._notebook_points[number]
        task_points = self.task_points or {}
        return {letter: points for (question, letter), points in task_points.items() if question == number}

    def _generate_distinct_variant(self, number: int, *seed: object) -> Variant:
        """Return the first variant drawn from `seed` in which each `Numbers` part's key and `mistakes` are distinct.

        It is named qNUMBER and has the course's points. Raise ValueError after MAX_DRAW_ATTEMPTS calls of `draw`.
        """
        draw = self.get_question(number).import_code().draw
        rng = RandomGenerator(*seed)
        for _ in range(MAX_DRAW_ATTEMPTS):
            variant = draw(rng)
            if variant.has_distinct_values():
                return variant.copy_with_name(f"q{number}").copy_with_points(self._get_points_by_letter(number))
        raise ValueError(
            f"In all {MAX_DRAW_ATTEMPTS} draws of question {number}, a mistake gave the key or another mistake's "
            "value. Move that mistake from `mistakes` to `also`."
        )


class _DefaultRegistry:
    """Provides the registry while none is set: in a kernel that of the notebook's course, else the built-in one."""

    def __init__(self) -> None:
        self._registry: QuestionRegistry | None = None
        self._searched_execution_count: int | None = None

    def resolve(self) -> QuestionRegistry:
        """Return the registry of the course found from the working directory in a kernel, or else the built-in one.

        The search runs at most once for each cell execution, so a bundle that is uploaded later needs no restart. If it
        finds no course, the previous registry is kept.
        """
        execution_count = _get_kernel_execution_count()
        if execution_count not in (None, self._searched_execution_count):
            self._search_course()
            self._searched_execution_count = execution_count
        if self._registry is None:
            self._registry = QuestionRegistry()
        return self._registry

    def _search_course(self) -> None:
        """Search for a course from the working directory, and replace `_registry` with a new registry for that course.

        Keep `_registry` if it already belongs to that course, or if no course is found, as after `%cd`.
        """
        material = find_course(Path.cwd())
        if material is None:
            return
        if self._registry is None or self._registry.material.directory != material.directory:
            self._registry = QuestionRegistry.from_material(material)


def _get_kernel_execution_count() -> int | None:
    """Return the number of the running cell, or None if this process is not a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.execution_count if shell and hasattr(shell, "kernel") else None


_default_registry = _DefaultRegistry()
_current_registry: QuestionRegistry | None = None


def get_registry() -> QuestionRegistry:
    """Return the registry that `set_registry` or `use_registry` made current, or else the default registry.

    In a Jupyter kernel, the default is the registry of the course that `find_course` finds from the working directory.
    In any other process, and if no course has been found, the default has only the built-in questions, from
    CONTENT_DIRECTORY.
    """
    return _current_registry or _default_registry.resolve()


def set_registry(registry: QuestionRegistry) -> None:
    """Make `registry` the current one, in this process and in those that are forked from it."""
    global _current_registry
    _current_registry = registry


@contextmanager
def use_registry(registry: QuestionRegistry) -> Iterator[None]:
    """Make `registry` the current one until the block ends."""
    global _current_registry
    previous_registry = _current_registry
    _current_registry = registry
    try:
        yield
    finally:
        _current_registry = previous_registry


def generate_student_variant(number: int, student_id: str) -> Variant:
    """Return the deterministic variant of question `number` for `student_id`, from the current registry."""
    return get_registry().generate_student_variant(number, student_id)


def generate_variant(number: int, *seed: object) -> Variant:
    """Return the variant of question `number` that `seed` determines, from the current registry."""
    return get_registry().generate_variant(number, *seed)


def list_paper_tasks() -> dict[int, list[str]]:
    """Return the letters of the current registry's tasks that the course sets and that need no code, by question."""
    return get_registry().list_paper_tasks()


def list_exercise_names() -> list[str]:
    """Return the name of every exercise in the current registry, in the form LESSON.TASK."""
    return get_registry().list_exercise_names()


def get_exercise(name: str) -> tuple[Variant, str]:
    """For the `name` LESSON.TASK, return a variant with LESSON's exercises in the current registry, and TASK.

    Raise ValueError if there is no such exercise.
    """
    return get_registry().get_exercise(name)
