"""Question 9: the objective with a class weight, and a finite-difference check of a subgradient."""

from svmlab.content.build_svm.q9_weighted_hinge import gradient_check, objective
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant


def draw(rng: RandomGenerator) -> Variant:
    """Return the variant with the tasks `weighted_objective` and `passes_check`. It is fixed; `rng` is unused."""
    return Variant(parameters={}, tasks={"a": Task(objective.PARTS), "b": Task(gradient_check.PARTS)})
