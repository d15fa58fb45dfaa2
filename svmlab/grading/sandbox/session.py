"""The grader's side of one worker: sends it requests, and terminates it when it exceeds a limit."""

import base64
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import psutil

from svmlab.grading.sandbox import limits
from svmlab.grading.sandbox.limits import Limits
from svmlab.grading.sandbox.preloads import PreloadLevel
from svmlab.grading.sandbox.protocol import (
    Difference,
    Outcome,
    RecordInput,
    Request,
    StartWorker,
    StopReason,
    decode_message,
    encode_message,
)
from svmlab.grading.sandbox.server import Server

POLL_SECONDS = 0.05  # between measurements of a worker
RECEIVE_BYTES = 2**16
MAX_TEXT_LENGTH = limits.MAX_OUTPUT_BYTES + 100  # with the truncation notice


@dataclass(frozen=True)
class WorkerSetup:
    """What a worker starts with."""

    limits: Limits = Limits()
    source_directory: Path | None = None  # Its files are copied into the scratch directory.
    extra_files: dict[str, str] = field(default_factory=dict)  # These texts, by name, are written over them.
    preload_level: PreloadLevel = PreloadLevel.BASE
    student_id: str = ""
    question_parameters: dict[int, dict[str, Any]] = field(default_factory=dict)  # by question number


