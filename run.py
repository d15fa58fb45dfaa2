"""Install svmlab in .venv, and start it. Python 3.8 or later runs this file.

python run.py [ARGS]          open the course in JupyterLab; ARGS go to `svmlab lab`
python run.py --bundle FILE   open the course that an instructor handed out, now and at later starts
python run.py test [ARGS]     run the tests; ARGS go to pytest
python run.py --install-only  install, and start nothing

pip installs uv. uv finds or downloads the Python of .python-version, and installs the versions of constraints.txt
from wheels alone.
"""

from __future__ import annotations

import ast
import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import venv
from importlib.util import find_spec
from pathlib import Path

IS_WINDOWS = os.name == "nt"
ROOT = Path(__file__).resolve().parent
CONSTRAINTS_FILE = "constraints.txt"
PYTHON_VERSION_FILE = ".python-version"
OLDEST_MINOR_VERSION = 12  # requires-python in pyproject.toml
UV_DIRECTORY = ROOT / ".uv"
VENV_DIRECTORY = ROOT / ".venv"
LOCATION_FILE = VENV_DIRECTORY / "svmlab-place.txt"  # holds ROOT: a virtual environment cannot be moved
STAMP_FILE = VENV_DIRECTORY / "svmlab-installed.txt"  # absent until an installation is complete

# pip's settings for a mirror, and the equivalent environment variables of uv.
UV_VARIABLES = {
    "index-url": ["UV_DEFAULT_INDEX"],
    "extra-index-url": ["UV_INDEX"],
    "trusted-host": ["UV_INSECURE_HOST"],
    "cert": ["SSL_CERT_FILE"],
    "client-cert": ["SSL_CLIENT_CERT"],
    "proxy": ["HTTP_PROXY", "HTTPS_PROXY"],
}

NO_PYTHON_MESSAGE = """No usable Python was found for {system} ({machine}). Nothing was compiled.
{reasons}
Either of these works:
  - Install Python {preferred_version} from python.org, and run the same command again. On macOS 13 or 14, install \
3.12. On Windows, use the x64 installer, also on ARM.
  - With conda or micromamba:  conda env create -f environment.yml,  conda activate svmlab,  svmlab lab"""


class UnusablePythonError(Exception):
    """A version of Python is unavailable, or a required package has no wheel for it."""


class Installer:
    """Runs uv with the user's pip settings, to install svmlab with the given `extra`."""

    def __init__(self, extra: str) -> None:
        """Read pip's settings, install uv if it is missing, and prepare the arguments to install svmlab[`extra`]."""
        pip_command = get_pip_command()
        pip_settings = read_pip_settings(pip_command)
        self.executable = install_uv(pip_command)
        self.environment = build_uv_environment(pip_settings)
        self.install_arguments = ["pip", "--editable", f".[{extra}]"]  # pip is for %pip in notebooks
        self.install_arguments += ["--constraints", CONSTRAINTS_FILE, "--build-constraints", CONSTRAINTS_FILE]
        self.install_arguments += ["--only-binary", ":all:", "--no-binary", "svmlab"]  # svmlab is pure Python
        if pip_settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            self.install_arguments.append("--no-index")

    def run_uv(self, arguments: list[str], capture: bool = False) -> None:
        """Run uv with `arguments` in the repository root. Raise CalledProcessError if it fails.

        With `capture`, its output is stored in that exception and not printed.
        """
        subprocess.run(
            [self.executable, *arguments],
            cwd=ROOT,
            env=self.environment,
            capture_output=capture,
            encoding="utf-8",
            errors="replace",
            check=True,
        )

    def create_venv(self, directory: Path, python_request: str) -> None:
        """Replace `directory` with an empty environment. uv downloads the interpreter if it finds none."""
        arguments = ["venv", "--no-project", "--clear", "--python", python_request, str(directory)]
        self.run_uv(arguments, capture=True)

    def install_packages(self, directory: Path, options: list[str], capture: bool = False) -> None:
        """Install pip and an editable svmlab with its extra into the virtual environment `directory`.

        `options` are further arguments of `uv pip install`. `capture` and errors are as in `run_uv`.
        """
        python = str(get_python_path(directory))
        self.run_uv(["pip", "install", "--python", python, *self.install_arguments, *options], capture)

    def check_python(self, version: str) -> None:
        """Raise UnusablePythonError if Python `version` is unavailable, or uv cannot resolve the packages for it.

        The check is a dry-run installation in a temporary environment, so .venv is not modified, but uv may download
        the interpreter. Any other failure of the dry run raises CalledProcessError.
        """
        with tempfile.TemporaryDirectory() as temporary_directory:
            trial_directory = Path(temporary_directory, "venv")
            try:
                self.create_venv(trial_directory, get_python_request(version))
            except subprocess.CalledProcessError as error:
                raise UnusablePythonError("not found, and uv could not download it.") from error
            try:
                self.install_packages(trial_directory, ["--dry-run"], capture=True)
            except subprocess.CalledProcessError as error:
                if "No solution found" not in error.stderr:
                    raise
                cause = error.stderr[error.stderr.find("Because") :].split("\n\n")[0]
                raise UnusablePythonError(textwrap.shorten(cause, width=200)) from error

    def select_python(self) -> str:
        """Return the newest Python version, such as "3.14", for which uv can install svmlab from wheels.

        Versions are tried from that of .python-version down to `OLDEST_MINOR_VERSION`. Each attempt prints a line and
        may download an interpreter. Exit with advice if no version is usable.
        """
        preferred_version = read_text(ROOT / PYTHON_VERSION_FILE).strip()
        newest_minor_version = int(preferred_version.split(".")[1])
        reasons = []
        for minor_version in range(newest_minor_version, OLDEST_MINOR_VERSION - 1, -1):
            version = f"3.{minor_version}"
            print(f"Looking for Python {version}, which may need a download ...", flush=True)
            try:
                self.check_python(version)
            except UnusablePythonError as error:
                reasons.append(f"  Python {version}: {error}")
            else:
                return version
        message = NO_PYTHON_MESSAGE.format(
            system=platform.system(),
            machine=platform.machine(),
            reasons="\n".join(reasons),
            preferred_version=preferred_version,
        )
        sys.exit(message)


