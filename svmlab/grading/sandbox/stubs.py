"""Replacements, in a worker, for the functions that work in Jupyter and cannot work in isolation."""

import builtins
import getpass
import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import svmlab
from svmlab.grading.sandbox.differences import RECORDER, UnavailableInGradingError
from svmlab.grading.sandbox.protocol import Difference, DifferenceKind
from svmlab.questions.parameters import QuestionParameters

FAILURE_STATUS = 1


class QuestionStub(QuestionParameters):
    """A question with its parameters and without its key. The grader does the checking."""

    is_test_running = False  # True while an ordinary test cell runs

    def show(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing. A worker displays no task statement, since the grader adds the statement to the feedback."""

    hint = show

    def check(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing, since the grader checks the task outside the worker, unless `is_test_running` is set.

        That flag is set while an ordinary nbgrader test cell runs. In that case raise UnavailableInGradingError, since
        the test would otherwise pass with any answer.
        """
        if QuestionStub.is_test_running:  # The test would otherwise pass with any answer.
            raise UnavailableInGradingError(
                'this test calls a check that grading cannot identify; write it as q1.check("a")',
                Difference(DifferenceKind.UNIDENTIFIED_CHECK),
            )

    def inputs(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Raise UnavailableInGradingError, since a worker does not have the inputs of a check."""
        raise UnavailableInGradingError(
            "the inputs of a check are available only in Jupyter", Difference(DifferenceKind.CHECK_INPUTS_UNAVAILABLE)
        )


def install_stubs(scratch_directory: str, question_parameters: dict[str, dict[str, Any]]) -> None:
    """Replace, for the rest of this process, the functions that cannot work in a worker.

    They are svmlab's `question`, `exercise` and `practice`, `input`, `getpass.getpass`, `os.system`, `os.getlogin` and,
    if it is loaded, `matplotlib.use`. `os.chmod` and `os.utime` change nothing inside `scratch_directory`.
    `question_parameters` is keyed by question number.
    """
    vars(svmlab).update(
        question=partial(_create_question, question_parameters), exercise=_create_exercise, practice=_do_nothing
    )
    vars(builtins).update(input=_reject_input)
    vars(getpass).update(getpass=_reject_input)
    vars(os).update(
        system=_skip_command,
        getlogin=getpass.getuser,
        chmod=_wrap_to_skip_directory(scratch_directory, os.chmod),
        utime=_wrap_to_skip_directory(scratch_directory, os.utime),
    )
    if "matplotlib" in sys.modules:  # There is no screen for another backend.
        vars(sys.modules["matplotlib"]).update(use=_do_nothing)


def _create_question(parameters: dict[str, dict[str, Any]], /, number: int, *args: Any, **kwargs: Any) -> QuestionStub:
    """Replace `svmlab.question`: return a stub with `parameters[str(number)]`, whichever student id is passed.

    Raise UnavailableInGradingError if `parameters` has no question `number`.
    """
    if str(number) not in parameters:
        raise UnavailableInGradingError(
            f"question {number} is not part of this assignment",
            Difference(DifferenceKind.QUESTION_UNAVAILABLE, str(number)),
        )
    return QuestionStub(parameters[str(number)])


def _create_exercise(*args: Any, **kwargs: Any) -> QuestionStub:
    """Replace `svmlab.exercise`: return a stub with no parameters, whatever the arguments."""
    return QuestionStub({})


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _reject_input(*args: Any, **kwargs: Any) -> str:
    """Replace `input` and `getpass.getpass`: raise UnavailableInGradingError, since a worker has no standard input."""
    raise UnavailableInGradingError(
        "input() has no standard input in grading", Difference(DifferenceKind.STDIN_UNAVAILABLE)
    )


def _skip_command(command: str) -> int:
    """Replace `os.system`: record `command` as skipped, and return a failing exit status."""
    RECORDER.record_skipped_command(f"os.system({command!r})")
    return FAILURE_STATUS


def _wrap_to_skip_directory(directory: str, function: Callable[..., None]) -> Callable[..., None]:
    """Return a wrapper of `function`, such as `os.chmod`, that does not call it for a path inside `directory`.

    For such a path, the wrapper only raises OSError if the path does not exist. Landlock cannot limit changes to a
    file's mode or times, so seccomp denies all of those changes, and without the wrapper shutil.copy would fail.
    """

    @wraps(function)
    def call_outside_directory(path: Any, *args: Any, **kwargs: Any) -> None:
        """Call `function` for a file descriptor or a path outside `directory`; or else check that `path` exists."""
        if isinstance(path, int) or not os.fsdecode(os.path.realpath(path)).startswith(directory + os.sep):
            function(path, *args, **kwargs)
        else:
            os.stat(path)  # A missing file is still an error.

    return call_outside_directory
