"""The exercises of the lesson on the role of C."""

from svmlab.content.exercises.builders import create_function_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "widths": Task(
        [
            create_number_part(
                "widths",
                [10, 2.5, 2],
                width_half=[5, 1.25, 1],
                weight_uncapped=[10, 2.5, 0.5],
                weights_not_widths=[0.2, 0.8, 1],
            )
        ]
    ),
    "units": create_function_task(
        "new_price",
        cases=[{"C": 1.0, "k": 10.0}, {"C": 3.0, "k": 0.5}, {"C": 0.2, "k": 4.0}],
        solutions=[lambda C, k: C / k**2],
        mistakes={"price_wrong_way": lambda C, k: C * k**2, "price_not_squared": lambda C, k: C / k},
    ),
}
