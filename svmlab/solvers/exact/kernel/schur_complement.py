"""Elimination of the points that will remain free, so that the QP solver gets fewer unknowns.

Their bounds are inactive, and their KKT condition, to lie on the margin, is a linear equation. So solve
those equations for their β, in terms of the remaining points' β, and substitute. The result is a dual in
the remaining points alone. Its Gram matrix is a Schur complement: the inner products of their components
orthogonal to the eliminated points. One free point, the anchor, is kept to satisfy Σβ = 0.
"""

import numpy as np
from scipy.linalg import lapack

from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.kernel.basis import convert_to_difference_gram
from svmlab.solvers.exact.kernel.dual import KernelDual
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.utils.validation import Array

SAFETY_FACTOR = 2  # an eliminated β can move this many times as far as the residual bound implies, and stay free
MIN_RELATIVE_PIVOT = 1e-7  # relative to the largest: dividing by less would lose digits that an exact solution needs


class SchurComplement:
    """The factorised margin equations of those `free_indices` that stay free if residuals change by `residual_bound`.

    `free_indices` must be sorted by decreasing `distances`, the distance of each one's β to its nearer bound.
    The first becomes `anchor`. `eliminated` holds the indices of the eliminated points, and may be empty.
    """

    def __init__(self, cache: KernelCache, free_indices: Array, *, distances: Array, residual_bound: float) -> None:
        """Factorise the margin equations of the `free_indices` that stay free if residuals change by `residual_bound`.

        `free_indices` must be sorted by decreasing `distances`, the distance of each one's β to its nearer bound. The
        first becomes `anchor`, and the factorised points become `eliminated`, which may be empty.
        """
        # To cancel a residual e, a β changes by e over the point's squared distance from the others' span, which
        # is its Cholesky pivot. So scale by the distance to the bound, and stop at the first pivot that is too small.
        candidates = free_indices[1:]
        block = cache.gather_block(candidates, candidates)
        anchor_row = cache.gather_block(free_indices[:1], free_indices)[0]
        G = convert_to_difference_gram(block, anchor_row)
        scales = np.sqrt(distances[1:])
        G *= scales
        G *= scales[:, None]
        pivot_scale = float((distances * cache.diagonal[free_indices]).max())
        min_pivot = max(SAFETY_FACTOR * residual_bound, MIN_RELATIVE_PIVOT * pivot_scale)
        first_pivot = G.diagonal().max()
        factor, pivots, rank, _ = lapack.dpstrf(G.T, tol=min_pivot, lower=True, overwrite_a=True)
        if not first_pivot > min_pivot:  # LAPACK does not compare the first pivot with `tol`
            rank = 0
        order = pivots[:rank] - 1  # LAPACK counts from 1

        self.cache = cache
        self.anchor = free_indices[0]
        self.eliminated = candidates[order]
        self.scales = scales[order]
        self.L = factor[:, :rank]  # LAPACK reads only its top square

    def build_subproblem(self, box: Box, *, beta: Array, scores: Array, remaining: Array) -> tuple[KernelDual, Array]:
        """Return the dual in the anchor followed by the points `remaining`, and its current β.

        `box`, `beta` and `scores` cover all n points. The anchor's variable is the change of its β, so it starts at 0.
        This also stores what `substitute_solution` needs.
        """
        cache = self.cache
        anchor = self.anchor
        indices = np.append(anchor, remaining)
        block = cache.gather_block(indices, np.concatenate([indices, self.eliminated]))
        block -= block[0].copy()  # the anchor becomes the origin
        block -= block[:, :1].copy()

        # In an orthonormal basis of the eliminated points' span, V's columns are the subproblem's points,
        # and w_correction is the change of w that puts the eliminated points on their margins.
        self.V = self._solve_triangular((block[:, len(indices) :] * self.scales).T)
        eliminated_residuals = box.compute_residuals(scores, anchor)[self.eliminated]
        self.w_correction = self._solve_triangular(self.scales * eliminated_residuals)
        K = block[:, : len(indices)] - self.V.T @ self.V

        self.initial_beta = np.append(0.0, beta[remaining])
        lower = box.lower[indices]
        upper = box.upper[indices]
        unreachable_bound = 2 * (upper - lower).sum() + abs(self.initial_beta).sum()
        lower[0] = -unreachable_bound
        upper[0] = unreachable_bound
        subproblem_box = Box(
            y=box.y[indices],
            lower=lower,
            upper=upper,
            fixed_beta_sum=-self.initial_beta.sum(),
            fixed_alpha_sum=box.sum_alpha(beta),
        )
        corrected_scores: Array = scores[indices] - scores[anchor] + self.w_correction @ self.V
        subproblem = KernelDual(
            box=subproblem_box,
            K=K,
            norms=np.sqrt(cache.diagonal[indices] + cache.diagonal[anchor]),
            fixed_scores=corrected_scores - K @ self.initial_beta,
        )
        return subproblem, self.initial_beta

    def substitute_solution(self, beta: Array, remaining: Array, subproblem_beta: Array) -> None:
        """Write `subproblem_beta` to `beta[remaining]`, and update the eliminated points and the anchor, in place."""
        beta[remaining] = subproblem_beta[1:]
        required_w_change = self.w_correction - self.V @ (subproblem_beta - self.initial_beta)
        beta[self.eliminated] += self.scales * self._solve_triangular(required_w_change, transpose=True)
        beta[self.anchor] -= beta.sum()

    def _solve_triangular(self, v: Array, transpose: bool = False) -> Array:
        """Return L⁻¹v, or L⁻ᵀv if `transpose` is set. It may overwrite v."""
        return lapack.dtrtrs(self.L, v, lower=True, trans=transpose, overwrite_b=True)[0]
