"""A course's .gitignore, which lets git track its sources and nothing that may be students' data."""

from pathlib import Path

from svmlab.utils.file_changes import FileChanges

IGNORE_EVERYTHING = "/*"
ORIGINAL_RULES = f"""# Everything here but these may be students' data.
{IGNORE_EVERYTHING}
!/solutions/
!/exercises/
!/nbgrader_config.py
!/.gitignore
"""
# A course of format 1 or 2 lacks these.
SOURCE_RULES = """!/course.toml
!/questions/
!/lessons/
/lessons/*/*.ipynb
!/.baselines/
__pycache__/
.ipynb_checkpoints/
"""
GIT_IGNORE = ORIGINAL_RULES + SOURCE_RULES


def update_git_ignore(root: Path, changes: FileChanges) -> None:
    """Append SOURCE_RULES, which let git track the course's source files, to the .gitignore in `root`.

    The file is written through `changes`, and only if it has the line "/*" and does not mention course.toml. A missing
    file is not created.
    """
    file = root / ".gitignore"
    content = file.read_bytes() if file.is_file() else b""
    if IGNORE_EVERYTHING.encode() in content.splitlines() and b"course.toml" not in content:
        changes.write_file(file, content.rstrip() + b"\n" + SOURCE_RULES.encode())
