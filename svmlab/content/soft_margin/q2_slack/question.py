"""Question 2: slack."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import numpy as np

from svmlab.content.soft_margin.formulas import compute_norm, hinge
from svmlab.content.soft_margin.mistakes import Mistake, generate_loss_mistakes, generate_score_mistakes
from svmlab.questions.parts import Choice, Numbers, match_unique_mistake
from svmlab.questions.random_generator import RandomGenerator, to_exact_array
from svmlab.questions.variant import Task, Variant
from svmlab.utils.validation import Array

# |w₁|, |w₂| and ‖w‖ in tenths, so that the norm is exact.
PYTHAGOREAN_TRIPLES = [(3, 4, 5), (9, 12, 15), (12, 16, 20), (5, 12, 13), (8, 15, 17), (7, 24, 25)]
REGION_LETTERS = "ABCD"
MAX_MARGIN_TENTHS = 35  # the largest |y f(x)| of a point


def draw(rng: RandomGenerator) -> Variant:
    """Return a variant with a random linear classifier and four distinct points, one in each region of y f(x).

    The regions are y f(x) > 1, 0 < y f(x) < 1, y f(x) = 0 and y f(x) < 0. The tasks ask for the margins and slacks, the
    regions, and the misclassified point's distance to its margin boundary.
    """
    *magnitudes, norm_tenths = rng.choice(PYTHAGOREAN_TRIPLES)
    w_tenths = [rng.sign() * magnitude for magnitude in rng.shuffled(magnitudes)]
    b_tenths = -int(rng.point(2) @ w_tenths)  # the decision boundary passes through an integer point
    regions = "".join(rng.shuffled(REGION_LETTERS))
    candidates = _group_points_by_region(w_tenths, b_tenths)
    samples = to_exact_array([rng.choice(candidates[region]) for region in regions])
    X = samples[:, :2]
    y = samples[:, 2]
    if len(set(map(tuple, X))) < len(X):
        return draw(rng)

    w = to_exact_array(w_tenths) / Fraction(10)
    b = Fraction(b_tenths, 10)
    norm = Fraction(norm_tenths, 10)
    f = X @ w + b
    z = y * f
    xi = np.maximum(0, 1 - z)
    misclassified_index = regions.index("D")
    max_slack = xi[misclassified_index]

    margins_part = Numbers("margins", 5, key=z, mistakes=[("no_label", f)], also=_generate_margin_mistakes(w, b, X, y))
    slacks_part = Numbers(
        "slacks",
        6,
        key=xi,
        mistakes=[
            ("no_label", np.maximum(0, 1 - f)),
            ("negative_slack", 1 - z),
            ("hinge_at_zero", np.maximum(0, -z)),
            ("correct_no_loss", xi * (z <= 0)),
            ("slack_distance", xi / norm),
        ],
        also=_generate_slack_mistakes(w, b, X, y),
        rests_on="margins",
    )
    regions_part = Choice(
        "regions",
        5,
        key=regions,
        options=REGION_LETTERS,
        ordered=True,
        mistake=match_unique_mistake(_generate_region_mistakes(w, b, X, y)),
    )
    distance_part = Numbers(
        "distance",
        4,
        key=max_slack / norm,
        mistakes=[
            ("slack_distance", max_slack),
            ("slack_distance", -z[misclassified_index]),
            ("wrong_line", -z[misclassified_index] / norm),
            ("distance_squared", max_slack / norm**2),
        ],
        also=_generate_distance_mistakes(w, b, X, y),
    )
    region_options = {letter: f"region.{letter}" for letter in REGION_LETTERS}
    return Variant(
        parameters={"w": w, "b": b, "X": X, "y": y},
        tasks={
            "a": Task([margins_part, slacks_part], variables="w b X y", table={"i": range(1, 5), "x": X, "y": y}),
            "b": Task([regions_part], options=region_options, depends_on_task="a"),
            "c": Task([distance_part], depends_on_task="a"),
        },
        intermediate_values={"f": f, "norm": norm, "max_slack": max_slack},
    )


def _classify_margin(z: float, unit: int = 1) -> str:
    """Return the letter of the region for the margin y f(x) = `z` / `unit`, as in [region] of words.toml.

    It is A for a margin of at least 1, B for one in (0, 1), C for 0, and D for a negative one.
    """
    if z >= unit:
        return "A"  # on or beyond the margin boundary
    if z > 0:
        return "B"  # inside the margin, and classified correctly
    if z == 0:
        return "C"  # on the decision boundary
    return "D"  # misclassified


def _classify_margins(z: Array) -> str:
    """Return a string with one region letter for each margin in `z`.

    A letter is A for a margin of at least 1, B for one in (0, 1), C for 0, and D for a negative one.
    """
    return "".join(map(_classify_margin, z))


def _group_points_by_region(w_tenths: list[int], b_tenths: int) -> dict[str, list[tuple[int, int, int]]]:
    """Return the labelled integer points (x₁, x₂, y) in [−4, 4]², by their region's letter.

    `w_tenths` and `b_tenths` are 10w and 10b. Points with y f(x) = 1 or with 10 |y f(x)| > `MAX_MARGIN_TENTHS` are
    excluded.
    """
    points_by_region: dict[str, list[tuple[int, int, int]]] = {letter: [] for letter in REGION_LETTERS}
    for x1, x2, label in product(range(-4, 5), range(-4, 5), (-1, 1)):
        z_tenths = label * (w_tenths[0] * x1 + w_tenths[1] * x2 + b_tenths)
        if abs(z_tenths) <= MAX_MARGIN_TENTHS and z_tenths != 10:
            points_by_region[_classify_margin(z_tenths, unit=10)].append((x1, x2, label))
    return points_by_region


def _generate_margin_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield (mistake name, wrong values) pairs for the points' margins y f(x), where f(x) = wᵀx + b."""
    f = X @ w + b
    for name, wrong_scores in generate_score_mistakes(w, b, X, y):
        yield name, y * wrong_scores
    yield "geometric_margin", y * f / compute_norm(w)
    yield "absolute_score", abs(f)
    yield "labels_01", (y > 0) * f
    yield "predicted_label", y * np.sign(f)
    yield "losses_for_margins", 1 - y * f
    yield "losses_for_margins", hinge(y, f)
    yield "margins_clipped", np.maximum(0, y * f)


