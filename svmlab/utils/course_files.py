"""The paths of the course's notebooks, and the headings of a lesson.

A lesson is identified by its name, such as "slack" for 1-slack.ipynb. Its number gives only its position.
"""

import json
import re
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# The directory of lessons/, exercises/ and solutions/: svmlab/course in a wheel, or the root of a clone.
MATERIAL_DIRECTORY = (
    PACKAGE_DIRECTORY / "course" if (PACKAGE_DIRECTORY / "course").is_dir() else PACKAGE_DIRECTORY.parent
)

OPTIONAL_LESSONS = ("kernels", "solving-it-yourself", "rare-and-many-classes")  # not part of the core course
BIDI_ISOLATES = "\u2067\u2069"  # right-to-left isolate and pop directional isolate, which enclose a Persian heading


def get_lesson_number(file: Path) -> int:
    """Return the number before the first hyphen in the name of the lesson `file`: 1 for 1-slack.ipynb."""
    return int(file.stem.partition("-")[0])


def get_lesson_name(file: Path) -> str:
    """Return the part of the stem of the lesson `file` after the first hyphen: "slack" for 1-slack.ipynb."""
    return file.stem.partition("-")[2]


def read_section_titles(file: Path) -> dict[str, str]:
    """Return the first heading of each Markdown cell of the notebook `file` that has one, by cell id.

    A heading is returned without its leading # characters, and without enclosing bidirectional isolates.
    """
    titles = {}
    for cell in json.loads(file.read_bytes())["cells"]:
        heading = re.search(r"^#+ (.+)", "".join(cell["source"]), re.MULTILINE)
        if heading and cell["cell_type"] == "markdown":
            titles[cell.get("id", "")] = heading[1].strip(BIDI_ISOLATES)
    return titles
