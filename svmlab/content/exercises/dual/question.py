"""The exercises of the lesson on the dual."""

from svmlab.content.exercises.builders import create_explanation_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "two_points": Task(
        [
            create_number_part("a", 1 / 8, force_unchanged=0.5, force_without_x=0.25),
            create_number_part("w", 0.5, weight_unchanged=1),
        ]
    ),
    "interval": Task([create_number_part("interval", [-0.5, 0.5], swapped=[0.5, -0.5], interval_hard_weight=[0, 0])]),
    "cut_off": create_explanation_task("A", B="cheap_no_supports", C="cheap_solver"),
}
