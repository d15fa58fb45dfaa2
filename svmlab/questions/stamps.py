"""Reads and writes the keywords that a released notebook adds to its calls of `svmlab.question`.

    q1 = svmlab.question(1, student_id, points={"b": 4}, version="3fa9c2d1e0", stamp="77e0aa31b5c2")

They are in the code, so they survive an editor that strips metadata. Their names are stored data.
"""

import json
import re
from collections.abc import Callable
from typing import Any

_QUESTION_CALL = re.compile(
    r"""
    (?P<start> \bsvmlab\.question\( \s* (?:number\s*=\s*)? (?P<number>\d{1,9}) \s*,
        (?: [^()\#] | \([^()\#]*\) ){1,1000}? )
    (?P<end> ,? \s{0,200} \) )
    """,
    re.VERBOSE,
)
_KEYWORD = re.compile(r""",\s*(?:points\s*=\s*\{[^{}]*\}|(?:version|stamp)\s*=\s*["']\w*["'])""")
_STAMP = re.compile(r"""\bstamp\s*=\s*["'](\w{1,64})["']""")


def list_called_numbers(code: str) -> list[int]:
    """Return the question number of each `svmlab.question` call in the source `code` whose number is a literal."""
    return [int(call["number"]) for call in _QUESTION_CALL.finditer(code)]


def list_stamps(code: str) -> list[str]:
    """Return `stamp`, the release's identifier, from each `svmlab.question` call in `code` that has one."""
    return [stamp for call in _QUESTION_CALL.finditer(code) for stamp in _STAMP.findall(call[0])]


def replace_keywords(code: str, get_keywords: Callable[[int], dict[str, Any]]) -> str:
    """Return `code` with `get_keywords(number)` as the points, version and stamp of each `svmlab.question` call.

    Existing values of those keywords are removed. A call without a literal question number is unchanged.
    """

    def rewrite_call(call: re.Match[str]) -> str:
        keywords = get_keywords(int(call["number"]))
        arguments = "".join(f", {name}={json.dumps(value)}" for name, value in keywords.items())
        return _KEYWORD.sub("", call["start"]) + arguments + call["end"]

    return _QUESTION_CALL.sub(rewrite_call, code) if "svmlab.question(" in code else code


def remove_keywords(code: str) -> str:
    """Return `code` without the points, version and stamp of its `svmlab.question` calls."""
    return replace_keywords(code, lambda number: {})
