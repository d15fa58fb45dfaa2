"""Random arguments for the assignment's functions. The values are small and round, so a case can be checked by hand."""

from typing import Any

import numpy as np

from svmlab.questions.parts import Case
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array


def create_case(**arguments: Any) -> Case:
    """Return `arguments` with arrays converted to lists. Their order is that of the student's parameters."""
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in arguments.items()}


def generate_points(rng: RandomGenerator, n: int, d: int = 2, max_coordinate: int = 2) -> Array:
    """Return an n × d float array of integers from −`max_coordinate` to `max_coordinate`."""
    return np.array([rng.point(max_coordinate, d) for _ in range(n)], float)


def generate_labels(rng: RandomGenerator, n: int) -> Array:
    """Return n labels ±1, with at least one of each class."""
    return np.array(rng.shuffled([1, -1, *(rng.sign() for _ in range(n - 2))]), float)


def generate_bounds(rng: RandomGenerator, n: int) -> Array:
    """Return c, the upper bounds of n points' α, each chosen at random from 0.5, 1, 2 and 4."""
    return np.array([rng.choice([0.5, 1, 2, 4]) for _ in range(n)], float)
