"""Creating a course directory, with every assignment that comes with the package."""

import shutil
from pathlib import Path

from svmlab.grading.assign import release_assignment
from svmlab.grading.baselines import NotebookBaseline, compute_cell_states, get_solution_path, write_baseline
from svmlab.grading.config import DEFAULT_EXCHANGE
from svmlab.grading.course import Course, list_assignments_in, match_assignments
from svmlab.grading.errors import CourseError
from svmlab.grading.git_ignore import GIT_IGNORE
from svmlab.grading.paths import check_assignment_name, check_directory_path
from svmlab.grading.student_settings import write_student_config
from svmlab.utils import course_files
from svmlab.utils.file_changes import FileChanges
from svmlab.utils.notebook_files import read_notebook

OWNER_ONLY_MODE = 0o700

INSTRUCTOR_CONFIG = '''"""nbgrader's settings for this course. Your own go at the end."""

from pathlib import Path

from svmlab.grading.config import configure

c = get_config()
configure(c, Path(__file__).parent, exchange={exchange!r})
'''


def create_course(directory: Path, exchange: Path | None = None) -> list[str]:
    """Create a course in `directory`, with each built-in assignment released, and return the assignments' names.

    `exchange` defaults to exchange/ in the course. Raises CourseError unless `directory` is empty or absent, or if
    either path has a glob character. After a failure, `directory` is as it was before.
    """
    directory = directory.resolve()
    exchange_directory = exchange.resolve() if exchange else directory / DEFAULT_EXCHANGE
    check_directory_path(directory)
    check_directory_path(exchange_directory)
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise CourseError(f"{directory} already exists and is not empty; nothing was changed. Choose a new directory.")

    original_mode = directory.stat().st_mode if directory.exists() else None
    directory.mkdir(parents=True, exist_ok=True)
    try:
        return _populate_course(directory, exchange_directory)
    except BaseException:
        _undo_creation(directory, original_mode)
        raise


def copy_builtin_assignment(course: Course, name: str) -> list[str]:
    """Copy the source notebooks of the built-in assignment `name` into `course`, and write their baselines.

    A `name` without a language suffix selects every language. Return the names of the copied assignments: none if
    `course` already has a match for `name`, or no built-in assignment matches. Nothing is released. A baseline is a
    file of cell digests, by which later edits are detected. Raises CourseError if `name` is not a valid assignment
    name.
    """
    check_assignment_name(name)
    if match_assignments(name, course.list_assignments()):
        return []
    assignments = match_assignments(name, _list_builtin_assignments())
    for assignment in assignments:
        source_directory = course.get_directory("source", assignment)
        source_directory.mkdir(parents=True, exist_ok=True)
        for notebook_path in (course_files.MATERIAL_DIRECTORY / "solutions" / assignment).glob("*.ipynb"):
            shutil.copyfile(notebook_path, source_directory / notebook_path.name)
        solution_path = get_solution_path(assignment)
        states = compute_cell_states(read_notebook(course_files.MATERIAL_DIRECTORY / solution_path))
        write_baseline(course.root, solution_path, NotebookBaseline(states, assigned=states), changes=FileChanges())
    return assignments


def _populate_course(directory: Path, exchange_directory: Path) -> list[str]:
    """Write a new course into the empty `directory`, and return its assignments' names.

    This restricts `directory` to its owner, writes the config files, .gitignore and the secret, creates
    `exchange_directory`, and copies and releases each built-in assignment.
    """
    directory.chmod(OWNER_ONLY_MODE)
    exchange_setting = exchange_directory
    if exchange_directory.is_relative_to(directory):
        exchange_setting = exchange_directory.relative_to(directory)  # so that it moves with the course
    config_text = INSTRUCTOR_CONFIG.format(exchange=str(exchange_setting))
    (directory / "nbgrader_config.py").write_text(config_text, encoding="utf-8")
    (directory / ".gitignore").write_text(GIT_IGNORE, encoding="utf-8")
    write_student_config(directory, exchange_directory)
    exchange_directory.mkdir(parents=True, exist_ok=True)

    course = Course.load(directory)
    course.create_secret()
    for assignment in _list_builtin_assignments():
        copy_builtin_assignment(course, assignment)
        release_assignment(course, assignment)
    return course.list_assignments()


def _undo_creation(directory: Path, original_mode: int | None) -> None:
    """Remove `directory` if it was absent (`original_mode` is None); otherwise empty it and restore that mode."""
    if original_mode is None:
        shutil.rmtree(directory, ignore_errors=True)
        return
    for path in directory.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
    if directory.stat().st_mode != original_mode:
        directory.chmod(original_mode)


def _list_builtin_assignments() -> list[str]:
    """Return the sorted names of the assignments that come with svmlab, including their language suffixes."""
    return list_assignments_in(course_files.MATERIAL_DIRECTORY / "solutions")
