"""svmlab.fit: the soft-margin dual, solved by cvxopt and then made exact by an active-set method.

docs/solver.md leads here from the lesson on the dual, and describes the modules in exact/.
"""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from svmlab.kernels import KernelLike
from svmlab.solution import Solution
from svmlab.solvers.exact.active_set import solve_active_set
from svmlab.solvers.exact.certificate import certify_candidate
from svmlab.solvers.exact.dual import BasicSolution
from svmlab.solvers.exact.interior import solve_interior_point
from svmlab.solvers.exact.kernel.working_set import KernelWorkingSet
from svmlab.solvers.exact.linear.working_set import LinearWorkingSet
from svmlab.solvers.exact.task import FitTask
from svmlab.utils.progress import Progress
from svmlab.utils.validation import ClassWeight, Points, validate_positive


def fit(
    X: ArrayLike | Points,
    y: ArrayLike,
    C: float = 1.0,
    weights: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    *,
    kernel: KernelLike = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 0.0,
) -> Solution:
    """Fit a soft-margin SVM: minimise ½‖w‖² + ΣCᵢξᵢ subject to yᵢ f(xᵢ) ≥ 1 − ξᵢ and ξᵢ ≥ 0.

    Cᵢ is C times the point's weight times its class's weight.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n, d)
        The points, one in each row.
    y : array-like of shape (n,)
        Any two distinct labels. The later in sorted order is the class +1.
    C : float, default 1.0
        The cost of a unit of slack: positive and finite. For C = ∞, use `svmlab.hard_margin`.
    weights : array-like of shape (n,), optional
        Each point's weight. An integer weight equals repeating the point, and 0 equals omitting it.
    class_weight : dict or "balanced", optional
        {label: weight}, or "balanced" to give both classes the same total weight.
    kernel : "linear", "rbf", "poly" or callable, default "linear"
        "rbf" is exp(−gamma ‖x − x′‖²), and "poly" is (gamma xᵀx′ + coef0)^degree. A function k(A, B)
        must return the matrix of kernel values for the rows of A and the rows of B.
    gamma : float, optional
        Positive. The default is 1/d, as in LIBSVM.
    degree : int, default 3
        At least 1.
    coef0 : float, default 0.0
        At least 0.

    Returns
    -------
    Solution
        The optimum, with `alpha`, `b`, `margins`, `slack`, `predict` and, for the linear kernel, `w`.
        Its KKT conditions and relative duality gap have been checked to 1e-6.

    Raises
    ------
    ValueError
        If an argument is invalid, X exceeds the size limits, or `kernel` is a function whose matrix is
        not symmetric and positive semidefinite.
    NotCertified
        If rounding error prevents a solution that passes the checks. Standardise X, or use a smaller C.

    Examples
    --------
    >>> solution = fit([[0], [2]], [-1, 1], C=10)
    >>> solution.w.tolist(), solution.b
    ([1.0], -1.0)
    """
    C = validate_positive(C, "C")
    task = FitTask(
        X, y, weights=weights, class_weight=class_weight, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0
    )
    with task.create_progress() as progress:
        return solve_task(task, C, progress)


def solve_task(task: FitTask, C: float, progress: Progress) -> Solution:
    """Return the certified solution of `task` at C, or raise NotCertified."""
    problem = task.problem
    alpha_upper = C * task.included_weights  # 0 ≤ αᵢ ≤ Cᵢ

    # 1. A warm start estimates each point's kind: zero, free or bound. The uncertain points are the working set.
    working_set = problem.select_working_set(alpha_upper, progress)

    # 2 and 3. Solve for them with cvxopt, and then exactly.
    optimum = solve_working_set(working_set, progress)

    # 4. Check the KKT conditions and the duality gap.
    candidate = problem.build_candidate(optimum)
    solution = certify_candidate(candidate, y=problem.y, classes=task.classes, C=C, alpha_upper=alpha_upper)
    return task.expand_solution(solution)


def solve_working_set(working_set: LinearWorkingSet | KernelWorkingSet, progress: Progress) -> BasicSolution:
    """Return the full problem's optimum, by solving subproblems until no point outside `working_set` violates KKT."""
    while True:
        subproblem, start = working_set.build_subproblem()

        # 2. cvxopt solves the subproblem's QP. A round that corrects only a few points skips this step.
        beta = start.beta
        if working_set.needs_interior_point:
            beta = solve_interior_point(subproblem, start, progress)

        # 3. An interior-point α is never exactly 0 or C. Solve the KKT equations for the kinds that it suggests.
        subproblem_solution = solve_active_set(subproblem, beta, progress)

        # Any other point that violates its KKT condition joins the working set for the next round.
        optimum = working_set.merge_solution(subproblem_solution)
        if optimum is not None:
            return optimum


def fit_each(
    X: ArrayLike | Points,
    y: ArrayLike,
    Cs: Iterable[float],
    weights: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    *,
    kernel: KernelLike = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 0.0,
) -> list[Solution]:
    """Return the solution of `fit` at each value in `Cs`, in order. The other parameters and the errors are `fit`'s.

    With a kernel, the fits share the cached rows of K and each starts from the previous solution, which is
    fastest if `Cs` increases.
    """
    Cs = [validate_positive(C, "C") for C in Cs]
    task = FitTask(
        X, y, weights=weights, class_weight=class_weight, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0
    )
    with task.create_progress(len(Cs)) as progress:
        return [solve_task(task, C, progress) for C in Cs]
