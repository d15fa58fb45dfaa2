"""Executes a notebook without port conflicts between parallel tests."""

import os
import re
import tempfile
from pathlib import Path

from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config


def execute_notebook(notebook: NotebookNode, timeout: int = 300) -> NotebookNode:
    """Run all cells, and return `notebook` with its outputs. If the kernel dies, its log is added to the error.

    Jupyter picks a kernel's TCP ports some time before the kernel binds them, and another kernel may take one
    meanwhile. Socket files in a private directory cannot conflict. Windows has only TCP.
    """
    with tempfile.TemporaryDirectory() as directory, Path(directory, "log").open("wb") as log:
        transport_options = {"transport": "ipc", "ip": os.path.join(directory, "kernel")} if os.name == "posix" else {}
        client = NotebookClient(notebook, timeout=timeout, config=Config(KernelManager=Config(transport_options)))
        try:
            return client.execute(stderr=log)
        except RuntimeError as error:
            error.add_note(Path(log.name).read_text(errors="replace"))
            raise


def strip_progress(stderr):
    """Return `stderr` without svmlab's progress bars, which appear on a busy machine and are not warnings."""
    return re.sub(r"svmlab\.\w+: .*\d\d:\d\d", "", stderr).strip()
