"""The generator's step that writes a course's points, versions and stamp into the calls of `svmlab.question`."""

from functools import partial
from typing import Any

import msgspec
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

from svmlab.grading import question_sets
from svmlab.grading.baselines import get_solution_path
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.course_questions import get_questions_directory, load_registry
from svmlab.material.course_material import CourseMaterial, TaskKey, iterate_task_points
from svmlab.material.settings import AssignmentSettings
from svmlab.questions.stamps import remove_keywords, replace_keywords
from svmlab.utils.course_files import MATERIAL_DIRECTORY
from svmlab.utils.notebook_files import read_notebook


class QuestionStamper(Preprocessor):
    """Leaves a notebook unchanged if it has the built-in questions, tasks and points, or no question at all."""

    def __init__(self, course: Course, assignment: str) -> None:
        """Create an enabled preprocessor, and store `course` and the name `assignment` without its language suffix."""
        super().__init__(enabled=True)
        self.course = course
        self.base_name = get_base_name(assignment)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        """Write the points, version and stamp into each call of `svmlab.question` in `nb`, in place.

        The stamp identifies the question set and the course. It is written, also into the notebook's metadata, only if
        `nb` has other points or tasks than the defaults, or uses files in questions/. A previous question set is always
        removed from the metadata. Sets `self.registry` if `nb` has questions. Returns `nb` and `resources`.
        """
        nb.metadata.get("svmlab", {}).pop(question_sets.METADATA_KEY, None)  # if the source was copied from a release
        numbers = question_sets.list_question_numbers(nb.cells)
        if not numbers:
            return nb, resources
        if self._has_built_in_tasks(nb, numbers):  # Running the questions would import NumPy and the solver.
            for cell in nb.cells:
                if cell.cell_type == "code":
                    cell.source = remove_keywords(cell.source)
            return nb, resources
        self.registry = load_registry(self.course)
        tasks = question_sets.find_instructor_tasks(nb.cells)
        points = self._find_changed_points(nb)
        files_digest = question_sets.compute_files_digest(self.course, numbers)
        settings = CourseMaterial(self.course.root).settings.assignments.get(self.base_name, AssignmentSettings())
        has_other_tasks = self._has_other_tasks(tasks)
        stamp = ""
        if points or files_digest or has_other_tasks:
            stamp = question_sets.compute_stamp(self.course, tasks, files_digest)
            is_adapted = bool(files_digest or (points and settings.points))
            question_set = question_sets.QuestionSet(stamp, files_digest, accepts_unstamped=not is_adapted)
            nb.metadata.setdefault("svmlab", {})[question_sets.METADATA_KEY] = msgspec.to_builtins(question_set)
        for cell in nb.cells:
            if cell.cell_type == "code":
                cell.source = replace_keywords(cell.source, partial(self._build_keywords, points=points, stamp=stamp))
        return nb, resources

    def _has_built_in_tasks(self, nb: NotebookNode, numbers: list[int]) -> bool:
        """Return True if `nb`, whose questions are `numbers`, has the built-in assignment's tasks and points.

        It is False in a course that has questions/, since that may replace a question.
        """
        built_in_file = MATERIAL_DIRECTORY / get_solution_path(f"{self.base_name}_en")
        if get_questions_directory(self.course).is_dir() or not built_in_file.is_file():
            return False
        built_in_points = dict(iterate_task_points(read_notebook(built_in_file)["cells"]))
        return (
            dict(iterate_task_points(nb.cells)) == built_in_points
            and question_sets.find_instructor_tasks(nb.cells) == built_in_points.keys()
            and set(numbers) == {number for number, _ in built_in_points}
        )

    def _list_own_points(self, number: int) -> dict[TaskKey, float]:
        """Return the default points of each task of question `number` by (number, letter), or {} if it is unknown."""
        if number not in self.registry.questions:
            return {}
        tasks = self.registry.generate_student_variant(number, "").tasks
        return {(number, letter): task.points for letter, task in tasks.items()}

    def _find_changed_points(self, nb: NotebookNode) -> dict[TaskKey, float]:
        """Return the points of the graded cells in `nb` that differ from their task's default, by (number, letter).

        A task that the registry lacks is omitted.
        """
        cell_points = dict(iterate_task_points(nb.cells))
        return {
            task: points
            for task, points in cell_points.items()
            if self._list_own_points(task[0]).get(task, points) != points
        }

    def _has_other_tasks(self, tasks: set[TaskKey]) -> bool:
        """Return True if the registry has questions for the assignment `self.base_name`, and `tasks` differs.

        `tasks` is compared with the (question number, letter) of all the tasks of those questions.
        """
        numbers = self.registry.assignments.get(self.base_name, [])
        default_tasks = {task for number in numbers for task in self._list_own_points(number)}
        return bool(numbers) and tasks != default_tasks

    def _build_keywords(self, number: int, *, points: dict[TaskKey, float], stamp: str) -> dict[str, Any]:
        """Return the keyword arguments `points`, `version` and `stamp` for the call of question `number`.

        `version` is a digest of the course's own code for the question, and is empty for a built-in question. Empty
        values are omitted. The result's `points` has only this question's entries of `points`, by task letter, with
        whole numbers as int.
        """
        points_by_letter = {
            letter: int(value) if value % 1 == 0 else value
            for (question, letter), value in points.items()
            if question == number
        }
        keywords = {"points": points_by_letter, "version": self.registry.compute_version(number), "stamp": stamp}
        return {name: value for name, value in keywords.items() if value}
