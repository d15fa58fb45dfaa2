"""Injects faults at svmlab's boundaries: the database and the optional libraries."""

import sys
from contextlib import contextmanager

from sqlalchemy import Engine, event

FULL_DISK_PRAGMA = "max_page_count = 1"  # SQLite then refuses to grow the file, with the error of a full disk
READ_ONLY_PRAGMA = "query_only = ON"


@contextmanager
def apply_pragma(pragma):
    """Execute `PRAGMA pragma` on every SQLite connection that SQLAlchemy opens inside the block."""

    def execute_pragma(connection, _):
        connection.execute(f"PRAGMA {pragma}")

    event.listen(Engine, "connect", execute_pragma)
    try:
        yield
    finally:
        event.remove(Engine, "connect", execute_pragma)


def hide_landlock(monkeypatch):
    """Make `import landlock` raise ImportError, so that the sandbox is unavailable."""
    monkeypatch.setitem(sys.modules, "landlock", None)
