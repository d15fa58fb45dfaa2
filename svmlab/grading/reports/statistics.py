"""The class report's figures: the distribution of scores, the difficulty of each part and the commonest mistakes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean, median

from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.grades import CellScore, StudentGrade

BIN_COUNT = 10
MAX_MISTAKES = 10
MISTAKE_PREFIX = "mistake."


@dataclass(frozen=True)
class PartCounts:
    name: str
    counts: Counter[str]  # by outcome: right, partly, wrong or unanswered

    @property
    def right_fraction(self) -> float:
        """The fraction, from 0 to 1, of this part's outcomes that are "right"; unanswered ones count in the total."""
        return self.counts["right"] / self.counts.total()


@dataclass(frozen=True, kw_only=True)
class ClassStatistics:
    mean: float
    median: float
    histogram: list[int]  # by tenth of the maximum
    parts: list[PartCounts]  # the hardest first
    mistakes: list[tuple[str, int]]  # each message key, with the number of students


def compute_statistics(grades: list[StudentGrade]) -> ClassStatistics | None:
    """Return the mean, median, histogram, outcomes per part and commonest mistakes of the `grades` that have a score.

    Scores are after the late penalty, and a mistake counts once per grade. Return None if no grade has a score.
    """
    scored = [grade for grade in grades if grade.score is not None]
    if not scored:
        return None
    scores = [grade.score or 0 for grade in scored]
    bins = Counter(map(_get_bin_index, scored))
    has_several_assignments = len({get_base_name(grade.assignment) for grade in scored}) > 1
    outcome_counts: dict[str, Counter[str]] = defaultdict(Counter)
    mistake_counts: Counter[str] = Counter()
    for grade in scored:
        prefix = f"{get_base_name(grade.assignment)}: " if has_several_assignments else ""
        reasons = set()
        for name, outcome, part_reasons in _generate_outcomes(grade):
            outcome_counts[prefix + name][outcome] += 1
            reasons.update(part_reasons)
        mistake_counts.update(reason for reason in reasons if reason.startswith(MISTAKE_PREFIX))
    parts = [PartCounts(name, counts) for name, counts in outcome_counts.items()]
    return ClassStatistics(
        mean=mean(scores),
        median=median(scores),
        histogram=[bins[index] for index in range(BIN_COUNT)],
        parts=sorted(parts, key=lambda part: (part.right_fraction, part.name)),
        mistakes=sorted(mistake_counts.items(), key=lambda item: (-item[1], item[0]))[:MAX_MISTAKES],
    )


def _get_bin_index(grade: StudentGrade) -> int:
    """Return the histogram bin for the score as a fraction of the maximum, clamped to 0..`BIN_COUNT` - 1."""
    index = int(BIN_COUNT * (grade.score or 0) / (grade.max_score or 1))
    return max(0, min(BIN_COUNT - 1, index))


def _classify_score(cell: CellScore, earned: float) -> str:
    """Return "right" if `earned` reaches the cell's points, "partly" if it is otherwise positive, or else "wrong"."""
    if earned >= cell.points:
        return "right"
    return "partly" if earned > 0 else "wrong"


def _generate_outcomes(grade: StudentGrade) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each part's name, its outcome, and the keys of the messages that the student got for it.

    The outcome is "right", "partly", "wrong" or "unanswered", and a right part has no keys. A cell without parts counts
    as one part, and an unscored cell is skipped. A manual score that differs from the automatic one sets the outcome of
    all the cell's parts.
    """
    results = {result.notebook: result for result in grade.results}
    for (notebook, grade_id), cell in grade.scores.items():
        if cell.score is None:
            continue
        result = results[notebook]
        earned = cell.score - cell.extra_credit
        cell_outcome = _classify_score(cell, earned)
        is_overridden = cell.is_manual and earned != result.scores.get(grade_id)
        parts = [part for part in result.parts if part.cell == grade_id]
        for part in parts:
            # A manual grade is for a whole task, so it gives each of the task's parts the same outcome.
            is_unchanged = not is_overridden or (cell_outcome, part.status) == ("wrong", "unanswered")
            outcome = part.status if is_unchanged else cell_outcome
            yield f"{part.task} {part.label}", outcome, [] if outcome == "right" else part.reasons
        if not parts:
            is_blank = cell_outcome == "wrong" and grade_id in (*result.unanswered_cells, *result.blank_cells)
            name = f"{notebook}: {grade_id}" if len(results) > 1 else grade_id
            yield name, "unanswered" if is_blank else cell_outcome, []
