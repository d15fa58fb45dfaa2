"""Path following: the solution as C grows, one linear piece at a time.

While the same points stay on their margins, the KKT equalities are linear in C, so α and w are too.
A piece ends when a basis point's α reaches 0 or C, or another point reaches its margin (Hastie, Rosset,
Tibshirani and Zhu, 2004). Only independent points enter the basis, so duplicates and ties never make
a singular system: they are resolved one at a time, by pivots that do not change C.

`unit_beta` is β/C with 0 on the basis. It is constant within a piece.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmlab.solvers.exact.active_set import solve_active_set
from svmlab.solvers.exact.dual import BasicSolution, NotCertified
from svmlab.solvers.exact.linear.problem import LinearProblem
from svmlab.utils.progress import NO_PROGRESS, Progress
from svmlab.utils.validation import Array

MAX_PATH_STEPS = 200_000  # a path can have exponentially many pieces (Gärtner, Jaggi and Maria, 2012)
TIE_TOLERANCE = 1e-11  # events this close, relative to C, are simultaneous
DRIFT_TOLERANCE = 1e-8  # a piece that starts with a larger KKT violation is discarded, and the problem solved again
RELATIVE_SUM_ERROR = 1e-12  # a sum below this fraction of its terms' magnitudes is rounding error
ALPHA_FRACTION_ERROR = 1e-14  # an α/C that is within this fraction of Σα/C of 0 or 1 is rounded to it


@dataclass(frozen=True)
class Piece:
    """The solution for start ≤ C ≤ end: β[basis] = beta_constant + C × beta_slope, and w = w_constant + C × w_slope.

    To save memory, a piece stores only the entries of `unit_beta` that differ from the previous piece's.
    """

    start: float
    end: float
    basis: Array  # the indices of the m basis points
    beta_constant: Array  # shape (m,)
    beta_slope: Array
    w_constant: Array  # in the solver's coordinates
    w_slope: Array
    changed_indices: Array
    changed_unit_beta: Array  # unit_beta[changed_indices]

    def compute_alpha_fractions(self, unit_beta: Array, y: Array, C: float) -> Array:
        """Return α/C for all n points, given this piece's `unit_beta`. Values within rounding of 0 or 1 are exact."""
        fractions = abs(unit_beta)
        basis_fractions: Array = (self.beta_constant / C + self.beta_slope) * y[self.basis]
        tolerance = ALPHA_FRACTION_ERROR * (fractions.sum() + abs(self.beta_constant).sum() / C)
        rounded_up: Array = np.where(basis_fractions >= 1 - tolerance, 1, basis_fractions)
        fractions[self.basis] = np.where(basis_fractions <= tolerance, 0, rounded_up)
        return fractions


def trace_path(
    problem: LinearProblem, start: BasicSolution, *, C_min: float, C_max: float, progress: Progress
) -> Iterator[Piece]:
    """Yield the pieces from C_min to C_max in order, given `start`, the optimum at C_min.

    `progress` advances by log(end / start) for each piece. Raise NotCertified after MAX_PATH_STEPS steps.
    """
    unit_dual = problem.create_dual(1.0)  # its box bounds β/C
    box = unit_dual.box
    n = len(problem.y)
    feature_magnitudes = abs(unit_dual.X) + unit_dual.feature_scales

    C = piece_start = C_min
    basis = start.basis
    unit_beta = start.beta / C
    unit_beta[basis] = 0
    previous_unit_beta = np.zeros(n)  # that of the last piece yielded

    for _ in range(MAX_PATH_STEPS):
        # With this basis, β, w and the residuals each equal constant + C × slope.
        equations = unit_dual.factorize_basis(basis)
        beta_constant, w_constant = equations.solve_constant_term()
        beta_slope, w_slope = equations.solve_linear_term(unit_beta)
        residual_constant = box.compute_residuals(unit_dual.compute_scores(w_constant), basis[0])
        score_slope = unit_dual.compute_scores(w_slope)
        residual_slope = score_slope[basis[0]] - score_slope

        # Check that they satisfy the KKT conditions at the current C.
        lower = box.lower[basis]
        upper = box.upper[basis]
        basis_unit_beta = beta_constant / C + beta_slope
        clipped_unit_beta = basis_unit_beta.clip(lower, upper)
        bound_violation = abs(basis_unit_beta - clipped_unit_beta).max()
        bound_tolerance = DRIFT_TOLERANCE + RELATIVE_SUM_ERROR * abs(beta_slope).max()
        kkt_violations = box.compute_kkt_violations(unit_beta, residual_constant + C * residual_slope)
        kkt_violations[basis] = 0
        kkt_tolerances = DRIFT_TOLERANCE + RELATIVE_SUM_ERROR * (feature_magnitudes @ abs(w_constant))
        if bound_violation > bound_tolerance or (kkt_violations > kkt_tolerances).any():
            # Near-duplicates exchange α over a range of C too short to resolve. Solve again just beyond it.
            C += max(DRIFT_TOLERANCE * C, (C - piece_start) / 2)
            unit_beta[basis] = clipped_unit_beta
            solution = solve_active_set(problem.create_dual(C), C * unit_beta, NO_PROGRESS, basis=basis)
            basis = solution.basis
            unit_beta = solution.beta / C
            unit_beta[basis] = 0
            continue

        # The C at which each nonbasic point reaches its margin.
        slope_errors = RELATIVE_SUM_ERROR * (feature_magnitudes @ abs(w_slope))
        is_entering = box.compute_kkt_violations(unit_beta, residual_slope) > slope_errors
        is_entering[basis] = False
        event_Cs: Array = np.full(n, np.inf)
        np.divide(residual_constant, -residual_slope, out=event_Cs, where=is_entering)

        # The C at which each basis point reaches a bound. Its β/C tends monotonically to beta_slope.
        bounds = beta_slope.clip(lower, upper)
        is_leaving = abs(beta_slope - bounds) > box.estimate_beta_error(unit_beta)
        event_Cs[basis[is_leaving]] = beta_constant[is_leaving] / (bounds - beta_slope)[is_leaving]

        pivot_index = event_Cs.argmin()
        max_tied_C = C * (1 + TIE_TOLERANCE)
        if event_Cs[pivot_index] <= max_tied_C:
            # A degenerate pivot. Taking the lowest index prevents cycling (Bland, 1977).
            pivot_index = (event_Cs <= max_tied_C).argmax()
        else:
            next_C = float(event_Cs[pivot_index])
            piece_end = next_C if next_C < C_max * (1 - TIE_TOLERANCE) else C_max
            changed_indices = (unit_beta != previous_unit_beta).nonzero()[0]
            previous_unit_beta[changed_indices] = unit_beta[changed_indices]
            yield Piece(
                start=piece_start,
                end=piece_end,
                basis=basis,
                beta_constant=beta_constant,
                beta_slope=beta_slope,
                w_constant=w_constant,
                w_slope=w_slope,
                changed_indices=changed_indices,
                changed_unit_beta=unit_beta[changed_indices],
            )
            progress.advance(math.log(piece_end / piece_start))
            if piece_end == C_max:
                return
            C = piece_start = piece_end

        is_retained = basis != pivot_index
        if is_retained.all():  # the point enters the basis
            basis = np.concatenate([basis, [pivot_index]])
            unit_beta[pivot_index] = 0
        else:  # the point leaves the basis
            basis = basis[is_retained]
            unit_beta[pivot_index] = bounds[~is_retained][0]

    raise NotCertified(
        f"the path from C_min={C_min:g} to C_max={C_max:g} has more than {MAX_PATH_STEPS:,} steps; narrow that range"
    )
