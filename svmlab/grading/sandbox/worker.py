"""The process that runs one student's cells. It never holds a key, the course's secret or another student's work."""

import os
import random
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.grading.sandbox.differences import RECORDER, format_error
from svmlab.grading.sandbox.instructor_cells import InstructorCellRunner
from svmlab.grading.sandbox.isolation import isolate_process, limit_resources
from svmlab.grading.sandbox.limits import MAX_THREADS
from svmlab.grading.sandbox.output import OUTPUT
from svmlab.grading.sandbox.protocol import (
    PID_BYTES,
    Outcome,
    ProbeAnswer,
    RecordInput,
    Request,
    RunCell,
    StartWorker,
    StopReason,
    decode_message,
    encode_message,
)
from svmlab.grading.sandbox.shell import ZMQInteractiveShell
from svmlab.grading.sandbox.stubs import QuestionStub, install_stubs
from svmlab.questions.answer_extraction import extract_answer

RANDOM_SEED = 0  # so that grading again gives the same scores
SANDBOX_DIRECTORY = os.path.dirname(__file__)


def serve_requests(shell: ZMQInteractiveShell, connection: socket.socket) -> None:
    """Act as a worker: start a new session, send the process id on `connection`, and serve requests until it closes.

    The first message is a StartWorker, which sets up and limits this process, and isolates it unless its `paths` is
    None. Each message gets one Outcome in reply, except a RecordInput.
    """
    os.setsid()
    connection.sendall(os.getpid().to_bytes(PID_BYTES))
    lines = connection.makefile("rb")
    _initialize_worker(shell, decode_message(lines.readline(), StartWorker))
    runner = InstructorCellRunner(shell)
    connection.sendall(encode_message(Outcome()))
    for line in lines:
        request = decode_message(line, Request)
        if isinstance(request, RecordInput):
            runner.record_input(request)
        else:
            connection.sendall(encode_message(_handle_request(shell, runner, request)))


def _initialize_worker(shell: ZMQInteractiveShell, start: StartWorker) -> None:
    """Set this process's directory, random seeds, stubs and question variables from `start`, and limit its resources.

    It is then isolated, unless `start.paths` is None.
    """
    os.chdir(start.scratch_directory)
    os.dup2(1, 2)  # The server's stderr is the grader's terminal, and a worker's is the null device.
    os.environ.update(HOME=start.scratch_directory, TMPDIR=start.scratch_directory)
    tempfile.tempdir = None
    sys.dont_write_bytecode = True
    sys.path.append(start.scratch_directory)  # It comes last, so that no file can shadow a library.
    shell.user_ns["_dh"][:] = [Path.cwd()]
    random.seed(RANDOM_SEED)
    np.random.seed(RANDOM_SEED)
    install_stubs(os.getcwd(), start.question_parameters)
    for number, parameters in start.question_parameters.items():
        shell.user_ns[f"q{number}"] = QuestionStub(parameters)
    if start.question_parameters:
        shell.user_ns["student_id"] = start.student_id
    limit_resources(start.memory_mb)
    if start.paths is not None:
        isolate_process(start.paths, start.scratch_directory)


def _handle_request(
    shell: ZMQInteractiveShell, runner: InstructorCellRunner, request: RunCell | ProbeAnswer
) -> Outcome:
    """Execute `request`, and return its outcome with the output, exception and differences that it produced.

    The previous request's records are cleared, and `sys.stdout` and `sys.stderr` are replaced. The outcome has only a
    stop reason if the code called `exit()`, raised MemoryError or has more than MAX_THREADS threads.
    """
    OUTPUT.clear_content()
    RECORDER.clear_records()
    sys.stdout = OUTPUT.create_stream()
    sys.stderr = OUTPUT.create_stream()
    shell.cell_error = None
    try:
        outcome = _execute_request(shell, runner, request)
    except BaseException as error:
        RECORDER.record_error(error)
        shell.store_error(error)
        outcome = Outcome()
    if shell.has_exited:
        return Outcome(stop_reason=StopReason.PROCESS_EXITED)
    if isinstance(shell.cell_error, MemoryError) or threading.active_count() > MAX_THREADS:
        return Outcome(stop_reason=StopReason.RESOURCE_LIMIT)
    if shell.cell_error is not None:
        outcome.error_name = type(shell.cell_error).__name__
        outcome.error_message = format_error(shell.cell_error)
    outcome.text = OUTPUT.get_text()
    outcome.images = OUTPUT.images
    outcome.differences = RECORDER.differences
    outcome.skipped_commands = RECORDER.skipped_commands
    return outcome


def _execute_request(
    shell: ZMQInteractiveShell, runner: InstructorCellRunner, request: RunCell | ProbeAnswer
) -> Outcome:
    """Read the answer or run the cell that `request` specifies, and return a partial Outcome, without any output.

    For a ProbeAnswer, only `answer` is set. For an instructor's cell, `is_false` or `number` may be set from its last
    value, and its exception propagates. For a student's cell, the Outcome is empty and any exception is stored in
    `shell.cell_error`. `QuestionStub.is_test_running` is set to whether `request` is an ordinary nbgrader test.
    """
    if isinstance(request, ProbeAnswer):
        QuestionStub.is_test_running = False
        answer = extract_answer(
            shell.user_ns, request.name, request.calls, on_error=RECORDER.record_error, stub_directory=SANDBOX_DIRECTORY
        )
        return Outcome(answer=answer)
    QuestionStub.is_test_running = request.is_test
    if request.is_student_code:
        shell.run_student_cell(request.source, request.is_in_history)
        return Outcome()
    return _classify_value(runner.run_cell(request))


def _classify_value(value: Any) -> Outcome:
    """Return an Outcome that describes `value`, the value of a test cell's last expression.

    `is_false` is set for False or a failed unittest result. `number` is set for a real number that is not a boolean, or
    an object whose `repr` parses as a float. Otherwise the Outcome is empty.
    """
    if isinstance(value, bool | np.bool_):
        return Outcome(is_false=not value)
    if type(value).__module__.startswith("unittest."):
        test_result = getattr(value, "result", value)
        return Outcome(is_false=hasattr(test_result, "wasSuccessful") and not test_result.wasSuccessful())
    with suppress(ValueError, OverflowError):
        return Outcome(number=float(value if isinstance(value, Real) else repr(value)))
    return Outcome()
