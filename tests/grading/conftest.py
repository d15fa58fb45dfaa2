from contextlib import closing

import pytest

from tests.classroom import SCRIPTS_DIRECTORY
from tests.grading.cli_runner import CliRunner
from tests.grading.command_server import CommandServer
from tests.grading.faults import apply_pragma


@pytest.fixture(scope="package", autouse=True)
def unsynchronized_databases():
    """Skip SQLite's fsync after each commit in this process. It protects only against a power failure."""
    with apply_pragma("synchronous = OFF"):
        yield


@pytest.fixture
def runner(course):
    return CliRunner(course)


@pytest.fixture(scope="session")
def run_nbgrader():
    """A function that runs `nbgrader ARGUMENTS` in a directory, checks its exit status and returns its output."""

    def run_command(directory, *arguments, expected_status=0):
        return server.run_program(directory, "nbgrader", *arguments, expected_status=expected_status)

    with closing(CommandServer(SCRIPTS_DIRECTORY)) as server:
        yield run_command
