"""Question 8: from α to the classifier, that is, its intercept and its scores for new points."""

from svmlab.content.build_svm.q8_classifier import intercept, scores
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant


def draw(rng: RandomGenerator) -> Variant:
    """Return the variant with the tasks `find_intercept` and `kernel_scores`. It is fixed; `rng` is unused."""
    return Variant(parameters={}, tasks={"a": Task(intercept.PARTS), "b": Task(scores.PARTS)})
