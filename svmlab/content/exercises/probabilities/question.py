"""The exercises of the lesson on probabilities."""

import numpy as np

from svmlab.content.exercises.builders import create_function_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "even_chance": Task([create_number_part("score", 0.5, even_at_boundary=0)]),
    "threshold": create_function_task(
        "score_for",
        cases=[{"p": 0.5, "A": -2.0, "B": 1.0}, {"p": 0.3, "A": -4.0, "B": -1.5}, {"p": 0.9, "A": -0.5, "B": 0.25}],
        solutions=[lambda p, A, B: (np.log(1 / p - 1) - B) / A],
        mistakes={
            "shift_added": lambda p, A, B: (np.log(1 / p - 1) + B) / A,
            "odds_inverted": lambda p, A, B: (np.log(p / (1 - p)) - B) / A,
            "shift_after_dividing": lambda p, A, B: np.log(1 / p - 1) / A - B,
        },
    ),
}
