"""The explicit feature map φ(x) of a polynomial kernel, which is short when there are few features."""

import math
from collections import Counter
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from svmlab.kernels import Kernel
from svmlab.utils.validation import Array, Points

MAX_DIMENSION = 60  # of φ(x): above this, the linear warm start is no faster than the kernel's


class MonomialMap:
    """The feature map of `kernel` on the points X.

    `dimension` is the length of φ(x). It is infinite, and `features` must not be used, unless the kernel is
    polynomial, X is dense and the length is at most MAX_DIMENSION.
    """

    def __init__(self, kernel: Kernel, X: Points) -> None:
        """Set `dimension`, the length of φ(x), without computing the features.

        It is infinite unless the kernel is polynomial, X is dense, and both the degree and the length are at most
        MAX_DIMENSION.
        """
        self.kernel = kernel
        self.X = X
        self.degree = int(kernel.degree)
        self.variable_count = X.shape[1]
        if kernel.coef0:
            self.variable_count += 1
        self.dimension = math.inf
        if kernel.name == "poly" and isinstance(X, np.ndarray) and self.degree <= MAX_DIMENSION:
            monomial_count = math.comb(self.variable_count + self.degree - 1, self.degree)
            if monomial_count <= MAX_DIMENSION:
                self.dimension = monomial_count

    @cached_property
    def features(self) -> Array:
        """The rows φ(xᵢ), with shape (n, dimension).

        With z = (√γ x, √coef0), the multinomial theorem expands k(x, x′) = (zᵀz′)^degree into φ(x)ᵀφ(x′).
        """
        constant_row: Array = np.full(len(self.X), self.kernel.coef0**0.5)
        Z: Array = np.vstack([self.kernel.gamma**0.5 * self.X.T, constant_row])
        monomials = list(combinations_with_replacement(range(self.variable_count), self.degree))
        coefficients = [_compute_multinomial_coefficient(monomial) for monomial in monomials]
        monomial_values: Array = Z[np.array(monomials).T].prod(axis=0).T
        return monomial_values * np.sqrt(coefficients)


def _compute_multinomial_coefficient(monomial: tuple[int, ...]) -> float:
    """Return the number of distinct orderings of `monomial`, a tuple of variable indices such as (0, 0, 2)."""
    exponents = Counter(monomial).values()
    return math.factorial(len(monomial)) / math.prod(map(math.factorial, exponents))
