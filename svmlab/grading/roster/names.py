"""Normalization and comparison of people's names, in Latin and Persian script."""

import re
import unicodedata
from functools import cache

from rapidfuzz.fuzz import ratio

from svmlab.i18n.normalization import normalize_text
from svmlab.questions.student_ids import normalize_student_id

# Persian script omits most vowels, so names in different scripts are compared by their consonants.
# Deleting h maps sh to s and kh to k.
CONSONANT_TABLE = str.maketrans("بپتطثسصشجچخکدذزضظژرغقگفلمنqx", "bpttssssjckkdzzzzzrgggflmngk", "aeiouyhwvاآعءأئؤویهحة")
COMBINING_ACCENT_TABLE = dict.fromkeys(range(0x300, 0x370))


@cache
def normalize_name(name: str) -> str:
    """Return the letters and digits of `name` in lower case: "Smith, Ana" and "smith_ana" both give "smithana"."""
    return re.sub(r"[\W_]", "", normalize_student_id(name))


def is_group_name(name: str) -> bool:
    """Return True if `name` starts with the word "team" or "group", or ends with that text, ignoring case.

    Digits may follow it. At the start, the Persian words count too.
    """
    return bool(re.search(r"^(team|group|تیم|گروه)(\b|\d|_)|(team|group)\d*$", normalize_text(name).casefold()))


def have_same_script(name: str, other_name: str) -> bool:
    """Return True if both names are in Persian script, or neither is."""
    return _is_persian(name) == _is_persian(other_name)


def compute_name_similarity(name: str, other_name: str) -> float:
    """Return the edit similarity of the normalized names, from 0 to 1; across scripts, that of their consonants.

    It is evidence for a suggestion, and never enough for a match.
    """
    transform = _remove_accents if have_same_script(name, other_name) else _extract_consonants
    return ratio(transform(name), transform(other_name)) / 100


@cache
def _is_persian(name: str) -> bool:
    """Return True if `name` contains any character in the range of Arabic and Persian letters."""
    return bool(re.search("[\u0621-\u06d3]", name))


@cache
def _remove_accents(name: str) -> str:
    """Return only the letters and digits of `name`, in lower case and without Latin accents."""
    decomposed = unicodedata.normalize("NFD", name)
    return normalize_name(decomposed.translate(COMBINING_ACCENT_TABLE))


@cache
def _extract_consonants(name: str) -> str:
    """Return the consonants of a Latin or Persian `name` in Latin letters, with similar sounds and repeats merged."""
    consonants = _remove_accents(name).translate(CONSONANT_TABLE)
    return re.sub(r"(\D)\1+", r"\1", consonants)
