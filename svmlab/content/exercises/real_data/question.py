"""The exercises of the lesson on real data."""

from svmlab.content.exercises.builders import create_explanation_task, create_function_task

TRAINING_ROWS = [[40, 15], [44, 21], [48, 18], [36, 16]]

EXERCISES = {
    "raw_rows": create_explanation_task("C", A="raw_other_penguins", B="raw_overfitted"),
    "scaling": create_function_task(
        "standardise",
        cases=[
            {"X_new": [[50, 17], [38, 20], [41, 19]], "X_train": TRAINING_ROWS},
            {"X_new": [[1, 2], [5, 4]], "X_train": [[0, 1], [6, 2], [3, 9]]},
        ],
        solutions=[  # the standard deviation may divide by n or by n − 1
            lambda X_new, X_train: (X_new - X_train.mean(0)) / X_train.std(0),
            lambda X_new, X_train: (X_new - X_train.mean(0)) / X_train.std(0, ddof=1),
        ],
        mistakes={
            "scaled_by_new_rows": lambda X_new, X_train: (X_new - X_new.mean(0)) / X_new.std(0),
            "scaled_all_together": lambda X_new, X_train: (X_new - X_train.mean()) / X_train.std(),
            "scaled_by_variance": lambda X_new, X_train: (X_new - X_train.mean(0)) / X_train.var(0),
        },
    ),
}
