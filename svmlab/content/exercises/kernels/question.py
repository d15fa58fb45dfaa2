"""The exercises of the lesson on kernels."""

from svmlab.content.exercises.builders import create_explanation_task, create_function_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "multipliers": Task(
        [create_number_part("alpha", [1, 2, 1], multipliers_signed=[1, -2, 1], multipliers_unbalanced=[1, 1, 1])]
    ),
    "distance": create_explanation_task("B", A="kernel_range", C="kernel_smooth"),
    "quadratic": create_function_task(
        "quadratic",
        cases=[
            {"A": [[1, 2], [0, -1]], "B": [[3, 1], [2, -2]]},
            {"A": [[1, 0, 2], [-1, 3, 1]], "B": [[2, 1, 0], [0, 1, 1], [1, 1, -2]]},
        ],
        solutions=[lambda A, B: (A @ B.T + 1) ** 2],
        mistakes={
            "kernel_transposed": lambda A, B: (B @ A.T + 1) ** 2,
            "kernel_square_inside": lambda A, B: (A @ B.T) ** 2 + 1,
            "kernel_entrywise": lambda A, B: (A * B + 1) ** 2,
            "kernel_by_columns": lambda A, B: (A.T @ B + 1) ** 2,
        },
    ),
}
