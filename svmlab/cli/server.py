"""Starts JupyterLab in a directory."""

import os
import secrets
from pathlib import Path
from urllib.parse import quote

import zmq

from svmlab.cli.extras import format_pip_install

SETTINGS_DIRECTORY = Path(__file__).with_name("jupyter")
TOKEN_BYTE_COUNT = 24


def prepare_server_process(root_directory: Path, *settings_directories: Path) -> None:
    """Change this process's working directory to `root_directory`, and extend JUPYTER_CONFIG_PATH, for a server.

    SETTINGS_DIRECTORY and then `settings_directories` are prepended to that variable. Raises ValueError if pyzmq cannot
    encrypt, since the settings in SETTINGS_DIRECTORY would then fail every kernel.
    """
    if not zmq.has("curve"):
        command = format_pip_install("--force-reinstall --only-binary :all: pyzmq")
        raise ValueError(f"This build of pyzmq lacks CURVE, which encrypts kernel traffic. Replace it with: {command}")
    os.chdir(root_directory)  # nbgrader's extensions read their settings from the working directory
    config_path = [str(SETTINGS_DIRECTORY), *map(str, settings_directories)]
    if user_config_path := os.environ.get("JUPYTER_CONFIG_PATH"):
        config_path.append(user_config_path)
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(config_path)


def run_jupyterlab(root_directory: Path, *, start_notebook: str | None, open_browser: bool, port: int | None) -> None:
    """Serve `root_directory` in this process until JupyterLab is stopped, and print the server's URL.

    The URL opens `start_notebook`, a POSIX path relative to `root_directory`, if given. A `port` of None selects
    Jupyter's default. The server listens on loopback only and requires a token, regardless of the user's settings:
    JUPYTER_TOKEN, which is set to a random value if empty. The working directory is changed.
    """
    from jupyterlab.labapp import LabApp

    prepare_server_process(root_directory)
    token = os.environ.get("JUPYTER_TOKEN") or secrets.token_hex(TOKEN_BYTE_COUNT)
    os.environ["JUPYTER_TOKEN"] = token
    start_page = f"lab/tree/{quote(start_notebook)}" if start_notebook else "lab"
    arguments = [
        "--ServerApp.ip=127.0.0.1",
        f"--LabApp.default_url=/{start_page}",
        f"--ServerApp.root_dir={os.getcwd()}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--allow-root",
    ]
    if not open_browser:
        arguments.append("--no-browser")
    if port is not None:
        arguments.append(f"--port={port}")
    server = LabApp.initialize_server(argv=arguments)
    server.identity_provider.token = token
    url = f"{server.connection_url}{start_page}?token={token}"
    message = f"JupyterLab is at {url}\nPress Ctrl-C twice to stop it."
    server.io_loop.add_callback(print, message, flush=True)  # runs once the server is listening
    server.start()
