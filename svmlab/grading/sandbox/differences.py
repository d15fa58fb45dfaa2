"""Records, inside a worker, where it may behave differently from the student's Jupyter."""

import ast
import socket
import traceback
from collections.abc import Iterator
from types import TracebackType

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from svmlab.grading.sandbox.limits import MAX_DETAIL_LENGTH, MAX_DIFFERENCES, MAX_ERROR_MESSAGE_LENGTH
from svmlab.grading.sandbox.protocol import Difference, DifferenceKind

RECORDER_NAME = "__svmlab_recorder__"  # the built-in name by which the student's transformed code reaches RECORDER


class UnavailableInGradingError(Exception):
    """Raised by the stub of something that a worker lacks, such as standard input."""

    def __init__(self, message: str, difference: Difference) -> None:
        super().__init__(message)
        self.difference = difference


# Jupyter would not have raised these: a refusal by the isolation, no network, no standard input.
_SANDBOX_ERRORS = (UnavailableInGradingError, PermissionError, socket.gaierror)
# It may not have raised these: the student's computer has other files, packages and magics, and more memory.
_ENVIRONMENT_ERRORS = (OSError, ImportError, UsageError, MemoryError)
# Python tells these causes of a RuntimeError apart only by their messages.
_ENVIRONMENT_MESSAGES = ("start new thread", "event loop")


class DifferenceRecorder:
    """Holds the current request's differences. As a context manager, it records an exception and re-raises it."""

    def __init__(self) -> None:
        self.differences: list[Difference] = []
        self.skipped_commands: list[str] = []

    def clear_records(self) -> None:
        """Set `differences` and `skipped_commands` to new empty lists. The previous lists are not mutated."""
        self.differences = []
        self.skipped_commands = []

    def record_difference(self, difference: Difference) -> None:
        """Append `difference` to `differences`, unless it is a duplicate or there are already MAX_DIFFERENCES."""
        _append_unique(self.differences, difference)

    def record_skipped_command(self, command: str) -> None:
        """Append `command`, shortened to one line, to `skipped_commands`, unless that list has it or is full."""
        _append_unique(self.skipped_commands, truncate_text(command))

    def record_error(self, error: BaseException) -> None:
        """Record a difference for the first exception in the chain of `error` that may be specific to the worker.

        Such exceptions include a missing file or package, and a denied permission. Otherwise nothing is recorded.
        """
        for cause in _iterate_causes(error):
            if isinstance(cause, UnavailableInGradingError):
                self.record_difference(cause.difference)
                return
            if _is_environment_error(cause):
                self.record_difference(Difference(DifferenceKind.ENVIRONMENT_ERROR, truncate_text(format_error(cause))))
                return

    def __enter__(self) -> None:
        """Do nothing. Existing records are kept, and `__exit__` records any exception from the `with` block."""
        pass

    def __exit__(self, error_type: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """Pass any exception from the `with` block to `record_error`, and let it propagate."""
        if error is not None:
            self.record_error(error)


class ErrorRecordingTransformer(ast.NodeTransformer):
    """Wraps the body of each `try` and `with` in the recorder, since the student's code may suppress its errors."""

    def _wrap_body(self, node: ast.Try | ast.With) -> ast.AST:
        """Wrap the body of `node`, and of each nested `try` and `with`, in a `with` block on the recorder.

        `node` is changed in place and returned. An exception is then recorded before the student's code can suppress
        it.
        """
        self.generic_visit(node)
        wrapper = ast.With([ast.withitem(ast.Name(RECORDER_NAME, ast.Load()))], node.body)
        node.body = [ast.copy_location(wrapper, node)]
        return node

    visit_Try = _wrap_body
    visit_With = _wrap_body


RECORDER = DifferenceRecorder()


def is_sandbox_error(error: BaseException) -> bool:
    """Return True if `error`, or an exception chained to it, is one that the sandbox raises and Jupyter would not.

    Those are UnavailableInGradingError, PermissionError and socket.gaierror.
    """
    return any(isinstance(cause, _SANDBOX_ERRORS) for cause in _iterate_causes(error))


def format_error(error: BaseException) -> str:
    """Return the class and the message of `error`, as at the end of a traceback.

    Only the last MAX_ERROR_MESSAGE_LENGTH characters are kept.
    """
    return "".join(traceback.format_exception_only(error))[-MAX_ERROR_MESSAGE_LENGTH:]


def truncate_text(text: str, max_length: int = MAX_DETAIL_LENGTH) -> str:
    """Return the first `max_length` characters of `text`, after collapsing each run of whitespace to one space."""
    return " ".join(text.split())[:max_length]


def _is_environment_error(error: BaseException) -> bool:
    """Return True if `error` may come from a difference between the worker and the student's computer."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, InteractiveShell)  # Jupyter's shell has more attributes.
    if isinstance(error, RuntimeError):
        return any(message in str(error) for message in _ENVIRONMENT_MESSAGES)
    return isinstance(error, _ENVIRONMENT_ERRORS)


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error`, and then each exception in its chain: its `__cause__` or else its `__context__`, and so on.

    Nothing is yielded for None, and a cycle ends the iteration. The chain matters because libraries wrap the exceptions
    that they catch.
    """
    visited_ids = set()
    while error is not None and id(error) not in visited_ids:
        visited_ids.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _append_unique[T](items: list[T], item: T) -> None:
    """Append `item` unless `items` already has it, or has MAX_DIFFERENCES entries."""
    if item not in items and len(items) < MAX_DIFFERENCES:
        items.append(item)
