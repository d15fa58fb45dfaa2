import os
import shutil
import sys
import warnings
from contextlib import chdir, contextmanager
from unittest import mock

import pytest
from hypothesis import settings

from svmlab.grading.sandbox.isolation import get_unavailable_reason
from svmlab.i18n.language import use_language
from tests.classroom import run_program
from tests.requirements import skip_outside_ci

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests run in parallel already
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    """Add the implied markers before `-m` selects the tests."""
    if "chromium" in item.fixturenames:
        item.add_marker(pytest.mark.browser)
    if item.get_closest_marker("confined"):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # The garbage collector may finalise an earlier test's file or connection during this test. Under
    # filterwarnings("error"), that would fail the wrong test. pytest resets the filters after each test.
    warnings.simplefilter("ignore", ResourceWarning)
    if item.get_closest_marker("confined") and (reason := get_unavailable_reason()):
        skip_outside_ci(f"this machine cannot confine a process: {reason}")


@pytest.fixture(scope="session", autouse=True)
def private_jupyter_directories(tmp_path_factory):
    """Neither read nor write the user's own Jupyter settings and caches."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))


@contextmanager
def isolate_process_state():
    """Start in English, and restore the environment variables, `sys.path` and the working directory on exit.

    Commands and lessons change these for the rest of their process, and many tests run them in pytest's own.
    """
    use_language("en")
    with mock.patch.dict(os.environ), mock.patch.object(sys, "path", sys.path.copy()), chdir(os.getcwd()):
        yield
    use_language("en")


@pytest.fixture(scope="module", autouse=True)
def isolated_module():
    """Covers the changes of module-scoped fixtures, which are set up before `isolated_test`."""
    with isolate_process_state():
        yield


@pytest.fixture(autouse=True)
def isolated_test():
    with isolate_process_state():
        yield


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """A function that creates a course directory, whose path has a space and Persian letters."""
    template_directory = tmp_path_factory.mktemp("original")
    run_program(template_directory, "svmlab", "course", "course")
    return lambda: shutil.copytree(template_directory / "course", tmp_path_factory.mktemp("copy") / "درس ما")


@pytest.fixture
def course(new_course):
    return new_course()


@pytest.fixture(scope="module")
def chromium():
    from tests.jupyterlab import find_chromium, launch_browser

    if not find_chromium():
        skip_outside_ci("Chromium is not installed")
    with launch_browser() as browser:
        yield browser
