"""Building blocks of the loader's notes and errors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from svmlab.utils.validation import Array


def format_list(values: Sequence[Any] | Array, max_count: int = 20) -> str:
    """Join the first `max_count` values with commas, and end in an ellipsis if there are more."""
    text = ", ".join(map(str, values[:max_count]))
    return f"{text}, …" if len(values) > max_count else text


def check_choice(parameter: str, value: str | None, choices: tuple[str, ...]) -> None:
    """Raise ValueError unless `value` is None or one of `choices`."""
    if value not in (None, *choices):
        raise ValueError(f"{parameter} must be {' or '.join(map(repr, choices))}, not {value!r}.")


@contextmanager
def prefix_errors_with_path(path: Path) -> Iterator[None]:
    """Put `path` before the message of any ValueError that the block raises."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}").with_traceback(error.__traceback__) from None
