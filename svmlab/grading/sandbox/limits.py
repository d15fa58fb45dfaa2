"""The limits on a worker process and on what it reports."""

from dataclasses import dataclass

NOTEBOOK_TIME_FACTOR = 30  # a notebook's time limit, as a multiple of one request's
MAX_THREADS = 64
MAX_WRITTEN_BYTES = 500_000_000
MAX_FILE_BYTES = 100 * 2**20
MAX_OPEN_FILES = 256

MAX_REPLY_BYTES = 64_000_000
MAX_OUTPUT_BYTES = 20_000  # of one cell's text
MAX_IMAGES = 10  # of one cell
MAX_IMAGE_BYTES = 500_000
MAX_ERROR_NAME_LENGTH = 80
MAX_ERROR_MESSAGE_LENGTH = 2_000
MAX_DIFFERENCES = 20  # of one request
MAX_DETAIL_LENGTH = 200  # characters of a difference's detail, or of a skipped statement
MAX_COMMAND_LENGTH = 100  # characters of a shell command that a difference quotes


@dataclass(frozen=True)
class Limits:
    """For one request. Time spent waiting for a free core counts towards no limit, so load changes no score."""

    seconds: float = 30  # of CPU time
    idle_seconds: float = 60  # asleep or blocked
    memory_mb: int = 2048
