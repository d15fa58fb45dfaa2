"""The exercises of the lesson on rare classes and many classes."""

from svmlab.content.exercises.builders import create_explanation_task, create_function_task, create_number_part
from svmlab.questions.variant import Task

EXERCISES = {
    "recall": Task(
        [
            create_number_part("recall", 0.8, recall_is_precision=0.5, percentage=80),
            create_number_part("precision", 0.5, precision_is_recall=0.8, percentage=50),
        ]
    ),
    "balanced": create_function_task(
        "balanced",
        cases=[{"n": 400, "n_class": 20}, {"n": 400, "n_class": 380}, {"n": 10, "n_class": 5}],
        solutions=[lambda n, n_class: n / (2 * n_class)],
        mistakes={
            "weights_doubled": lambda n, n_class: n / n_class,
            "weights_by_share": lambda n, n_class: n_class / n,
        },
    ),
    "closer": create_explanation_task("C", A="closer_lower", B="closer_no_signal"),
    "three_scores": Task(
        [
            create_number_part(
                "losses",
                [0.5, 1.5, 4],
                rivals_summed=[0.5, 1.5, 7.5],
                rivals_no_margin=[0, 0.5, 3],
                rival_is_itself=[1, 1.5, 4],
            )
        ]
    ),
}
