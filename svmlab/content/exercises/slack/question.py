"""The exercises of the lesson on slack variables."""

from svmlab.content.exercises.builders import create_explanation_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "refund": create_explanation_task("B", A="refund_infeasible", C="refund_width"),
    "four_points": Task(
        [
            create_number_part(
                "slacks",
                [1, 2],
                no_label=[1, 0],
                hinge_at_zero=[0, 1],
                slack_distance=[0.5, 1],
                margins_not_slacks=[0, -1],
            ),
            create_number_part(
                "objective",
                12.5,
                objective_half=14.5,
                objective_no_c=5.5,
                objective_no_norm=10.5,
                objective_c_term=9.5,
                objective_mean=4.625,
                two_slacks_only=11,
            ),
        ]
    ),
}
