"""Times the first `python run.py`, with empty caches, until a lesson is on screen: HEAD against a baseline commit."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.classroom import ROOT
from tests.jupyterlab import find_free_port, launch_browser

BASELINE_COMMIT = "0d9cd55"
CACHE_VARIABLES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "MPLCONFIGDIR")


def time_first_start(commit: str) -> float:
    """Return the seconds from starting run.py in a new clone of `commit` until Chromium shows the first lesson.

    The time includes installing all packages with empty caches. The server is then terminated and the clone deleted.
    """
    with tempfile.TemporaryDirectory() as directory, launch_browser() as chromium:
        clone = Path(directory, "clone")
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=clone, check=True)
        caches = {name: f"{directory}/{name}" for name in CACHE_VARIABLES}
        python = Path(sys.base_prefix, "bin/python3")
        command = [python, "run.py", f"{directory}/work", "--no-browser", "--port", str(find_free_port())]
        page = chromium.new_page()
        start_time = time.perf_counter()
        with subprocess.Popen(
            command, cwd=clone, env=os.environ | caches, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdout
            try:
                url_line = next(line for line in server.stdout if line.startswith("JupyterLab is at"))
                page.goto(url_line.split()[-1])
                expect(page.get_by_role("heading", name="0. Start here")).to_be_visible()
                return time.perf_counter() - start_time
            finally:
                server.terminate()


def main() -> None:
    """Print the time from a first `python run.py` to a displayed lesson, at HEAD and at `BASELINE_COMMIT`."""
    seconds = time_first_start("HEAD")
    baseline_seconds = time_first_start(BASELINE_COMMIT)
    speedup = baseline_seconds / seconds
    print(
        f"First lesson on screen: {seconds:.1f} s, "
        f"against {baseline_seconds:.1f} s at {BASELINE_COMMIT}: {speedup:.1f}×"
    )
