"""The types of an extracted answer. They are plain data, because they cross the sandbox's boundary as JSON."""

from typing import Any, TypedDict

type Case = dict[str, Any]  # the arguments of one call of a student's function, by name, as plain data

ITERATOR_MARKER = {"type": "iterator"}  # the plain data for a `map`, a generator or another iterator


class Evaluation(TypedDict, total=False):
    """The value of a variable or the result of one call. It has either `value`, or `error` and `function_names`."""

    value: Any  # plain data; None for a blank answer
    error: str  # the exception's class and message
    function_names: list[str]  # the names of the innermost functions in the exception's traceback


class ExtractedAnswer(Evaluation, total=False):
    """A variable's Evaluation or, for a function that was called, the following keys."""

    results: list[Evaluation]  # one for each case
    calls_svmlab: bool  # It called svmlab's code, or replaced the profiler that detects such calls.
    packages: list[str]  # the top-level packages whose Python code it called
    has_loop: bool
    has_body: bool  # It has a statement other than `...`, `pass` or `raise NotImplementedError`.
    has_placeholder: bool  # Its code contains `...`.