class _LimitExceededError(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


class Session:
    """One worker, in a scratch directory. Use it as a context manager."""

    def __init__(self, server: Server, setup: WorkerSetup) -> None:
        """Create a scratch directory with the files of `setup`, fork a worker, and wait until it is ready.

        Raise OSError if the worker cannot be started or isolated.
        """
        self.time_used = 0.0  # by all requests, as a multiple of the limit for one
        self._cpu_seconds = 0.0  # at the last measurement
        self._measurement_time = time.monotonic()
        self._unsent_messages = b""
        self._scratch = tempfile.TemporaryDirectory(dir=server.home_directory, ignore_cleanup_errors=True)
        if setup.source_directory:
            shutil.copytree(setup.source_directory, self._scratch.name, dirs_exist_ok=True)
        for name, text in setup.extra_files.items():
            Path(self._scratch.name, name).write_text(text, encoding="utf-8", errors="replace")
        pid, self._connection = server.fork_worker(setup.preload_level)
        self._connection.settimeout(POLL_SECONDS)
        self._process = psutil.Process(pid)
        start = StartWorker(
            scratch_directory=self._scratch.name,
            paths=server.paths,
            memory_mb=setup.limits.memory_mb,
            student_id=setup.student_id,
            question_parameters={str(number): values for number, values in setup.question_parameters.items()},
        )
        self._limits = Limits()  # The student's limits do not apply to the start.
        if self.send_request(start).stop_reason:
            self.close()
            raise OSError("the student's process could not be isolated")
        self._limits = setup.limits

    def send_request(self, request: Request | StartWorker) -> Outcome:
        """Send `request` to the worker, and return its sanitized reply.

        If the worker exceeds a limit, exits or sends a malformed reply, the outcome has a `stop_reason`, and the
        session must not be used again. A RecordInput is only queued, to be sent with the next request, and returns an
        empty Outcome.
        """
        self._unsent_messages += encode_message(request)
        if isinstance(request, RecordInput):  # It has no reply, so it is sent with the next request.
            return Outcome()
        message = self._unsent_messages
        self._unsent_messages = b""
        try:
            return _sanitize_outcome(decode_message(self._exchange_messages(message), Outcome))
        except _LimitExceededError as error:
            return Outcome(stop_reason=error.reason)
        except (OSError, ValueError, TypeError, OverflowError, RecursionError, psutil.Error):
            return Outcome(stop_reason=StopReason.PROCESS_EXITED)

    def close(self) -> None:
        """Kill the worker's process group if it is running, close the connection, and delete the scratch directory."""
        with suppress(psutil.Error, ProcessLookupError, PermissionError):
            if self._process.is_running():  # Otherwise its id may be another process's by now.
                os.killpg(self._process.pid, signal.SIGKILL)  # Without isolation, it may have children.
        self._connection.close()
        with suppress(RecursionError):
            self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Kill the worker and delete its scratch directory, by calling `close`. Any exception propagates."""
        self.close()

    def _exchange_messages(self, message: bytes) -> bytearray:
        """Send `message` to the worker and return its one-line reply, measuring the worker about every POLL_SECONDS.

        Each measurement updates `time_used`. Raise _LimitExceededError if the worker exceeds a limit on CPU time, idle
        time, threads, written bytes or reply size, and ConnectionError if the worker closes the connection.
        """
        unsent = memoryview(message)
        reply = bytearray()
        start_cpu_seconds = self._cpu_seconds
        start_time_used = self.time_used
        idle_seconds = 0.0
        while not reply.endswith(b"\n"):
            poll_start = time.monotonic()
            with suppress(TimeoutError):
                if unsent:
                    unsent = unsent[self._connection.send(unsent) :]
                if not unsent:
                    reply += self._receive_bytes()
            if reply.endswith(b"\n") and time.monotonic() < self._measurement_time + POLL_SECONDS:
                break  # Most requests take less time than a measurement does.
            has_used_cpu = self._measure_resources()
            if not has_used_cpu and not reply.endswith(b"\n") and not self._is_runnable():
                # A longer interval was the grader's own wait for a core.
                idle_seconds += min(time.monotonic() - poll_start, 2 * POLL_SECONDS)
            cpu_share = (self._cpu_seconds - start_cpu_seconds) / self._limits.seconds
            idle_share = idle_seconds / self._limits.idle_seconds
            self.time_used = start_time_used + cpu_share + idle_share
            if len(reply) > limits.MAX_REPLY_BYTES:
                raise _LimitExceededError(StopReason.RESOURCE_LIMIT)
            if cpu_share > 1:
                raise _LimitExceededError(StopReason.CPU_TIMEOUT)
            if idle_share > 1:
                raise _LimitExceededError(StopReason.IDLE_TIMEOUT)
        return reply

    def _receive_bytes(self) -> bytes:
        """Return up to RECEIVE_BYTES from the worker.

        Raise TimeoutError if none arrive in POLL_SECONDS, and ConnectionError if the worker closed the connection.
        """
        if received := self._connection.recv(RECEIVE_BYTES):
            return received
        raise ConnectionError("the worker closed its connection")

    def _measure_resources(self) -> bool:
        """Store the worker's current CPU time, and return True if it has grown since the last measurement.

        Raise _LimitExceededError if the worker exceeds MAX_THREADS or MAX_WRITTEN_BYTES.
        """
        self._measurement_time = time.monotonic()
        cpu_times = self._process.cpu_times()
        cpu_seconds = cpu_times.user + cpu_times.system
        has_used_cpu = cpu_seconds > self._cpu_seconds
        self._cpu_seconds = cpu_seconds
        if self._process.num_threads() > limits.MAX_THREADS:
            raise _LimitExceededError(StopReason.RESOURCE_LIMIT)
        if has_used_cpu and self._get_written_bytes() > limits.MAX_WRITTEN_BYTES:
            raise _LimitExceededError(StopReason.RESOURCE_LIMIT)
        return has_used_cpu

    def _is_runnable(self) -> bool:
        """Return True if a thread of the worker is running or waiting for a core.

        Only Linux distinguishes that from sleeping, so the result is False on other systems.
        """
        if sys.platform != "linux":
            return False
        for thread in self._process.threads():
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(thread.id).status() == psutil.STATUS_RUNNING:
                    return True
        return False

    def _get_written_bytes(self) -> int:
        """Return the total number of bytes that the worker has written, or 0 if the system does not report it."""
        with suppress(AttributeError, NotImplementedError, psutil.AccessDenied):  # Not every system counts them.
            counters = self._process.io_counters()
            return max(counters.write_chars, counters.write_bytes)
        return 0


def _sanitize_outcome(outcome: Outcome) -> Outcome:
    """Return `outcome` with its texts, differences and skipped commands truncated in place, and its images re-encoded.

    The student's code can forge a reply, so the worker's own limits are not trusted. A reply with a stop reason is
    replaced with one that has only RESOURCE_LIMIT, if that was the reason, or else PROCESS_EXITED. Raise ValueError or
    TypeError for a malformed reply.
    """
    if outcome.stop_reason:
        is_resource_limit = outcome.stop_reason is StopReason.RESOURCE_LIMIT
        return Outcome(stop_reason=StopReason.RESOURCE_LIMIT if is_resource_limit else StopReason.PROCESS_EXITED)
    outcome.error_name = outcome.error_name[: limits.MAX_ERROR_NAME_LENGTH]
    outcome.error_message = outcome.error_message[: limits.MAX_ERROR_MESSAGE_LENGTH]
    outcome.text = outcome.text[:MAX_TEXT_LENGTH]
    outcome.images = [base64.b64encode(base64.b64decode(image)).decode() for image in outcome.images]
    outcome.differences = [
        Difference(difference.kind, difference.detail[: limits.MAX_DETAIL_LENGTH])
        for difference in outcome.differences[: limits.MAX_DIFFERENCES]
    ]
    outcome.skipped_commands = [
        command[: limits.MAX_DETAIL_LENGTH] for command in outcome.skipped_commands[: limits.MAX_DIFFERENCES]
    ]
    return outcome
