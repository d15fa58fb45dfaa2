"""The commands that build a course from its source. Each imports what it needs only when it runs."""

from pathlib import Path

from svmlab.cli.arguments import Subparsers, add_command
from svmlab.cli.instructor import ASSIGNMENT_HELP, print_lines


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommands `assign` and `copy` to `subparsers`."""
    summary = "build the course from its source, and generate the students' version of an assignment"
    parser = add_command(subparsers, "assign", run_assign, summary=summary)
    parser.add_argument(
        "assignment",
        nargs="?",
        metavar="ASSIGNMENT",
        help=f"{ASSIGNMENT_HELP} (default: each one that is built from questions and has changed)",
    )
    parser.add_argument("--with-files", action="store_true", help="give students the directory's other files too")
    parser.add_argument(
        "--prefer",
        choices=["notebook", "source"],
        help="which version of a cell to keep, if you have changed both a built notebook and its source",
    )

    summary = "copy a built-in source into the course, for editing"
    parser = add_command(subparsers, "copy", run_copy, summary=summary)
    parser.add_argument("kind", choices=["question", "lesson", "exercises", "assignment"])
    parser.add_argument("name", metavar="NAME", help="a question's number, or the name of a lesson or an assignment")


def run_assign(assignment: str | None, with_files: bool, prefer: str | None) -> None:
    """Run `svmlab assign`: build the course, and release `assignment`, or each changed one if it is None.

    The course is the working directory. `with_files` permits source files other than notebooks. `prefer`, "notebook" or
    "source", selects the version to keep of a cell that was changed in both.
    """
    from svmlab.authoring.course_build import assign_from_source
    from svmlab.authoring.merge import Side

    preferred_side = Side(prefer) if prefer else None
    print_lines(assign_from_source(Path.cwd(), assignment, with_files=with_files, preferred_side=preferred_side))


def run_copy(kind: str, name: str) -> None:
    """Run `svmlab copy`: copy the built-in question, lesson, exercises or assignment `name` into the course.

    `kind` says which of the four `name` is. The course is the working directory. No source file is overwritten.
    """
    from svmlab.authoring.copies import SourceKind, copy_source

    print_lines(copy_source(Path.cwd(), SourceKind(kind), name))
