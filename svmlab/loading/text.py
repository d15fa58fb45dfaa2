"""Decodes a file's bytes with charset-normalizer."""

import re
from itertools import islice

from charset_normalizer import CharsetMatch, from_bytes

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1256", "cp1251"]  # Unicode; Windows' Western, Arabic, Cyrillic
MAX_INSPECTED_WORDS = 20  # enough to reveal mixed case, and few enough to seldom include a real name such as МакКей


def decode_text(content: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return the text, and a list with a note if its code page was guessed.

    Without `encoding`, the candidates are ENCODINGS. Raise ValueError if no candidate can decode `content`.
    """
    candidates = [encoding] if encoding else ENCODINGS
    matches = from_bytes(content, cp_isolation=candidates, threshold=100)
    match = min(matches, key=_compute_sort_key, default=None)
    if match is None:
        raise ValueError(f"The file is not text in {' or '.join(candidates)}; name its encoding with --encoding.")
    notes = []
    if match.encoding.startswith("cp") and not encoding and not content.isascii():
        notes.append(f"Read the text as {match.encoding}; if names look wrong, use --encoding.")
    return str(match), notes


def _compute_sort_key(match: CharsetMatch) -> int:
    """Return 0 for UTF-8, 2 for text with capitals inside words, and otherwise 1. Ties keep the library's order.

    This corrects two errors of `matches.best()` on tables with few distinct words. It takes valid UTF-8, such as
    a column of €, for a code page. And it takes Persian cp1256 for cp1251, which gives mixed case such as ЪбнСЦЗ.
    """
    if "utf_8" in match.could_be_from_charset:
        return 0
    for word_match in islice(re.finditer(r"[^\x00-\x7f]{2,}", str(match)), MAX_INSPECTED_WORDS):
        word = word_match.group()
        if not word.isupper() and any(letter.isupper() for letter in word[1:]):
            return 2
    return 1
