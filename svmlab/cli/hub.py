"""The program that JupyterHub starts for each user. svmlab.grading.hub has the hub's own settings."""

import io
import os
import sys
import sysconfig
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from svmlab.cli.delivery import deliver_course
from svmlab.cli.installation import install_bundle, read_installed_bundle
from svmlab.cli.server import prepare_server_process
from svmlab.cli.workspace import copy_course
from svmlab.grading.config import COURSE_ID
from svmlab.material.bundle import decode_bundle

INSTRUCTOR_SETTINGS_DIRECTORY = Path(__file__).with_name("jupyter_for_instructors")
STUDENT_SETTINGS_DIRECTORY = Path(__file__).with_name("jupyter_for_students")
OWNER_ONLY_MODE = 0o700


def start_server() -> None:
    """Replace this process, which runs under the user's account, with their single-user JupyterLab.

    The hub sets SVMLAB_COURSE for an instructor, whose server opens that directory. A student's server opens
    ~/svmlab-work, which is first created or updated with the course bundle that is read from standard input.
    """
    if "SVMLAB_COURSE" in os.environ:
        prepare_server_process(Path(os.environ["SVMLAB_COURSE"]), INSTRUCTOR_SETTINGS_DIRECTORY)
    else:
        workspace_directory = create_student_workspace(bundle_content=sys.stdin.buffer.read())
        prepare_server_process(workspace_directory, STUDENT_SETTINGS_DIRECTORY)
    program = os.path.join(sysconfig.get_path("scripts"), "jupyterhub-singleuser")
    os.execv(program, [program, *sys.argv[1:]])


def create_student_workspace(bundle_content: bytes) -> Path:
    """Create or update ~/svmlab-work with the lessons, but no exercises, and return its path.

    `bundle_content` is the zip file of the hub's bundle, which replaces any installed bundle. If it is empty, the
    lessons come from the installed bundle, or else from the built-in course. An invalid bundle raises BundleError. The
    workspace, nbgrader's submission cache and ~/.ipython are created with owner-only access if absent.
    """
    workspace_directory = Path.home() / "svmlab-work"
    submission_cache_directory = Path(jupyter_data_dir(), "nbgrader_cache", COURSE_ID)
    history_directory = Path.home() / ".ipython"
    # Each of these will hold answers, and the home directory may be world-readable.
    for directory in (workspace_directory, submission_cache_directory, history_directory):
        directory.mkdir(mode=OWNER_ONLY_MODE, parents=True, exist_ok=True)
    if bundle_content:
        install_bundle(workspace_directory, decode_bundle(io.BytesIO(bundle_content), name="The hub's bundle"))
    # The exercises come from nbgrader's assignment list, so that there is only one copy to submit.
    if bundle := read_installed_bundle(workspace_directory):
        deliver_course(bundle, workspace_directory, include_exercises=False)
    else:
        copy_course(workspace_directory, include_exercises=False)
    return workspace_directory


if __name__ == "__main__":
    start_server()
