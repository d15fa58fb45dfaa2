"""Limits count the process's own time, so a busy machine changes no grade."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from svmlab.grading.autograder.grader import Grader
from svmlab.grading.course import Course
from svmlab.grading.sandbox.execution import run_requests
from svmlab.grading.sandbox.limits import Limits
from svmlab.grading.sandbox.protocol import RunCell, StopReason
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import WorkerSetup
from tests.classroom import NotebookBuilder, write_submission
from tests.grading.autograder.helpers import sum_scores

pytestmark = pytest.mark.confined

BUSY_FUNCTION = (
    "import time\ndef work():\n    end = time.process_time() + 0.2\n    while time.process_time() < end: pass\n"
)


@pytest.fixture(scope="module")
def server():
    with closing(Server([], is_isolated=True)) as server:
        yield server


def run_cells(server, *sources, **limits):
    """Run `sources` as a student's cells under `Limits(**limits)`, and return each one's stop reason or None."""
    requests = [RunCell(source, is_student_code=True) for source in sources]
    return [outcome.stop_reason for outcome in run_requests(requests, server, WorkerSetup(Limits(**limits)))]


def test_sleep_does_not_count_as_cpu_time(server):
    reasons = run_cells(server, "import time; time.sleep(0.8)", "while True: pass", "1", seconds=0.3)
    assert reasons == [None, StopReason.CPU_TIMEOUT, None]


@pytest.mark.parametrize(
    "code",
    [
        "import time; time.sleep(600)",
        "import threading; threading.Event().wait()",
        "import time\nwhile True: time.sleep(0.02)",
        "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)",
    ],
)
def test_waiting_reaches_the_idle_timeout(server, code):
    assert run_cells(server, code, "1", idle_seconds=0.3) == [StopReason.IDLE_TIMEOUT, None]


def test_cpu_time_of_a_thread_counts(server):
    code = "import threading\nt = threading.Thread(target=exec, args=['while True: pass'])\nt.start()\nt.join()"
    assert run_cells(server, code, seconds=0.3) == [StopReason.CPU_TIMEOUT]


def test_notebook_has_a_total_timeout(server):
    requests = [RunCell("while True: pass", is_student_code=True)] * 3
    outcomes = run_requests(requests, server, WorkerSetup(Limits(seconds=0.3)), total_time_factor=1.5)
    reasons = [outcome.stop_reason for outcome in outcomes]
    assert reasons == [StopReason.CPU_TIMEOUT, StopReason.CPU_TIMEOUT, StopReason.NOTEBOOK_TIMEOUT]


@contextmanager
def run_busy_processes(count):
    with ExitStack() as stack:
        for _ in range(count):
            code = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
            process = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", code]))
            stack.callback(process.kill)
        yield


@pytest.fixture
def one_core():
    """Restrict this process and its children to one core, so that twelve busy processes overload any machine."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


def test_grades_are_unchanged_under_cpu_load(course, one_core):
    threaded = "import threading\nthread = threading.Thread(target=work)\nthread.start()\nthread.join()"
    code_above_2a = {
        "imports": "import sklearn.svm, pandas, matplotlib.pyplot",
        "slow": BUSY_FUNCTION + "work()",
        "threaded": BUSY_FUNCTION + threaded,
        "loops": "while True: pass",
    }
    for student_id, code in code_above_2a.items():
        write_submission(course, student_id, NotebookBuilder(student_id).prepend_to_answer("2a", code))
    course = Course.load(course)
    course.config.Grader.update(seconds=0.5, idle_seconds=0.5)
    grader = Grader(course)

    def grade_students():
        return [grader.grade_submission("soft_margin_en", student_id).notebooks[0][0] for student_id in code_above_2a]

    idle_results = grade_students()
    assert [sum_scores(result) for result in idle_results] == [100, 100, 100, 89]
    assert [len(result.review_reasons) for result in idle_results] == [0, 0, 0, 1]
    with run_busy_processes(12):
        start = time.monotonic()
        end = time.process_time() + 0.1
        while time.process_time() < end:
            pass
        assert time.monotonic() - start > 0.5  # by the wall clock, half of the slow cell's work would pass the limit
        assert grade_students() == idle_results