def update_venv(extra: str) -> None:
    """Create or update .venv with `extra` ("lab" or "test"), unless it is current. A "test" installation serves both.

    Recreate it if the repository has moved or another Python version is selected. Exit if no Python is usable, and
    raise CalledProcessError if pip or uv fails. After an interruption, uv's cache keeps the downloads.
    """
    digest = hash_requirements()
    is_reusable = read_text(LOCATION_FILE) == str(ROOT) and get_python_path(VENV_DIRECTORY).exists()
    if is_reusable and read_text(STAMP_FILE) in (f"{digest} {extra}", f"{digest} test"):
        return

    print("Installing the course's packages in .venv ...", flush=True)
    installer = Installer(extra)
    version = installer.select_python()
    if not is_reusable or read_venv_version() != version:
        if IS_WINDOWS and Path(sys.prefix).resolve() == VENV_DIRECTORY:  # Windows cannot delete a running program
            sys.exit(f".venv must be recreated with Python {version}. Run `deactivate`, then the same command again.")
        installer.create_venv(VENV_DIRECTORY, get_python_request(version))
        LOCATION_FILE.write_text(str(ROOT), encoding="utf-8")

    options = []
    if extra == "test":
        options.append("--compile-bytecode")  # a student's first lesson opens sooner without it
    if not STAMP_FILE.exists():
        options.append("--reinstall")  # an interruption may have left a package incomplete
    STAMP_FILE.unlink(missing_ok=True)
    installer.install_packages(VENV_DIRECTORY, options)
    STAMP_FILE.write_text(f"{digest} {extra}", encoding="utf-8")


def hash_requirements() -> str:
    """Return a digest of the files that determine the contents of .venv."""
    digest = hashlib.sha256()
    for name in ("pyproject.toml", CONSTRAINTS_FILE, PYTHON_VERSION_FILE):
        digest.update((ROOT / name).read_bytes())
    return digest.hexdigest()


def read_venv_version() -> str | None:
    """Return the Python version in .venv/pyvenv.cfg, such as "3.14", or None if the file or the key is missing.

    venv names the key `version`, and uv `version_info`.
    """
    match = re.search(r"^version(?:_info)? = (\d+\.\d+)", read_text(VENV_DIRECTORY / "pyvenv.cfg"), re.MULTILINE)
    return match[1] if match else None


def get_python_request(version: str) -> str:
    """Return the value of uv's --python option: `version`, except that 3.12 on Windows requires 3.12.4 or later."""
    if IS_WINDOWS and version == "3.12":
        return ">=3.12.4,<3.13"  # earlier releases decode .pth files in the code page, and so misread a Persian path
    return version


def get_python_path(venv_directory: Path) -> Path:
    return venv_directory / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")


def get_pip_command() -> list[str]:
    """Return the argument list that runs pip with the current interpreter.

    If that interpreter has no pip, recreate the virtual environment .uv/pip, and return the arguments to run its pip.
    """
    python = Path(sys.executable)
    if not find_spec("pip"):
        venv.create(UV_DIRECTORY / "pip", clear=True, with_pip=True, symlinks=not IS_WINDOWS)
        python = get_python_path(UV_DIRECTORY / "pip")
    return [str(python), "-m", "pip", "--disable-pip-version-check"]


