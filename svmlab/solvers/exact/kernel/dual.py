"""The dual's linear algebra for a kernel, from a block of the Gram matrix K."""

from dataclasses import dataclass
from typing import Self

from scipy.linalg import blas

from svmlab.solvers.exact.dual import ROUNDING_ERROR, Box
from svmlab.solvers.exact.interior import NewtonSolver
from svmlab.solvers.exact.kernel.basis import KernelBasis, convert_to_difference_gram, select_independent_differences
from svmlab.solvers.exact.kernel.cholesky import factorize_bordered_system
from svmlab.utils.validation import Array

RIDGE = 1e-13  # this fraction of k(x, x) is added to the diagonal, to keep K positive definite after rounding


@dataclass(slots=True)
class KernelDual:
    """A dual subproblem with an explicit Gram matrix. Its methods represent w by β, of shape (n,)."""

    box: Box
    K: Array  # shape (n, n)
    norms: Array  # ‖φ(x)‖ = √k(x, x) for each point; the rounding error in K is proportional to it
    fixed_scores: Array  # the fixed points' contribution to each score

    def compute_difference_gram(self, indices: Array) -> Array:
        """Return the Gram matrix of φ(xᵢ) − φ(x₀), where x₀ is point `indices[0]` and i runs over `indices[1:]`."""
        block = self.K.take(indices[1:], axis=0).take(indices[1:], axis=1)
        return convert_to_difference_gram(block, self.K[indices[0], indices])

    # The methods of interior.QuadraticProblem.

    def multiply_gram(self, v: Array) -> Array:
        """Return K v."""
        return blas.dsymv(1.0, self.K.T, v)

    def compute_fixed_scores(self) -> Array:
        """Return the fixed points' contribution to each score, with shape (n,)."""
        return self.fixed_scores

    def factorize_newton_system(self, diagonal: Array) -> NewtonSolver:
        """Return a function (r, t) -> (v, b) that solves (K + diag(diagonal)) v + b = r and Σv = t.

        RIDGE × k(x, x) is added to the diagonal for stability. Raise ArithmeticError if the matrix is not numerically
        positive definite.
        """
        return factorize_bordered_system(self.K, diagonal + RIDGE * self.norms**2)

    def rescale_problem(self, typical_alpha: float) -> Self:
        """Return the problem unchanged: a kernel has no explicit features to rescale."""
        return self

    # The methods of active_set.ActiveSetProblem.

    def compute_scores(self, w: Array) -> Array:
        """Return each point's score without b: K w plus the fixed points' contribution. `w` holds each point's β."""
        return self.fixed_scores + self.multiply_gram(w)

    def estimate_score_error(self, w: Array, indices: Array) -> Array:
        """Return the absolute rounding error in the score of each point in `indices`."""
        return estimate_kernel_score_error(self.norms, w, indices, fixed_alpha_sum=self.box.fixed_alpha_sum)

    def select_independent(self, indices: Array, priorities: Array) -> Array:
        """Return indices into `indices[1:]` of points whose differences from `indices[0]` are linearly independent."""
        return select_independent_differences(self.compute_difference_gram(indices), self.norms[indices], priorities)

    def factorize_basis(self, indices: Array) -> KernelBasis:
        """Return the factorised margin equations of the points `indices`.

        Raise NotCertified if they are numerically singular.
        """
        return KernelBasis(self, indices)


def estimate_kernel_score_error(norms: Array, beta: Array, indices: Array, *, fixed_alpha_sum: float = 0.0) -> Array:
    """Return the absolute rounding error in the score Σⱼ βⱼKᵢⱼ of each point i in `indices`.

    Term j is at most αⱼ × norms[j] × norms[i]. Fixed points, whose Σα is `fixed_alpha_sum`, count with the mean norm.
    """
    mean_norm = norms.sum() / len(norms)
    weighted_alpha_sum = abs(beta) @ norms + fixed_alpha_sum * mean_norm
    return ROUNDING_ERROR * (norms[indices] + mean_norm) * weighted_alpha_sum
