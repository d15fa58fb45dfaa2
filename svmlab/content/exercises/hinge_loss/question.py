"""The exercises of the lesson on the hinge loss."""

from svmlab.content.exercises.builders import create_explanation_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "two_losses": Task(
        [
            create_number_part(
                "losses",
                [0, 1.5],
                no_label=[2, 0.5],
                hinge_at_zero=[0, 0.5],
                squared_hinge=[0, 2.25],
                zero_one=[0, 1],
                margins_not_losses=[1, -0.5],
            )
        ]
    ),
    "deleting": create_explanation_task("C", A="deleted_had_loss", B="deleted_count"),
}
