"""The one pipeline from a submitted directory to scores, whichever command asks for them."""

import sys
import weakref
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from svmlab.grading.autograder import formgrader_notebook
from svmlab.grading.autograder.diagnosis import NotebookRun
from svmlab.grading.autograder.execution_plan import ExecutionPlan
from svmlab.grading.autograder.notebook_merge import MergedCell, merge_notebook
from svmlab.grading.autograder.notebook_selection import (
    MIN_RECOGNIZED_SHARE,
    UnscorableSubmissionError,
    select_notebook,
)
from svmlab.grading.autograder.notes import Note, NoteCode, render_note
from svmlab.grading.autograder.options import GraderOptions
from svmlab.grading.autograder.originality import detect_copied_solutions
from svmlab.grading.autograder.question_adapter import RegistryEngine
from svmlab.grading.autograder.question_protocol import QuestionEngine
from svmlab.grading.autograder.result import GradedSubmission, NotebookResult
from svmlab.grading.autograder.scoring import NotebookScorer
from svmlab.grading.autograder.submission import RECEIPT_FILES, Submission, read_submission
from svmlab.grading.autograder.templates import Template, read_templates
from svmlab.grading.autograder.version_check import VersionChecker
from svmlab.grading.course import SECRET, Course
from svmlab.grading.course_questions import list_question_paths, locate_question_error
from svmlab.grading.errors import CourseError
from svmlab.grading.sandbox import isolation
from svmlab.grading.sandbox.execution import run_requests
from svmlab.grading.sandbox.preloads import PreloadLevel, choose_preload_level
from svmlab.grading.sandbox.self_test import find_sandbox_fault
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import WorkerSetup
from svmlab.questions.student_ids import find_student_ids, normalize_student_id
from svmlab.utils import course_files

MAX_ERROR_LENGTH = 480


@dataclass(frozen=True)
class Release:
    """An assignment as it was released."""

    directory: Path
    templates: list[Template]
    version_checkers: dict[str, VersionChecker]  # by the template's name
    file_names: set[str]
    preload_level: PreloadLevel  # that its Python files need