def install_uv(pip_command: list[str]) -> str:
    """Install the version of uv that constraints.txt pins below .uv/, unless it is there, and return its path.

    The path is that of the executable. Raise CalledProcessError if pip, which `pip_command` runs, fails.
    """
    uv_version = re.findall(r"^uv==(\S+)", read_text(ROOT / CONSTRAINTS_FILE), re.MULTILINE)[0]
    target_directory = UV_DIRECTORY / f"{uv_version}-{sysconfig.get_platform()}"
    if not target_directory.exists():
        partial_directory = UV_DIRECTORY / "partial"
        shutil.rmtree(partial_directory, ignore_errors=True)
        options = ["-qq", "--no-user", "--only-binary", ":all:", "--target", str(partial_directory)]
        environment = {**os.environ, "PIP_REQUIRE_VIRTUALENV": "0"}
        subprocess.run([*pip_command, "install", *options, f"uv=={uv_version}"], env=environment, check=True)
        partial_directory.rename(target_directory)
    return str(next(target_directory.glob("*/uv.exe" if IS_WINDOWS else "bin/uv")))


def read_pip_settings(pip_command: list[str]) -> dict[str, str]:
    """Return the settings of `pip install` by option name, such as "index-url", as `pip config list` reports them.

    Environment variables override the [install] section of pip's configuration files, which overrides [global].
    """
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    listing = subprocess.check_output([*pip_command, "config", "list"], env=environment, encoding="utf-8")
    settings = {}
    for section in ("global", "install", ":env:"):  # each overrides the previous one
        for name, value in re.findall(rf"^{section}\.([^=\n]+)=(.*)$", listing, re.MULTILINE):
            settings[name] = ast.literal_eval(value)
    return settings


def build_uv_environment(pip_settings: dict[str, str]) -> dict[str, str]:
    """Return a copy of this process's environment, with `pip_settings` translated into uv's variables.

    The running interpreter's directory is first on its PATH. URLs are passed as variables and not as arguments, since
    they may contain a password.
    """
    environment = dict(os.environ)
    for name, value in pip_settings.items():
        for variable in UV_VARIABLES.get(name, []):
            environment[variable] = " ".join(value.split())

    # Match pip: trust the system's certificates, compare all indexes, and ignore a missing find-links directory.
    environment["UV_SYSTEM_CERTS"] = "1"
    environment["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    links = [os.path.expanduser(link) for link in pip_settings.get("find-links", "").split()]
    valid_links = [link for link in links if "://" in link or os.path.exists(link)]
    if valid_links:
        environment["UV_FIND_LINKS"] = ",".join(valid_links)

    # uv searches the PATH for interpreters, and the running one may not be on it.
    interpreter_directory = sys.base_prefix if IS_WINDOWS else os.path.join(sys.base_prefix, "bin")
    environment["PATH"] = prepend_to_path(interpreter_directory)
    return environment


def prepend_to_path(directory: str) -> str:
    """Return the value of PATH with `directory` first. The environment is not modified."""
    return os.pathsep.join([directory, *os.get_exec_path()])


def read_text(path: Path) -> str:
    """Return the contents of `path`, or "" if it does not exist."""
    return path.read_text(encoding="utf-8") if path.exists() else ""


def run_module(arguments: list[str]) -> int:
    """Run `python -m ARGUMENTS` with the interpreter of .venv, whose directory is first put on this process's PATH.

    On POSIX the command replaces this process, so the function does not return. On Windows, ignore Ctrl-C, wait for the
    command and return its exit status.
    """
    python = get_python_path(VENV_DIRECTORY)
    os.environ["PATH"] = prepend_to_path(str(python.parent))
    command = [str(python), "-m", *arguments]
    if not IS_WINDOWS:
        os.execv(python, command)  # so that Ctrl-C goes directly to JupyterLab
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows sends Ctrl-C to both processes; JupyterLab handles it
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    """Update .venv, then run pytest if the first argument is "test", and otherwise `svmlab lab` with `arguments`.

    With only --install-only, start nothing and return 0. Otherwise the program replaces this process on POSIX, and its
    exit status is returned on Windows. Exit with a message if the installation fails or is interrupted.
    """
    is_test_run = arguments[:1] == ["test"]
    try:
        update_venv("test" if is_test_run else "lab")
    except subprocess.CalledProcessError as error:
        print(error.stderr or "", end="", file=sys.stderr)
        sys.exit("The installation failed; the cause is above. Correct it, then run the same command again.")
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. Run the same command again to finish the installation.")

    if arguments == ["--install-only"]:
        return 0
    if is_test_run:
        os.chdir(ROOT)
        return run_module(["pytest", *arguments[1:]])
    return run_module(["svmlab", "lab", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
