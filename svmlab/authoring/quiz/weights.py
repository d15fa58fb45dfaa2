"""Converts the points of a task's parts to the integer weights that Moodle's cloze boxes require.

Moodle multiplies a question's mark by the weighted fraction of its right boxes. The weights are always in the exact
proportion of the points, so rounding never changes a grade.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

TENTHS = 10
MAX_SHARE_DENOMINATOR = 10_000  # recovers a share such as 1/7 from rescaled floating-point points


class WeightUnit(StrEnum):
    """What a weight of 1 stands for. A box's pop-up shows its weight as a mark, so the feedback names the unit."""

    POINT = "point"
    TENTH = "tenth"
    RELATIVE = "relative"  # only the proportions have a meaning


@dataclass(frozen=True)
class Weighting:
    """The weights of a task's boxes: one list for each part."""

    unit: WeightUnit
    box_weights: list[list[int]]


def compute_shares(part_points: Sequence[float]) -> list[Fraction]:
    """Return each part's fraction of the sum of `part_points`. If that is 0, the parts have equal shares."""
    total = sum(part_points)
    if not total:
        return [Fraction(1, len(part_points)) for _ in part_points]
    return [Fraction(points / total).limit_denominator(MAX_SHARE_DENOMINATOR) for points in part_points]


def compute_weighting(part_points: Sequence[float], guessable_flags: Sequence[list[bool]]) -> Weighting:
    """Return an integer weight for each Moodle input box of each part, and the unit of the weights.

    Each part's total is proportional to its entry in `part_points`. The unit is a point if that is possible, else a
    tenth of a point, else only relative. `guessable_flags` has a list for each part, with a flag for each box that says
    whether its answer can be guessed. Such a box has weight 1, unless its part has no other kind or no points.
    """
    unit, part_weights = _choose_part_weights(part_points, guessable_flags)
    box_weights = [_distribute_weight(*pair) for pair in zip(part_weights, guessable_flags, strict=True)]
    return Weighting(unit, box_weights)


def _choose_part_weights(
    part_points: Sequence[float], guessable_flags: Sequence[list[bool]]
) -> tuple[WeightUnit, list[int]]:
    """Return the unit of the weights, and each part's total integer weight, which is proportional to `part_points`.

    `guessable_flags` has, for each part, a flag for each input box. A part with points gets at least 1 for each box.
    The unit is the first of point, tenth of a point and relative that allows such weights. The point is skipped if a
    part has both guessable and other boxes.
    """
    shares = compute_shares(part_points)

    def is_sufficient(weights: list[int]) -> bool:
        """Return True if each part with a nonzero share has a weight of at least its number of boxes."""
        parts = zip(weights, guessable_flags, shares, strict=True)
        return all(weight >= len(flags) for weight, flags, share in parts if share)

    # A guessable box beside others must be worth much less than they are, which needs a finer unit than a point.
    has_mixed_part = any(any(flags) and not all(flags) for flags in guessable_flags)
    scales = {WeightUnit.TENTH: TENTHS} if has_mixed_part else {WeightUnit.POINT: 1, WeightUnit.TENTH: TENTHS}
    for unit, scale in scales.items():
        weights = [round(scale * points) for points in part_points]
        are_exact = all(math.isclose(round(scale * points), scale * points) for points in part_points)
        if are_exact and is_sufficient(weights):
            return unit, weights

    common_denominator = math.lcm(*(share.denominator for share in shares))
    weights = [int(share * common_denominator) for share in shares]
    while not is_sufficient(weights):
        weights = [TENTHS * weight for weight in weights]
    if has_mixed_part:
        weights = [TENTHS * weight for weight in weights]
    return WeightUnit.RELATIVE, weights


def _distribute_weight(total_weight: int, guessable_flags: list[bool]) -> list[int]:
    """Return one integer weight for each box in `guessable_flags`, so that they sum to `total_weight`.

    A guessable box gets 1 unless all are guessable, and the others share the rest as evenly as possible. The weights
    are positive unless `total_weight` is 0, since a weight of 0 would ignore a wrong entry.
    """
    if total_weight == 0:
        return [0 for _ in guessable_flags]
    indexes = [index for index, is_guessable in enumerate(guessable_flags) if not is_guessable]
    indexes = indexes or list(range(len(guessable_flags)))
    weights = [1 for _ in guessable_flags]
    for step in range(total_weight - len(weights)):
        weights[indexes[step % len(indexes)]] += 1
    return weights
