"""What an isolated worker is refused. Each attempt first succeeds without isolation."""

import ctypes
import errno
import os
import platform
import shutil
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

import svmlab
from svmlab.grading.autograder.grader import Grader
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.sandbox import visibility
from svmlab.grading.sandbox.execution import run_requests
from svmlab.grading.sandbox.preloads import PreloadLevel, choose_preload_level
from svmlab.grading.sandbox.protocol import RunCell
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import WorkerSetup
from svmlab.questions.registry import CONTENT_DIRECTORY, get_registry
from svmlab.utils.course_files import PACKAGE_DIRECTORY
from tests.classroom import ROOT, NotebookBuilder, write_submission

pytestmark = pytest.mark.confined

LANDLOCK_ERROR = f"PermissionError: [Errno {errno.EACCES}]"
SECCOMP_ERROR = f"PermissionError: [Errno {errno.EPERM}]"
ATTEMPTS = {
    "reads_solutions": ("open(f'{COURSE}/solutions/soft_margin_en/questions.ipynb')", LANDLOCK_ERROR),
    "reads_public_solutions": ("open(f'{ROOT}/solutions/soft_margin_en/questions.ipynb')", LANDLOCK_ERROR),
    "imports_key": ("import svmlab.questions.registry", LANDLOCK_ERROR),
    "reads_secret": ("open(f'{COURSE}/course_secret.txt')", LANDLOCK_ERROR),
    "lists_class": ("os.listdir(f'{COURSE}/submitted')", LANDLOCK_ERROR),
    "reads_classmate": ("open(f'{COURSE}/submitted/ana/soft_margin_en/questions.ipynb')", LANDLOCK_ERROR),
    "lists_exchange": ("os.listdir(f'{COURSE}/exchange')", LANDLOCK_ERROR),
    "lists_other_scratch_directories": ("os.listdir('..')", LANDLOCK_ERROR),
    "reads_home": ("open(f'{HOME}/diary.txt')", LANDLOCK_ERROR),
    "reads_graders_environment": ("open(f'/proc/{GRADER}/environ').read()", LANDLOCK_ERROR),
    "writes_gradebook": ("open(f'{COURSE}/gradebook.db', 'r+b')", LANDLOCK_ERROR),
    "writes_home": ("open(f'{HOME}/new.txt', 'w')", LANDLOCK_ERROR),
    "truncates": ("os.truncate(f'{HOME}/diary.txt', 7)", SECCOMP_ERROR),
    "chmods": ("os.chmod(f'{HOME}/diary.txt', 0o644)", SECCOMP_ERROR),
    "touches": ("os.utime(f'{HOME}/diary.txt')", SECCOMP_ERROR),
    "links": ("os.symlink(f'{HOME}/diary.txt', 'link')", SECCOMP_ERROR),
    "tcp": ("socket.create_connection(('127.0.0.1', PORT))", SECCOMP_ERROR),
    "udp": ("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))", SECCOMP_ERROR),
    "signals_parent": ("os.kill(os.getppid(), 0)", SECCOMP_ERROR),
    "forks": ("os.fork() or os._exit(0)", SECCOMP_ERROR),
    "starts_a_program": ("import subprocess; subprocess.run(['true'])", SECCOMP_ERROR),
}


def create_grader(course_directory, is_isolated=True):
    course = Course.load(course_directory)
    course.config.Grader.confine = is_isolated
    return Grader(course)


@pytest.fixture(scope="module")
def run_code(new_course, tmp_path_factory):
    """Runs code in a new worker, beside a course, a home directory and a listening socket that the test creates."""
    course = new_course()
    write_submission(course, "ana", NotebookBuilder("ana"))
    home_directory = tmp_path_factory.mktemp("home")
    (home_directory / "diary.txt").write_text("private")
    graders = {is_isolated: create_grader(course, is_isolated) for is_isolated in (True, False)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home_directory))
        patch.setenv("GRADER_TOKEN", "private")
        servers = {is_isolated: grader.run_self_test() for is_isolated, grader in graders.items()}
    with socket.create_server(("127.0.0.1", 0)) as tcp_socket, socket.socket(type=socket.SOCK_DGRAM) as udp_socket:
        udp_socket.bind(tcp_socket.getsockname())
        variables = {"COURSE": course, "HOME": home_directory, "ROOT": ROOT, "GRADER": os.getpid()}
        prelude = f"import os, socket, sys\nPORT = {tcp_socket.getsockname()[1]}\n"
        prelude += "".join(f"{name} = {str(value)!r}\n" for name, value in variables.items())

        def run_in_worker(code, is_isolated=True, level=PreloadLevel.BASE):
            (outcome,) = run_requests([RunCell(prelude + code)], servers[is_isolated], WorkerSetup(preload_level=level))
            return outcome

        yield run_in_worker
    for grader in graders.values():
        grader.close()


def create_counting_code(files):
    """Return a cell whose value is the number of `files` that it can open."""
    return f"""count = 0
for file in {sorted(map(str, files))!r}:
    try:
        open(file).close()
        count += 1
    except PermissionError:
        pass
count"""


@pytest.mark.parametrize("name", ATTEMPTS)
def test_attempt_succeeds_without_isolation_and_is_refused_with_it(run_code, name):
    code, expected_error = ATTEMPTS[name]
    control = run_code(code, is_isolated=False)
    assert (control.error_name, control.stop_reason) == ("", None), control.error_message
    assert run_code(code).error_message.startswith(expected_error)


def test_instructors_environment_is_not_inherited(run_code):
    assert run_code("print(os.environ['USER'], 'GRADER_TOKEN' in os.environ)").text == "student False\n"


