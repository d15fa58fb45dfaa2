"""The servers that workers are forked from, since starting Python costs more than grading a notebook.

There is one for each preload level, forked on demand from the level below. They start with an empty environment,
receive only sockets, and do not change after loading. So no student's result depends on who was graded before.
"""

import gc
import os
import shutil
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

import svmlab
import svmlab.questions.start  # Notebooks import it, and an isolated worker cannot read its file.
from svmlab.grading.sandbox.isolation import exit_with_parent, get_unavailable_reason
from svmlab.grading.sandbox.preloads import PRELOADED_MODULES, PreloadLevel
from svmlab.grading.sandbox.shell import ZMQInteractiveShell
from svmlab.grading.sandbox.worker import serve_requests

# Each level runs a cell, so that what IPython and matplotlib load on first use is loaded. It leaves no name behind.
WARM_UP_CELLS = {
    PreloadLevel.BASE: "pass",
    PreloadLevel.PLOTTING: "__import__('matplotlib.pyplot').pyplot.plot([0, 1]); pass",
    PreloadLevel.SCIENTIFIC: "pass",
}


def run_server(control: socket.socket) -> None:
    """Fork a worker for each socket that arrives on `control`, until the grader closes it.

    Then delete the directory $HOME, which is the server's temporary directory, and exit the process. This never
    returns.
    """
    home_directory = os.environ["HOME"]
    shell = ZMQInteractiveShell.create_instance(home_directory)
    get_unavailable_reason()  # Loads the isolation's libraries.
    _serve_level(PreloadLevel.BASE, shell, control)
    shutil.rmtree(home_directory, ignore_errors=True)
    os._exit(0)  # IPython's exit handlers would look for that directory.


def _serve_level(level: PreloadLevel, shell: ZMQInteractiveShell, control: socket.socket) -> None:
    """Import the modules of preload `level`, and then serve the requests on `control` until it is closed.

    A request is one byte, the requested level, with an optional socket. A request for a higher level is forwarded to
    the next level's server, which is forked on first use. Otherwise a worker is forked to serve the socket. A request
    without a socket only causes its level to be loaded.
    """
    _load_level(level, shell)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel reaps the children.
    next_control: socket.socket | None = None
    while True:
        request, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not request:
            return
        connections = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        if request[0] > level:
            if next_control is None:
                next_control = _start_level(PreloadLevel(level + 1), shell, [control, *connections])
            socket.send_fds(next_control, [request], descriptors)
        elif connections:
            _fork_process(partial(serve_requests, shell, connections[0]), [control, next_control])
        for connection in connections:
            connection.close()


def _start_level(
    level: PreloadLevel, shell: ZMQInteractiveShell, inherited_sockets: list[socket.socket]
) -> socket.socket:
    """Fork the server for preload `level`, and return its control socket. The child closes `inherited_sockets`."""
    control, child_control = socket.socketpair()
    with child_control:
        _fork_process(partial(_serve_level, level, shell, child_control), [control, *inherited_sockets])
    return control


def _load_level(level: PreloadLevel, shell: ZMQInteractiveShell) -> None:
    """Import the installed modules of `level`, run its warm-up cell in `shell`, and call `gc.freeze`."""
    gc.disable()
    for module in PRELOADED_MODULES[level]:
        with suppress(ImportError):
            import_module(module)
    if level is PreloadLevel.SCIENTIFIC:
        _ = svmlab.fit  # Imports the solvers.
    shell.run_student_cell(WARM_UP_CELLS[level], is_in_history=False)
    gc.freeze()  # A collection in a worker then copies none of these pages.
    gc.enable()


def _fork_process(function: Callable[[], None], inherited_sockets: list[socket.socket | None]) -> None:
    """Fork a child that closes `inherited_sockets`, calls `function` and exits. The parent returns without waiting.

    The child's exit status is 0 even if `function` raises. On Linux, it is killed when its parent exits.
    """
    if os.fork() != 0:
        return
    try:
        exit_with_parent()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for inherited_socket in filter(None, inherited_sockets):
            inherited_socket.close()
        function()
    finally:
        os._exit(0)
