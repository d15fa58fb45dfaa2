"""The instructor's commands can be imported without the modules that Windows lacks."""

import subprocess
import sys

import pytest

# The libraries are imported first, because they choose their own imports by the real platform.
IMPORT_SCRIPT = """
import importlib, subprocess, sys
import filelock, nbgrader.converters, nbgrader.exchange.default, psutil

sys.modules.update(dict.fromkeys(["fcntl", "grp", "landlock", "pwd", "pyseccomp", "resource", "termios"]))
for name in sys.argv[1:]:
    importlib.import_module(name)
    print(name)
"""
GRADING_MODULES = [
    "svmlab.grading.autograder.batch",
    "svmlab.grading.creation",
    "svmlab.grading.exchange.collection",
    "svmlab.grading.exchange.feedback",
    "svmlab.grading.plugins",
    "svmlab.grading.reports.feedback",
    "svmlab.grading.workflows.assignment",
    "svmlab.grading.workflows.returning",
]


@pytest.mark.slow
def test_grading_modules_import_no_unix_module():
    control_module = "fcntl"
    command = [sys.executable, "-c", IMPORT_SCRIPT, *GRADING_MODULES, control_module]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.stdout.split() == GRADING_MODULES, process.stderr
    assert f"ModuleNotFoundError: import of {control_module}" in process.stderr
