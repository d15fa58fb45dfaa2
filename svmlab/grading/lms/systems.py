"""The implementation of each LMS, by its name."""

from svmlab.grading.lms.canvas import Canvas
from svmlab.grading.lms.interface import Lms, LmsName
from svmlab.grading.lms.moodle import Moodle
from svmlab.grading.lms.plain_files import PlainFiles

SYSTEMS: tuple[Lms, ...] = (Moodle(), Canvas(), PlainFiles())


def get_lms(name: LmsName) -> Lms:
    """Return the shared Moodle, Canvas or PlainFiles object, which parses zip entry names and builds return files."""
    return {system.name: system for system in SYSTEMS}[name]
