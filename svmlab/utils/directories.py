"""Replacing a directory so that an interruption leaves either the old content or the new."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Arguments of Linux's renameat2(2).
AT_FDCWD = -100
RENAME_EXCHANGE = 2


@contextmanager
def stage_directory(source: Path, destination: Path) -> Iterator[None]:
    """Copy `source` next to `destination` on entry, and replace `destination` with the copy when the block ends.

    If the block raises an exception, `destination` is unchanged. The staging directory is always removed.
    """
    destination = destination.resolve()
    staging_root = destination.with_name(f".{destination.name}.partial")
    new_directory = staging_root / "new"
    shutil.rmtree(staging_root, ignore_errors=True)  # left by a killed process
    try:
        shutil.copytree(source, new_directory)
        yield
        if not destination.exists():
            new_directory.rename(destination)
        elif not _exchange_atomically(new_directory, destination):
            _replace_by_two_renames(new_directory, destination, backup=staging_root / "old")
    finally:
        shutil.rmtree(staging_root, ignore_errors=True)


def _exchange_atomically(first: Path, second: Path) -> bool:
    """Swap two directories in one system call. Return False if the platform or the file system cannot."""
    if sys.platform != "linux":
        return False
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None)
    if renameat2 is None:
        return False
    return renameat2(AT_FDCWD, os.fsencode(first), AT_FDCWD, os.fsencode(second), RENAME_EXCHANGE) == 0


def _replace_by_two_renames(source: Path, destination: Path, backup: Path) -> None:
    """Rename `destination` to `backup` and `source` to `destination`. If the second rename fails, undo the first."""
    try:
        destination.rename(backup)
        source.rename(destination)
    finally:
        if not destination.exists():
            backup.rename(destination)
