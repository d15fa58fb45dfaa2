"""The result of grading one part."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class PartStatus(StrEnum):
    """The values are stored with the scores, and are the keys of the catalog's section [status]."""

    RIGHT = "right"
    WRONG = "wrong"
    UNANSWERED = "unanswered"


@dataclass(frozen=True)
class PartResult:
    label: str  # the part's
    points: float  # the maximum score
    status: PartStatus
    reasons: tuple[str, ...] = ()  # the keys of the messages that explain the status
    values: dict[str, Any] = field(default_factory=dict)  # for those messages' placeholders
    call: str = ""  # for a function: Python source that repeats the failing call

    @property
    def score(self) -> float:
        """`points` if the status is RIGHT, and otherwise 0."""
        return self.points if self.status is PartStatus.RIGHT else 0
