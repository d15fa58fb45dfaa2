"""Real JupyterLab in real Chromium, on loopback. The benchmarks use it too."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import nbformat
from playwright.sync_api import expect, sync_playwright

from tests.classroom import SCRIPTS_DIRECTORY

expect.set_options(timeout=30_000)


def find_chromium():
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launch_browser():
    """Yield a Chromium that resolves no host names, so that no request leaves this machine."""
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Lab:
    """A running JupyterLab server. `base_url` is its URL without a path."""

    def __init__(self, root_directory, url):
        self.root_directory = root_directory
        self.first_url = url
        self.base_url, self.token = re.match(r"(http://[^/]+).*token=(\w+)", url).groups()
        self.workspace_count = 0

    def open_notebook(self, chromium, path, width=1280, height=1000):
        """Return a page with the notebook `path` open in a new JupyterLab workspace, once its kernel is idle."""
        page = chromium.new_page(viewport={"width": width, "height": height})
        self.workspace_count += 1
        page.goto(f"{self.base_url}/lab/workspaces/w{self.workspace_count}/tree/{quote(path)}?token={self.token}")
        expect(page.locator(".jp-Notebook .jp-Cell").first).to_be_visible()
        if page.locator(".jp-Notebook .jp-CodeCell").count():
            wait_until_idle(page)
        return page

    def run_cells(self, chromium, name, *sources, **size):
        """Write the notebook `name` with one code cell for each of `sources`, run it, and return its page."""
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), self.root_directory / name)
        page = self.open_notebook(chromium, name, **size)
        run_all_cells(page)
        return page


@contextmanager
def start_jupyterlab(root_directory, *arguments, command=(SCRIPTS_DIRECTORY / "svmlab", "lab")):
    """Run `svmlab lab` in `root_directory` and yield its Lab. Off-screen cells are rendered, and pop-ups disabled."""
    settings = root_directory.parent / f"{root_directory.name}-settings"
    for name, text in {
        "lab/@jupyterlab/notebook-extension/tracker.jupyterlab-settings": '{"windowingMode": "none"}',
        "lab/@jupyterlab/apputils-extension/notification.jupyterlab-settings": '{"fetchNews": "false"}',
        "jupyter_server_config.json": '{"LabApp": {"expose_app_in_browser": true}}',
    }.items():
        (settings / name).parent.mkdir(parents=True, exist_ok=True)
        (settings / name).write_text(text)
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(settings),
        "JUPYTER_DATA_DIR": str(settings / "data"),  # holds the list of past submissions
        "JUPYTERLAB_SETTINGS_DIR": str(settings / "lab"),
        "JUPYTERLAB_WORKSPACES_DIR": str(settings / "workspaces"),
    }
    command_line = [*command, root_directory, "--no-browser", "--port", str(find_free_port()), *arguments]
    with (settings / "log").open("w") as log:
        server = subprocess.Popen(
            command_line,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
        )
    try:
        url = next(line.split()[-1] for line in server.stdout if line.startswith("JupyterLab is at"))
        yield Lab(root_directory, url)
    finally:
        server.terminate()
        server.communicate(timeout=60)


def execute_command(page, name, **arguments):
    """Run the JupyterLab command `name`, such as "notebook:run-all-cells", and wait for it."""
    page.evaluate("([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)", [name, arguments])


def wait_until_idle(page):
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=90_000)


def run_all_cells(page):
    execute_command(page, "notebook:run-all-cells")
    wait_until_idle(page)


def evaluate_in_kernel(page, expression, before=""):
    """Run the code `before` in the notebook's kernel, and return the JSON-serializable value of `expression`."""
    script = """async ([code, expression]) => {
        const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
        const request = { code, silent: true, user_expressions: { value: expression } };
        return (await kernel.requestExecute(request).done).content;
    }"""
    reply = page.evaluate(script, [before, f"__import__('IPython').display.JSON([{expression}])"])
    assert reply["status"] == "ok", reply
    assert reply["user_expressions"]["value"]["status"] == "ok", reply
    return reply["user_expressions"]["value"]["data"]["application/json"][0]
