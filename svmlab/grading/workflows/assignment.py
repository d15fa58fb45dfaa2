"""svmlab assign, after solutions/ has been built; and formgrader's Generate button."""

from itertools import chain

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.gradebook.transactions import begin_changes, commit_changes
from svmlab.grading.language_release import release_in_all_languages
from svmlab.grading.model_answers import check_model_answers
from svmlab.grading.workflows.completion import complete_command
from svmlab.utils.file_changes import undo_on_error


def assign_to_class(course: Course, name: str, *, with_files: bool = False) -> list[str]:
    """Release the assignment `name` as it is in solutions/, and return the lines to print.

    Language versions that would otherwise differ from it are released too. It then grades the model answers and updates
    the class's reports. `with_files` permits source files other than notebooks, which students receive.
    """
    record_manual_grades(course)
    with undo_on_error() as changes:
        lines = release_in_all_languages(
            course, course.resolve_assignments(name), changes=changes, with_files=with_files
        )
    assignments = list(lines)
    completion_lines = complete_release(course, assignments, checked_assignments=assignments)
    return [*chain.from_iterable(lines.values()), *completion_lines]


def record_manual_grades(course: Course) -> None:
    """Store formgrader's manual grades in records/class.json, each with the points that its cell is worth now.

    Call it before a release changes the cells' points. It commits every other pending edit in the gradebook and in
    submitted/ too.
    """
    commit_changes(begin_changes(course))


def complete_release(course: Course, assignments: list[str], *, checked_assignments: list[str]) -> list[str]:
    """Grade the model answers of `checked_assignments`, and update the class after the release of `assignments`.

    It commits pending edits and updates the reports and the feedback, so that they no longer show the scores that the
    release has made stale. Return the lines to print, which include the `svmlab grade` commands to run.
    """
    lines = check_model_answers(course, checked_assignments) if checked_assignments else []
    completion = complete_command(begin_changes(course))
    for base_name in dict.fromkeys(map(get_base_name, assignments)):
        versions = [assignment for assignment in assignments if get_base_name(assignment) == base_name]
        grades = completion.results.select_grades(versions, is_best_only=False)
        if stale_count := sum(grade.staleness is not None for grade in grades):
            lines.append(f"Run `svmlab grade {base_name}` to grade {stale_count} submissions by this version.")
    return lines + completion.notes
