"""The exercises of the lesson on solving it yourself."""

from svmlab.content.exercises.builders import create_explanation_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "one_alone": create_explanation_task("A", B="alone_not_optimal", C="alone_outside_box"),
    "step": Task(
        [
            create_number_part(
                "after", [0.9, 0], unclipped_pair=[1.1, -0.2], clipped_apart=[1, 0], clipped_one_wall=[1, -0.1]
            )
        ]
    ),
    "pair": Task([create_number_part("pair", [3, 4], swapped=[4, 3], floor_at_wall=[1, 4], counted_from_zero=[2, 3])]),
}
