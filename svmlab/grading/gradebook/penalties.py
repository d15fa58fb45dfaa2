"""What lateness costs, and whether the inputs determine that cost."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from traitlets.config import Config

from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.timing import Timing
from svmlab.grading.reasons import Reason

SECONDS_PER_DAY = 86_400
# The bounds on the lateness of late work whose time is unknown.
MIN_SECONDS_LATE = 1
MAX_SECONDS_LATE = 365 * SECONDS_PER_DAY


@dataclass(frozen=True, kw_only=True)
class ScoredWork:
    student_id: str
    scores: list[float]  # one for each notebook
    max_score: float


class PenaltyPolicy:
    """A percentage of the maximum for each started day, or else nbgrader's late plug-in."""

    def __init__(self, config: Config, percent: float | None) -> None:
        """Create a policy that deducts `percent` (0 to 100) of the maximum score for each started day of lateness.

        If `percent` is None or 0, the late plug-in in nbgrader's `config` computes the penalty instead.
        """
        self.config = config
        self.percent = percent

    def assess_lateness(self, work: ScoredWork, timing: Timing) -> tuple[list[float], list[Reason]]:
        """Return each notebook's penalty in points, for the least lateness that `timing` allows, and review reasons.

        The reasons are those of `timing`, plus one for each alternative time or due date, or unknown lateness, that
        could give another penalty.
        """
        penalties = self._compute_penalties(work, _get_least_lateness(timing))
        reasons = list(timing.review_reasons)
        is_amount_unknown = timing.seconds_late is None and timing.is_late is not False
        if is_amount_unknown and timing.unknown_reason and self._compute_penalties(work, MAX_SECONDS_LATE) != penalties:
            reasons.append(timing.unknown_reason)
        for alternative in timing.alternatives:
            other_timing = replace(
                timing,
                submitted_at=alternative.submitted_at or timing.submitted_at,
                due_at=alternative.due_at or timing.due_at,
            )
            if self._compute_penalties(work, _get_least_lateness(other_timing)) != penalties:
                reasons.append(alternative.reason)
        return penalties, reasons

    def _compute_penalties(self, work: ScoredWork, seconds_late: float) -> list[float]:
        """Return each notebook's penalty in points. No penalty takes a notebook's score below 0.

        The penalty is `self.percent` of the maximum for each started day, deducted from the notebooks in order. If
        `self.percent` is None or 0, nbgrader's late plug-in computes each one.
        """
        if not seconds_late:
            return [0.0] * len(work.scores)
        if not self.percent:
            return [self._call_plugin(work.student_id, score, seconds_late) for score in work.scores]
        remaining = work.max_score * self.percent / 100 * math.ceil(seconds_late / SECONDS_PER_DAY)
        penalties = []
        for score in work.scores:
            penalty = min(remaining, max(score, 0))
            penalties.append(penalty)
            remaining -= penalty
        return penalties

    def _call_plugin(self, student_id: str, score: float, seconds_late: float) -> float:
        """Return the late plug-in's penalty in points, clamped to 0..`score`. Raise CourseError if it fails."""
        try:
            penalty = self._plugin.late_submission_penalty(student_id, score, seconds_late) or 0
        except Exception as error:
            raise CourseError(f"The late plug-in in nbgrader_config.py failed for {student_id}: {error!r}") from None
        return max(0.0, min(penalty, score))

    @cached_property
    def _plugin(self) -> Any:
        """An instance of the late submission plug-in that nbgrader's configuration selects."""
        from nbgrader.preprocessors import AssignLatePenalties  # imports nbconvert, which takes most of a second

        return AssignLatePenalties(config=self.config).plugin_class(config=self.config)


def _get_least_lateness(timing: Timing) -> float:
    """Return the minimum number of seconds by which the work is late according to `timing`.

    It is 0 if the work is not known to be late, and 1 if the work is late by an unknown amount.
    """
    if not timing.is_late:
        return 0
    return timing.seconds_late or MIN_SECONDS_LATE