class Grader:
    """Grades a course's submissions, and stores nothing. The options are those of GraderOptions."""

    def __init__(self, course: Course, engine: QuestionEngine | None = None) -> None:
        """Read the course's options, without starting the fork server.

        The default `engine` has the built-in questions and the course's own. Raise CourseError if this machine cannot
        run students' code as the options require.
        """
        self.course = course
        self.engine = engine or RegistryEngine.from_course(course)
        self.options = GraderOptions(config=course.config)
        _check_platform(self.options.confine)
        self._releases: dict[str, Release] = {}
        self._server: Server | None = None
        self._has_passed_self_test = False

    def start_server(self) -> Server:
        """Return the fork server, starting it if necessary. This does not wait until it has loaded its libraries."""
        if self._server is None:
            self._server = Server(self._list_course_directories(), self.options.confine)
            weakref.finalize(self, self._server.close)
        return self._server

    def run_self_test(self) -> Server:
        """Return the fork server, after starting it and testing its sandbox unless that has been done already.

        Processes that are forked afterwards share the server. Stop it and raise CourseError if a worker cannot use the
        libraries, or can read the course or an answer key.
        """
        server = self.start_server()
        if not self._has_passed_self_test:
            if fault := find_sandbox_fault(server, self._list_private_paths()):
                self.close()
                raise CourseError(f"The self-test failed, so nothing was graded: {fault}.")
            self._has_passed_self_test = True
        return server

    def close(self) -> None:
        """Stop the server, if it is running."""
        if self._server is not None:
            self._server.close()
        self._server = None
        self._has_passed_self_test = False

    def get_release(self, assignment: str) -> Release:
        """Return the Release of `assignment`: its directory, templates, version checkers, file names and preload level.

        It is read from release/ and the gradebook on the first call, and then cached. Raise CourseError if `assignment`
        is not released, differs from the gradebook, or is not in Python.
        """
        if assignment not in self._releases:
            directory = self.course.get_directory("release", assignment)
            modules = [file.read_text(encoding="utf-8", errors="replace") for file in directory.rglob("*.py")]
            templates = read_templates(self.course, assignment)
            self._releases[assignment] = Release(
                directory=directory,
                templates=templates,
                version_checkers={
                    template.name: VersionChecker(self.course, assignment, template=template, engine=self.engine)
                    for template in templates
                },
                file_names={file.name for file in directory.rglob("*")},
                preload_level=choose_preload_level("\n".join(modules)),
            )
        return self._releases[assignment]

    def prepare_assignment(self, assignment: str) -> None:
        """Cache the release of `assignment` and render its statements, so that processes forked later share the work.

        Raise CourseError if it is not released, or if the course's own question code raises an exception.
        """
        try:
            for template in self.get_release(assignment).templates:
                cells = merge_notebook(template, []).cells
                plan = ExecutionPlan(cells, variant_id="", secret=self.course.secret, engine=self.engine)
                for variant in plan.variants.values():
                    for letter in variant.task_letters:
                        variant.render_statement(letter, template.language)
        except Exception as error:
            if note := self._describe_question_error(error, NoteCode.QUESTION_ERROR):
                raise CourseError(f"Nothing was graded. {render_note(note)}.") from None
            raise

    def grade_submission(self, assignment: str, student_id: str) -> GradedSubmission:
        """Return the result of `grade_directory` for submitted/`student_id`/`assignment`. Nothing is stored."""
        directory = self.course.get_directory("submitted", assignment, student_id)
        return self.grade_directory(directory, assignment, student_id)

    def grade_directory(self, directory: Path, assignment: str, student_id: str) -> GradedSubmission:
        """Run and score the submission in `directory`, and return a result for each notebook of `assignment`.

        `student_id` also selects the questions' variants for a notebook that sets no id. Nothing is stored. No content
        of `directory` causes an exception: a notebook that cannot be scored gets `failures`. Raise CourseError if
        `assignment` is not released or the sandbox's self-test fails.
        """
        release = self.get_release(assignment)
        self.run_self_test()
        notebooks = []
        for template in release.templates:
            try:
                submission = read_submission(directory)
                notebooks.append(self._grade_notebook(submission, template, release=release, student_id=student_id))
            except Exception as error:  # One submission must never stop the class.
                failure = self._create_failure(error, template)
                notebooks.append((failure, formgrader_notebook.serialize_template(template)))
        return GradedSubmission(assignment, student_id, notebooks)

    def _grade_notebook(
        self, submission: Submission, template: Template, *, release: Release, student_id: str
    ) -> tuple[NotebookResult, str]:
        """Run and score the student's version of `template`. Return the result and the graded notebook's JSON.

        The result includes the review reasons and repairs. Raise UnscorableSubmissionError if `submission` has no
        notebook that can be scored.
        """
        selection = select_notebook(submission, template, release.templates)
        notebook = selection.notebook
        result = NotebookResult(
            notebook=template.name,
            answers_digest=notebook.compute_answers_digest(),
            language=notebook.language,
            review_reasons=selection.review_reasons,
            repairs=notebook.repairs,
        )
        variant_id, id_reasons = _find_variant_id(notebook.cells, student_id)
        plan = ExecutionPlan(notebook.cells, variant_id=variant_id, secret=self.course.secret, engine=self.engine)
        if plan.variants:
            result.variant_id = variant_id
            result.language = self.engine.choose_language(notebook.language)
            result.review_reasons += id_reasons
        version_checker = release.version_checkers[template.name]
        version_report = version_checker.check_notebook(notebook.student_cells, variant_id)
        result.review_reasons += version_report.review_reasons
        parameters = {number: variant.serialize_parameters() for number, variant in plan.variants.items()}

        code = "\n".join(cell.source for cell in notebook.cells if cell.is_code)
        setup = WorkerSetup(
            limits=self.options.limits,
            source_directory=release.directory,
            extra_files=_serialize_other_notebooks(submission, template, release.templates),
            preload_level=max(release.preload_level, choose_preload_level(code)),
            student_id=result.variant_id,
            question_parameters=version_report.dropped_parameters | parameters,
        )
        server = self.run_self_test()
        outcomes = run_requests(plan.requests, server, setup)
        run = NotebookRun(requests=plan.requests, outcomes=outcomes, server=server, setup=setup)
        scorer = NotebookScorer(plan, run, result, checks_predicates=bool(version_checker.question_set.files_digest))
        scorer.score_cells(template, _list_extra_files(submission, release))
        for label, error in scorer.suppressed_errors.items():
            if note := self._describe_question_error(error, NoteCode.PREDICATE_ERROR, part=label):
                result.review_reasons.append(note)

        unrecognized_note = Note(NoteCode.UNRECOGNIZED_NOTEBOOK)
        is_unrecognized = notebook.recognized_share < MIN_RECOGNIZED_SHARE and not any(result.scores.values())
        if is_unrecognized and template.has_scores and unrecognized_note not in result.review_reasons:
            result.review_reasons.append(unrecognized_note)
        student_code = [cell.source for cell in notebook.cells if cell.is_code and cell.is_student_text]
        # An adapted assignment may have dropped a task whose code is still in the student's notebook.
        compared_tasks = {part.task for part in result.parts} if version_checker.question_set.stamp else None
        if plan.variants and (copy_note := detect_copied_solutions(student_code, compared_tasks)):
            result.review_reasons.append(copy_note)
        return result, formgrader_notebook.serialize_graded_notebook(notebook.cells, template)

    def _create_failure(self, error: Exception, template: Template) -> NotebookResult:
        """Return an unscored result for the notebook `template`, with `failures` that describe the exception `error`.

        The result has `is_retryable` set unless `error` is an UnscorableSubmissionError, which the submitted files
        cause.
        """
        if isinstance(error, UnscorableSubmissionError):
            return NotebookResult(template.name, language=template.language, failures=error.failures)
        failure = self._describe_question_error(error, NoteCode.QUESTION_ERROR)
        failure = failure or Note(NoteCode.INTERNAL_ERROR, {"error": repr(error)[:MAX_ERROR_LENGTH]})
        return NotebookResult(template.name, language=template.language, failures=[failure], is_retryable=True)

    def _describe_question_error(self, error: Exception, code: NoteCode, **arguments: str) -> Note | None:
        """Return a note with `code` if `error` arose in the course's questions/ directory, or else None.

        The note's arguments are the "file", "line" and "error" description of the exception, and the extra `arguments`.
        """
        location = locate_question_error(self.course, error)
        if location is None:
            return None
        return Note(
            code, {"file": location.file, "line": str(location.line_number), "error": location.description, **arguments}
        )

    def _list_course_directories(self) -> list[Path]:
        """Return the paths to hide from workers: the course root, the paths in questions/, and any exchange root.

        questions/ is listed in full, since any part of it may be a symbolic link to a path outside the root.
        """
        directories = [self.course.root, *list_question_paths(self.course)]
        if exchange_root := self.course.config.Exchange.get("root"):
            directories.append(Path(exchange_root))
        return directories

    def _list_private_paths(self) -> list[Path]:
        """Return the paths that a worker must not read: the course, its secret, the answer keys and the solutions.

        The self-test tries to read them. They are listed independently of the sandbox's allow-list. The secret's file
        is created if it is missing.
        """
        _ = self.course.secret  # Creates its file.
        paths = [*self._list_course_directories(), self.course.root / SECRET]
        paths += [self.course.get_directory(step, ".") for step in ("source", "submitted")]
        paths += [Path(__file__), *self.engine.list_answer_key_files()]
        return paths + list(course_files.MATERIAL_DIRECTORY.glob("solutions/*/*.ipynb"))


