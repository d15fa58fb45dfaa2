"""svmlab accept."""

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.acceptances import create_acceptance
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.results import ClassResults, compute_results
from svmlab.grading.gradebook.submissions import compute_ownership
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.reports.notes import render_review_reason, render_staleness
from svmlab.grading.reports.remedies import describe_grading_page
from svmlab.grading.workflows.completion import complete_command


def accept_reviews(course: Course, name: str, student_ids: list[str] | None) -> list[str]:
    """Accept the current review reasons of `student_ids`, or of everyone if it is None, in the assignment `name`.

    It commits the acceptances, updates the reports and returns the lines to print. Raise CourseError if a selected
    result is stale, or if one of `student_ids` is unknown or needs a manual grade. If `student_ids` is None, work that
    needs a manual grade is skipped.
    """
    assignments = course.resolve_assignments(name)
    inputs = begin_changes(course)
    lines = add_acceptances(compute_results(inputs, compute_ownership(inputs)), assignments, student_ids)
    return lines + complete_command(inputs).notes


def add_acceptances(results: ClassResults, assignments: list[str], student_ids: list[str] | None) -> list[str]:
    """Append to `results.inputs.records` an acceptance of the review reasons of `student_ids`, or of everyone if None.

    Return the lines to print; nothing is written. Raise CourseError if a selected result is stale, or if a named
    student is unknown or needs a manual grade. With None, work that needs a manual grade is skipped.
    """
    grades = results.select_grades(assignments, is_best_only=False)
    if student_ids is not None:
        grades = [grade for student_id in student_ids for grade in _find_grades(results, grades, student_id)]
    require_current_results(grades)
    lines = []
    for grade in grades:
        if grade.needs_manual_grade:  # accepting it would count the cell as 0
            message = f"{grade.student} is waiting for a manual grade; give it in {describe_grading_page(grade)}."
            if student_ids is not None:
                raise CourseError(f"{message} Nothing was accepted.")
            lines.append(f"Not accepted: {message}")
        elif grade.review_reasons:
            results.inputs.records.acceptances.append(create_acceptance(grade))
            lines.append(f"Accepted {grade.student}: {'; '.join(map(render_review_reason, grade.review_reasons))}")
        elif student_ids is not None:
            lines.append(f"{grade.student} has nothing to accept; their status is {grade.status}.")
    return lines or ["No work is under review."]


def require_current_results(grades: list[StudentGrade]) -> None:
    """Raise CourseError if any of `grades` has a submission that is not autograded yet or whose result is stale."""
    stale = [(grade, grade.staleness) for grade in grades if grade.staleness]
    if stale:
        grade, staleness = stale[0]
        others = f" and of {len(stale) - 1} more" if len(stale) > 1 else ""
        raise CourseError(f"The work of {grade.student}{others}: {render_staleness(staleness, grade.assignment)}.")


def _find_grades(results: ClassResults, grades: list[StudentGrade], student_id: str) -> list[StudentGrade]:
    """Return those of `grades` that belong to the student with `student_id`. Raise CourseError if there are none."""
    student = results.ownership.roster.resolve_id(student_id)
    found = [grade for grade in grades if grade.student.key == student.key]
    if not found:
        raise CourseError(f"This assignment has no student '{student_id}'; nothing was accepted.")
    return found