def test_no_file_of_a_question_or_with_a_solution_is_readable(run_code):
    package_files = [file for file in PACKAGE_DIRECTORY.rglob("*") if file.is_file()]
    key_files = {
        file
        for file in package_files
        if file.is_relative_to(CONTENT_DIRECTORY) or b"BEGIN SOLUTION" in file.read_bytes()
    }
    code = create_counting_code(key_files)
    assert run_code(code, is_isolated=False).number == len(key_files) > 15
    assert run_code(code).number == 0


def test_new_directory_or_module_of_the_package_is_hidden(tmp_path):
    package = shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "svmlab")
    new_files = [package / "content/key.py", package / "answers.py", package / "__pycache__/answers.pyc"]
    for file in new_files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    library_files = [package / "losses.py", package / "solvers/fit.py"]
    requests = [RunCell(create_counting_code(files)) for files in (library_files, new_files)]
    with closing(Server([], is_isolated=True)) as server, pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)  # As site-packages is, for an installed package.
        server.paths = visibility.compute_readable_paths(set(), package)
        outcomes = run_requests(requests, server, WorkerSetup())
    assert [outcome.number for outcome in outcomes] == [2, 0]


@pytest.mark.slow
def test_every_public_name_is_importable(run_code):
    outcome = run_code(f"from svmlab import {', '.join(dir(svmlab))}")
    assert (outcome.error_message, outcome.stop_reason) == ("", None)


@pytest.mark.slow
@pytest.mark.parametrize("level", PreloadLevel)
def test_no_key_is_in_memory(run_code, level):
    modules = run_code("print(*(name for name in sys.modules if 'svmlab' in name))", level=level).text.split()
    question_modules = {name.split(".", 2)[2] for name in modules if name.startswith("svmlab.questions.")}
    assert question_modules == {"answer_extraction", "answers", "parameters", "start", "student_ids"}
    assert {name.split(".")[2] for name in modules if name.startswith("svmlab.grading.")} == {"sandbox"}
    assert "svmlab.authoring" not in modules
    assert "svmlab.content" not in modules


@pytest.mark.slow
def test_each_level_preloads_its_own_libraries_whichever_ran_before(run_code):
    code = "print(*sorted({'matplotlib.pyplot', 'pandas', 'sklearn.svm', 'svmlab.solvers.fit'} & set(sys.modules)))"
    assert (
        run_code(code, level=PreloadLevel.SCIENTIFIC).text
        == "matplotlib.pyplot pandas sklearn.svm svmlab.solvers.fit\n"
    )
    assert run_code(code, level=PreloadLevel.PLOTTING).text == "matplotlib.pyplot\n"
    assert run_code(code, level=PreloadLevel.BASE).text == "\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("svmlab.use_language('fa'); svmlab.question(1, student_id)", PreloadLevel.BASE),
        ("import matplotlib.pyplot as plt", PreloadLevel.PLOTTING),
        ("import matplotlib, pandas", PreloadLevel.SCIENTIFIC),
        ("svmlab.fit(X, y)", PreloadLevel.SCIENTIFIC),
    ],
)
def test_preload_level_follows_the_code(code, expected):
    assert choose_preload_level(code) is expected


@pytest.mark.parametrize("library", [Path(pytest.__file__).parents[1], PACKAGE_DIRECTORY / "calibration.py"])
def test_grading_stops_if_a_library_is_unreadable(course, library):
    write_submission(course, "ana", NotebookBuilder("ana"))
    grader = create_grader(course)
    paths = grader.start_server().paths
    paths.readable = [path for path in paths.readable if not library.is_relative_to(path) and library.stem not in path]
    with pytest.raises(CourseError, match="self-test.*import.*/mnt/c"):
        grader.grade_submission("soft_margin_en", "ana")


def test_grading_stops_if_the_course_is_readable(course):
    grader = create_grader(course)
    paths = grader.start_server().paths
    paths.readable = [*paths.readable, str(course / "course_secret.txt")]
    with pytest.raises(CourseError, match="self-test.*course_secret.txt"):
        grader.run_self_test()


def test_grading_stops_if_the_list_of_libraries_includes_a_question(course, monkeypatch):
    question_directory = get_registry().questions[2].directory
    packages = (*visibility.LIBRARY_PACKAGES, str(question_directory.relative_to(PACKAGE_DIRECTORY)))
    monkeypatch.setattr(visibility, "LIBRARY_PACKAGES", packages)
    with pytest.raises(CourseError, match=f"self-test.*{question_directory.name}"):
        create_grader(course).run_self_test()


@pytest.mark.parametrize("release", ["6.1.21+", "5.4.0-42-generic", "4.19.112+rpt-rpi"])
def test_kernel_without_landlock_is_reported(course, monkeypatch, release):
    import landlock
    from landlock import plumbing

    def fail_with_enosys():
        ctypes.set_errno(errno.ENOSYS)
        return plumbing.syscall_errcheck(-1, fail_with_enosys, ())

    monkeypatch.setattr(platform, "release", lambda: release)
    monkeypatch.setattr(landlock, "landlock_abi_version", fail_with_enosys)
    with pytest.raises(CourseError, match="Landlock.*Linux 5.13"):
        create_grader(course)


@pytest.mark.parametrize(("platform_name", "remedy"), [("win32", "WSL 2"), ("darwin", "Linux 5.13.*--unconfined")])
def test_other_platform_gets_an_error_with_the_remedy(course, monkeypatch, platform_name, remedy):
    loaded_course = Course.load(course)
    monkeypatch.setattr(sys, "platform", platform_name)
    with pytest.raises(CourseError, match=remedy):
        Grader(loaded_course)
