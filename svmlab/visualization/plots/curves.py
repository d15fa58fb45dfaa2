"""Curves and histograms: losses, scores, the regularization path, subgradient descent and calibration."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from svmlab.calibration import Platt
from svmlab.i18n.translation import translate
from svmlab.losses import hinge_loss, logistic_loss, zero_one_loss
from svmlab.solution import Solution
from svmlab.solvers.path import Path
from svmlab.solvers.subgradient import Descent
from svmlab.utils.validation import Array, encode_signs
from svmlab.visualization.colors import BLACK, BLUE, GRAY, GREEN, ORANGE, PURPLE
from svmlab.visualization.dataset import resolve_class_names
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.plane_drawing import add_legend
from svmlab.visualization.text_shaping import translate_label

CURVE_SAMPLE_COUNT = 200
TRADE_OFF_SAMPLE_COUNT = 120
MAX_DRAWN_KNOTS = 1000
HISTOGRAM_BIN_COUNT = 40
RELIABILITY_BIN_COUNT = 10
LOSS_CORNERS = (0, 1e-9, 1)  # z on both sides of the zero-one loss's jump, and at the hinge


def margins(solution: Solution, *, classes: Iterable[Any] = (), lang: str | None = None) -> CourseFigure:
    """Draw a histogram of the training scores f(x) for each class, with lines at −1, 0 and +1.

    Parameters
    ----------
    solution : Solution
        A fit with any number of features.
    classes : iterable, optional
        A display name for each label, in sorted order.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `classes` has the wrong length, or `lang` is unknown.
    """
    figure = CourseFigure(translate("alt.margins", lang, n=len(solution.y)))
    (ax,) = figure.create_panels()
    scores = solution.y * solution.margins
    scores_by_class = [scores[solution.y < 0], scores[solution.y > 0]]
    ax.hist(scores_by_class, bins=HISTOGRAM_BIN_COUNT, color=[ORANGE, BLUE], histtype="stepfilled", alpha=0.6)
    for level, line_style in [(-1, "--"), (0, "-"), (1, "--")]:
        ax.axvline(level, color=BLACK, ls=line_style, lw=1)
    ax.set_xlabel(translate_label("plot.score", lang))
    add_legend(figure, resolve_class_names(solution.classes, classes), lang=lang)
    return figure


def losses(z: ArrayLike = (), *, others: bool = True, lang: str | None = None) -> CourseFigure:
    """Draw the hinge loss against the margin z = y f(x).

    Parameters
    ----------
    z : float or array-like of shape (m,), optional
        Margins to mark on the hinge loss. The axis covers them and the interval [−2, 3].
    others : bool, default True
        Whether to draw the zero-one loss and the base-2 logistic loss too.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `z` is not numeric, or `lang` is unknown.
    """
    figure = CourseFigure(translate("alt.losses", lang), (6.4, 3.6))
    (ax,) = figure.create_panels()
    z = np.ravel(np.asarray(z, float))
    uniform_grid = np.linspace(z.min(initial=-2), z.max(initial=3), CURVE_SAMPLE_COUNT)
    grid = np.sort(np.append(uniform_grid, LOSS_CORNERS))
    ax.plot(grid, hinge_loss(grid), color=BLUE, lw=2.5, label=translate_label("plot.hinge", lang))
    if others:
        ax.plot(grid, logistic_loss(grid, base=2), color=GREEN, ls="--", label=translate_label("plot.logistic", lang))
        ax.plot(grid, zero_one_loss(grid), color=BLACK, ls=":", label=translate_label("plot.zero_one", lang))
    ax.plot(z, hinge_loss(z), "o", color=ORANGE)
    ax.set(xlabel="z = y f(x)", ylabel=translate_label("plot.loss", lang))
    ax.legend(frameon=False)
    return figure


def alphas(path: Path, *, log: bool = True, lang: str | None = None) -> CourseFigure:
    """Draw each point's multiplier α against C, with a tick at each breakpoint.

    Parameters
    ----------
    path : Path
        The result of `svmlab.c_path`.
    log : bool, default True
        If True, draw α/C on a logarithmic C axis. If False, draw α on a linear axis, where it is piecewise linear.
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
    figure = CourseFigure(translate("alt.alphas", lang, count=len(path.breakpoints)), (6.4, 3.8))
    (ax,) = figure.create_panels()
    knot_stride = 1 + len(path.knots) // MAX_DRAWN_KNOTS
    Cs = np.union1d(path.knots[::knot_stride], np.geomspace(path.C_min, path.C_max, CURVE_SAMPLE_COUNT))
    curves = path.alphas(Cs)
    if log:
        curves = curves / Cs[:, None]
    for sign, color in [(-1, ORANGE), (1, BLUE)]:
        _draw_columns(ax, Cs, curves[:, path.y == sign], color=color)
    if not log:
        C_range = Cs[[0, -1]]
        ax.plot(C_range, C_range, color=GRAY, ls=":", label="α = C")
        ax.legend(frameon=False)
    tick_heights = np.zeros_like(path.breakpoints)
    ax.plot(path.breakpoints, tick_heights, "|", color=BLACK, transform=ax.get_xaxis_transform(), ms=10)
    ax.set(xscale="log" if log else "linear", xlabel="C", ylabel="α / C" if log else "α")
    return figure


