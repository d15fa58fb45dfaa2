"""run.py with the real pip and uv, a minimal project, and a package index on loopback."""

import ast
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.classroom import ROOT
from tests.requirements import skip_outside_ci

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason=".ci/wine checks Windows")]

TIMEOUT = 180
MINOR_VERSION = sys.version_info.minor
CURRENT_VERSION = f"3.{MINOR_VERSION}"
CURRENT_PYTHON = Path(sys.base_prefix, "bin", f"python{CURRENT_VERSION}")

PYPROJECT = """
build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
project = { name = "svmlab", dynamic = ["version", "optional-dependencies"] }
"""
BUILD_BACKEND = """
import shutil
def build_editable(wheel_directory, *_, **__):
    return shutil.copy("svmlab-1-py3-none-any.whl", wheel_directory).rpartition("/")[2]
"""
MAIN_MODULE = """
import json, solver, sys
print(json.dumps({"python": "%d.%d" % sys.version_info[:2], "solver": solver.VERSION, "arguments": sys.argv[1:]}))
"""


def write_wheel(directory, name, files, *, version=1, metadata="", tag="py3-none-any"):
    dist_info = f"{name}-{version}.dist-info"
    files = files | {
        f"{dist_info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{dist_info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{dist_info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{dist_info}/RECORD"])
    directory.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(directory / f"{name}-{version}-{tag}.whl", "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16  # an executable regular file
            archive.writestr(entry, text)


class IndexHandler(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.requested_paths.append(self.path)
        self.server.on_request(self.path)
        return super().send_head()

    def log_message(self, *_):
        pass


@pytest.fixture
def index(tmp_path):
    """A package index. Like cvxopt, its package `solver` has wheels for only some Pythons: here, the current one."""
    directory = tmp_path / "index"
    write_wheel(directory / "uv", "uv", {"uv-1.data/scripts/uv": f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"\n'})
    write_wheel(directory / "pip", "pip", {})
    for version in (1, 2):
        # The sizes differ, or Python would reuse the bytecode of a version that was installed in the same second.
        files = {"solver.py": f"VERSION = {version}".ljust(20 + version)}
        write_wheel(directory / "solver", "solver", files, version=version, tag=f"cp3{MINOR_VERSION}-none-any")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(IndexHandler, directory=directory)) as server:
        server.directory = directory
        server.requested_paths = []
        server.on_request = lambda path: None
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


class Clone:
    """A minimal project in a directory with a Persian name, for a user whose pip.conf names `index`."""

    def __init__(self, home_directory, index):
        self.directory = home_directory / "درس من"
        metadata = "Provides-Extra: lab\nRequires-Dist: solver; extra == 'lab'\n"
        write_wheel(self.directory, "svmlab", {"_svmlab.pth": str(self.directory)}, metadata=metadata)
        shutil.copy(ROOT / "run.py", self.directory)
        self.write_file("pyproject.toml", PYPROJECT)
        self.write_file("backend.py", BUILD_BACKEND)
        self.write_file("svmlab.py", MAIN_MODULE)
        self.write_file("constraints.txt", "solver==1\nuv==1\n")
        self.write_file(".python-version", CURRENT_VERSION)

        index_url = f"http://127.0.0.1:{index.server_port}"
        pip_config = home_directory / "pip.conf"
        pip_config.write_text(
            f"[global]\nindex-url = {index_url}/overridden\n"
            f"[install]\nindex-url = {index_url}\nuser = true\nextra-index-url =\nfind-links = missing-directory\n"
        )
        self.environment = {
            "HOME": str(home_directory),
            "PATH": f"{CURRENT_PYTHON.parent}{os.pathsep}{os.defpath}",
            "PIP_CONFIG_FILE": str(pip_config),
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def write_file(self, name, text):
        (self.directory / name).write_text(text, encoding="utf-8")

    def start_process(self, *arguments, python=CURRENT_PYTHON):
        return subprocess.Popen(
            [python, self.directory / "run.py", *arguments],
            env=self.environment,
            cwd=self.directory.parent,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run_script(self, *arguments, python=CURRENT_PYTHON, expected_status=0):
        """Run run.py, and return its output."""
        process = self.start_process(*arguments, python=python)
        output, _ = process.communicate(timeout=TIMEOUT)
        assert process.returncode == expected_status, output
        assert "Traceback" not in output
        return output

    def get_report(self, *arguments, python=CURRENT_PYTHON):
        """Run run.py, and return what MAIN_MODULE prints."""
        return json.loads(self.run_script(*arguments, python=python).splitlines()[-1])


@pytest.fixture
def clone(tmp_path, index):
    return Clone(tmp_path, index)


def find_python(request):
    """Return the path and minor version of an installed interpreter that satisfies `request`, such as ">=3.15"."""
    command = [find_uv_bin(), "python", "find", "--system", "--no-project", request]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        skip_outside_ci(f"no installed Python is {request}")
    path = Path(result.stdout.strip())
    minor_version = json.loads(subprocess.check_output([path, "-c", "import sys; print(sys.version_info.minor)"]))
    return path, minor_version


OLDER = f">=3.8,<{CURRENT_VERSION}"
NEWER = f">=3.{MINOR_VERSION + 1}"


def test_script_has_only_python_3_8_syntax():
    ast.parse((ROOT / "run.py").read_bytes(), feature_version=(3, 8))


def test_interrupted_installation_resumes_and_later_starts_need_no_index(clone, index):
    request_received = threading.Event()
    response_allowed = threading.Event()

    def block_solver_request(path):
        if "solver" in path:
            request_received.set()
            response_allowed.wait(TIMEOUT)

    index.on_request = block_solver_request
    process = clone.start_process()
    assert request_received.wait(TIMEOUT)
    os.killpg(process.pid, signal.SIGINT)
    output, _ = process.communicate(timeout=TIMEOUT)
    response_allowed.set()
    assert process.returncode == 1
    assert "Traceback" not in output

    index.requested_paths.clear()
    assert clone.get_report("--lang", "fa")["arguments"] == ["lab", "--lang", "fa"]
    assert index.requested_paths
    assert not any("/uv" in path for path in index.requested_paths)

    index.requested_paths.clear()
    assert len(clone.run_script().splitlines()) == 1
    assert not index.requested_paths


def test_pinned_version_is_installed_and_a_changed_pin_updates_the_venv_in_place(clone):
    assert clone.get_report()["solver"] == 1
    clone.write_file(".venv/user-file", "")
    clone.write_file("constraints.txt", "solver==2\nuv==1\n")
    assert clone.get_report()["solver"] == 2
    assert (clone.directory / ".venv/user-file").exists()


def test_install_only_starts_nothing(clone, index):
    assert '"arguments"' not in clone.run_script("--install-only")
    index.requested_paths.clear()
    assert clone.get_report()["solver"] == 1
    assert not index.requested_paths


@pytest.mark.parametrize("python_request", [OLDER, NEWER], ids=["older", "newer"])
def test_another_python_installs_with_the_preferred_version(clone, python_request):
    python, _ = find_python(python_request)
    assert clone.get_report(python=python)["python"] == CURRENT_VERSION


def test_activated_venv_of_an_older_python_is_recreated(clone):
    python, _ = find_python(OLDER)
    subprocess.run([python, "-m", "venv", "--without-pip", clone.directory / ".venv"], check=True)
    clone.write_file(".venv/svmlab-place.txt", str(clone.directory))
    assert clone.get_report(python=clone.directory / ".venv/bin/python")["python"] == CURRENT_VERSION


def test_preferred_version_without_wheels_falls_back_to_the_newest_with_wheels(clone):
    python, minor_version = find_python(NEWER)
    clone.write_file(".python-version", f"3.{minor_version}")
    assert clone.get_report(python=python)["python"] == CURRENT_VERSION


def test_unavailable_preferred_version_falls_back_to_an_installed_one(clone):
    clone.write_file(".python-version", f"3.{MINOR_VERSION + 3}")
    assert clone.get_report()["python"] == CURRENT_VERSION


def test_missing_wheel_gives_short_advice_builds_nothing_and_preserves_the_venv(clone, index):
    clone.run_script("--install-only")
    write_wheel(index.directory / "solver", "solver", {}, version=3, tag="cp39-cp39-win32")
    (index.directory / "solver/solver-3.tar.gz").write_text("a source distribution")
    clone.write_file("constraints.txt", "solver==3\nuv==1\n")

    output = clone.run_script(expected_status=1)
    assert "solver==3" in output
    assert "conda env create" in output
    assert len(output.splitlines()) <= 12
    assert not any(path.endswith(".tar.gz") for path in index.requested_paths)
    subprocess.run([clone.directory / ".venv/bin/python", "-c", "import solver"], check=True)
