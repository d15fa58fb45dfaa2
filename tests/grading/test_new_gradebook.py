"""A new gradebook has nbgrader's schema, but is created without alembic.ini, which Windows cannot always encode."""

import sqlite3
from contextlib import closing

import pytest
from nbgrader import dbutil
from nbgrader.api import Gradebook

from svmlab.grading.creation import create_course
from tests.classroom import get_activated_environment


def read_schema(path):
    """Return the database's table names and its Alembic revision."""
    with closing(sqlite3.connect(path)) as connection:
        tables = connection.execute("select name from sqlite_master where type = 'table' order by name").fetchall()
        return tables, connection.execute("select version_num from alembic_version").fetchall()


def test_course_is_created_if_the_code_page_cannot_encode_the_installation_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", get_activated_environment()["PATH"])
    Gradebook(f"sqlite:///{tmp_path}/stock.db").close()

    monkeypatch.setattr(dbutil, "write_alembic_ini", lambda *_: "درس من".encode("cp1252"))
    with pytest.raises(UnicodeEncodeError):
        Gradebook(f"sqlite:///{tmp_path}/control.db")
    create_course(tmp_path / "course")
    assert read_schema(tmp_path / "course/gradebook.db") == read_schema(tmp_path / "stock.db")