def _generate_slack_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield (mistake name, wrong answer) pairs for the points' slacks max(0, 1 − y f(x)).

    They are the mistakes of `generate_loss_mistakes`, with no_clipping renamed to negative_slack, and the slacks' sum.
    """
    for name, wrong_slacks in generate_loss_mistakes(w, b, X, y):
        yield "negative_slack" if name == "no_clipping" else name, wrong_slacks
    yield "summed", sum(hinge(y, X @ w + b))


def _generate_region_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield (mistake name, letters) pairs, where `letters` has each point's region letter, A to D, for that mistake.

    A mistake either computes the margins y f(x) wrongly or confuses one region with another.
    """
    f = X @ w + b
    yield "no_label", _classify_margins(f)
    yield "absolute_score", _classify_margins(abs(f))
    for name, wrong_scores in generate_score_mistakes(w, b, X, y):
        yield name, _classify_margins(y * wrong_scores)
    yield "slack_read_as_margin", _classify_margins(hinge(y, f))

    key = _classify_margins(y * f)
    yield "correct_no_loss", key.replace("B", "A")
    yield "slack_is_no_error", key.replace("B", "D")
    yield "slack_is_no_error", key.replace("B", "D").replace("C", "D")
    for letter in "ABD":
        yield "on_the_boundary", key.replace("C", letter)
    yield "region_limits", key.replace("D", "B")


def _generate_distance_mistakes(w: Array, b: Fraction, X: Array, y: Array) -> Iterator[Mistake]:
    """Yield (mistake name, wrong value) pairs for the distance ξ/‖w‖.

    It is the distance from the point with the largest slack ξ to that point's margin boundary.
    """
    f = X @ w + b
    z = y * f
    index = z.argmin()
    xi = 1 - z[index]
    norm = compute_norm(w)
    yield "distance_times_norm", xi * norm
    yield "distance_negative", -xi / norm
    yield "distance_doubled", 2 * xi / norm
    yield "other_margin", abs(1 + z[index]) / norm
    yield "norm_by_sum", xi / sum(abs(w))
    yield "no_intercept", abs(1 - y[index] * (X[index] @ w)) / norm
    yield "no_label", max(1 - f) / norm
    for name, wrong_scores in generate_score_mistakes(w, b, X, y):
        yield name, max(hinge(y, wrong_scores)) / norm
    for margin in z[z > 0]:
        yield "other_point", abs(1 - margin) / norm
