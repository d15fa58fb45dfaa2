"""Changing several files so that an exception leaves all of them as they were."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from svmlab.utils.files import write_atomically


class FileChanges:
    """Writes and removes files at once, and remembers how to undo that."""

    def __init__(self) -> None:
        self._original_contents: dict[Path, bytes | None] = {}  # None for a file that did not exist
        self._created_directories: list[Path] = []

    def write_file(self, file: Path, content: str | bytes) -> None:
        """Write `content` atomically now, as UTF-8 if it is text, unless `file` already holds it.

        Missing directories are created. They and the original content are recorded for `undo_changes`.
        """
        new_content = content.encode(errors="replace") if isinstance(content, str) else content
        old_content = file.read_bytes() if file.exists() else None
        if new_content != old_content:
            self._original_contents.setdefault(file, old_content)
            self._created_directories += [parent for parent in reversed(file.parents) if not parent.exists()]
            write_atomically(file, new_content)

    def remove_file(self, file: Path) -> None:
        """Remove `file` now if it exists, and record its original content for `undo_changes`."""
        if file.exists():
            self._original_contents.setdefault(file, file.read_bytes())
            file.unlink()

    def undo_changes(self) -> None:
        """Restore each written or removed file, and delete the new files and the new directories that are empty."""
        for file, content in reversed(self._original_contents.items()):
            if content is None:
                file.unlink(missing_ok=True)
            else:
                write_atomically(file, content)
        for directory in reversed(self._created_directories):
            with suppress(OSError):  # Something else has put a file in it.
                directory.rmdir()


@contextmanager
def undo_on_error() -> Iterator[FileChanges]:
    """Yield a FileChanges, and undo its changes if the block raises an exception."""
    changes = FileChanges()
    try:
        yield changes
    except BaseException:
        changes.undo_changes()
        raise
