"""Reads a student's answers from their namespace as plain data. It holds no answer key.

The visible check uses it in the notebook's kernel, and the grader in the sandbox's worker.
"""

import dis
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, KeysView, Mapping, Set
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice
from traceback import walk_tb
from types import CodeType, FrameType
from typing import Any

import cvxopt
import numpy as np

from svmlab.questions.answers import ITERATOR_MARKER, Case, Evaluation, ExtractedAnswer
from svmlab.utils.course_files import PACKAGE_DIRECTORY

MAX_VALUE_COUNT = 200_000  # in one answer: enough for a 400 × 400 matrix
MAX_NESTING_DEPTH = 4
MAX_STRING_LENGTH = 1000
MAX_KEY_LENGTH = 100
MAX_ERROR_LENGTH = 300
MAX_TRACEBACK_DEPTH = 5
MAX_CALLS_WITHOUT_LOOP = 20  # A helper that one call enters more often is driven by `map` or `np.vectorize`.
_PACKAGE_PREFIX = f"{PACKAGE_DIRECTORY}{os.sep}"

type ErrorCallback = Callable[[BaseException], None]


def extract_answer(
    namespace: Mapping[str, Any],
    name: str,
    calls: list[Case] | None,
    *,
    on_error: ErrorCallback | None = None,
    stub_directory: str | None = None,
) -> ExtractedAnswer:
    """Return the answer `namespace[name]` as plain data or, unless `calls` is None, its result for each case.

    A variable gives {"value": …}, or {"error": …, "function_names": …} if it cannot be converted. A name that is
    undefined, None or `...` gives {"value": None}, even with `calls`. A called function gives "results", a list with
    one such dictionary for each case in `calls`, and keys that describe the code that ran: "calls_svmlab", "packages",
    "has_loop", "has_body" and "has_placeholder". The calls' output and warnings are discarded.

    An exception in the student's code is passed to `on_error` and becomes part of the result; only MemoryError and
    interrupts propagate, and NotImplementedError gives the value None. A call of svmlab's code sets "calls_svmlab",
    unless that code is in `stub_directory`, which holds the grader's replacement for `print`.
    """
    value = namespace.get(name)
    if calls is None or value is None or value is Ellipsis:
        return {**_evaluate_safely(lambda: value, on_error)}
    profiler = _CallProfiler(value, stub_directory)
    results = []
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for case in calls:
            results.append(_evaluate_safely(partial(profiler.call_function, build_arguments(case)), on_error))
    empty_code = _do_nothing.__code__
    code = getattr(value, "__code__", empty_code)
    return ExtractedAnswer(
        results=results,
        calls_svmlab=profiler.calls_svmlab,
        packages=sorted(profiler.packages),
        has_loop=profiler.has_seen_loop(),
        has_body=len(code.co_code) > len(empty_code.co_code) and "NotImplementedError" not in code.co_names,
        has_placeholder=any(constant is Ellipsis for constant in code.co_consts),
    )


def convert_to_plain_data(value: Any) -> Any:
    """Convert `value` to data that JSON can hold. Raise OverflowError if it is too large or too deeply nested.

    None and `...` become None, a number a float, and a sequence or an array a list; a string is truncated. A set
    becomes {"set": […]}, a dictionary {"dict": {…}}, an iterator ITERATOR_MARKER, and anything else {"type": name}.
    """
    return _convert_value(value, budget=iter(range(MAX_VALUE_COUNT)), depth=0)


def build_arguments(case: Case) -> dict[str, Any]:
    """Return a new dictionary with the arguments of one call of a student's function, by name, from the data `case`.

    A list becomes a float array, and {"code": "lambda …"} is evaluated with `eval` to give that function. Any other
    value is unchanged.
    """
    arguments = {}
    for name, value in case.items():
        if isinstance(value, dict):
            arguments[name] = eval(value["code"], {"np": np})
        elif isinstance(value, list):
            arguments[name] = np.array(value, float)
        else:
            arguments[name] = value
    return arguments


def _convert_value(value: Any, budget: Iterator[int], depth: int) -> Any:
    """Return `value` as plain data, as `convert_to_plain_data` describes. `depth` is its nesting level.

    Each value except None and `...` consumes one item of `budget`. Raise OverflowError if `budget` is exhausted or
    `depth` exceeds MAX_NESTING_DEPTH.
    """
    if value is None or value is Ellipsis:
        return None
    if next(budget, None) is None or depth > MAX_NESTING_DEPTH:
        raise OverflowError("the answer is too large")
    if isinstance(value, str):
        return str(value)[:MAX_STRING_LENGTH]
    if isinstance(value, cvxopt.spmatrix):
        value = cvxopt.matrix(value)
    if isinstance(value, cvxopt.matrix | np.generic) or hasattr(value, "__array__"):
        value = _convert_array(value)
    if isinstance(value, str):  # from an array with no axes
        return value
    if isinstance(value, dict):
        entries = {str(key)[:MAX_KEY_LENGTH]: _convert_value(item, budget, depth + 1) for key, item in value.items()}
        return {"dict": entries}
    if isinstance(value, Collection) and not isinstance(value, Mapping | bytes):
        items = [_convert_value(item, budget, depth + 1) for item in value]
        is_unordered = isinstance(value, Set) and not isinstance(value, KeysView)
        return {"set": items} if is_unordered else items
    if isinstance(value, Iterator):  # Reading it would exhaust it.
        return ITERATOR_MARKER
    return float(value) if hasattr(value, "__float__") else {"type": type(value).__name__}


