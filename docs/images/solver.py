"""Draws solver.png: the α of each point after each step of one real fit."""

from pathlib import Path

import matplotlib.pyplot as plt

from svmlab import datasets
from svmlab.solvers.exact.active_set import solve_active_set
from svmlab.solvers.exact.interior import solve_interior_point
from svmlab.solvers.exact.linear.problem import LinearProblem
from svmlab.utils.progress import NO_PROGRESS

X, y = datasets.overlap(200, seed=3)
problem = LinearProblem(X, y)
working_set = problem.select_working_set(1.0, NO_PROGRESS)
subproblem, start = working_set.build_subproblem()
approximate_beta = solve_interior_point(subproblem, start, NO_PROGRESS)
exact = solve_active_set(subproblem, approximate_beta, NO_PROGRESS)
assert working_set.merge_solution(exact) is not None

selected = working_set.indices
is_fixed = ~working_set.is_selected
is_bound = abs(working_set.beta) == 1
anchor = selected[exact.basis[0]]
scores = problem.coordinates.X @ exact.w
margins = y * (scores + y[anchor] - scores[anchor])
GREY = "0.62"
RED = "#c4391d"

figure, axes = plt.subplots(1, 4, figsize=(13, 3.7), layout="constrained")
data_axis, *step_axes = axes
groups = [(is_fixed & ~is_bound, GREY, "none"), (is_fixed & is_bound, GREY, GREY), (~is_fixed, RED, RED)]
for mask, colour, face in groups:
    for sign, marker in [(1, "o"), (-1, "s")]:
        data_axis.scatter(*X[mask & (y == sign)].T, s=16, marker=marker, edgecolor=colour, facecolor=face)
w = problem.coordinates.to_original(exact.w)
for level, style in [(-1, "--"), (0, "-"), (1, "--")]:
    point_on_line = X[anchor] + (level - y[anchor]) * w / (w @ w)
    data_axis.axline(point_on_line, point_on_line + [-w[1], w[0]], color="black", linestyle=style, linewidth=0.8)
data_axis.set(title=f"1. Working set: {len(selected)} of {len(y)} points", xticks=[], yticks=[])

zoomed_half_width = 1.3 * abs(margins[selected] - 1).max()
panels = [
    ("2. Interior-point method", approximate_beta, zoomed_half_width),
    ("3. Active-set method", exact.beta, zoomed_half_width),
    ("4. KKT check of every point", exact.beta, 3),
]
for axis, (title, beta, half_width) in zip(step_axes, panels, strict=True):
    axis.plot([1 - half_width, 1, 1, 1 + half_width], [1, 1, 0, 0], color="black", linewidth=0.8, zorder=0)
    axis.scatter(margins[selected], abs(beta), s=22, color=RED, zorder=2)
    axis.set(title=title, xlabel="y f(x) at the optimum", xlim=(1 - half_width, 1 + half_width))
    axis.set_yticks([0, 1], ["α = 0", "α = C"])
step_axes[0].scatter(margins[selected], abs(start.beta), s=22, marker="x", color=GREY, label="warm start")
step_axes[0].legend(loc="upper right")
step_axes[2].scatter(margins[is_fixed], abs(working_set.beta[is_fixed]), s=16, color=GREY, zorder=1, label="fixed")
step_axes[2].legend(loc="upper right")
for axis in axes:
    axis.title.set_fontsize(11)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
