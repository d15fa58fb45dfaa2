"""Which lessons, assignments and questions a course has, from course.toml and the names of its source files.

No question's code is imported here.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.material.errors import SourceError
from svmlab.material.settings import ASSIGNMENTS_KEY, CourseSettings, read_settings
from svmlab.questions.directories import Question, find_questions
from svmlab.utils.course_files import MATERIAL_DIRECTORY, PACKAGE_DIRECTORY, get_lesson_name, get_lesson_number

BUILTIN_CONTENT_DIRECTORY = PACKAGE_DIRECTORY / "content"
BUILTIN_LESSONS_DIRECTORY = MATERIAL_DIRECTORY / "lessons" / "source"
LESSONS_DIRECTORY = "lessons"
_LESSON_FILE_NAME = re.compile(r"[0-9]+-[\w-]+\.md")

type LessonSources = dict[str, Path]  # each lesson's source file by the lesson's name, in the course's order


@dataclass(frozen=True)
class CourseOutline:
    """What a course consists of."""

    settings: CourseSettings = field(default_factory=CourseSettings)
    lessons: LessonSources = field(default_factory=dict)
    dropped_lessons: LessonSources = field(default_factory=dict)  # those that course.toml omits
    assignments: dict[str, list[int]] = field(default_factory=dict)  # question numbers; empty for a dropped one
    questions: dict[int, Question] = field(default_factory=dict)  # including the dropped ones

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the course's languages, such as ("en", "fa"), from its settings."""
        return self.settings.languages

    @property
    def question_numbers(self) -> list[int]:
        """The numbers of the questions that are in an assignment, which excludes the dropped ones."""
        return [number for numbers in self.assignments.values() for number in numbers]


def read_outline(course_directory: Path) -> CourseOutline:
    """Return the settings, lessons, assignments and questions of the course in `course_directory`.

    The built-in lessons and questions are extended or replaced by those in its lessons/*.md and questions/, and its
    course.toml selects among them. Raises SourceError if course.toml names something that does not exist, or if a
    source's name is invalid.
    """
    settings = read_settings(course_directory)
    all_lessons = find_lesson_sources(BUILTIN_LESSONS_DIRECTORY)
    all_lessons |= find_lesson_sources(course_directory / LESSONS_DIRECTORY)
    lessons = _select_lessons(settings, all_lessons)
    questions = find_questions(BUILTIN_CONTENT_DIRECTORY) | find_questions(course_directory / QUESTIONS_DIRECTORY)
    return CourseOutline(
        settings=settings,
        lessons=lessons,
        dropped_lessons={name: path for name, path in all_lessons.items() if name not in lessons},
        assignments=_select_questions(settings, questions),
        questions=questions,
    )


def list_lesson_source_files(directory: Path) -> list[Path]:
    """Return the Markdown files in `directory`, apart from a README and hidden files."""
    return [path for path in sorted(directory.glob("[!.]*.[mM][dD]")) if path.stem.upper() != "README"]


def find_lesson_sources(directory: Path) -> LessonSources:
    """Return the paths of the files NUMBER-NAME.md in `directory` by NAME, in ascending order of NUMBER.

    Raises SourceError if a NAME is repeated, or if a Markdown file other than a README or a hidden one has a name of
    another form.
    """
    sources: LessonSources = {}
    for path in list_lesson_source_files(directory):
        if not _LESSON_FILE_NAME.fullmatch(path.name):
            remedy = "rename it like 11-my-topic.md, with no spaces"
            raise SourceError(path, 1, problem="a lesson's file name must be NUMBER-NAME.md", remedy=remedy)
        name = get_lesson_name(path)
        if name in sources:
            problem = f"{sources[name].name} is also named '{name}'"
            raise SourceError(path, 1, problem=problem, remedy="give each lesson a number and a name of its own")
        sources[name] = path
    return _sort_lessons(sources.values())


def _sort_lessons(paths: Iterable[Path]) -> LessonSources:
    """Return `paths` by lesson name, in ascending order of lesson number."""
    return {get_lesson_name(path): path for path in sorted(paths, key=get_lesson_number)}


def _select_lessons(settings: CourseSettings, all_lessons: LessonSources) -> LessonSources:
    """Return those of `all_lessons` that `settings.lessons` lists, or all if that is None, by ascending number.

    Raises SourceError if a listed lesson does not exist, or if two selected ones have the same number.
    """
    names = list(all_lessons) if settings.lessons is None else settings.lessons
    for name in names:
        if name not in all_lessons:
            remedy = f"choose from {', '.join(all_lessons)}, or write lessons/NUMBER-{name}.md"
            raise settings.create_error("lessons", name, problem=f"there is no lesson '{name}'", remedy=remedy)

    paths_by_number: dict[int, Path] = {}
    paths = [all_lessons[name] for name in names]
    # The built-in lessons come first, so that an error names the instructor's file.
    for path in sorted(paths, key=lambda path: path.parent != BUILTIN_LESSONS_DIRECTORY):
        number = get_lesson_number(path)
        if number in paths_by_number:
            problem = f"the lesson '{get_lesson_name(paths_by_number[number])}' also has the number {number}"
            raise SourceError(path, 1, problem=problem, remedy="give each lesson a number and a name of its own")
        paths_by_number[number] = path
    return _sort_lessons(paths)


def _select_questions(settings: CourseSettings, questions: dict[int, Question]) -> dict[str, list[int]]:
    """Return each assignment's question numbers: those that `settings` lists, or else those in its directory.

    A dropped assignment has []. Raises SourceError if `settings` names an unknown assignment or question, or lists a
    question that another assignment has too.
    """
    assignments: dict[str, list[int]] = {}
    for number, question in sorted(questions.items()):
        assignments.setdefault(question.assignment, []).append(number)
    for name, assignment_settings in settings.assignments.items():
        if name not in assignments and not assignment_settings.questions:
            remedy = f"choose from {', '.join(assignments)}, or put its questions in {QUESTIONS_DIRECTORY}/{name}/"
            problem = f"there is no assignment '{name}' that is built from questions"
            raise settings.create_error(ASSIGNMENTS_KEY, name, problem=problem, remedy=remedy)
        if assignment_settings.questions is not None:
            assignments[name] = assignment_settings.questions

    for name, assignment_settings in settings.assignments.items():
        for number in assignment_settings.questions or []:
            keys = (ASSIGNMENTS_KEY, name, "questions", str(number))
            if number not in questions:
                remedy = f"choose from {sorted(questions)}, or write {QUESTIONS_DIRECTORY}/{name}/q{number}_NAME/"
                raise settings.create_error(*keys, problem=f"there is no question {number}", remedy=remedy)
            if others := [other for other, numbers in assignments.items() if other != name and number in numbers]:
                remedy = f"omit it from `questions` in [{ASSIGNMENTS_KEY}.{others[0]}]"
                raise settings.create_error(*keys, problem=f"question {number} is in {others[0]} too", remedy=remedy)
    return assignments