def _convert_array(value: Any) -> Any:
    """Return an array-like `value` as nested lists, or as a Python scalar if it has no axes.

    A float32 becomes the decimal value that it prints. Raise OverflowError for more than MAX_VALUE_COUNT entries.
    """
    array = np.asarray(value)
    if array.size > MAX_VALUE_COUNT:
        raise OverflowError("the answer is too large")
    if array.dtype == np.float32:  # Use the value that it prints: 0.1, and not 0.10000000149.
        array = array.astype(str).astype(float)
    return array.tolist()


class _CallProfiler:
    """Calls a student's function, and records which Python code runs during the calls."""

    def __init__(self, function: Callable[..., Any], stub_directory: str | None) -> None:
        """Prepare to profile `function`. Calls of svmlab's code below `stub_directory` do not set `calls_svmlab`."""
        self.function = function
        self.stub_prefixes = (f"{stub_directory}{os.sep}",) if stub_directory else ()
        self.calls_svmlab = False
        self.packages: set[str] = set()
        self.max_entry_counts: Counter[CodeType] = Counter()  # for each of the student's functions, in any one call

    def call_function(self, arguments: dict[str, Any]) -> Any:
        """Return the function's result for `arguments`, passed by position. An iterator is read into a list.

        Update `calls_svmlab`, `packages` and `max_entry_counts`, even if the function raises. Replacing the profiler
        also sets `calls_svmlab`.
        """
        student_globals = getattr(self.function, "__globals__", None)
        entry_counts: Counter[CodeType] = Counter()

        def record_event(frame: FrameType, event: str, _: object) -> None:
            """Record a Python call's package and whether it is svmlab's code. Count it if it is the student's."""
            if event != "call":
                return
            file_name = frame.f_code.co_filename
            if file_name.startswith(_PACKAGE_PREFIX) and not file_name.startswith(self.stub_prefixes):
                self.calls_svmlab = True
            module_name = str(frame.f_globals.get("__name__"))
            self.packages.add(module_name.partition(".")[0])
            if frame.f_globals is student_globals or module_name == "__main__":
                entry_counts[frame.f_code] += 1

        previous_profiler = sys.getprofile()
        sys.setprofile(record_event)
        try:
            result = self.function(*arguments.values())
            # A generator's code runs only when it is read, so read it while the profiler is active.
            return list(islice(result, MAX_VALUE_COUNT)) if hasattr(result, "__next__") else result
        finally:
            if sys.getprofile() is not record_event:  # The function disabled the detection.
                self.calls_svmlab = True
            sys.setprofile(previous_profiler)
            self.max_entry_counts |= entry_counts

    def has_seen_loop(self) -> bool:
        """Return True if one of the student's functions that ran contains a loop, or was called repeatedly.

        Repeatedly means more than MAX_CALLS_WITHOUT_LOOP times for one case, as under `map` or `np.vectorize`.
        """
        return any(count > MAX_CALLS_WITHOUT_LOOP or _has_loop(code) for code, count in self.max_entry_counts.items())


def _has_loop(code: CodeType) -> bool:
    """Return True if `code` has a `for`, a comprehension or a `while`.

    A backward jump counts only in code without exception handlers, which also jump backward.
    """
    operation_names = " ".join(instruction.opname for instruction in dis.get_instructions(code))
    return "FOR_ITER" in operation_names or ("JUMP_BACKWARD" in operation_names and not code.co_exceptiontable)


def _do_nothing() -> None:
    """Do nothing. `extract_answer` compares a student's bytecode with this function's to detect an empty body."""
    ...


def _evaluate_safely(function: Callable[[], Any], on_error: ErrorCallback | None) -> Evaluation:
    """Return {"value": …} with the result of `function()` as plain data, or {"error": …, "function_names": …}.

    An exception, including SystemExit, is also passed to `on_error`. NotImplementedError gives the blank value None.
    MemoryError and interrupts propagate.
    """
    try:
        return Evaluation(value=convert_to_plain_data(function()))
    except NotImplementedError:
        return Evaluation(value=None)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        if on_error:
            on_error(error)
        message = f"{type(error).__name__}: {error}"
        function_names = [frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__)]
        return Evaluation(error=message[:MAX_ERROR_LENGTH], function_names=function_names[-MAX_TRACEBACK_DEPTH:])
