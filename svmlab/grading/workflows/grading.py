"""svmlab grade, and the part of it that nbgrader autograde shares."""

from collections import defaultdict
from collections.abc import Iterable

from svmlab.grading.assign import register_assignment
from svmlab.grading.autograder.options import GraderOptions
from svmlab.grading.autograder.result import GradedSubmission
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.cache import write_cached_submission
from svmlab.grading.gradebook.directories import compute_files_digest
from svmlab.grading.gradebook.grades import Status, StudentGrade
from svmlab.grading.gradebook.results import ClassResults
from svmlab.grading.gradebook.transactions import begin_changes, commit_changes
from svmlab.grading.reports.notes import render_notes, render_staleness, render_status_counts
from svmlab.grading.reports.publishing import publish_results
from svmlab.grading.workflows.completion import describe_unidentified


def grade_class(course: Course, names: list[str], *, force: bool = False, jobs: int | None = None) -> list[str]:
    """Autograde the new or changed submissions of the assignments `names`, and return the lines to print.

    It also updates the gradebook and writes the feedback, grades.csv and report.html. With `force`, every submission is
    graded again. `jobs` is the number of parallel workers, or None for the default. Raise CourseError if an assignment
    is unknown or must first be released again with `svmlab assign`.
    """
    assignments = list(dict.fromkeys(assignment for name in names for assignment in course.resolve_assignments(name)))
    results = prepare_grading(course, assignments, is_reported=True)
    pending = select_pending(results, assignments, force=force)
    if pending:
        from svmlab.grading.autograder.batch import grade_submissions  # a run with no change needs none of its imports

        submissions = [(grade.assignment, grade.student_id) for grade in pending]
        results = store_results(results, pending, grade_submissions(course, submissions, jobs))
    notes = publish_results(results, assignments)

    grades = results.select_grades(assignments)
    unidentified = results.select_unidentified(assignments)
    counts = render_status_counts(grades) + (f"; {len(unidentified)} unidentified" if unidentified else "")
    return [
        *_describe_grades(grades),
        *describe_unidentified(unidentified),
        *notes,
        f"Graded {len(pending)} new or changed submissions. The class: {counts}.",
        "Wrote grades.csv, report.html, reports/ and feedback/.",
        *_describe_next_step(grades),
    ]


def prepare_grading(course: Course, assignments: list[str], *, is_reported: bool = False) -> ClassResults:
    """Register `assignments`, commit pending edits, which updates submitted/, and return the results before grading.

    With `is_reported`, `assignments` are recorded as the subject of grades.csv and report.html in the course's root.
    Raise CourseError if one of `assignments` must first be released again with `svmlab assign`.
    """
    for assignment in assignments:
        register_assignment(course, assignment)
    inputs = begin_changes(course)
    for assignment in assignments:
        if inconsistency := inputs.find_inconsistency(assignment):
            raise CourseError(f"'{assignment}': {render_staleness(inconsistency, assignment)}.")
    if is_reported:
        inputs.records.reported_assignments = assignments
    return commit_changes(inputs)


def select_pending(results: ClassResults, assignments: list[str], *, force: bool) -> list[StudentGrade]:
    """Return the grades whose submissions must be autograded.

    These are the submissions in `assignments` that `is_pending` selects: all of them with `force`, and otherwise those
    whose result is absent, stale, retryable, or computed with another `confine` (sandbox) setting.
    """
    course = results.inputs.course
    is_confined = GraderOptions(config=course.config).confine

    def is_pending(grade: StudentGrade) -> bool:
        """Return True with `force`, or if the result is stale, retryable, or from another `confine` setting."""
        is_outdated = any(entry.result.is_retryable or entry.is_confined != is_confined for entry in grade.entries)
        return force or is_outdated or grade.staleness is not None

    return [
        grade for grade in results.grades if grade.assignment in assignments and grade.submission and is_pending(grade)
    ]


def store_results(
    results: ClassResults, pending: list[StudentGrade], graded_submissions: Iterable[GradedSubmission]
) -> ClassResults:
    """Cache each of `graded_submissions` as it arrives, commit the class's inputs, and return the new class results.

    Each is written to autograded/ and records/ at once, so that an interruption loses none. `graded_submissions` must
    be in the order of `pending`. A submission's result is discarded if its files in submitted/ changed during grading.
    The inputs are read from disk again before the commit.
    """
    inputs = results.inputs
    course = inputs.course
    is_confined = GraderOptions(config=course.config).confine
    for grade, graded in zip(pending, graded_submissions, strict=True):
        assert grade.submission
        files_digest = grade.submission.files_digest
        if compute_files_digest(course.get_directory("submitted", grade.assignment, grade.student_id)) == files_digest:
            key = inputs.create_cache_key(grade.assignment, grade.student_id, files_digest)
            write_cached_submission(course, graded, key, is_confined=is_confined)
    return commit_changes(begin_changes(course))


def _describe_grades(grades: list[StudentGrade]) -> list[str]:
    """Return a line "IDS (STATUS): NOTES" for each distinct status and notes. Grades without notes are omitted."""
    ids_by_text = defaultdict(list)
    for grade in grades:
        if notes := render_notes(grade):
            ids_by_text[f"({grade.status}): {'; '.join(notes)}"].append(grade.student.id)
    return [f"{', '.join(student_ids)} {text}" for text, student_ids in ids_by_text.items()]


def _describe_next_step(grades: list[StudentGrade]) -> list[str]:
    """Return a line on how to resolve work under review, or an empty list if none of `grades` is under review."""
    if not any(grade.status == Status.REVIEW for grade in grades):
        return []
    return [
        "Work under review is held back. report.html says how to resolve each case; `svmlab accept` takes it as it is."
    ]
