"""Recognising a course directory and locking it. Neither needs nbgrader, which is slow to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from svmlab.grading.errors import CourseError

LOCK_SECONDS = 3  # long enough for the workers of a killed command to end


def check_course_directory(root: Path) -> None:
    """Raise CourseError unless `root` holds the file nbgrader_config.py, which marks a course directory."""
    if not (root / "nbgrader_config.py").is_file():
        raise CourseError(f"{root} is not a course directory; change to one, or run `svmlab course DIR`.")


def create_lock(root: Path) -> BaseFileLock:
    """Return an unacquired, reentrant lock on the file `root`/.lock, with a timeout of LOCK_SECONDS."""
    return FileLock(root / ".lock", timeout=LOCK_SECONDS)


@contextmanager
def hold_lock(lock: BaseFileLock) -> Iterator[None]:
    """Hold `lock` until the block ends. Raises CourseError if another process holds it for LOCK_SECONDS."""
    try:
        lock.acquire()
    except Timeout:
        raise CourseError("Another svmlab command is running in this course; wait for it to finish.") from None
    try:
        yield
    finally:
        lock.release()
