"""The class report: one page for the instructor."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup
from nbgrader.api import Assignment, Notebook, SubmittedAssignment, SubmittedNotebook

from svmlab.grading.autograder.submission import list_submitted_files
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.gradebook.directories import METADATA_FILES
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.reasons import render_reason
from svmlab.grading.reports.notes import render_notes, render_status_counts
from svmlab.grading.reports.remedies import list_grade_remedies, list_match_remedies
from svmlab.grading.reports.statistics import compute_statistics
from svmlab.grading.uploads.matching import MatchResult
from svmlab.rendering.pages import render_template

MAX_LINKED_FILES = 3  # of one directory


def render_report(
    course: Course, output_directory: Path, *, grades: list[StudentGrade], unidentified: list[MatchResult]
) -> str:
    """Return the HTML of the class report, with links that are relative to `output_directory`.

    `unidentified` lists the uploads without a known owner. Links to formgrader are hidden, since they need a server. In
    JupyterLab, jupyter_extension/ shows them.
    """
    get_formgrader_paths = cache(lambda: _query_formgrader_paths(course))

    def list_links(*directories: Path) -> dict[str, str]:
        """Return URLs relative to `output_directory`, by file name, for at most `MAX_LINKED_FILES` per directory."""
        files = [file for directory in directories for file in _list_linked_files(directory)]
        relative_paths = {file.name: Path(os.path.relpath(file, output_directory)) for file in files}
        return {name: quote(os.fsencode(path.as_posix())) for name, path in relative_paths.items()}

    def list_grade_links(grade: StudentGrade) -> dict[str, str]:
        """Return the relative URLs of the student's files in submitted/ and feedback/, by file name."""
        steps = ("submitted", "feedback")
        return list_links(*(course.get_directory(step, grade.assignment, grade.student_id) for step in steps))

    def list_formgrader_links(grade: StudentGrade) -> dict[str, str]:
        """Return the path of each of the student's formgrader pages below the server's base URL, by notebook name."""
        paths = get_formgrader_paths()
        keys = [(grade.assignment, grade.student_id, result.notebook) for result in grade.results]
        return {key[-1]: paths[key] for key in keys if key in paths}

    def list_upload_links(match: MatchResult) -> dict[str, str]:
        """Return the relative URLs of the files of the upload's current version, by file name."""
        return list_links(match.upload.get_directory(course) / match.history.version.directory_name)

    statistics = compute_statistics(grades)
    mistake_keys = [key for key, _ in statistics.mistakes] if statistics else []
    submitted = [grade for grade in grades if grade.submission]
    base_names = list(dict.fromkeys(get_base_name(grade.assignment) for grade in grades))
    return render_template(
        "report.html",
        lang="en",
        base_names=base_names,
        status_counts=render_status_counts(grades),
        grades=grades,
        late_grades=[grade for grade in submitted if grade.timing.is_late],
        undated_grades=[grade for grade in submitted if grade.timing.is_late is None],
        unidentified=unidentified,
        statistics=statistics,
        get_base_name=get_base_name,
        list_grade_links=list_grade_links,
        list_formgrader_links=list_formgrader_links,
        list_upload_links=list_upload_links,
        list_grade_remedies=list_grade_remedies,
        list_match_remedies=list_match_remedies,
        render_notes=render_notes,
        render_reason=render_reason,
        mistake_descriptions=_describe_mistakes(course, mistake_keys),
    )


def _query_formgrader_paths(course: Course) -> dict[tuple[str, str, str], str]:
    """Return "formgrader/submissions/ROW_ID/" for each submitted notebook, by (assignment, student id, notebook).

    That is the path of its manual grading page below the server's base URL. The gradebook database is created if it is
    missing.
    """
    paths = {}
    with course.open_gradebook() as gradebook:
        query = (
            gradebook.db.query(SubmittedNotebook.id, Assignment.name, SubmittedAssignment.student_id, Notebook.name)
            .join(SubmittedNotebook.assignment)
            .join(SubmittedNotebook.notebook)
            .join(SubmittedAssignment.assignment)
        )
        for row_id, assignment, student_id, notebook in query:
            paths[assignment, student_id, notebook] = f"formgrader/submissions/{row_id}/"
    return paths


def _list_linked_files(directory: Path) -> list[Path]:
    """Return up to `MAX_LINKED_FILES` files of `directory`, notebooks first, without hidden and metadata files."""
    files = list_submitted_files(directory)
    files = [file for file in files if file.name not in METADATA_FILES and not file.name.startswith(".")]
    return sorted(files, key=lambda file: file.suffix != ".ipynb")[:MAX_LINKED_FILES]


def _describe_mistakes(course: Course, keys: list[str]) -> dict[str, tuple[Markup, Markup]]:
    """Return a pair of HTML fragments for each message key in `keys`, in English if the course has that language.

    The pair is the message about that mistake, and the link to the lesson section that teaches the topic.
    """
    if not keys:
        return {}
    from svmlab.grading.autograder.question_adapter import RegistryEngine  # It loads NumPy, which is slow.

    engine = RegistryEngine.from_course(course)
    language = engine.choose_language("en")
    return {key: (engine.render_reason(key, language), engine.render_lesson_link(key, language)) for key in keys}