def _draw_columns(ax: Axes, x: Array, curves: Array, *, color: str) -> None:
    """Plot each column of `curves` against `x`. One line with NaN separators draws far faster than many lines."""
    curve_count = curves.shape[1]
    separators = np.full((1, curve_count), np.nan)
    joined_x = np.tile(np.append(x, np.nan), curve_count)
    joined_curves = np.vstack([curves, separators]).T.ravel()
    ax.plot(joined_x, joined_curves, color=color, lw=1.1, alpha=0.8)


def trade_off(path: Path, *, lang: str | None = None) -> CourseFigure:
    """Draw the margin width 2/‖w‖ and the total slack Σξ against C, in two panels.

    Parameters
    ----------
    path : Path
        The result of `svmlab.c_path`.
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
    figure = CourseFigure(translate("alt.trade_off", lang), (8.4, 3.2))
    Cs = np.geomspace(path.C_min, path.C_max, TRADE_OFF_SAMPLE_COUNT)
    solutions = [path.at(C) for C in Cs]
    width_ax, slack_ax = figure.create_panels(2)
    width_ax.plot(Cs, [solution.width for solution in solutions], color=BLUE, lw=2)
    width_ax.set_ylabel(translate_label("solution.width", lang))
    slack_ax.plot(Cs, [solution.slack.sum() for solution in solutions], color=PURPLE, lw=2)
    slack_ax.set_ylabel(translate_label("plot.total_slack", lang))
    for ax in (width_ax, slack_ax):
        ax.set(xscale="log", xlabel="C", ylim=(0, None))
    return figure


def descent(result: Descent, optimum: float, *, lang: str | None = None) -> CourseFigure:
    """Draw the objective minus `optimum` at each step of subgradient descent, on logarithmic axes.

    Parameters
    ----------
    result : Descent
        The result of `svmlab.subgradient_descent`.
    optimum : float
        The minimum of the objective, such as `svmlab.fit(X, y, C).objective`.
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
    figure = CourseFigure(translate("alt.descent", lang), (6.4, 3.4))
    (ax,) = figure.create_panels()
    steps = np.arange(1, len(result.history) + 1)
    ax.plot(steps, result.history - optimum, color=BLUE, lw=1)
    ax.set(xscale="log", yscale="log")
    ax.set(xlabel=translate_label("plot.step", lang), ylabel=translate_label("plot.excess", lang))
    return figure


def calibration(model: Platt, scores: ArrayLike, y: ArrayLike, *, lang: str | None = None) -> CourseFigure:
    """Draw Platt's sigmoid, beside a reliability diagram with ten equal-width bins of probability.

    Parameters
    ----------
    model : Platt
        The result of `svmlab.platt` or `svmlab.platt_cv`.
    scores : array-like of shape (n,)
        The scores f(x) of the points to evaluate on.
    y : array-like of shape (n,)
        Their labels. The second class in sorted order is the positive one.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `y` does not have one label per score and exactly two classes, or `lang` is unknown.
    """
    scores = np.asarray(scores, float)
    signs, _ = encode_signs(y, len(scores))
    is_positive = signs > 0
    probabilities = model.predict_proba(scores)
    figure = CourseFigure(translate("alt.calibration", lang), (8.4, 3.6))
    sigmoid_ax, reliability_ax = figure.create_panels(2)
    probability_label = translate_label("plot.probability", lang)

    grid = np.linspace(scores.min(), scores.max(), CURVE_SAMPLE_COUNT)
    sigmoid_ax.plot(grid, model.predict_proba(grid), color=BLACK)
    for mask, color in [(~is_positive, ORANGE), (is_positive, BLUE)]:
        sigmoid_ax.plot(scores[mask], is_positive[mask], "|", color=color, alpha=0.25)
    sigmoid_ax.axvline(0, color=GRAY, ls=":")
    sigmoid_ax.axhline(0.5, color=GRAY, ls=":")
    sigmoid_ax.set(xlabel=translate_label("plot.score", lang), ylabel=probability_label)

    bin_indices = np.minimum(RELIABILITY_BIN_COUNT * probabilities, RELIABILITY_BIN_COUNT - 1).astype(int)
    bin_masks = [bin_indices == index for index in np.unique(bin_indices)]
    predicted_rates = [probabilities[mask].mean() for mask in bin_masks]
    observed_rates = [is_positive[mask].mean() for mask in bin_masks]
    reliability_ax.plot([0, 1], [0, 1], color=GRAY, ls=":")
    reliability_ax.plot(predicted_rates, observed_rates, "o-", color=GREEN)
    reliability_ax.set(xlabel=probability_label, ylabel=translate_label("plot.observed", lang), aspect="equal")
    return figure
