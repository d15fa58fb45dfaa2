"""Lazy access to the lines of a long text."""

import re
from collections.abc import Iterator
from itertools import islice

from svmlab.loading.cells import SAMPLE_SIZE


def iter_lines(text: str) -> Iterator[str]:
    """Yield each line with its newline. Unlike str.splitlines, this scans only as far as the caller reads."""
    return (match.group() for match in re.finditer(r".*\n|.+", text))


def sample_lines(text: str) -> list[str]:
    """Return the first SAMPLE_SIZE lines that are not blank and do not start with #."""
    lines = (line for line in iter_lines(text) if line.strip() and not line.startswith("#"))
    return list(islice(lines, SAMPLE_SIZE))
