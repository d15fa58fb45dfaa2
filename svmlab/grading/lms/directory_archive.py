"""Packs a directory of submissions into a zip, so that it is collected exactly as a zip is."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from svmlab.grading.autograder.submission import MAX_BYTES
from svmlab.grading.errors import CourseError

MAX_FILE_COUNT = 20_000


def pack_directory(directory: Path, archive_path: Path, is_needed: Callable[[str], bool]) -> list[str]:
    """Write the files below `directory` to a new zip at `archive_path`, and return a message for each skipped file.

    Symbolic links, special files and files over `MAX_BYTES` are skipped. Hidden directories are omitted with no
    message. If `is_needed` returns False for a file's relative path, its entry is written with no content. Raise
    CourseError if there are over `MAX_FILE_COUNT` files.
    """
    lines = []
    with ZipFile(archive_path, "w", strict_timestamps=False) as archive:
        for path in _list_files(directory):
            name = path.relative_to(directory).as_posix()
            printable_name = name.encode(errors="replace").decode()  # a file name need not be valid Unicode
            if path.is_symlink() or not path.is_file():
                lines.append(f"skipped {printable_name}: it is a link or a special file")
            elif path.stat().st_size > MAX_BYTES:
                lines.append(f"skipped {printable_name}: it is larger than {MAX_BYTES // 10**6} MB")
            elif is_needed(printable_name):
                archive.write(path, printable_name)
            else:
                archive.writestr(printable_name, b"")
    return lines


def _list_files(directory: Path) -> list[Path]:
    """Return the sorted paths of the files and links below `directory`, except those in hidden directories.

    Links are not followed. Raise CourseError above `MAX_FILE_COUNT` files, and OSError for an unreadable directory.
    """

    def raise_error(error: OSError) -> None:
        raise error

    paths: list[Path] = []
    for parent, directory_names, file_names in directory.walk(on_error=raise_error):
        directory_names[:] = [name for name in directory_names if not name.startswith(".")]
        paths += [parent / name for name in file_names]
        if len(paths) > MAX_FILE_COUNT:
            raise CourseError(
                f"{directory} holds over {MAX_FILE_COUNT:,} files; give the directory of the submissions."
            )
    return sorted(paths)
