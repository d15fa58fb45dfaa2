"""for_students/nbgrader_config.py, which tells a student's nbgrader where the exchange is."""

import ast
import re
from pathlib import Path

from svmlab.utils.files import write_atomically

STUDENT_CONFIG_PATH = Path("for_students", "nbgrader_config.py")
HUB_BUNDLE_PATH = Path("for_students", "hub.zip")  # the course that the hub gives each student's server

_TEMPLATE = '''"""Students put this file in ~/.jupyter/ or in their working directory."""

from pathlib import Path

from svmlab.grading.config import configure_student

c = get_config()
configure_student(c, exchange={exchange!r})
'''
_RELATIVE_EXCHANGE_TEMPLATE = """
# The original of this file follows its course directory when that is moved. A copy uses the path above.
course_directory = Path(__file__).resolve().parent.parent
if Path(__file__).resolve().parent.name == "for_students" and (course_directory / {relative_exchange!r}).is_dir():
    c.Exchange.root = str(course_directory / {relative_exchange!r})
"""
_EXCHANGE_ARGUMENT = re.compile(r"""^configure_student\(c, exchange=('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")""", re.M)


def write_student_config(course_root: Path, exchange: Path) -> None:
    """Write for_students/nbgrader_config.py in `course_root`, pointing to the absolute path `exchange`.

    If `exchange` is inside the course, the file also finds it by a relative path, in case the course is moved.
    """
    text = _TEMPLATE.format(exchange=str(exchange))
    if exchange.is_relative_to(course_root):
        text += _RELATIVE_EXCHANGE_TEMPLATE.format(relative_exchange=exchange.relative_to(course_root).as_posix())
    write_atomically(course_root / STUDENT_CONFIG_PATH, text)


def update_student_config(course_root: Path, exchange: Path) -> None:
    """Write `exchange` as the exchange's path in for_students/nbgrader_config.py, if that has another path.

    This corrects a course that was moved or copied. The rest of the file is kept. Nothing is done if the file is
    missing, or if `exchange` is outside `course_root`, since it may then have another path on students' machines.
    """
    config_path = course_root / STUDENT_CONFIG_PATH
    if not config_path.is_file() or not exchange.is_relative_to(course_root):
        return
    text = config_path.read_text(encoding="utf-8")
    match = _EXCHANGE_ARGUMENT.search(text)
    if match and ast.literal_eval(match[1]) != str(exchange):
        start, end = match.span(1)
        write_atomically(config_path, text[:start] + repr(str(exchange)) + text[end:])
