"""Question 7: SMO in three tasks. Each is graded on a property of its result, so any correct method passes."""

from svmlab.content.build_svm.q7_smo import pair_selection, solver, step
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant


def draw(rng: RandomGenerator) -> Variant:
    """Return the variant with the tasks `smo_step`, `choose_pair` and `solve_dual`. It is fixed; `rng` is unused."""
    tasks = {"a": Task(step.PARTS), "b": Task(pair_selection.PARTS), "c": Task(solver.PARTS)}
    return Variant(parameters={}, tasks=tasks)
