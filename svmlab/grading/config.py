"""The nbgrader settings of an svmlab course. A course's nbgrader_config.py calls these functions."""

import os
import sysconfig
from pathlib import Path
from typing import Any

from traitlets.log import get_logger

from svmlab.grading.paths import describe_unsupported_path, to_sqlite_url

COURSE_ID = "svmlab"
DEFAULT_EXCHANGE = "exchange"
AUTOGRADER_CLASS = "svmlab.grading.plugins.Autograder"

GENERATOR_PREPROCESSORS = (
    "nbgrader.preprocessors.IncludeHeaderFooter",
    "nbgrader.preprocessors.InstantiateTests",
    "nbgrader.preprocessors.LockCells",
    "svmlab.grading.generator.BlankAnswers",  # in place of nbgrader's ClearSolutions
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.CheckCellMetadata",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.SaveCells",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.CheckCellMetadata",
)


def configure_student(c: Any, exchange: str | Path, course_id: str = COURSE_ID) -> None:
    """Add to the traitlets config `c` the settings for fetching, submitting and feedback through `exchange`."""
    c.CourseDirectory.course_id = course_id
    c.Exchange.root = str(exchange)
    c.ExchangeFactory.fetch_assignment = "svmlab.grading.exchange.fetching.FetchAssignment"
    c.ExchangeFactory.list = "svmlab.grading.exchange.fetching.List"


def configure(c: Any, root: str | Path, exchange: str | Path = DEFAULT_EXCHANGE, course_id: str = COURSE_ID) -> None:
    """Add to the traitlets config `c` the students' and the instructor's nbgrader settings for the course in `root`.

    A relative `exchange` is relative to `root`. This also adds the environment's scripts directory to the process's
    PATH, and logs a warning if nbgrader cannot work in `root`.
    """
    root = Path(root).resolve()
    if problem := describe_unsupported_path(root):
        # nbgrader would continue with its defaults after an exception, and a student's clone needs no course.
        get_logger().warning("%s", problem)
    configure_student(c, root / exchange, course_id)
    c.CourseDirectory.root = str(root)
    c.CourseDirectory.db_url = to_sqlite_url(root / "gradebook.db")
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "exercises"
    c.GenerateAssignment.preprocessors = list(GENERATOR_PREPROCESSORS)
    c.GenerateAssignment.exporter_class = "svmlab.grading.generator_plugin.AssignmentReleaser"
    c.ExchangeFactory.collect = "svmlab.grading.exchange.collection.Collect"
    c.ExchangeFactory.release_feedback = "svmlab.grading.exchange.feedback.ReleaseFeedback"
    c.ExchangeCollect.update = True
    c.Autograde.exporter_class = AUTOGRADER_CLASS
    c.GenerateFeedback.exporter_class = "svmlab.grading.plugins.FeedbackWriter"
    c.GenerateFeedback.force = True
    c.ExportApp.plugin_class = "svmlab.grading.plugins.GradesExport"
    _add_scripts_to_path()


def is_svmlab_course(config: Any) -> bool:
    """Return True if `config` selects svmlab's autograder, as it does after `configure`."""
    return config.Autograde.get("exporter_class") == AUTOGRADER_CLASS


def _add_scripts_to_path() -> None:
    """Prepend this Python environment's scripts directory to the process's PATH, unless it is already there.

    nbgrader runs `alembic` from the PATH, which lacks it unless the environment is activated.
    """
    scripts_directory = sysconfig.get_path("scripts")
    search_path = os.environ.get("PATH", "")
    if scripts_directory not in search_path.split(os.pathsep):
        os.environ["PATH"] = scripts_directory + os.pathsep + search_path
