"""The command that writes the course for students as one file."""

from pathlib import Path

from svmlab.cli.arguments import Subparsers, add_command


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommand `bundle` to `subparsers`."""
    parser = add_command(subparsers, "bundle", run_bundle, summary="write the course as one file for your students")
    destination = parser.add_mutually_exclusive_group(required=True)
    destination.add_argument("file", nargs="?", type=Path, metavar="FILE.zip", help="the file to write")
    destination.add_argument(
        "--hub",
        dest="is_for_hub",
        action="store_true",
        help="write the bundle that the hub gives students, with the assignments that are in the exchange",
    )
    for option, name, description in [
        ("--exclude", "excluded", "keep an assignment, such as an exam, out of this bundle and later ones"),
        ("--include", "included", "add an assignment that was kept out"),
    ]:
        parser.add_argument(option, dest=name, action="append", default=[], metavar="ASSIGNMENT", help=description)


def run_bundle(*, file: Path | None, is_for_hub: bool, excluded: list[str], included: list[str]) -> None:
    """Run `svmlab bundle`: write the course in the working directory to the zip file `file`, for students.

    If `is_for_hub`, `file` is None and for_students/hub.zip is written. The assignments `excluded` are omitted from
    this bundle and later ones, and `included` reverses an earlier exclusion.
    """
    from svmlab.authoring.bundle.writing import write_bundle
    from svmlab.grading.course import Course
    from svmlab.grading.student_settings import HUB_BUNDLE_PATH

    course = Course.load(Path.cwd())
    file = file.expanduser() if file else course.root / HUB_BUNDLE_PATH
    with course.acquire_lock():
        lines = write_bundle(course, file, excluded=excluded, included=included, is_for_hub=is_for_hub)
    print("\n".join(lines))
