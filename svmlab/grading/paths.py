"""The characters that have a special meaning to nbgrader in a path or an assignment's name."""

from pathlib import Path

from svmlab.grading.errors import CourseError

GLOB_CHARACTERS = "*?["  # nbgrader passes paths to glob() unescaped
EXCHANGE_SEPARATOR = "+"  # between the fields of a submission's directory name


def describe_unsupported_path(directory: Path) -> str | None:
    """Return an error message if the path `directory` has the character *, ? or [, and otherwise None.

    Those characters break nbgrader's globs.
    """
    for character in GLOB_CHARACTERS:
        if character in str(directory):
            return f"nbgrader cannot work in {directory}, since the path contains '{character}'; use a path without it."
    return None


def check_directory_path(directory: Path) -> None:
    """Raise CourseError if the path `directory` has the character *, ? or [, which would break nbgrader's globs.

    The directory need not exist.
    """
    if problem := describe_unsupported_path(directory):
        raise CourseError(problem)


def check_assignment_name(name: str) -> None:
    """Raise CourseError if `name` contains *, ?, [ or +, or starts or ends with whitespace.

    nbgrader would reject such a name, or confuse it with another assignment's.
    """
    for character in GLOB_CHARACTERS + EXCHANGE_SEPARATOR:
        if character in name:
            raise CourseError(f"An assignment's name cannot contain '{character}'; rename the directory '{name}'.")
    if name != name.strip():
        raise CourseError(f"An assignment's name cannot start or end with a space; rename the directory '{name}'.")


def to_sqlite_url(path: Path) -> str:
    """Return the SQLAlchemy URL of the database file at `path`.

    It is percent-encoded only if necessary, since `nbgrader db upgrade` copies it into an INI file, where % is special.
    """
    from sqlalchemy import URL, make_url

    plain_url = f"sqlite:///{path}"
    if make_url(plain_url).database == str(path):
        return plain_url
    return URL.create("sqlite", database=str(path)).render_as_string()
