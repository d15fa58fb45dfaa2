"""Brings a course directory's notebooks up to date, for `svmlab assign` and the commands that publish them.

    course.toml, questions/, lessons/*.md  --build-->  lessons/LANG/, solutions/  --release-->  exercises/

Importing nbgrader takes longer than building every lesson, so course_release.py is imported only if an assignment has
to be released or removed.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.authoring.build_cache import BuildCache, Step
from svmlab.authoring.built_files import NotebookWriter
from svmlab.authoring.copies import describe_newer_originals
from svmlab.authoring.lessons import build_lesson_notebooks
from svmlab.authoring.merge import Side
from svmlab.authoring.outline import LESSONS_DIRECTORY, CourseOutline, list_lesson_source_files, read_outline
from svmlab.authoring.source_checks import check_exercises, check_sources, describe_unused_sources
from svmlab.authoring.untranslated import describe_untranslated_edits
from svmlab.grading.baselines import get_baseline_path
from svmlab.grading.errors import CourseError
from svmlab.grading.git_ignore import update_git_ignore
from svmlab.grading.locking import check_course_directory, create_lock, hold_lock
from svmlab.i18n.language import LANGUAGES
from svmlab.material.course_material import QUESTIONS_DIRECTORY, CourseMaterial
from svmlab.material.settings import SETTINGS_FILE
from svmlab.utils.course_files import MATERIAL_DIRECTORY, get_lesson_name
from svmlab.utils.file_changes import undo_on_error

if TYPE_CHECKING:
    from svmlab.grading.course import Course


class CourseBuild:
    """One build of the course in `root`. Creating it validates course.toml and the names of the sources."""

    def __init__(self, root: Path, preferred_side: Side | None = None) -> None:
        """Read the outline and the build cache of the course `root`, and check its sources. No file is written.

        `preferred_side` wins a conflict between an edited notebook and its source; with None, a conflict is an error.
        Raises SourceError if course.toml or a source is invalid.
        """
        self.root = root
        self.preferred_side = preferred_side
        self.outline = read_outline(root)
        self.cache = BuildCache(root, self.outline)
        # Without these, solutions/ stays as it is, also after an upgrade of svmlab.
        self.builds_assignments = (root / SETTINGS_FILE).is_file() or (root / QUESTIONS_DIRECTORY).is_dir()
        self.builds_lessons = self.builds_assignments or bool(list_lesson_source_files(root / LESSONS_DIRECTORY))
        if self.builds_lessons:
            check_sources(root, self.outline)

    def list_assignment_names(self) -> list[str]:
        """Return the names, without a language suffix, of the course's assignments that have at least one question.

        If the course has neither course.toml nor questions/, an assignment with no directory in solutions/ is omitted.
        """
        names = [name for name, numbers in self.outline.assignments.items() if numbers]
        if self.builds_assignments:
            return names
        return [name for name in names if any(self._has_directory(f"{name}_{language}") for language in LANGUAGES)]

    def list_outdated_names(self) -> list[str]:
        """Return the assignments of `list_assignment_names` whose release is not current in the build cache.

        Such an assignment has no recorded release, or its inputs have changed since that release.
        """
        return [name for name in self.list_assignment_names() if not self.cache.is_current(Step.RELEASE, name)]

    def list_dropped_assignments(self) -> list[str]:
        """Return the name, NAME_LANG, of each directory in solutions/ that the course has dropped.

        An assignment of the outline is dropped if it has no questions, or if LANG is not one of the course's languages.
        """
        return [
            f"{name}_{language}"
            for name, numbers in self.outline.assignments.items()
            for language in LANGUAGES
            if (not numbers or language not in self.outline.languages) and self._has_directory(f"{name}_{language}")
        ]

    def update_course(self, names: list[str], *, course: "Course | None", with_files: bool = False) -> list[str]:
        """Build the outdated lessons, release the assignments `names`, and return the lines to print.

        It also audits the changed exercises, removes dropped lessons and assignments, and updates the build cache.
        `course` may be None if there is no assignment to release or remove. `with_files` permits releasing source files
        other than notebooks. The caller holds the course's lock. An error while building or releasing undoes every
        change; one in the final `complete_release` does not.
        """
        lesson_names = self._list_outdated(Step.LESSON, list(self.outline.lessons))
        exercise_names = self._list_outdated(Step.EXERCISES, _list_own_exercises(self.root))
        with undo_on_error() as changes:
            writer = NotebookWriter(self.root, changes, self.preferred_side)
            if self.builds_lessons:
                check_exercises(self.root, self.outline, exercise_names)
                _write_lessons(writer, self.outline, lesson_names)
                update_git_ignore(self.root, changes)
            if course is not None:
                from svmlab.authoring.course_release import CourseRelease

                release = CourseRelease(course, self.outline, self.cache, builds_assignments=self.builds_assignments)
                release.release_assignments(
                    names, self.list_dropped_assignments(), writer=writer, with_files=with_files
                )
        self.cache.record_steps(Step.LESSON, lesson_names)
        self.cache.record_steps(Step.EXERCISES, exercise_names)
        _remove_empty_directories(self.root / LESSONS_DIRECTORY)
        lines = writer.lines
        if course is not None:
            lines += release.complete_release()
        return lines

    def _list_outdated(self, step: Step, names: list[str]) -> list[str]:
        """Return those of `names` for which `step` is not current in the cache, or [] if `builds_lessons` is False."""
        return [name for name in names if self.builds_lessons and not self.cache.is_current(step, name)]

    def _has_directory(self, assignment: str) -> bool:
        """Return True if solutions/`assignment` is a directory. `assignment` includes its language suffix."""
        return (self.root / "solutions" / assignment).is_dir()


def assign_from_source(
    root: Path, name: str | None, *, with_files: bool = False, preferred_side: Side | None = None
) -> list[str]:
    """Build the lessons and release assignments in the course `root`, as `svmlab assign`. Return the lines to print.

    The assignment `name` is released even if it is unchanged. If `name` is None, each question-based assignment that
    has changed is released. The function takes the course's lock, and also removes dropped lessons and assignments.
    `with_files` permits releasing source files other than notebooks. `preferred_side` wins a conflict between an edited
    notebook and its source; with None, a conflict raises CourseError.
    """
    check_course_directory(root)
    build = CourseBuild(root, preferred_side)
    names = build.list_outdated_names() if name is None else [name]
    if names or build.list_dropped_assignments():
        from svmlab.grading.course import Course

        course = Course.load(root)
        with course.acquire_lock():
            lines = build.update_course(names, course=course, with_files=with_files)
    else:
        with hold_lock(create_lock(root)):
            lines = build.update_course([], course=None) or ["The lessons and the assignments are up to date."]
    lines += describe_unused_sources(root, build.outline)
    lines += describe_untranslated_edits(root, build.outline)
    return lines + describe_newer_originals(root)


def prepare_material(course: "Course", report_line: Callable[[str], object] = print) -> CourseMaterial:
    """Bring the built files of `course` up to date, and return a CourseMaterial for its directory.

    The material then agrees with the course's source and with what the grader scores. Under the course's lock, this
    builds the lessons, releases each outdated question-based assignment, and removes the dropped ones. `report_line` is
    called with each line that `svmlab assign` would print. Raises CourseError, with nothing changed, if an outdated
    assignment has submissions.
    """
    from svmlab.authoring.course_release import has_unreleased_edits
    from svmlab.grading.removal import has_submissions

    with course.acquire_lock():
        build = CourseBuild(course.root)
        if build.builds_assignments:
            names = build.list_outdated_names()
        else:
            names = [name for name in build.list_assignment_names() if has_unreleased_edits(course, name)]
        for name in names:
            if any(has_submissions(course, f"{name}_{language}") for language in LANGUAGES):
                raise CourseError(
                    f"The source of '{name}' has changed since it was released, and it has submissions, so nothing "
                    f"was changed. Run `svmlab assign {name}` to correct the assignment, and then this command again."
                )
        needs_release = bool(names or build.list_dropped_assignments())
        for line in build.update_course(names, course=course if needs_release else None):
            report_line(line)
    return CourseMaterial(course.root)


def _list_own_exercises(root: Path) -> list[str]:
    """Return the sorted names of the directories in `root`/questions/exercises/ that do not start with "." or "_"."""
    return sorted(path.name for path in root.glob(f"{QUESTIONS_DIRECTORY}/exercises/[!._]*/"))


def _write_lessons(writer: NotebookWriter, outline: CourseOutline, names: list[str]) -> None:
    """Build the lessons `names`, and remove the notebooks of the lessons and languages that the course has dropped.

    The changes go through `writer`, whose `lines` report them. A renumbered lesson keeps its edits. A notebook that
    svmlab did not build is never removed.
    """
    existing_files = [
        file for language in LANGUAGES for file in writer.root.glob(f"{LESSONS_DIRECTORY}/{language}/[0-9]*-*.ipynb")
    ]
    expected_stems = {source.stem for source in outline.lessons.values()}
    obsolete_paths = {}
    for file in existing_files:
        path = file.relative_to(writer.root)
        # Any other notebook there, such as a duplicate that Jupyter has made, is the instructor's own.
        is_built = get_baseline_path(writer.root, path).exists() or (MATERIAL_DIRECTORY / path).exists()
        if is_built and (file.parent.name not in outline.languages or file.stem not in expected_stems):
            obsolete_paths[path] = (file.parent.name, get_lesson_name(file))
    for name in names:
        for path, notebook in build_lesson_notebooks(name, outline).items():
            # A lesson that has a new number keeps the edits that were made under its old one.
            renamed_paths = [old for old, key in obsolete_paths.items() if key == (path.parent.name, name)]
            previous_path = renamed_paths[0] if renamed_paths and not (writer.root / path).exists() else path
            obsolete_paths.pop(previous_path, None)
            writer.write_notebook(path, notebook, previous_path=previous_path)
    for path in obsolete_paths:
        writer.remove_notebook(path)
    if names:
        writer.lines.append(f"Built the lessons in {writer.root / LESSONS_DIRECTORY}")


def _remove_empty_directories(lessons_directory: Path) -> None:
    """Remove each language's subdirectory of `lessons_directory`, such as fa/, if it is empty."""
    for language in LANGUAGES:
        with suppress(OSError):  # It is absent, or has files.
            (lessons_directory / language).rmdir()
