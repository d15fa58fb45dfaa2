"""Small SVM problems that are constructed from the KKT conditions, so that their solution is known exactly."""

from dataclasses import dataclass
from fractions import Fraction

from svmlab.questions.random_generator import RandomGenerator, to_exact_array
from svmlab.utils.validation import Array

DENOMINATOR = 20  # C and every α are multiples of 1/20
MIN_INTERVAL_WIDTH = Fraction(1, 5)  # of the optimal intercepts, in a problem without free points


@dataclass(frozen=True)
class SolvedProblem:
    """A linear soft-margin problem (`X`, `y`, `C`) and its reference solution, in exact fractions."""

    X: Array
    y: Array
    C: Fraction
    alpha: Array
    w: Array
    b_interval: tuple[Fraction, Fraction]  # the smallest and the largest optimal b; equal if a point is free

    @property
    def is_free(self) -> Array:
        """The mask of the points with 0 < α < C."""
        return (self.alpha > 0) & (self.alpha < self.C)

    @property
    def is_lower_limit(self) -> Array:
        """The mask of the points that require b ≥ y − wᵀx, in a problem without free points. The others require ≤."""
        return (self.y > 0) == (self.alpha == 0)


def generate_problem_with_free_points(rng: RandomGenerator) -> SolvedProblem:
    """Return five points in the plane: a free and a bound one of each class, and one with α = 0.

    The free points differ by u and the bound ones by v, so w = α_free u + C v. Both free points lie on their margin
    boundaries, so wᵀu = 2, which determines α_free. Samples that violate a KKT condition are rejected. Most are, so
    the tests use integers: a `scaled_` variable is its quantity times `DENOMINATOR`.
    """
    while True:
        u1, u2 = rng.integer(-3, 3), rng.integer(-3, 3)
        v1, v2 = rng.integer(-2, 2), rng.integer(-2, 2)
        scaled_C = 2 * rng.integer(2, 12)
        are_parallel = u1 * v2 == u2 * v1
        if are_parallel:
            continue
        scaled_alpha, remainder = divmod(2 * DENOMINATOR - scaled_C * (u1 * v1 + u2 * v2), u1 * u1 + u2 * u2)
        if remainder or not 0 < scaled_alpha < scaled_C:
            continue

        u = to_exact_array([u1, u2])
        v = to_exact_array([v1, v2])
        free_point = rng.point(2)
        bound_point = rng.point(2)
        zero_point = rng.point(4)
        X = to_exact_array([free_point + u, free_point, bound_point + v, bound_point, zero_point])
        y = to_exact_array([1, -1, 1, -1, rng.sign()])
        scaled_w = scaled_alpha * u + scaled_C * v
        scaled_margins = y * ((X - free_point) @ scaled_w - DENOMINATOR)  # f(free_point) = −1
        satisfies_kkt = max(scaled_margins[2], scaled_margins[3]) < DENOMINATOR < scaled_margins[4]
        if not satisfies_kkt or len(set(map(tuple, X))) < len(X):
            continue

        C = Fraction(scaled_C, DENOMINATOR)
        free_alpha = Fraction(scaled_alpha, DENOMINATOR)
        alpha = to_exact_array([free_alpha, free_alpha, C, C, 0])
        w = free_alpha * u + C * v
        b = -1 - w @ free_point
        order = rng.shuffled(range(5))
        return SolvedProblem(X=X[order], y=y[order], C=C, alpha=alpha[order], w=w, b_interval=(b, b))


def generate_problem_without_free_points(rng: RandomGenerator) -> SolvedProblem:
    """Return a solved problem of four points on a line: each class has one with α = C and one with α = 0.

    The optimal intercepts form an interval of at least `MIN_INTERVAL_WIDTH`. A point with α = 0 determines at least one
    of its ends, so an answer that uses only the bound points is wrong.
    """
    while True:
        C = Fraction(rng.integer(1, 9), DENOMINATOR)
        direction = rng.sign()
        origin = rng.integer(-3, 3)
        positive_bound = rng.integer(0, 2)
        negative_bound = -rng.integer(1, 2)
        positive_zero = positive_bound + rng.integer(1, 5)
        negative_zero = negative_bound - rng.integer(1, 5)
        x = origin + direction * to_exact_array([positive_bound, negative_bound, positive_zero, negative_zero])
        y = to_exact_array([1, -1, 1, -1])
        w = C * (x[0] - x[1])
        b_limits = y - w * x
        low = max(b_limits[1], b_limits[2])
        high = min(b_limits[0], b_limits[3])
        if high - low < MIN_INTERVAL_WIDTH or (low, high) == (b_limits[1], b_limits[0]):
            continue

        alpha = to_exact_array([C, C, 0, 0])
        order = rng.shuffled(range(4))
        return SolvedProblem(
            X=x[order, None], y=y[order], C=C, alpha=alpha[order], w=to_exact_array([w]), b_interval=(low, high)
        )
