"""The instructor's commands. Each imports its workflow only when it runs, so that --help is instant."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.cli.arguments import Subparsers, add_command

if TYPE_CHECKING:
    from svmlab.grading.course import Course

ASSIGNMENT_HELP = "such as soft_margin_en, or soft_margin for both languages"
ZERO_WIDTH_NON_JOINER = "\u200c"  # part of Persian spelling


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommands course, roster, due, collect, match, grade, accept, return and totals to `subparsers`."""
    _add_setup_commands(subparsers)
    _add_collection_commands(subparsers)
    _add_grading_commands(subparsers)


def _add_setup_commands(subparsers: Subparsers) -> None:
    """Add the subcommands `course`, `roster` and `due` to `subparsers`."""
    parser = add_command(subparsers, "course", run_course, summary="create an instructor's course directory")
    parser.add_argument("directory", type=Path, metavar="DIR", help="the course directory to create")
    parser.add_argument(
        "--exchange",
        type=Path,
        metavar="DIR",
        help="nbgrader's exchange, which students must be able to access (default: exchange/ in the course)",
    )

    summary = "import or correct the class list: your own, Moodle's or Canvas's"
    parser = add_command(subparsers, "roster", run_roster, summary=summary)
    exclusive = parser.add_mutually_exclusive_group(required=True)
    exclusive.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the class list to import")
    exclusive.add_argument(
        "--same-person",
        nargs=2,
        metavar=("OLD", "NEW"),
        help="merge the roster ids OLD and NEW, which are one person's",
    )
    parser.add_argument("--replace", action="store_true", help="drop the students who are not in FILE")
    parser.add_argument("--encoding", metavar="NAME", help="FILE's encoding, such as cp1256, if names are garbled")

    summary = "set an assignment's due date and late penalty, or grant an extension"
    parser = add_command(subparsers, "due", run_due, summary=summary)
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=ASSIGNMENT_HELP)
    parser.add_argument(
        "when", nargs="?", metavar="WHEN", help="such as '2027-02-01 23:59 Asia/Tehran' or '2027-02-01 23:59 +03:30'"
    )
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--penalty", type=parse_percent, metavar="N", help="each started day late costs N%% of the maximum"
    )
    exclusive.add_argument(
        "--student",
        dest="student_ids",
        action="extend",
        nargs="+",
        metavar="ID",
        help="make WHEN an extension for these student ids",
    )
    parser.add_argument(
        "--lms-zone", metavar="ZONE", help="the time zone in which Moodle shows you times (default: the first WHEN's)"
    )


def _add_collection_commands(subparsers: Subparsers) -> None:
    """Add the subcommands `collect` and `match` to `subparsers`."""
    summary = "import submissions from Moodle's or Canvas's zip file, or from files that are named by id"
    parser = add_command(subparsers, "collect", run_collect, summary=summary)
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=ASSIGNMENT_HELP)
    parser.add_argument("path", type=Path, metavar="PATH", help="a zip file or, with --by-filename, a directory")
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--worksheet", type=Path, metavar="FILE", help="Moodle's grading worksheet, for identities and times"
    )
    exclusive.add_argument(
        "--by-filename", action="store_true", help="each file belongs to the student whose id is in its name"
    )

    summary = "assign an upload to its owner, or correct a match; with no arguments, list the unidentified uploads"
    parser = add_command(subparsers, "match", run_match, summary=summary)
    parser.add_argument("upload", nargs="?", metavar="UPLOAD", help="as listed, such as Kate_Gray_512")
    parser.add_argument("student_ids", nargs="*", metavar="ID", help="UPLOAD's owner, or all the members of its group")
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument("--suggested", action="store_true", help="accept every suggestion that nothing contradicts")
    exclusive.add_argument("--nobody", action="store_true", help="UPLOAD is no student's; stop listing it")


