"""The steps of a course's build that need nbgrader: releasing assignments, and removing those that it has dropped."""

from svmlab.authoring.assignments import build_solution_notebooks
from svmlab.authoring.build_cache import BuildCache, Step
from svmlab.authoring.built_files import REMOVED_DIRECTORY, NotebookWriter
from svmlab.authoring.outline import CourseOutline
from svmlab.authoring.source_checks import check_questions
from svmlab.grading.baselines import compute_cell_states, get_solution_path
from svmlab.grading.course import NOTEBOOK_PATTERN, Course, get_base_name
from svmlab.grading.course_questions import load_registry
from svmlab.grading.creation import copy_builtin_assignment
from svmlab.grading.errors import CourseError
from svmlab.grading.language_release import read_translations, release_in_all_languages, synchronize_languages
from svmlab.grading.model_answers import format_success
from svmlab.grading.removal import has_submissions, remove_assignment
from svmlab.grading.workflows.assignment import complete_release, record_manual_grades
from svmlab.material.settings import ASSIGNMENTS_KEY
from svmlab.questions.registry import use_registry
from svmlab.utils.notebook_files import Notebook


class CourseRelease:
    """One release in `course`: call `release_assignments`, and then `complete_release`.

    `builds_assignments` says that the course has a source of its own, from which solutions/ is built first.
    """

    def __init__(self, course: Course, outline: CourseOutline, cache: BuildCache, *, builds_assignments: bool) -> None:
        """Prepare a release in `course`, whose sources `outline` describes and whose completed steps `cache` records.

        If `builds_assignments` is True, solutions/ is built from the course's source before it is released. The
        constructor reads and writes no file.
        """
        self.course = course
        self.outline = outline
        self.cache = cache
        self.builds_assignments = builds_assignments
        self._released_assignments: list[str] = []
        self._dropped_assignments: list[str] = []

    def release_assignments(
        self, names: list[str], dropped_assignments: list[str], *, writer: NotebookWriter, with_files: bool
    ) -> None:
        """Build and release the assignments `names`, which may lack a language suffix. An error releases nothing.

        Files are written through `writer`, whose `lines` get the report. The manual grades are recorded first.
        `dropped_assignments` are only checked here, and raise an error if they have submissions; `complete_release`
        removes them. `with_files` permits releasing source files other than notebooks.
        """
        names = [name.rstrip("/\\") for name in names]  # a shell's completion adds the slash
        notebooks_by_name = {name: self._build_notebooks(name) for name in names if self._is_built(name)}
        for assignment in dropped_assignments:
            self._check_removable(assignment)
        record_manual_grades(self.course)

        assignments = []
        for name in names:
            if name in notebooks_by_name:
                for assignment, notebook in notebooks_by_name[name].items():
                    writer.write_notebook(get_solution_path(assignment), notebook)
                    assignments.append(assignment)
            else:
                copy_builtin_assignment(self.course, name)
                assignments += self.course.resolve_assignments(name)
        lines = release_in_all_languages(
            self.course,
            assignments,
            changes=writer.changes,
            with_files=with_files,
            rebuilt_cell_ids=writer.rebuilt_cell_ids,
            languages=self.outline.languages,
        )
        writer.lines += [line for assignment_lines in lines.values() for line in assignment_lines]
        self._released_assignments = list(lines)
        self._dropped_assignments = dropped_assignments

    def complete_release(self) -> list[str]:
        """Remove the dropped assignments, check the changed model answers, and update the reports and the cache.

        Call it after `release_assignments`. Returns the lines to print.
        """
        lines = []
        for assignment in self._dropped_assignments:
            lines += remove_assignment(self.course, assignment, self.course.root / REMOVED_DIRECTORY)
        released = self._released_assignments
        built = [assignment for assignment in released if self._is_question_based(assignment)]
        names = {get_base_name(assignment) for assignment in built}
        complete_names = [name for name in names if set(self._list_versions(name)) <= set(released)]
        verified = [assignment for assignment in built if self.cache.is_current(Step.MODEL_ANSWERS, assignment)]
        unverified = [
            assignment for assignment in released if not self.builds_assignments or assignment not in verified
        ]
        lines += complete_release(self.course, released, checked_assignments=unverified)
        self.cache.record_steps(Step.RELEASE, complete_names)
        self.cache.record_steps(Step.MODEL_ANSWERS, [each for each in built if format_success(each) in lines])
        return lines

    def _is_question_based(self, assignment: str) -> bool:
        """Return True if `assignment` is the name of one of the outline's assignments followed by a language suffix."""
        return get_base_name(assignment) in self.outline.assignments and assignment != get_base_name(assignment)

    def _list_versions(self, name: str) -> list[str]:
        """Return NAME_LANG for the assignment `name` and each of the course's languages."""
        return [f"{name}_{language}" for language in self.outline.languages]

    def _is_built(self, name: str) -> bool:
        """Return True if the assignment `name` is to be built from the course's source before its release.

        That requires `builds_assignments`, and that the outline has `name`, ignoring any language suffix.
        """
        return self.builds_assignments and get_base_name(name) in self.outline.assignments

    def _build_notebooks(self, name: str) -> dict[str, Notebook]:
        """Check the questions of the assignment `name`, and return its solution notebooks by NAME_LANG.

        Every language of the course is built, even if `name` has a language suffix. A dropped assignment gives {} if
        `name` has no suffix. A suffixed `name` whose assignment or language is dropped raises ValueError.
        """
        base_name = get_base_name(name)
        numbers = self.outline.assignments[base_name]
        if not numbers and name == base_name:
            return {}
        if not numbers or name not in (base_name, *self._list_versions(base_name)):
            raise self._create_dropped_error(name, f"the course has dropped {name}")
        for assignment in self._list_versions(base_name):
            self._check_notebook_path(assignment)
        with use_registry(load_registry(self.course)):
            check_questions(self.course.root, self.outline, numbers)
            notebooks = build_solution_notebooks(base_name, self.outline)
        return {f"{base_name}_{language}": notebook for language, notebook in notebooks.items()}

    def _check_notebook_path(self, assignment: str) -> None:
        """Raise CourseError if the built notebook would not be the one that nbgrader takes for `assignment`."""
        file = self.course.root / get_solution_path(assignment)
        directory = self.course.get_directory("source", assignment)
        if directory != file.parent:
            raise CourseError(f"svmlab builds {file}, but nbgrader reads {directory}; correct nbgrader_config.py.")
        if not file.exists() and any(directory.glob(NOTEBOOK_PATTERN)):
            raise CourseError(f"{directory} has no {file.name} to rebuild; give its notebook that name again.")

    def _check_removable(self, assignment: str) -> None:
        """Raise ValueError, located at the setting of course.toml that drops `assignment`, if it has submissions."""
        if has_submissions(self.course, assignment):
            raise self._create_dropped_error(assignment, f"this drops {assignment}, which has submissions")

    def _create_dropped_error(self, assignment: str, problem: str) -> ValueError:
        """Return, without raising it, an error that states `problem` at the course.toml line that drops `assignment`.

        `assignment` is NAME_LANG. The setting is `languages` if the assignment still has questions, and otherwise its
        `questions`.
        """
        name, _, language = assignment.rpartition("_")
        settings = self.outline.settings
        if self.outline.assignments[name]:
            return settings.create_error("languages", problem=problem, remedy=f"add '{language}' to `languages`")
        return settings.create_error(ASSIGNMENTS_KEY, name, "questions", problem=problem, remedy="list its questions")


def has_unreleased_edits(course: Course, name: str) -> bool:
    """Return True if a notebook of the assignment `name` was edited since its release.

    Also return True if `synchronize_languages` would copy a change from one language's notebook to another's.
    """
    translations = read_translations(course, name)
    synchronize_languages(translations)
    for translation in translations.values():
        assigned_states = translation.baseline.assigned  # unknown in a course of format 1 or 2
        is_edited = assigned_states is not None and assigned_states != compute_cell_states(translation.notebook)
        if is_edited or translation.copied_keys:
            return True
    return False
