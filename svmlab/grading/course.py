"""An instructor's course directory: its settings, gradebook, secret and layout."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from glob import escape, glob
from pathlib import Path
from sqlite3 import OperationalError
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import NullPool, create_engine, event, make_url
from sqlalchemy.exc import DBAPIError
from traitlets.config import Config, JSONFileConfigLoader, PyFileConfigLoader

from svmlab.grading.errors import CourseError
from svmlab.grading.locking import check_course_directory, create_lock, hold_lock
from svmlab.grading.paths import check_directory_path
from svmlab.grading.student_settings import update_student_config
from svmlab.i18n.language import LANGUAGES

SECRET = "course_secret.txt"
NOTEBOOK_PATTERN = "[!.]*.ipynb"  # for Path.glob: the notebooks that nbgrader processes
HIDDEN_NOTEBOOK_PATTERN = ".*.ipynb"

_SECRET_BYTE_COUNT = 32
_SECRET_FILE_MODE = 0o600
_CONFIG_LOADERS = {"nbgrader_config.py": PyFileConfigLoader, "nbgrader_config.json": JSONFileConfigLoader}


class Course:
    """A course directory. `directory` is nbgrader's description of its layout, by default built from `config`."""

    def __init__(self, config: Config, directory: CourseDirectory | None = None) -> None:
        """Store `config` and nbgrader's layout `directory`, which defaults to one built from `config`.

        The course's lock is created but not acquired. Raises CourseError if the root's path has a glob character.
        """
        self.config = config
        self.directory = directory or CourseDirectory(config=config)
        self.root = Path(self.directory.root)
        check_directory_path(self.root)
        self._lock = create_lock(self.root)

    @classmethod
    def load(cls, root: Path) -> "Course":
        """Return the course in `root`, with the settings that nbgrader's own commands would read there.

        This executes the nbgrader_config.py files, and appends `root` to `sys.path` for the instructor's plug-ins.
        Raises CourseError if `root` is not a course directory, has a glob character, or a config file cannot be read.
        """
        check_course_directory(root)
        check_directory_path(root.resolve())
        if str(root) not in sys.path:
            sys.path.append(str(root))  # for the instructor's plug-ins
        config = Config()
        for config_directory in reversed(jupyter_config_path()):
            _merge_config_files(config, Path(config_directory))
        _merge_config_files(config, root)
        return cls(config)

    def open_gradebook(self) -> Gradebook:
        """Return the course's gradebook, which is created if absent. Use it as a context manager."""
        return open_gradebook_at(self.directory.db_url, self.directory.course_id)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the course's reentrant file lock until the block ends, excluding other processes that change it.

        Raises CourseError if another process holds it for LOCK_SECONDS. Every command that changes the course starts
        here, so this also calls `update_student_config`, in case the course was moved.
        """
        with hold_lock(self._lock):
            self.update_student_config()
            yield

    def update_student_config(self) -> None:
        """Correct the exchange's path in for_students/nbgrader_config.py if the course was moved or copied.

        Nothing is done if that file is missing, or if the exchange directory is not configured or is outside the
        course.
        """
        if exchange := self.config.Exchange.get("root"):
            update_student_config(self.root, Path(exchange))

    @cached_property
    def secret(self) -> str:
        """The text of course_secret.txt, which seeds the hidden test inputs.

        The file is created on first use, so that a clone has one too.
        """
        self.create_secret()
        return (self.root / SECRET).read_text().strip()

    def create_secret(self) -> None:
        """Write a random course_secret.txt that only the owner can read, unless a non-empty one exists."""
        secret_path = self.root / SECRET
        if secret_path.exists() and secret_path.stat().st_size > 0:
            return
        with open(secret_path, "w", opener=lambda path, flags: os.open(path, flags, _SECRET_FILE_MODE)) as stream:
            stream.write(secrets.token_hex(_SECRET_BYTE_COUNT))

    def get_directory(self, step: str, assignment: str, student: str = ".") -> Path:
        """Return the directory of `assignment` at `step`: source, release, submitted, autograded or feedback.

        Any other `step` is taken as the name of a directory in the course's root. `student` is a student id; the
        default suits source and release, which have no directory per student. The directory need not exist.
        """
        step_directory = getattr(self.directory, f"{step}_directory", step)
        return Path(self.directory.format_path(step_directory, student, assignment))

    def list_submitters(self, assignment: str) -> list[str]:
        """Return the sorted ids of the students with a directory for `assignment` in submitted/.

        The ids in CourseDirectory.student_id_exclude are omitted.
        """
        placeholder = "\0"  # cannot occur in a path
        prefix, suffix = str(self.get_directory("submitted", assignment, placeholder)).split(placeholder)
        paths = glob(f"{escape(prefix)}*{escape(suffix)}", include_hidden=True)
        student_ids = {path.removeprefix(prefix).removesuffix(suffix) for path in paths if os.path.isdir(path)}
        excluded_ids = self.directory.student_id_exclude.split(",")
        return sorted(student_ids.difference(excluded_ids))

    def list_assignments(self) -> list[str]:
        """Return the sorted names of the assignments that have a source notebook."""
        return list_assignments_in(self.get_directory("source", "_").parent)

    def resolve_assignments(self, name: str) -> list[str]:
        """Return the assignment `name`, or else its language versions, such as name_en and name_fa.

        Raises CourseError if there is neither.
        """
        assignments = self.list_assignments()
        matches = match_assignments(name, assignments)
        if not matches:
            raise CourseError(f"There is no assignment '{name}'; this course has {', '.join(assignments) or 'none'}.")
        return matches


def open_gradebook_at(db_url: str, course_id: str) -> Gradebook:
    """Open or create the gradebook at `db_url`. Its operational errors, such as a full disk, raise CourseError."""
    try:
        _stamp_new_database(db_url)
        gradebook = Gradebook(db_url, course_id)
    except DBAPIError as error:
        raise _build_gradebook_error(error.orig) from None

    @event.listens_for(gradebook.engine, "handle_error")
    def translate_error(context: Any) -> None:
        """Raise CourseError in place of an SQLite OperationalError. Any other error is left to SQLAlchemy."""
        if isinstance(context.original_exception, OperationalError):
            raise _build_gradebook_error(context.original_exception)

    return gradebook


def list_assignments_in(directory: Path) -> list[str]:
    """Return the sorted names of the subdirectories of `directory` that contain a notebook."""
    return sorted(path.name for path in directory.glob("*") if any(path.glob(NOTEBOOK_PATTERN)))


def match_assignments(name: str, assignments: list[str]) -> list[str]:
    """Return [`name`] if it is in `assignments`, and otherwise its language versions there, such as NAME_en.

    Trailing slashes in `name` are ignored. The list is empty if nothing matches.
    """
    name = name.rstrip("/\\")  # added by a shell's completion
    if name in assignments:
        return [name]
    return [assignment for assignment in assignments if get_base_name(assignment) == name]


def get_base_name(assignment: str) -> str:
    """Return `assignment` without its language suffix (soft_margin for soft_margin_en), or unchanged if it has none."""
    base_name, _, suffix = assignment.rpartition("_")
    return base_name if suffix in LANGUAGES else assignment


def _merge_config_files(config: Config, directory: Path) -> None:
    """Merge nbgrader_config.py and then nbgrader_config.json of `directory`, where they exist, into `config`.

    The Python file is executed. Raises CourseError if a file cannot be loaded.
    """
    for filename, loader_class in _CONFIG_LOADERS.items():
        if not (directory / filename).is_file():
            continue
        loader = loader_class(filename, str(directory), log=logging.getLogger(__name__))
        try:
            config.merge(loader.load_config())
        except Exception as error:
            raise CourseError(f"{directory / filename} cannot be read ({error!r}); correct it.") from None


def _stamp_new_database(db_url: str) -> None:
    """Create the SQLite file at `db_url` with alembic's latest schema version, if the file does not exist.

    Any other database is left unchanged. nbgrader would run alembic with an INI file in the locale's encoding, which on
    Windows cannot hold a Persian path.
    """
    url = make_url(db_url)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").exists():
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        with create_engine(url, poolclass=NullPool).begin() as connection:
            MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")


def _build_gradebook_error(cause: object) -> CourseError:
    """Return a CourseError that says the gradebook cannot be used because of `cause`, and suggests a remedy."""
    return CourseError(
        f"The gradebook cannot be used: {cause}. If the disk is full, free some space; "
        "then run the command again. Previously stored data is intact."
    )
