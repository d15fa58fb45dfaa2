"""Runs console scripts in forks of one process that has imported nbgrader, since that import takes seconds.

`CommandServer` starts this file as a script, possibly in another environment, so it imports nothing from the tests.
"""

import gc
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path


class CommandServer:
    """The client. `scripts_directory` is the bin directory of the environment whose commands are run."""

    def __init__(self, scripts_directory):
        self.scripts_directory = scripts_directory
        command = [scripts_directory / "python", "-P", __file__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run_program(self, directory, program, *arguments, expected_status=0):
        """Return the output of `program`, run in `directory` with the environment not activated."""
        search_path = [entry for entry in os.get_exec_path() if entry != str(self.scripts_directory)]
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output_file:
            request = {
                "directory": str(directory),
                "argv": [str(self.scripts_directory / program), *map(str, arguments)],
                "environment": os.environ | {"PATH": os.pathsep.join(search_path)},
                "output_path": output_file.name,
            }
            print(json.dumps(request), file=self._process.stdin, flush=True)
            exit_status = int(self._process.stdout.readline())
            output = output_file.read()
        assert exit_status == expected_status, output
        assert "Traceback" not in output, output
        return output

    def close(self):
        self._process.communicate()


def run_script(*, directory, argv, environment, output_path):
    """Run the script `argv[0]` in this process, with stdout and stderr written to `output_path`, and exit."""
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    with Path(os.devnull).open() as input_file, Path(output_path).open("a") as output_file:
        os.dup2(input_file.fileno(), sys.stdin.fileno())
        os.dup2(output_file.fileno(), sys.stdout.fileno())
        os.dup2(output_file.fileno(), sys.stderr.fileno())
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
    sys.exit()


def serve_requests():
    """For each line of JSON on stdin, call `run_script` in a child process and print its exit status."""
    importlib.import_module("nbgrader.apps.nbgraderapp")
    gc.freeze()  # Otherwise each child's garbage collector would visit all the imported objects.
    for line in sys.stdin:
        if os.fork() == 0:
            run_script(**json.loads(line))
        _, wait_status = os.wait()
        print(os.waitstatus_to_exitcode(wait_status), flush=True)


if __name__ == "__main__":
    serve_requests()