def _add_grading_commands(subparsers: Subparsers) -> None:
    """Add the subcommands `grade`, `accept`, `return` and `totals` to `subparsers`."""
    summary = "grade a class, and write feedback, grades.csv and report.html"
    parser = add_command(subparsers, "grade", run_grade, summary=summary)
    parser.add_argument(
        "assignments", nargs="+", metavar="ASSIGNMENT", help=f"{ASSIGNMENT_HELP}, with one row per student"
    )
    parser.add_argument("--force", action="store_true", help="also grade work that has not changed")
    parser.add_argument("--jobs", type=int, metavar="N", help="grade N submissions in parallel (default: one per core)")
    parser.add_argument(
        "--unconfined", action="store_true", help="run students' code without the sandbox, with all your permissions"
    )

    summary = "resolve a review: accept the work and its score as they are"
    parser = add_command(subparsers, "accept", run_accept, summary=summary)
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=ASSIGNMENT_HELP)
    parser.add_argument("student_ids", nargs="*", metavar="ID", help="the students whose work to accept")
    parser.add_argument("--all", dest="accept_all", action="store_true", help="accept all the work under review")

    summary = "write the grades and the feedback for Moodle or Canvas to import"
    parser = add_command(subparsers, "return", run_return, summary=summary)
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=ASSIGNMENT_HELP)
    parser.add_argument("output_directory", type=Path, metavar="DIR", help="the directory to write the files to")
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--accept",
        dest="accepted_ids",
        action="extend",
        nargs="+",
        metavar="ID",
        help="first run `svmlab accept` for these ids",
    )
    exclusive.add_argument(
        "--accept-all", dest="accepted_ids", action="store_const", const=[], help="first run `svmlab accept --all`"
    )
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--worksheet", type=Path, metavar="FILE", help="Moodle: the grading worksheet (default: the collected one)"
    )
    exclusive.add_argument(
        "--out-of", type=float, metavar="N", help="Moodle with no worksheet: scale to the maximum grade N"
    )
    exclusive.add_argument(
        "--column", metavar="TITLE", help="Canvas: the assignment's title or number in its gradebook"
    )

    summary = "write one row for each student, with their score in each assignment and their total"
    parser = add_command(subparsers, "totals", run_totals, summary=summary)
    parser.add_argument("file", type=Path, metavar="FILE.csv")


def parse_percent(text: str) -> float:
    """Return the number in `text`, without any trailing "%": 10.0 for "10" or "10%".

    Raise ValueError if it is not a number. The range is not checked.
    """
    return float(text.removesuffix("%"))


def run_course(directory: Path, exchange: Path | None) -> None:
    """Run `svmlab course`: create a course with the built-in assignments in `directory`.

    `exchange` is nbgrader's exchange directory; None means exchange/ in the course. Raises CourseError unless
    `directory` is empty or absent.
    """
    from svmlab.grading.creation import create_course

    assignments = ", ".join(create_course(directory, exchange))
    print(f"Made the course in {directory}, with {assignments}. Go there, and enrol the class with `svmlab roster`.")


def run_roster(*, file: Path | None, same_person: list[str] | None, replace: bool, encoding: str | None) -> None:
    """Run `svmlab roster`: import the class list `file`, or merge the old and the new id in `same_person`.

    With `replace`, the students who are not in `file` are dropped. `encoding` is that of `file`.
    """
    from svmlab.grading.lms.tables import read_table
    from svmlab.grading.workflows.enrolment import import_roster, merge_ids

    with _open_course() as course:
        if same_person:
            print_lines(merge_ids(course, *same_person))
        elif file:
            print_lines(import_roster(course, read_table(file, encoding), drop_absent=replace))


def run_due(
    *, assignment: str, when: str | None, penalty: float | None, student_ids: list[str] | None, lms_zone: str | None
) -> None:
    """Run `svmlab due`: set the due date `when`, the daily late `penalty` in percent, and Moodle's time zone.

    The time zone is `lms_zone`. With `student_ids`, `when` is instead an extension for those students. Raises
    ValueError if there is nothing to set, or if `student_ids` is given with `lms_zone` or without `when`.
    """
    from svmlab.grading.gradebook.dates import parse_instant
    from svmlab.grading.workflows.deadlines import grant_extension, set_deadline

    if student_ids and when is None:
        raise ValueError(f"--student {' '.join(student_ids)} grants an extension; give its due date WHEN before it.")
    if student_ids and lms_zone:
        raise ValueError(f"--lms-zone {lms_zone} applies to the whole class; give it without --student.")
    if when is None and penalty is None and lms_zone is None:
        raise ValueError(f"Nothing to set for {assignment}; give WHEN, --penalty or --lms-zone.")
    due_at = parse_instant(when) if when is not None else None
    with _open_course() as course:
        if student_ids and due_at:
            print_lines(grant_extension(course, assignment, due_at=due_at, student_ids=student_ids))
        else:
            print_lines(set_deadline(course, assignment, due_at=due_at, penalty_percent=penalty, lms_zone=lms_zone))


def run_collect(*, assignment: str, path: Path, worksheet: Path | None, by_filename: bool) -> None:
    """Run `svmlab collect`: import the uploads for `assignment` from the zip file or directory `path`.

    `worksheet` is Moodle's grading worksheet, which gives identities and times. With `by_filename`, each file belongs
    to the student whose id is in its name.
    """
    from svmlab.grading.lms.tables import read_table
    from svmlab.grading.workflows.collection import collect_archive

    with _open_course() as course:
        table = read_table(worksheet) if worksheet else None
        print_lines(collect_archive(course, assignment, path, table, by_filename=by_filename))


