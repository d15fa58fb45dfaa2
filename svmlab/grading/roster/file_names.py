"""Finds the roster's identifiers in a file's path."""

import re

from svmlab.grading.roster.students import Roster
from svmlab.i18n.normalization import normalize_text

# Blackboard names a file TITLE_USERNAME_attempt_YYYY-MM-DD-hh-mm-ss_NAME, where the student chose only NAME.
BLACKBOARD_ATTEMPT = re.compile(r"_attempt_\d{4}(-\d\d){5}")
# Moodle's number for the uploader differs between assignments, and may equal a student's id by chance.
MOODLE_PARTICIPANT_NUMBER = re.compile(r"_\d+(?=_assignsubmission_)")
MIN_EMBEDDED_NUMBER_LENGTH = 4  # of a numeric id that may adjoin letters, as in "ali40001"; excludes the 1 of "hw1"


def find_identifiers(path: str, roster: Roster) -> set[str]:
    """Return the normalized ids, emails and aliases of `roster` that occur in `path` as whole words.

    An identifier inside a longer one, such as "smith" in "j.smith", does not count. In a name that Blackboard made,
    only the username counts.
    """
    text = normalize_text(path).casefold()
    text = MOODLE_PARTICIPANT_NUMBER.sub("", text)
    attempt = BLACKBOARD_ATTEMPT.search(text)
    if attempt:
        prefix = text[: attempt.start()]
        spans = [
            span for span in _find_spans(prefix, roster) if span.stop == len(prefix) and _follows_title(prefix, span)
        ]
    else:
        spans = _find_spans(text, roster)
    outermost_spans = [span for span in spans if not any(_is_strictly_inside(span, other) for other in spans)]
    return {text[span] for span in outermost_spans}


def _find_spans(text: str, roster: Roster) -> list[slice]:
    """Return a slice for each whole-word occurrence of a `roster` identifier in `text`, which must be normalized.

    Underscores separate words. A numeric identifier of at least `MIN_EMBEDDED_NUMBER_LENGTH` digits may adjoin letters.
    """
    spans = []
    for identifier in roster.identifiers:
        if identifier not in text:
            continue
        is_long_number = identifier.isdecimal() and len(identifier) >= MIN_EMBEDDED_NUMBER_LENGTH
        word_character = r"\d" if is_long_number else r"[^\W_]"
        pattern = rf"(?<!{word_character}){re.escape(identifier)}(?!{word_character})"
        spans += [slice(*match.span()) for match in re.finditer(pattern, text)]
    return spans


def _follows_title(prefix: str, span: slice) -> bool:
    """Return True if `span` starts after the underscore that ends the title in Blackboard's TITLE_USERNAME."""
    return prefix[: span.start].endswith("_")


def _is_strictly_inside(span: slice, other: slice) -> bool:
    """Return True if `span` lies within `other` and is not equal to it. They may share one end."""
    return span != other and other.start <= span.start and span.stop <= other.stop
