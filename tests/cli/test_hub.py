"""The shipped JupyterHub settings on a real hub. The test creates five Unix accounts, so it runs only in CI."""

import json
import os
import secrets
import shutil
import stat
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
import requests
from playwright.sync_api import expect
from traitlets.config import Config
from websocket import create_connection

from svmlab.grading.hub import configure_hub
from svmlab.material.bundle import read_bundle
from tests.classroom import ROOT, NotebookBuilder, read_grades
from tests.jupyterlab import find_free_port
from tests.requirements import skip_outside_ci

ENVIRONMENT = os.environ.get("SVMLAB_HUB_ENVIRONMENT")  # a world-readable Python environment; see .ci/run
STUDENT_SETTINGS = "c.ExchangeSubmit.strict = False  # mine\n"
TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.25


class Accounts(NamedTuple):
    """Unix user names. The defaults are those in docs/jupyterhub_config.py."""

    course_owner: str = "svm"
    teacher: str = "teacher"
    assistant: str = "assistant"
    ana: str = "ana"
    ben: str = "S123"


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(POLL_SECONDS)


@dataclass
class Hub:
    """A hub at `address` (host:port). `directory` holds the exchange and the home directories of `accounts`."""

    address: str
    password: str
    directory: Path
    accounts: Accounts

    def is_ready(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{self.address}/hub/login", proxies={"http": ""}).ok
        return False

    def log_in(self, user):
        """Log in with the Unix password, wait for the server of `user`, and return the HTTP session."""
        session = requests.Session()
        session.trust_env = False
        login_url = f"http://{self.address}/hub/login"
        session.get(login_url)
        form = {"username": user, "password": self.password, "_xsrf": session.cookies["_xsrf"]}
        session.post(login_url, data=form).raise_for_status()
        lab_url = f"http://{self.address}/user/{user}/lab"
        wait_until(lambda: session.get(lab_url).url.partition("?")[0] == lab_url, f"the server of {user}")
        session.headers["X-XSRFToken"] = session.cookies.get("_xsrf", path=f"/user/{user}/")
        return session

    def start_kernel(self, session, user):
        """Start a kernel on the server of `user`, and return its id. It ends with the server."""
        return session.post(f"http://{self.address}/user/{user}/api/kernels").json()["id"]

    def run_shell_command(self, command, *, session, user, kernel_id):
        """Run `command` from a kernel on the server of `user`, and return its exit status and output."""
        server_request = requests.Request("GET", f"http://{self.address}/user/{user}/").prepare()
        cookies = requests.cookies.get_cookie_header(session.cookies, server_request)
        url = f"ws://{self.address}/user/{user}/api/kernels/{kernel_id}/channels"
        socket = create_connection(url, cookie=cookies, timeout=TIMEOUT_SECONDS, http_no_proxy=["127.0.0.1"])
        code = f"import json, subprocess; print(json.dumps(subprocess.getstatusoutput({command!r})))"
        message_id = secrets.token_hex(8)
        header = {"msg_id": message_id, "msg_type": "execute_request", "session": "s", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "content": {"code": code, "silent": False}}
        socket.send(json.dumps(request | {"channel": "shell"}))
        while True:
            reply = json.loads(socket.recv())
            if reply["msg_type"] == "stream" and reply["parent_header"].get("msg_id") == message_id:
                socket.close()
                return json.loads(reply["content"]["text"])


@contextmanager
def create_accounts(directory, password):
    """Yield Accounts with a random suffix and world-readable homes in `directory`, and delete them on exit."""
    suffix = secrets.token_hex(3)
    accounts = Accounts(*(f"{name}{suffix}" for name in Accounts()))
    try:
        for user in accounts:
            command = ["useradd", "--no-log-init", "-m", "-K", "HOME_MODE=0755", "-d", directory / user, user]
            subprocess.run(command, check=True)
        passwords = "".join(f"{user}:{password}\n" for user in accounts if user != accounts.course_owner)
        subprocess.run(["chpasswd"], input=passwords, text=True, check=True)
        yield accounts
    finally:
        for user in accounts:
            subprocess.run(["userdel", "-f", user], check=False)


def render_hub_config(directory, accounts, port):
    """Return the manual's jupyterhub_config.py, with this test's paths, user names and ports."""
    config = (ROOT / "docs/jupyterhub_config.py").read_text()
    config = config.replace("/srv/", f"{directory}/")
    config = config.replace("/home/svm", str(directory / accounts.course_owner))
    for documented_user, user in zip(Accounts(), accounts, strict=True):
        config = config.replace(f'"{documented_user}"', f'"{user}"')
    config = config.replace(":8000", f":{port}")
    config += f"c.JupyterHub.hub_port = {find_free_port()}\n"
    config += f"c.ConfigurableHTTPProxy.api_url = 'http://127.0.0.1:{find_free_port()}'\n"
    config += f"c.Spawner.http_timeout = {TIMEOUT_SECONDS}\n"
    return config


@pytest.fixture
def hub():
    """A running hub, set up by the manual's steps."""
    if not ENVIRONMENT:
        skip_outside_ci("the hub needs root and SVMLAB_HUB_ENVIRONMENT")
    scripts_directory = Path(ENVIRONMENT, "bin")
    environment = {"PATH": f"{scripts_directory}:{os.defpath}", "LANG": "C.UTF-8"}
    password = secrets.token_hex(12)
    port = find_free_port()
    with (
        tempfile.TemporaryDirectory(prefix="svmlab-hub-") as directory_name,
        create_accounts(Path(directory_name), password) as accounts,
    ):
        directory = Path(directory_name)
        directory.chmod(0o755)
        owner = accounts.course_owner
        exchange = directory / "exchange"
        subprocess.run(["install", "-d", "-o", owner, "-m", "777", exchange], check=True)
        command = [scripts_directory / "svmlab", "course", directory / owner / "course", "--exchange", exchange]
        owner_environment = environment | {"HOME": str(directory / owner)}
        subprocess.run(command, user=owner, cwd=directory, env=owner_environment, check=True)
        command = [scripts_directory / "svmlab", "bundle", "--hub"]
        subprocess.run(command, user=owner, cwd=directory / owner / "course", env=owner_environment, check=True)
        (directory / "hub").mkdir(0o700)
        (directory / "hub/jupyterhub_config.py").write_text(render_hub_config(directory, accounts, port))
        process = subprocess.Popen([scripts_directory / "jupyterhub"], cwd=directory / "hub", env=environment)
        try:
            hub = Hub(address=f"127.0.0.1:{port}", password=password, directory=directory, accounts=accounts)
            wait_until(hub.is_ready, "the hub")
            yield hub
        finally:
            process.terminate()
            process.wait(60)


def test_course_account_is_required_only_for_several_instructors():
    config = Config()
    configure_hub(config, "teacher", {"ana"}, "/home/teacher/course", "/srv/exchange")
    assert config.Authenticator.allowed_users == {"teacher", "ana"}
    assert not config.CourseSpawner.course_account
    with pytest.raises(ValueError, match="course_account"):
        configure_hub(Config(), {"teacher", "assistant"}, {"ana"}, "/home/teacher/course", "/srv/exchange")


def test_assignment_cycle_and_file_permissions_on_a_hub(hub, chromium):
    directory = hub.directory
    course_owner, teacher, assistant, ana, ben = hub.accounts
    settings_path = directory / ben / "svmlab-work/nbgrader_config.py"
    subprocess.run(["install", "-d", "-o", ben, "-m", "700", settings_path.parent], check=True)
    settings_path.write_text(STUDENT_SETTINGS)
    shutil.chown(settings_path, ben)
    users = [teacher, assistant, ana, ben]
    with ThreadPoolExecutor() as executor:  # the four servers start in parallel
        sessions = dict(zip(users, executor.map(hub.log_in, users), strict=True))
    assert settings_path.read_text() == STUDENT_SETTINGS
    assert stat.S_IMODE((directory / ben).stat().st_mode) == 0o755
    kernel_ids = {user: hub.start_kernel(sessions[user], user) for user in users}

    def run_as(user, command):
        status, output = hub.run_shell_command(command, session=sessions[user], user=user, kernel_id=kernel_ids[user])
        assert status == 0, output
        return output

    name = "soft_margin_en"
    course_directory = directory / course_owner / "course"
    bundle_path = course_directory / "for_students/hub.zip"
    assert (directory / ana / "svmlab-work/.svmlab-course.zip").read_bytes() == bundle_path.read_bytes()
    run_as(teacher, f"nbgrader release_assignment {name}")
    assert f"exercises/{name}/questions.ipynb" in read_bundle(bundle_path).files
    output = run_as(ana, f"nbgrader fetch_assignment {name} 2>/dev/null && ls lessons && id -un")
    assert output.split() == ["en", "fa", ana]
    notebook_path = directory / ana / "svmlab-work/exercises" / name / "questions.ipynb"
    notebook_path.write_text(NotebookBuilder(ana).to_json(), encoding="utf-8")
    run_as(ana, f"nbgrader submit {name}")
    run_as(ben, f"nbgrader fetch_assignment {name} && nbgrader submit {name} && nbgrader submit {name} --student {ana}")
    run_as(assistant, f"nbgrader collect {name} && svmlab grade {name} && nbgrader release_feedback {name}")
    scores = {student_id: row["score"] for student_id, row in read_grades(course_directory).items()}
    assert scores == {ana: "100", ben: "0"}
    output = run_as(ana, f"nbgrader fetch_feedback {name} && grep -o 'Score: [^<]*' exercises/*/feedback/*/*.html")
    assert "Score: 100 of 100" in output

    private_paths = [
        notebook_path,
        directory / ana / ".local/share/jupyter/nbgrader_cache/svmlab",
        directory / ana / ".ipython",
        course_directory / "solutions" / name,
        course_directory / "gradebook.db",
        bundle_path,
        directory / "exchange/svmlab/inbound",
        directory / "exchange/svmlab/feedback",
    ]
    assert all(path.exists() for path in private_paths)
    read_commands = "; ".join(f"{'ls' if path.is_dir() else 'cat'} {path}" for path in private_paths)
    assert run_as(ben, f"{read_commands}; true").count("Permission denied") == len(private_paths)
    # The kernel's traffic is encrypted, so other users cannot read it.
    assert "curve_publickey" in run_as(ana, "cat $(jupyter --runtime-dir)/kernel-*.json")
    assert sessions[ben].get(f"http://{hub.address}/user/{ana}/api/contents").status_code == 403

    page = chromium.new_page()
    page.goto(f"http://{hub.address}/hub/login")
    page.get_by_label("Username").fill(teacher)
    page.get_by_label("Password").fill(hub.password)
    page.keyboard.press("Enter")
    page.get_by_role("menuitem", name="Nbgrader").click(timeout=120_000)
    page.get_by_role("menuitem", name="Formgrader").click()
    formgrader = page.frame_locator("iframe")
    formgrader.get_by_role("link", name="Manage Students").click()
    expect(formgrader.locator("tr", has_text=ana)).to_contain_text("100")
    page.close()
    assert "'none'" in sessions[ana].get(f"http://{hub.address}/user/{ana}/lab").headers["Content-Security-Policy"]
