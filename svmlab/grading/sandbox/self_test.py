"""Checks, before any student's code runs, that a worker can use the libraries and cannot read what is private."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from svmlab.grading.sandbox.execution import run_requests
from svmlab.grading.sandbox.protocol import RunCell
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import WorkerSetup

# No server has loaded these, so importing them reads the disk.
IMPORT_STATEMENTS = ("import colorsys", "import numpy.fft", "from svmlab import platt")
# These are slow to import, so their first file is read instead.
LARGE_LIBRARIES = ("cvxopt", "matplotlib", "pandas", "scipy", "sklearn")


def find_sandbox_fault(server: Server, private_paths: Sequence[Path]) -> str | None:
    """Run test cells in a worker of `server`, and return a message about the first fault, or None if there is none.

    The worker must be able to use the libraries and write in its scratch directory. If `server` isolates its workers,
    reading each existing path in `private_paths` must raise PermissionError.
    """
    required_actions = _list_required_actions()
    hidden_paths = [path for path in private_paths if path.exists()] if server.paths else []
    sources = [*required_actions.values(), *map(_create_read_statement, hidden_paths)]
    try:
        outcomes = run_requests([RunCell(source) for source in sources], server, WorkerSetup())
    except OSError as error:
        return str(error)
    for action, outcome in zip(required_actions, outcomes, strict=False):
        if outcome.error_name or outcome.stop_reason:
            cause = outcome.error_message.strip() or "the process ended"
            return (
                f"confined code cannot {action} ({cause}). Landlock does not work on some mounted directories, such "
                "as WSL's /mnt/c and Docker Desktop's shares: install svmlab, and keep the temporary directory, on "
                "Linux's own disk"
            )
    for path, outcome in zip(hidden_paths, outcomes[len(required_actions) :], strict=True):
        if outcome.error_name != PermissionError.__name__:
            return f"confined code can read {path}; move it out of Python's and the system's directories"
    return None


def _list_required_actions() -> dict[str, str]:
    """Return the code that must succeed in a worker, by its description."""
    actions = {f"run `{statement}`": statement for statement in IMPORT_STATEMENTS}
    for spec in map(find_spec, LARGE_LIBRARIES):
        if spec and spec.origin:
            actions[f"read {spec.origin}"] = _create_read_statement(Path(spec.origin))
    actions["write in its scratch directory"] = "open('self_test', 'w').close()"
    return actions


def _create_read_statement(path: Path) -> str:
    """Return Python source that opens the file `path`, or lists it if it is a directory."""
    if path.is_dir():
        return f"import os; os.listdir({str(path)!r})"
    return f"open({str(path)!r}, 'rb').close()"
