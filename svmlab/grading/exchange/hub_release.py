"""Releasing an assignment on the hub, where students also need the bundle with its questions."""

import os
import subprocess
import sys

from nbgrader.exchange import default


class ReleaseAssignment(default.ExchangeReleaseAssignment):
    """Updates the hub's bundle before it copies the assignment to the exchange."""

    def copy_files(self) -> None:
        """Update the hub's bundle, then copy the assignment to the exchange.

        If it is already released and `force` is not set, leave the bundle unchanged and let nbgrader fail.
        """
        is_refused = os.path.isdir(self.dest_path) and not self.force  # nbgrader reports that
        if not is_refused:
            self._update_bundle()
        super().copy_files()

    def _update_bundle(self) -> None:
        """Run `svmlab bundle --hub` with this assignment included. Raise ExchangeError if it fails.

        It runs in a new process, since formgrader's process may have imported older questions.
        """
        command = [sys.executable, "-P", "-m", "svmlab", "bundle", "--hub", f"--include={self.coursedir.assignment_id}"]
        process = subprocess.run(command, cwd=self.coursedir.root, capture_output=True, encoding="utf-8")
        if process.returncode != 0:
            self.fail(process.stderr.strip())
        self.log.info("%s", process.stdout.strip())
