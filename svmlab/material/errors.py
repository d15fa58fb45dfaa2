"""The error for a mistake in a file that an instructor wrote."""

import re
from pathlib import Path


class SourceError(ValueError):
    """Its message has the form "FILE, line N: PROBLEM; REMEDY."."""

    def __init__(self, file: Path, line_number: int, *, problem: str, remedy: str) -> None:
        """Set the message to "FILE, line N: PROBLEM; REMEDY.", and store `file` and the 1-based `line_number`."""
        super().__init__(f"{file}, line {line_number}: {problem}; {remedy}.")
        self.file = file
        self.line_number = line_number


def find_line_number(text: str, *words: str) -> int:
    """Search `text` for each of `words` in turn, each after the previous match, and return the last match's line.

    Lines count from 1. Only whole words match, a word that is not found is skipped, and the result is 1 if none is
    found. Comment lines are skipped. For a TOML file, pass the parts of a table's name and then the key.
    """
    text = re.sub(r"^[ \t]*#.*$", "", text, flags=re.MULTILINE)
    position = 0
    for word in words:
        match = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(text, position)
        if match:
            position = match.end()
    return text.count("\n", 0, position) + 1
