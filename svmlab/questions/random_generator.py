"""Random values that are the same on every platform and in every release.

Variants are stored data, because a student's saved answers are right only for their own variant. So the stream is
the SHA-256 of a seed and a counter, and the questions use it with exact fractions only. Any change to the order or
the range of a question's draws changes every student's variant; tests pin them.
"""

from collections.abc import Sequence
from fractions import Fraction
from hashlib import sha256

import numpy as np

from svmlab.utils.validation import Array


class RandomGenerator:
    """The `rng` that a question's `draw` receives. The stream depends only on the text of the items of `seed`."""

    def __init__(self, *seed: object) -> None:
        """Start the deterministic stream whose seed is the `str` of each item of `seed`, joined by slashes."""
        self._seed = "/".join(map(str, seed))
        self._draw_count = 0

    def integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, both included."""
        self._draw_count += 1
        digest = sha256(f"{self._seed}/{self._draw_count}".encode(errors="backslashreplace")).digest()
        return low + int.from_bytes(digest) % (high - low + 1)

    def tenths(self, low: int, high: int) -> Fraction:
        """Return a multiple of 1/10 from `low`/10 to `high`/10, both included."""
        return Fraction(self.integer(low, high), 10)

    def choice[T](self, options: Sequence[T]) -> T:
        """Return one item of `options`."""
        return options[self.integer(0, len(options) - 1)]

    def sign(self) -> int:
        """Return -1 or 1."""
        return self.choice([-1, 1])

    def shuffled[T](self, items: Sequence[T]) -> list[T]:
        """Return a new list of `items` in random order."""
        remaining_items = list(items)
        shuffled_items = []
        while remaining_items:
            index = self.integer(0, len(remaining_items) - 1)
            shuffled_items.append(remaining_items.pop(index))
        return shuffled_items

    def point(self, reach: int, d: int = 2) -> Array:
        """Return an array of `d` Python integers (dtype object), each from -`reach` to `reach`, both included."""
        return to_exact_array([self.integer(-reach, reach) for _ in range(d)])


def to_exact_array(values: object) -> Array:
    """Return an array of Python objects, whose arithmetic is exact for integers and fractions."""
    return np.array(values, dtype=object)