def _check_platform(needs_isolation: bool) -> None:
    """Raise CourseError on Windows, or if `needs_isolation` and this system cannot isolate a process."""
    if sys.platform == "win32":
        raise CourseError(
            "Grading runs students' code confined, which needs Linux 5.13 or later. On Windows, install svmlab in "
            "WSL 2 and keep it and the course on Linux's own disk, not under /mnt/c."
        )
    if needs_isolation and (reason := isolation.get_unavailable_reason()):
        raise CourseError(
            f"Students' code cannot be confined here ({reason}), so nothing was graded. "
            "Either grade on Linux 5.13 or later with Landlock and libseccomp; or, in a throwaway virtual machine, "
            "use `svmlab grade --unconfined` or put `c.Grader.confine = False` in nbgrader_config.py."
        )


def _find_variant_id(cells: list[MergedCell], student_id: str) -> tuple[str, list[Note]]:
    """Return the normalized student id that selects the questions' variants, and the review reasons about that id.

    The id is the last non-empty literal that the code in `cells` assigns to the notebook's variable student_id. If
    there is none, it is the parameter `student_id`. There is a review reason if an assigned value is not a literal, and
    another if several different ids are assigned.
    """
    values = [value for cell in cells if cell.is_code for value in find_student_ids(cell.source)]
    ids = [normalize_student_id(value) for value in values if value and normalize_student_id(value)]
    review_reasons = []
    if None in values:
        review_reasons.append(Note(NoteCode.STUDENT_ID_NOT_LITERAL))
    if len(set(ids)) > 1:
        review_reasons.append(Note(NoteCode.SEVERAL_STUDENT_IDS))
    return ids[-1] if ids else normalize_student_id(student_id), review_reasons


def _list_extra_files(submission: Submission, release: Release) -> list[str]:
    """Return the relative paths of the submitted files whose base names are neither released nor in RECEIPT_FILES.

    The submission's `unreadable_files` are omitted.
    """
    known_names = release.file_names.union(RECEIPT_FILES)
    files = [*submission.other_files, *submission.notebooks]
    return [file for file in files if PurePosixPath(file).name not in known_names]


def _serialize_other_notebooks(submission: Submission, template: Template, templates: list[Template]) -> dict[str, str]:
    """Return the JSON of the student's version of each of `templates` except `template`, by file name, for `%run`.

    Hidden tests are omitted. The released notebook replaces one that is missing or cannot be scored.
    """
    files = {}
    for other in templates:
        if other is template:
            continue
        try:
            notebook = select_notebook(submission, other, templates).notebook
        except UnscorableSubmissionError:
            notebook = merge_notebook(other, [])
        files[other.file_name] = formgrader_notebook.serialize_visible_notebook(notebook.cells, other)
    return files
