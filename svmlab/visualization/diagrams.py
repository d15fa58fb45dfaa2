"""Figures that each illustrate one concept of a lesson."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.lines import Line2D

from svmlab.i18n.translation import translate
from svmlab.solution import Solution
from svmlab.utils.validation import Array
from svmlab.visualization import plots
from svmlab.visualization.colors import BLACK, BLUE, GRAY, GREEN, ORANGE
from svmlab.visualization.dataset import build_dataset
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.plane_drawing import configure_axes, draw_points, draw_solution
from svmlab.visualization.text_shaping import translate_label

INFEASIBLE_COLOR = "#e6e6e6"
CURVE_SAMPLE_COUNT = 100


def resampled(
    X: Array, y: Array, groups: Mapping[str, Sequence[Solution]], best: Array, *, lang: str | None = None
) -> CourseFigure:
    """Draw the decision boundaries fitted to many samples, together with the optimal boundary.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,)
        The labels.
    groups : mapping of str to sequence of Solution
        Each panel's title, and the fits whose boundaries it shows.
    best : array of shape (2,)
        The normal vector of the optimal boundary, bestᵀx = 0.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        In the same cases as `plots.boundaries`.
    """
    figure = plots.boundaries(X, y, groups, lang=lang)
    for ax in figure.axes:
        optimal_line = ax.axline((0, 0), (-best[1], best[0]), color=GREEN, lw=3)
    legend_entries = {
        translate_label("diagram.one_sample", lang): Line2D([], [], color=GRAY, lw=1),
        translate_label("diagram.best", lang): optimal_line,
    }
    figure.set_legend(legend_entries)
    return figure


def one_constraint(wall: float, force: float, *, lang: str | None = None) -> CourseFigure:
    """Draw the primal and dual of the problem: minimize J(w) = ½w² subject to w ≥ `wall`.

    The first panel shows J and the Lagrangian L(w, α) = ½w² − α(w − wall) at α = `force`. The second shows the dual
    function D(α) = α·wall − ½α², the minimum of L over w.

    Parameters
    ----------
    wall : float
        The lower bound on w. It should be positive, so that the constraint is active.
    force : float
        The Lagrange multiplier α.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `lang` is unknown.
    """
    figure = CourseFigure(translate("diagram.alt_one_constraint", lang), (8.4, 3.7))
    primal_ax, dual_ax = figure.create_panels(2)
    optimum = wall**2 / 2
    dual_bound = force * wall - force**2 / 2

    w = np.linspace(-wall / 2, 1.6 * wall, CURVE_SAMPLE_COUNT)
    infeasible_region = primal_ax.axvspan(w[0], wall, color=INFEASIBLE_COLOR)
    primal_ax.axvline(wall, color=GRAY, lw=3)
    (objective_line,) = primal_ax.plot(w, w**2 / 2, color=BLACK)
    (lagrangian_line,) = primal_ax.plot(w, w**2 / 2 - force * (w - wall), color=BLUE, ls="--")
    primal_ax.set(xlabel="w", xlim=(w[0], w[-1]))

    alpha = np.linspace(0, 2 * wall, CURVE_SAMPLE_COUNT)
    dual_ax.plot(alpha, alpha * wall - alpha**2 / 2, color=BLUE)
    dual_ax.set(xlabel="α", ylabel="D(α)")

    # The markers have the same coordinates in both panels: the optimal α equals `wall`, and w = α minimizes L.
    for ax in (primal_ax, dual_ax):
        ax.axhline(optimum, color=ORANGE, ls=":", lw=1)
        (optimum_marker,) = ax.plot(wall, optimum, "o", color=ORANGE)
        (bound_marker,) = ax.plot(force, dual_bound, "s", color=BLUE)
        ax.set_ylim(-0.1 * optimum, 2 * optimum)
    legend_entries = {
        translate_label("diagram.forbidden", lang): infeasible_region,
        "J": objective_line,
        f"L, α = {force:g}": lagrangian_line,
        translate_label("diagram.bound", lang): bound_marker,
        translate_label("diagram.optimum", lang): optimum_marker,
    }
    figure.set_legend(legend_entries, column_count=5)
    return figure


def lifting(lifted: Array, solution: Solution, *, lang: str | None = None) -> CourseFigure:
    """Draw a linear fit in the feature space (x, x²), beside its score as a function of x.

    Parameters
    ----------
    lifted : array of shape (n, 2)
        The points, as rows (x, x²).
    solution : Solution
        A linear fit of `lifted`.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `lifted` does not have the shape that `solution` was fitted to, or `lang` is unknown.
    """
    figure = CourseFigure(translate("diagram.alt_lifting", lang), (8.4, 4.2))
    lifted_ax, original_ax = figure.create_panels(2)
    x = np.linspace(lifted[:, 0].min() - 0.3, lifted[:, 0].max() + 0.3, CURVE_SAMPLE_COUNT)

    configure_axes(lifted_ax, lifted)
    draw_solution(lifted_ax, build_dataset(lifted, solution.y), solution, lang=lang)
    lifted_ax.plot(x, x**2, color=GRAY, lw=0.8)
    lifted_ax.set(xlabel="x", ylabel="x²", title=translate_label("diagram.lifted", lang))

    original_ax.axhline(0, color=GRAY, lw=0.8)
    original_ax.plot(x, solution.decision_function(np.c_[x, x**2]), color=GREEN)
    points_on_x_axis = lifted * [1, 0]
    draw_points(original_ax, points_on_x_axis, solution.y)
    original_ax.set(
        xlabel="x", ylabel=translate_label("plot.score", lang), title=translate_label("diagram.on_the_line", lang)
    )
    return figure


def clipped_step(slope: float, curvature: float, room: float, *, lang: str | None = None) -> CourseFigure:
    """Draw the dual objective's gain, slope·t − ½·curvature·t², against the length t of one SMO step.

    Markers show the unconstrained maximum, t = slope / curvature, and the step after clipping to the box.

    Parameters
    ----------
    slope : float
        The gain's derivative at t = 0.
    curvature : float
        The negated second derivative; positive.
    room : float
        The largest t that satisfies the box constraints 0 ≤ α ≤ C.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `lang` is unknown.
    ZeroDivisionError
        If `curvature` is 0.
    """
    figure = CourseFigure(translate("diagram.alt_clipped_step", lang), (6.4, 3.4))
    (ax,) = figure.create_panels()

    def compute_gain(t: Array | float) -> Array | float:
        """Return the increase of the dual objective for an SMO step of length `t`: slope·t − ½·curvature·t²."""
        return slope * t - curvature * t**2 / 2

    unclipped_t = slope / curvature
    clipped_t = min(unclipped_t, room)
    t = np.linspace(0, 2 * max(unclipped_t, room), CURVE_SAMPLE_COUNT)
    infeasible_region = ax.axvspan(room, t[-1], color=INFEASIBLE_COLOR)
    ax.plot(t, compute_gain(t), color=BLUE)
    (unclipped_marker,) = ax.plot(unclipped_t, compute_gain(unclipped_t), "o", color=BLUE, mfc="white")
    (clipped_marker,) = ax.plot(clipped_t, compute_gain(clipped_t), "o", color=ORANGE)
    ax.set(xlabel="t", ylabel=translate_label("diagram.gain", lang), xlim=(t[0], t[-1]))
    legend_entries = {
        translate_label("diagram.taken", lang): clipped_marker,
        translate_label("diagram.top", lang): unclipped_marker,
        translate_label("diagram.outside_box", lang): infeasible_region,
    }
    figure.set_legend(legend_entries)
    return figure
