"""`nbgrader collect`."""

import filecmp
import os
import shutil
from datetime import datetime
from glob import escape
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError, default
from nbgrader.utils import ignore_patterns

from svmlab.grading.autograder.submission import ORIGIN_FILE, has_notebook
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.dates import parse_timestamp, to_naive_utc
from svmlab.grading.gradebook.directories import (
    EXCHANGE_SECRET_FILE,
    EXCHANGE_TIME_FILE,
    LATER_UNREADABLE_FILE,
    read_timestamp_text,
)
from svmlab.grading.gradebook.directory_projection import create_temporary_directory, supersede_directory
from svmlab.utils.files import write_atomically

BYTES_PER_KILOBYTE = 1000  # nbgrader's size limits are in kilobytes
RESERVED_NAMES = (ORIGIN_FILE, EXCHANGE_TIME_FILE, LATER_UNREADABLE_FILE)


class Collect(default.ExchangeCollect):
    """Follows no link, takes no work submitted under another account's name, and continues after a bad submission."""

    src_records: list[dict[str, Any]]

    def _path_to_record(self, path: str) -> dict[str, Any]:
        """Return the username, file name and timestamp that the name of the submission directory `path` encodes.

        For a malformed name, a link, a non-directory or, with `check_owner`, another account's directory, log a warning
        and return a record whose username is None, which is not collected.
        """
        try:
            record = super()._path_to_record(path)
            if os.path.islink(path) or not os.path.isdir(path) or record["username"].strip(".") == "":
                raise ValueError("it is not a student's directory")
            if self.check_owner and not _may_submit(os.lstat(path).st_uid, record["username"]):
                raise ValueError("another account submitted it")
        except (ValueError, OverflowError, ExchangeError) as error:
            self.log.warning("Not collecting %s: %s", path, error)
            return {"username": None, "filename": path, "timestamp": datetime.min}
        return record

    def init_src(self) -> None:
        """Find the submissions to collect as nbgrader does, and warn of each one whose student id starts with a dot."""
        super().init_src()
        for path in Path(self.inbound_path).glob(f".*+{self.coursedir.assignment_id}+*"):
            self.log.warning("Not collecting %s: an id must not start with a dot", path)

    def copy_files(self) -> None:
        """Collect each valid submission from the exchange into submitted/, under the course's lock.

        A CourseError, such as a failure to lock, is raised as ExchangeError.
        """
        course = Course(self.config, self.coursedir)
        records = [record for record in self.src_records if record["username"]]
        if not records:
            self.log.warning("There are no submissions of '%s' to collect", self.coursedir.assignment_id)
        try:
            with course.acquire_lock():
                for record in records:
                    self._collect_record(course, record)
        except CourseError as error:
            self.fail(str(error))

    def _collect_record(self, course: Course, record: dict[str, Any]) -> None:
        """Copy the submission of `record` to submitted/, unless work is already there and `_is_update` is False.

        A collected notebook is not replaced by a submission that is too large or has no notebook: that submission's
        name is written to `LATER_UNREADABLE_FILE` instead. An OSError is logged and not raised.
        """
        student_id = record["username"]
        source = Path(self.inbound_path, record["filename"])
        destination = course.get_directory("submitted", self.coursedir.assignment_id, student_id)
        try:
            if destination.is_dir() and not self._is_update(destination, student_id, record["timestamp"]):
                self.log.info("No newer submission to collect: %s %s", student_id, self.coursedir.assignment_id)
            elif has_notebook(destination) and (self._is_too_large(source) or not has_notebook(source)):
                self.log.warning(
                    "The earlier work of %s stays, since %s holds no readable notebook", student_id, source
                )
                write_atomically(destination / LATER_UNREADABLE_FILE, record["filename"])
            else:
                self.log.info("Collecting submission: %s %s", student_id, self.coursedir.assignment_id)
                self._replace_submission(course, record)
        except OSError as error:
            self.log.error("Could not collect the work of %s: %s", student_id, error)

    def _is_update(self, destination: Path, student_id: str, submitted_at: datetime) -> bool:
        """Return True if the submission made at `submitted_at` should replace the work collected in `destination`.

        With the option `before_duedate`, it should if the two submission times differ. With the option `update`, it
        should if it is later, or the time of the collected work is unknown. With neither option, return False. The time
        recorded at collection is preferred to timestamp.txt, which the instructor may edit.
        """
        collected_at = self._find_collected_time(destination, student_id)
        if self.before_duedate and collected_at != submitted_at:
            return True
        return self.update and (collected_at is None or submitted_at > collected_at)

    def _find_collected_time(self, destination: Path, student_id: str) -> datetime | None:
        """Return the naive submission time of the work collected in `destination`, or None if it is unknown.

        Use `EXCHANGE_TIME_FILE`, or else the exchange's submission with the same secret, or else timestamp.txt.
        """
        if (time_path := destination / EXCHANGE_TIME_FILE).is_file():
            return datetime.fromisoformat(time_path.read_text(encoding="ascii"))
        # Formats 1 and 2 had no such file, so the submission is recognized by its secret.
        for path in Path(self.inbound_path).glob(f"{escape(student_id)}+{self.coursedir.assignment_id}+*"):
            if have_same_secret(path, destination):
                return self._path_to_record(str(path))["timestamp"]
        timestamp = parse_timestamp(read_timestamp_text(destination) or "")
        return to_naive_utc(timestamp) if timestamp and timestamp.tzinfo else timestamp

    def _is_too_large(self, directory: Path) -> bool:
        """Return True if the files in `directory` total more than CourseDirectory.max_dir_size kilobytes."""
        return self.get_size(str(directory)) > BYTES_PER_KILOBYTE * self.coursedir.max_dir_size

    def _replace_submission(self, course: Course, record: dict[str, Any]) -> None:
        """Copy the exchange submission of `record` to submitted/, superseding the student's directory there.

        The submission time is written to `EXCHANGE_TIME_FILE` in the copy. If the submission is too large or
        unreadable, an error is logged and the directory is created without those files, so that its status is failed
        and not missing.
        """
        student_id = record["username"]
        source = Path(self.inbound_path, record["filename"])
        destination = course.get_directory("submitted", self.coursedir.assignment_id, student_id)
        with create_temporary_directory(course) as temporary:
            copy = Path(temporary, "copy")
            copy.mkdir()
            if self._is_too_large(source):
                self.log.error("The work of %s is larger than CourseDirectory.max_dir_size", student_id)
            else:
                self._copy_regular_files(source, copy)
            write_atomically(copy / EXCHANGE_TIME_FILE, record["timestamp"].isoformat())
            supersede_directory(course, self.coursedir.assignment_id, student_id)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(copy, destination)
        destination.chmod(0o2770 if self.coursedir.groupshared else 0o700)

    def _copy_regular_files(self, source: Path, destination: Path) -> None:
        """Copy the tree `source` into `destination`, and set the mode of `destination` to 0o700.

        Skip the names that `find_ignored` returns. Files that cannot be copied are logged and skipped.
        """
        directory = self.coursedir
        find_excluded = ignore_patterns(directory.ignore, directory.include, directory.max_file_size, self.log)

        def find_ignored(parent: str, names: list[str]) -> list[str]:
            """Return the names to skip: nbgrader's exclusions, links, special files and `RESERVED_NAMES`."""
            paths = [Path(parent, name) for name in names]
            special_names = [path.name for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())]
            return [*find_excluded(parent, names), *special_names, *RESERVED_NAMES]

        try:
            shutil.copytree(source, destination, symlinks=True, ignore=find_ignored, dirs_exist_ok=True)
        except shutil.Error as error:  # raised after all the readable files have been copied
            self.log.error("Could not collect all of %s: %s", source, error)
        destination.chmod(0o700)


def have_same_secret(directory: Path, other_directory: Path) -> bool:
    """Return True if both directories have a regular secret file with equal content, and so are one submission.

    `nbgrader submit` writes a new random secret to each submission.
    """
    paths = [directory / EXCHANGE_SECRET_FILE, other_directory / EXCHANGE_SECRET_FILE]
    return all(path.is_file() and not path.is_symlink() for path in paths) and filecmp.cmp(
        paths[0], paths[1], shallow=False
    )


def _may_submit(uid: int, student_id: str) -> bool:
    """Return True if the Unix account `uid` may submit work as `student_id`.

    It may if its login name is `student_id`, or it is the current user, who is the instructor. Every account may if no
    account is named `student_id`.
    """
    import pwd  # absent on Windows

    try:
        return uid in (os.getuid(), pwd.getpwnam(student_id).pw_uid)
    except KeyError:
        return True
