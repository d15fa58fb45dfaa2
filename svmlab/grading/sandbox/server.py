"""The grader's handle on the fork server."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from svmlab.grading.sandbox.preloads import PreloadLevel
from svmlab.grading.sandbox.protocol import PID_BYTES
from svmlab.grading.sandbox.visibility import compute_readable_paths, list_import_paths, list_private_directories
from svmlab.utils.course_files import PACKAGE_DIRECTORY

ENVIRONMENT = {
    "JOBLIB_MULTIPROCESSING": "0",  # scikit-learn's n_jobs then needs no process.
    "LANG": "C.UTF-8",
    "LOGNAME": "student",
    "MALLOC_ARENA_MAX": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PATH": "/usr/bin:/bin",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "USER": "student",
}

# The package's parent directory may be private, so it is on sys.path only while svmlab is imported.
_BOOTSTRAP_CODE = """
import gc, json, socket, sys
gc.disable()
descriptor, package_parent, import_paths = json.loads(sys.argv.pop())
sys.path[:] = [package_parent, *import_paths]
import svmlab
del sys.path[0]
from svmlab.grading.sandbox.fork_server import run_server
run_server(socket.socket(fileno=descriptor))
"""


class Server:
    """Starts the fork server. Processes that are forked from the one that created this object can share it."""

    def __init__(self, course_directories: Iterable[Path], is_isolated: bool) -> None:
        """Start the fork server as a subprocess with a new temporary home directory, without waiting for it to load.

        If `is_isolated`, no worker can read `course_directories`. Otherwise `paths` is None, and workers are not
        isolated.
        """
        private_directories = list_private_directories(course_directories)
        import_paths = [str(path) for path in list_import_paths(private_directories)]
        self.home_directory = tempfile.mkdtemp(prefix="svmlab-")
        self._control, server_control = socket.socketpair()
        with server_control:
            argument = json.dumps([server_control.fileno(), str(PACKAGE_DIRECTORY.parent), import_paths])
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP_CODE, argument],
                env=ENVIRONMENT | {"HOME": self.home_directory},
                cwd=self.home_directory,
                pass_fds=[server_control.fileno()],
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self.paths = compute_readable_paths(private_directories) if is_isolated else None

    def start_loading(self, level: PreloadLevel) -> None:
        """Ask the fork server to import the libraries of preload `level`, and return without waiting for it."""
        self._control.sendall(bytes([level]))

    def fork_worker(self, level: PreloadLevel) -> tuple[int, socket.socket]:
        """Return a new worker's process id, and the connection to it. Raise OSError if it does not start."""
        connection, worker_connection = socket.socketpair()
        with worker_connection:
            socket.send_fds(self._control, [bytes([level])], [worker_connection.fileno()])
        pid = int.from_bytes(connection.recv(PID_BYTES, socket.MSG_WAITALL))
        if not pid:
            connection.close()
            raise OSError("the process that runs students' code did not start")
        return pid, connection

    def close(self) -> None:
        """Shut down the control socket, for every process that shares it, and wait for the fork server to exit."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)  # Unlike close(), this reaches the copies in forked processes.
        self._control.close()
        self._process.wait()
