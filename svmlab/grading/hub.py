"""Settings for a JupyterHub on which the students and the course are separate Unix accounts."""

import os
import pwd
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, BinaryIO

from jupyterhub.auth import PAMAuthenticator
from jupyterhub.spawner import LocalProcessSpawner
from traitlets import Set, Unicode

from svmlab.grading.student_settings import HUB_BUNDLE_PATH

# Formgrader is a frame inside JupyterLab, and by default the hub forbids all frames.
_ALLOW_SAME_ORIGIN_FRAMES = (
    """--ServerApp.tornado_settings={"headers": {"Content-Security-Policy": "frame-ancestors 'self'"}}"""
)


def configure_hub(
    c: Any,
    instructor: str | Collection[str],
    students: Collection[str],
    course: str,
    exchange: str,
    course_account: str | None = None,
) -> None:
    """Add the course's settings to `c`, the config of jupyterhub_config.py.

    `instructor` and `students` are Unix account names; `course` and `exchange` are directories. Unix permissions
    isolate the users: only its owner can read the course directory. With several instructors, each logs in under
    their own name, and their server runs as `course_account`, which owns the course.
    Raises ValueError if `course_account` is required and missing, or is a student's.
    """
    instructors = {instructor} if isinstance(instructor, str) else set(instructor)
    if len(instructors) > 1 and not course_account:
        raise ValueError("With several instructors, give course_account: the Unix account that owns the course.")
    if course_account in students:
        raise ValueError(f"The course's account, {course_account}, is also listed as a student.")
    c.JupyterHub.authenticator_class = CaseSensitivePAMAuthenticator
    c.Authenticator.allowed_users = {*instructors, *students}
    c.JupyterHub.spawner_class = CourseSpawner
    c.Spawner.cmd = [sys.executable, "-m", "svmlab.cli.hub"]
    c.CourseSpawner.update(
        instructors=instructors, course=str(course), exchange=str(exchange), course_account=course_account or ""
    )


class CaseSensitivePAMAuthenticator(PAMAuthenticator):
    def normalize_username(self, username: str) -> str:
        """Return the entry of `username` in `username_map`, or else `username` with its case unchanged.

        JupyterHub would convert it to lower case, but S123 and s123 are different Unix accounts.
        """
        return self.username_map.get(username, username)


class CourseSpawner(LocalProcessSpawner):
    """Starts an instructor's JupyterLab in the course directory, and a student's in their working directory."""

    instructors = Set(Unicode()).tag(config=True)
    course = Unicode().tag(config=True)
    exchange = Unicode().tag(config=True)
    course_account = Unicode().tag(config=True)

    @property
    def is_instructor(self) -> bool:
        return self.user.name in self.instructors

    @property
    def account(self) -> str:
        """The server's Unix account: `course_account` if set and the user is an instructor, else the user's name."""
        if self.is_instructor and self.course_account:
            return self.course_account
        return self.user.name

    async def start(self) -> Any:
        """Start the user's server, and return its address as `LocalProcessSpawner.start` does.

        A student's server gets the course's bundle, for_students/hub.zip, as its standard input. That read-only
        descriptor is the student's only access to the course directory. The standard input is empty for an instructor,
        or if there is no bundle. Raises PermissionError if the course's owner does not own the bundle.
        """
        with self._open_bundle() as stream:
            self.popen_kwargs.update(stdin=stream)
            return await super().start()

    def _open_bundle(self) -> BinaryIO:
        """Return for_students/hub.zip opened for reading, or the null device for an instructor or if it is absent.

        The caller closes the stream. Raise PermissionError unless the course's owner owns the file, since the hub could
        open any file.
        """
        file = Path(self.course, HUB_BUNDLE_PATH)
        if self.is_instructor or not file.is_file():
            return open(os.devnull, "rb")
        stream = file.open("rb")
        if os.fstat(stream.fileno()).st_uid != os.stat(self.course).st_uid:
            stream.close()
            raise PermissionError(f"{file} is not the course owner's; delete it, and write it from that account.")
        return stream

    def make_preexec_fn(self, name: str) -> Callable[[], None]:
        """Return the function that switches the server's process to `self.account`. `name` is ignored."""
        return super().make_preexec_fn(self.account)

    def get_env(self) -> dict[str, str]:
        """Return the server's environment, with USER and HOME set to those of `self.account`.

        For an instructor, SVMLAB_COURSE is set to the course directory. For a student, SVMLAB_EXCHANGE is set to the
        exchange directory.
        """
        environment = super().get_env()
        environment["USER"] = self.account
        environment["HOME"] = pwd.getpwnam(self.account).pw_dir
        if self.is_instructor:
            environment["SVMLAB_COURSE"] = self.course
        else:
            environment["SVMLAB_EXCHANGE"] = self.exchange
        return environment

    def get_args(self) -> list[str]:
        """Return the server's command-line arguments.

        For an instructor, they include a setting that allows same-origin frames, which formgrader needs.
        """
        arguments = list(super().get_args())
        if self.is_instructor:
            arguments.append(_ALLOW_SAME_ORIGIN_FRAMES)
        return arguments
