"""Question 5: the dual in cvxopt."""

from svmlab.content.soft_margin.q5_dual import matrices, read_alpha
from svmlab.questions.parts import Numbers
from svmlab.questions.random_generator import RandomGenerator, to_exact_array
from svmlab.questions.variant import Task, Variant


def draw(rng: RandomGenerator) -> Variant:
    """Sample three points of both classes, for task a. Tasks b and c have no parameters."""
    X = to_exact_array([rng.point(3) for _ in range(3)])
    y = to_exact_array(rng.shuffled([-1, 1, rng.sign()]))
    gram = X @ X.T
    P = matrices.compute_P(X, y)
    matrix_part = Numbers(
        "P_by_hand",
        3,
        key=P,
        mistakes=[("p_no_labels", gram), ("p_halved", P / 2)],
        also=((name, formula(X, y)) for name, formula in matrices.P_MISTAKES),
    )
    return Variant(
        parameters={"X": X, "y": y},
        tasks={
            "a": Task([matrix_part], variables="X y", table={"i": range(1, 4), "x": X, "y": y}),
            "b": Task(matrices.PARTS),
            "c": Task(read_alpha.PARTS),
        },
        intermediate_values={"gram": gram},
    )
