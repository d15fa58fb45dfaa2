"""The commands that write quizzes: `svmlab quiz moodle` and `svmlab quiz paper`."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.cli.arguments import Subparsers, add_command
from svmlab.i18n.language import LANGUAGES

if TYPE_CHECKING:
    from svmlab.grading.course import Course

BYTES_PER_MEGABYTE = 1e6


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommand `quiz`, with its own subcommands `moodle` and `paper`, to `subparsers`."""
    summary = "write a quiz of the paper-and-pencil tasks, with variants that only this course can generate"
    quiz_parser = subparsers.add_parser("quiz", help=summary, description=summary)
    format_subparsers = quiz_parser.add_subparsers(required=True)

    parser = add_command(format_subparsers, "moodle", run_moodle_quiz, summary="write a question bank for Moodle")
    parser.add_argument("output_path", type=Path, metavar="FILE.xml", help="the Moodle XML file to write")
    parser.add_argument(
        "--variants",
        dest="variant_count",
        type=int,
        default=30,
        metavar="N",
        help="write N variants of each task (default: 30)",
    )
    parser.add_argument(
        "--max-mb",
        dest="max_megabytes",
        type=float,
        default=2,
        metavar="MB",
        help="split the bank into files of at most MB megabytes (default: 2, PHP's upload limit)",
    )
    _add_shared_options(parser)

    summary = "write a printable sheet for each student, and the answer keys"
    parser = add_command(format_subparsers, "paper", run_paper_quiz, summary=summary)
    parser.add_argument("output_directory", type=Path, metavar="DIR", help="the directory to write the sheets to")
    _add_shared_options(parser)


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    """Add --lang, --tasks and --title, which both quiz formats take, to `parser`."""
    parser.add_argument("--lang", choices=LANGUAGES, help="the language of the quiz (default: the course's first)")
    parser.add_argument(
        "--tasks",
        dest="task_ids",
        nargs="+",
        action="extend",
        metavar="TASK",
        help="set only these tasks, such as 1b 2a (default: all of the course's paper-and-pencil tasks)",
    )
    parser.add_argument("--title", default="", help="such as Midterm; another TITLE gives other variants")


@contextmanager
def _open_course() -> Iterator["Course"]:
    """Yield the course in the working directory, with its released questions as the current registry.

    The lessons are first built, and each outdated assignment is released. Raises CourseError if the directory is not a
    course, or if an outdated assignment has submissions.
    """
    from svmlab.authoring.course_build import prepare_material
    from svmlab.grading.course import Course
    from svmlab.questions.registry import QuestionRegistry, use_registry

    course = Course.load(Path.cwd())
    with use_registry(QuestionRegistry.from_material(prepare_material(course))):
        yield course


def run_moodle_quiz(
    *,
    output_path: Path,
    variant_count: int,
    max_megabytes: float,
    lang: str | None,
    title: str,
    task_ids: list[str] | None,
) -> None:
    """Run `svmlab quiz moodle`: write a Moodle XML question bank to `output_path`, and print the paths written.

    The bank has up to `variant_count` variants of each of `task_ids` (None for all paper-and-pencil tasks), seeded by
    `title` and the secret of the course in the working directory. It is split into files of at most `max_megabytes`.
    `lang` defaults to the course's first language. The course is first built, which releases its outdated assignments.
    """
    from svmlab.authoring.quiz.moodle import write_bank
    from svmlab.authoring.quiz.selection import select_language

    with _open_course() as course:
        bank = write_bank(
            output_path,
            secret=course.secret,
            lang=select_language(lang),
            variant_count=variant_count,
            title=title,
            task_ids=task_ids,
            max_file_bytes=max_megabytes * BYTES_PER_MEGABYTE,
        )
    print(f"Wrote {sum(bank.question_counts.values()):,} questions in {len(bank.question_counts)} categories to:")
    for path in bank.paths:
        print(f"  {path} ({path.stat().st_size / BYTES_PER_MEGABYTE:.1f} MB)")
    for task_id, question_count in bank.question_counts.items():
        if question_count < variant_count:
            print(f"Task {task_id} has few different variants, so its category holds {question_count}.")
    print("The bank holds the answers. In Moodle, import each file into the same question bank, as Moodle XML.")


def run_paper_quiz(*, output_directory: Path, lang: str | None, title: str, task_ids: list[str] | None) -> None:
    """Run `svmlab quiz paper`: write a sheet for each enrolled student, and the answer keys, to `output_directory`.

    The variants of `task_ids` (None for all paper-and-pencil tasks) are seeded by `title` and the secret of the course
    in the working directory. `lang` defaults to the course's first language. The course is first built, which releases
    its outdated assignments. Raises CourseError if the roster is empty.
    """
    from svmlab.authoring.quiz.paper import write_sheets
    from svmlab.authoring.quiz.selection import select_language
    from svmlab.grading.errors import CourseError
    from svmlab.grading.gradebook.transactions import read_roster

    with _open_course() as course:
        students = read_roster(course).enrolled
        if not students:
            raise CourseError(
                "The roster is empty, and each sheet is one student's; import it with `svmlab roster FILE`."
            )
        write_sheets(
            output_directory, students, secret=course.secret, lang=select_language(lang), title=title, task_ids=task_ids
        )
    print(f"Print {output_directory / 'sheets.html'} for the class of {len(students)}.")
    print(f"Keep {output_directory / 'keys.html'}, which holds the answers.")
    print(f"{output_directory / 'sheets'} holds each student's sheet alone.")
