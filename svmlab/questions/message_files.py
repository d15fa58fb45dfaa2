"""Reads words.toml, the file that holds a directory's messages.

In q2_name/words.toml, `hint1` of the section [a] has the key "q2.a.hint1". The sections [mistake] and [seen] are
shared by all directories, so their keys have no such prefix: "mistake.length_squared".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmlab.material.errors import SourceError, find_line_number
from svmlab.material.source_files import parse_toml, read_source_text
from svmlab.questions.directories import MESSAGES_FILE, parse_question_number

SHARED_SECTIONS = ("mistake", "seen")
_TOML_REMEDY = 'write each message on one line, as in hint1.en = "…", with \\\\ for a backslash and \\" for a quote'


@dataclass(frozen=True)
class MessageEntry:
    """One definition of a message."""

    key: str
    value: Any  # {"en": …, "fa": …} with an optional "see", or the code that solves an exercise
    file: Path
    section: str
    name: str

    @property
    def is_shared(self) -> bool:
        """True if the entry is in [mistake] or [seen], whose keys all directories share."""
        return self.section in SHARED_SECTIONS

    def create_error(self, *fields: str, problem: str, remedy: str) -> SourceError:
        """Return, without raising it, a SourceError whose problem is this message's key followed by `problem`.

        It reads the message's file to find the line of the message or, given `fields` such as "fa", of that field. If
        there is no such line, the error points to the section's header.
        """
        lines = read_source_text(self.file).splitlines()
        header = re.compile(rf"\s*\[\s*{re.escape(self.section)}\b")
        header_index = next((index for index, line in enumerate(lines) if header.match(line)), 0)
        dotted_key = re.compile(rf"\s*{re.escape('.'.join([self.name, *fields]))}\b")
        matching_indices = (index for index in range(header_index, len(lines)) if dotted_key.match(lines[index]))
        line_number = next(matching_indices, header_index) + 1
        return SourceError(self.file, line_number, problem=f"{self.key} {problem}", remedy=remedy)


def read_message_entries(search_path: Path) -> Iterator[MessageEntry]:
    """Yield the entries of every words.toml below `search_path`, except in hidden directories.

    Raise SourceError for a file that is not TOML, or that has a value outside any section.
    """
    for file in sorted(search_path.rglob(MESSAGES_FILE)):
        if any(name.startswith(".") for name in file.relative_to(search_path).parts):
            continue
        text = read_source_text(file)
        for section, values in parse_toml(text, file, remedy=_TOML_REMEDY).items():
            if not isinstance(values, dict):
                problem = f"'{section}' is in no section"
                remedy = "move it below a heading such as [a]"
                raise SourceError(file, find_line_number(text, section), problem=problem, remedy=remedy)
            prefix = section if section in SHARED_SECTIONS else f"{_get_key_prefix(file.parent)}.{section}"
            for name, value in values.items():
                yield MessageEntry(key=f"{prefix}.{name}", value=value, file=file, section=section, name=name)


def _get_key_prefix(directory: Path) -> str:
    """Return "q2" for the directory q2_name, and the whole name for a directory that is not a question's."""
    number = parse_question_number(directory)
    return directory.name if number is None else f"q{number}"
