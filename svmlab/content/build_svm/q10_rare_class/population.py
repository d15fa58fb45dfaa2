"""A student's distribution of imbalanced data: the rare class is four small clusters inside the common class.

Coordinates are integers until the final scaling, so that the samples are the same on every platform.
"""

from dataclasses import dataclass
from hashlib import shake_256

import numpy as np

from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

COMMON_TRAINING_COUNT = 216
RARE_TRAINING_COUNT = 24
TRAINING_SEED = "training"  # changing it changes every student's data

COMMON_NOISE_SCALE = 6
RARE_NOISE_SCALE = 1
CLUSTER_DIRECTIONS = [(12, 0), (11, 6), (6, 11)]  # of one cluster; the others are its rotations by 90°
# The data's scale differs between students, so that one student's γ does not suit another's data.
DATA_SCALES = [0.00001, 0.00003, 0.0001, 0.0003, 0.003, 0.01, 0.03, 0.1]

# A coordinate's noise is a centred sum of random bytes, which is close to normally distributed.
BYTES_PER_COORDINATE = 4
BYTE_SUM_MEAN = 255 * BYTES_PER_COORDINATE // 2
BYTES_PER_POINT = 2 * BYTES_PER_COORDINATE + 1  # the extra byte is the point's key for shuffling


@dataclass(frozen=True)
class Population:
    """The distribution with the rare class at `cluster_centers`, and all coordinates multiplied by `scale`."""

    seed: int
    cluster_centers: tuple[tuple[int, int], ...]
    scale: float

    def sample_points(self, common_count: int, rare_count: int, *seed: object) -> tuple[Array, Array]:
        """Return shuffled points X and labels y, with +1 for the rare class. The same `seed` gives the same sample."""
        n = common_count + rare_count
        digest = shake_256(repr((self.seed, *seed)).encode()).digest(BYTES_PER_POINT * n)
        random_bytes = np.frombuffer(digest, np.uint8).astype(int)
        order = random_bytes[:n].argsort(kind="stable")
        noise = random_bytes[n:].reshape(n, 2, BYTES_PER_COORDINATE).sum(axis=2) - BYTE_SUM_MEAN
        common_points = COMMON_NOISE_SCALE * noise[:common_count]
        rare_points = np.resize(self.cluster_centers, (rare_count, 2)) + RARE_NOISE_SCALE * noise[common_count:]
        X = np.vstack([common_points, rare_points])
        y = np.repeat([-1.0, 1.0], [common_count, rare_count])
        return X[order] * self.scale, y[order]

    def sample_training_set(self) -> tuple[Array, Array]:
        """Return the X and y that the student gets, which are the same on every call."""
        return self.sample_points(COMMON_TRAINING_COUNT, RARE_TRAINING_COUNT, TRAINING_SEED)


def generate_population(rng: RandomGenerator) -> Population:
    """Return a random distribution: four cluster centers about 90° apart, a seed and one of `DATA_SCALES`."""
    x1, x2 = rng.choice(CLUSTER_DIRECTIONS)
    directions = rng.shuffled([(x1, x2), (-x2, x1), (-x1, -x2), (x2, -x1)])
    cluster_centers = tuple((rng.integer(55, 95) * d1, rng.integer(55, 95) * d2) for d1, d2 in directions)
    seed = rng.integer(0, 2**64)
    scale = rng.choice(DATA_SCALES)
    return Population(seed, cluster_centers, scale)