def run_match(*, upload: str | None, student_ids: list[str], suggested: bool, nobody: bool) -> None:
    """Run `svmlab match`: assign `upload` to `student_ids`, or to no student if `nobody`.

    Without `upload`, accept the suggested matches if `suggested`, and otherwise list the unidentified uploads. Raises
    ValueError for a contradictory or incomplete combination of arguments.
    """
    from svmlab.grading.workflows.matching import accept_suggestions, list_unidentified, match_upload

    if upload and suggested:
        raise ValueError(f"--suggested applies to all uploads; give it without UPLOAD ({upload}).")
    has_one_owner_option = bool(student_ids) != nobody
    if upload and not has_one_owner_option:
        raise ValueError(f"For the upload {upload}, give either its owner's ID or --nobody.")
    if not upload and has_one_owner_option:
        raise ValueError("UPLOAD is missing; give it before its owner's ID or --nobody.")
    with _open_course() as course:
        if upload:
            print_lines(match_upload(course, upload, student_ids))
        elif suggested:
            print_lines(accept_suggestions(course))
        else:
            print_lines(list_unidentified(course))


def run_grade(*, assignments: list[str], force: bool, jobs: int | None, unconfined: bool) -> None:
    """Run `svmlab grade`: grade `assignments` in `jobs` processes, in the sandbox unless `unconfined`.

    The results are stored in the course in the working directory, and the feedback, grades.csv and report.html are
    written. `jobs` defaults to one per core. With `force`, unchanged submissions are graded too.
    """
    from svmlab.grading.workflows.grading import grade_class

    with _open_course() as course:
        if unconfined:
            course.config.Grader.confine = False
        print_lines(grade_class(course, assignments, force=force, jobs=jobs))


def run_accept(assignment: str, student_ids: list[str], accept_all: bool) -> None:
    """Run `svmlab accept`: accept the work under review of `student_ids`, or of every student if `accept_all`.

    Accepting resolves the review, and keeps the work and its score as they are. Raises ValueError unless exactly one of
    `student_ids` and `accept_all` is given.
    """
    from svmlab.grading.workflows.acceptance import accept_reviews

    if bool(student_ids) == accept_all:
        raise ValueError(f"To accept work on {assignment}, give either the students' ids or --all.")
    with _open_course() as course:
        print_lines(accept_reviews(course, assignment, None if accept_all else student_ids))


def run_return(
    *,
    assignment: str,
    output_directory: Path,
    accepted_ids: list[str] | None,
    worksheet: Path | None,
    out_of: float | None,
    column: str | None,
) -> None:
    """Run `svmlab return`: write the grades and feedback of `assignment` to `output_directory`, for the LMS.

    The work under review of `accepted_ids` is accepted first; an empty list means every student, and None no student.
    `worksheet` is Moodle's grading worksheet, `out_of` the maximum grade for Moodle without one, and `column` the
    assignment's title or number in Canvas's gradebook.
    """
    from svmlab.grading.lms.tables import read_table
    from svmlab.grading.workflows.returning import ReturnOptions, return_marks

    with _open_course() as course:
        worksheet_table = read_table(worksheet) if worksheet else None
        options = ReturnOptions(accepted_ids=accepted_ids, worksheet=worksheet_table, out_of=out_of, column=column)
        print_lines(return_marks(course, assignment, output_directory, options))


def run_totals(file: Path) -> None:
    """Run `svmlab totals`: write each student's scores and total to the CSV file `file`.

    Raises ValueError if the name of `file` does not end in .csv.
    """
    from svmlab.grading.workflows.totals import write_totals

    if file.suffix.lower() != ".csv":
        raise ValueError(f"The totals are written as CSV, so FILE must end in .csv; got {file}.")
    with _open_course() as course:
        print_lines(write_totals(course, file))


@contextmanager
def _open_course() -> Iterator["Course"]:
    """Yield the course in the working directory, and hold its lock until the block ends.

    Raises CourseError if the directory is not a course, or if acquiring the lock times out.
    """
    from svmlab.grading.course import Course

    course = Course.load(Path.cwd())
    with course.acquire_lock():
        yield course


def print_lines(lines: list[str]) -> None:
    """Print each of `lines` without its non-printable characters, since it may contain text that students supplied.

    The zero-width non-joiner is kept, since it is part of Persian spelling.
    """
    for line in lines:
        print("".join(character for character in line if character.isprintable() or character == ZERO_WIDTH_NON_JOINER))
