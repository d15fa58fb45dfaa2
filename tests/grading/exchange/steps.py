"""Runs the exchange's steps through nbgrader's own classes, as its assignment list does."""

from copy import deepcopy

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory

ASSIGNMENT = "soft_margin_en"
INSTRUCTOR_STEPS = ("Collect", "List", "ReleaseFeedback")


def run_exchange_step(runner, step_name, **settings):
    """Run the exchange's plugin `step_name`, such as "Submit", and return its result. The only student is ana."""
    config = deepcopy(runner.course.config)
    student_id = "*" if step_name in INSTRUCTOR_STEPS else "ana"
    config.CourseDirectory.update(assignment_id=ASSIGNMENT, student_id=student_id)
    config.Exchange.update(assignment_dir=str(runner.directory / "home"), cache=str(runner.directory / "cache"))
    plugin_class = getattr(ExchangeFactory(config=config), step_name)
    plugin = plugin_class(
        coursedir=CourseDirectory(config=config), authenticator=Authenticator(config=config), config=config, **settings
    )
    return plugin.start()
