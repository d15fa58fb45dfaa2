"""The command that writes the static site."""

from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.cli.arguments import Subparsers, add_command

if TYPE_CHECKING:
    from svmlab.material.course_material import CourseMaterial


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommand `html` to `subparsers`."""
    parser = add_command(subparsers, "html", run_html, summary="write the course as a site that works offline")
    parser.add_argument("output_directory", type=Path, metavar="DIR", help="the directory to write the site to")


def run_html(output_directory: Path) -> None:
    """Run `svmlab html`: write the site of the course in the working directory, or else of the built-in course.

    The static HTML site goes to `output_directory`. For an instructor's course, the lessons are first built and the
    outdated assignments released, and private assignments are omitted from the site.
    """
    from svmlab.authoring.site import write_site

    write_site(output_directory, _prepare_course_material(Path.cwd()))
    print(f"Open {output_directory / 'index.html'}")


def _prepare_course_material(directory: Path) -> "CourseMaterial | None":
    """Bring the course in `directory` up to date, and return its material without its private assignments.

    This builds the lessons, releases the outdated assignments, and prints the names of the private assignments. Return
    None if `directory` is not a course directory, or is the root of a clone, which holds the built-in course and does
    not need the extra "lab". For any other course, raise ValueError if that extra is not installed.
    """
    from svmlab.cli.extras import require_extra
    from svmlab.utils.course_files import MATERIAL_DIRECTORY

    if not (directory / "nbgrader_config.py").is_file() or directory.resolve() == MATERIAL_DIRECTORY:
        return None
    require_extra("lab")
    from svmlab.authoring.course_build import prepare_material
    from svmlab.authoring.site.selection import exclude_private_assignments
    from svmlab.grading.course import Course

    material = exclude_private_assignments(prepare_material(Course.load(directory)))
    if material.excluded_assignments:
        print(f"Kept out of the site: {', '.join(sorted(material.excluded_assignments))}.")
    return material
