"""The messages between the grader and a worker process. Each is one line of JSON."""

import json
from enum import StrEnum
from typing import Any

import msgspec

from svmlab.questions.answers import ExtractedAnswer

PID_BYTES = 8  # A new worker first sends its process id, in this many bytes.


class ReadablePaths(msgspec.Struct):
    readable: list[str]  # files, and directories with all that they hold
    listable: list[str]  # directories whose entries' names alone are visible


class StartWorker(msgspec.Struct):
    """The first message to a worker."""

    scratch_directory: str
    paths: ReadablePaths | None  # None for no isolation
    memory_mb: int
    student_id: str
    question_parameters: dict[str, dict[str, Any]]  # by question number


class RunCell(msgspec.Struct, tag=True):
    source: str
    is_student_code: bool = False
    is_graded: bool = False
    is_test: bool = False  # an ordinary nbgrader test cell
    visible_source: str | None = None  # of a cell that has hidden tests: its source without them
    is_in_history: bool = True  # False for a student's cell that nbgrader would not have run


class RecordInput(msgspec.Struct, tag=True):
    """Enter a cell that is not run in the input history. The worker sends no reply."""

    source: str
    visible_source: str | None = None


class ProbeAnswer(msgspec.Struct, tag=True):
    """Read the variable `name` or, if there are `calls`, call the function `name` with each."""

    name: str
    calls: list[dict[str, Any]] | None = None


type Request = RunCell | RecordInput | ProbeAnswer


class StopReason(StrEnum):
    """Why a worker was terminated. Each value is a key of the message catalog's section [stop]."""

    CPU_TIMEOUT = "time"
    IDLE_TIMEOUT = "idle"
    RESOURCE_LIMIT = "memory"
    PROCESS_EXITED = "exit"
    NOTEBOOK_TIMEOUT = "budget"


class DifferenceKind(StrEnum):
    """How a worker may have behaved differently from the student's Jupyter.

    Each value is also a NoteCode, and so is stored data. A worker can report these codes and no others.
    """

    ENVIRONMENT_ERROR = "environment_error"
    STDIN_UNAVAILABLE = "stdin_unavailable"
    UNIDENTIFIED_CHECK = "unidentified_check"
    CHECK_INPUTS_UNAVAILABLE = "check_inputs_unavailable"
    QUESTION_UNAVAILABLE = "question_unavailable"
    COMMAND_OUTPUT_MISSING = "command_output_missing"
    MAGIC_OUTPUT_MISSING = "magic_output_missing"


class Difference(msgspec.Struct, frozen=True):
    kind: DifferenceKind
    detail: str = ""  # the exception, question number, command or magic


class Outcome(msgspec.Struct):
    """The reply to one request. The student's code can forge it, so it is data and nothing more."""

    stop_reason: StopReason | None = None
    error_name: str = ""  # the exception's class
    error_message: str = ""
    text: str = ""
    images: list[str] = []  # PNG, in base64
    is_false: bool = False  # the value of the cell's last expression was False
    number: float | None = None  # that value, if it was a number
    answer: ExtractedAnswer = {}  # the reply to a ProbeAnswer
    differences: list[Difference] = []
    skipped_commands: list[str] = []  # commands and statements that were not run


def encode_message(message: msgspec.Struct) -> bytes:
    """Return `message` as one line of JSON, with its newline.

    This uses the standard library's encoder, which unlike msgspec's keeps NaN, infinities and lone surrogates.
    """
    return json.dumps(message, default=_get_fields).encode() + b"\n"


def decode_message(line: bytes | bytearray, message_type: Any) -> Any:
    """Return `line` as an instance of `message_type`. Raise ValueError if it is not one."""
    return msgspec.convert(json.loads(line), message_type)


def _get_fields(message: msgspec.Struct) -> dict[str, Any]:
    """Return the fields of `message` as a shallow dict, with the tag that identifies its type if it has one."""
    fields = msgspec.structs.asdict(message)
    config = message.__struct_config__
    if config.tag_field:
        fields[config.tag_field] = config.tag
    return fields
