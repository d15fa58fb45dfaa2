"""Plots of a classifier's performance on held-out data."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from svmlab import metrics
from svmlab.i18n.translation import translate
from svmlab.losses import zero_one_loss
from svmlab.solvers.path import Path
from svmlab.solvers.search import CrossValidation
from svmlab.utils.validation import Array
from svmlab.visualization.colors import BLACK, BLUE, GRAY, GREEN, ORANGE, PURPLE
from svmlab.visualization.dataset import resolve_class_names
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.text_shaping import LEFT_TO_RIGHT_MARK, prepare_text, translate_label

TRAINING_ERROR_SAMPLE_COUNT = 61
MAX_ANNOTATED_SIZE = 10  # the most rows or columns of a heatmap whose cells can each hold a number
COLOR_RANGE_FACTOR = 1.7  # leaves a color map's dark end unused, so that black numbers stay legible
ROC_STYLES = ((BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PURPLE, ":"))


def errors(validation: CrossValidation, path: Path | None = None, *, lang: str | None = None) -> CourseFigure:
    """Draw the cross-validated error against C, with a line at the selected C.

    Parameters
    ----------
    validation : CrossValidation
        The result of `svmlab.cross_validate`. If it searched γ too, the curve is that of the selected γ.
    path : Path, optional
        The result of `svmlab.c_path` on the whole data set. If given, its training error is drawn too.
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
    figure = CourseFigure(translate("alt.errors", lang, C=f"{validation.C:.3g}"), (6.4, 3.4))
    (ax,) = figure.create_panels()
    held_out_errors = validation.error
    if validation.gammas is not None:
        gamma_index = list(validation.gammas).index(validation.gamma)
        held_out_errors = held_out_errors[:, gamma_index]
        ax.set_title(f"γ = {validation.gamma:.3g}")
    measure_label = translate_label(f"plot.held_out_{validation.measure}", lang)
    ax.plot(validation.Cs, held_out_errors, color=ORANGE, lw=2, label=measure_label)
    if path is not None:
        Cs = np.geomspace(path.C_min, path.C_max, TRAINING_ERROR_SAMPLE_COUNT)
        training_errors = [zero_one_loss(path.at(C).margins).mean() for C in Cs]
        ax.plot(Cs, training_errors, color=BLUE, ls="--", label=translate_label("plot.training_error", lang))
    ax.axvline(validation.C, color=GRAY, ls=":", label=f"C = {validation.C:.3g}")
    ax.set(xscale="log", xlabel="C", ylim=(0, None))
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(frameon=False)
    return figure


def error_map(validation: CrossValidation, *, lang: str | None = None) -> CourseFigure:
    """Draw a heatmap of the cross-validated error in percent over C and γ, with the selected pair outlined.

    Parameters
    ----------
    validation : CrossValidation
        The result of `svmlab.cross_validate` with a kernel that has γ.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `validation` did not search γ, or `lang` is unknown.
    """
    if validation.gammas is None:
        raise ValueError("validation has no γ values; pass kernel='rbf' to cross_validate, or use plots.errors.")
    Cs = list(validation.Cs)
    gammas = list(validation.gammas)
    figure = CourseFigure(translate("alt.error_map", lang, C=f"{validation.C:.3g}", gamma=f"{validation.gamma:.3g}"))
    (ax,) = figure.create_panels()
    percentages = 100 * validation.error.T
    _draw_heatmap(
        ax,
        cell_values=percentages,
        color_values=percentages,
        color_map="Oranges",
        column_labels=[f"{C:.4g}" for C in Cs],
        row_labels=[f"{gamma:.3g}" for gamma in gammas],
    )
    selected_corner = (Cs.index(validation.C) - 0.5, gammas.index(validation.gamma) - 0.5)
    ax.add_patch(Rectangle(selected_corner, 1, 1, fill=False, edgecolor=BLUE, lw=3, clip_on=False))
    ax.invert_yaxis()
    ax.set(xlabel="C", ylabel="γ", title=translate_label(f"plot.held_out_{validation.measure}_percent", lang))
    return figure


def confusion(
    y: ArrayLike, predicted: Any, *, classes: Iterable[Any] | None = None, lang: str | None = None
) -> CourseFigure:
    """Draw the confusion matrix, with true classes as rows and predicted classes as columns.

    A cell shows its count, and is colored by its fraction of the row, so that a rare class is visible.

    Parameters
    ----------
    y : array-like of shape (n,)
        The true labels.
    predicted : array-like of shape (n,), or mapping of str to such arrays
        The predicted labels. A mapping gives one panel per title.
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
        If `svmlab.confusion_matrix` rejects the labels, or `classes` has the wrong length.
    """
    predictions_by_title = predicted if isinstance(predicted, Mapping) else {"": predicted}
    matrices = [metrics.confusion_matrix(y, labels) for labels in predictions_by_title.values()]
    counts_text = "; ".join(str(matrix.counts.tolist()) for matrix in matrices)
    width = min(8.4, 4.2 * len(matrices))
    figure = CourseFigure(translate("alt.confusion", lang, counts=counts_text), (width, 3.4))
    for ax, title, matrix in zip(figure.create_panels(len(matrices)), predictions_by_title, matrices, strict=True):
        class_names = resolve_class_names(matrix.classes, () if classes is None else classes)
        tick_labels = [prepare_text(name) for name in class_names]
        row_totals = matrix.counts.sum(axis=1, keepdims=True)
        _draw_heatmap(
            ax,
            cell_values=matrix.counts,
            color_values=matrix.counts / np.maximum(row_totals, 1),
            color_map="Blues",
            column_labels=tick_labels,
            row_labels=tick_labels,
        )
        ax.images[0].set_clim(0, COLOR_RANGE_FACTOR)  # the same colors in every panel
        ax.set(xlabel=translate_label("plot.predicted_class", lang), ylabel=translate_label("plot.true_class", lang))
        ax.set_title(prepare_text(title), parse_math=False)
    return figure


def roc(y: ArrayLike, scores: Any, *, threshold: ArrayLike = 0.0, lang: str | None = None) -> CourseFigure:
    """Draw the ROC curve, with its area in the legend.

    Parameters
    ----------
    y : array-like of shape (n,)
        The true labels. The second class in sorted order is the positive one.
    scores : array-like of shape (n,), or mapping of str to such arrays
        The scores f(x). A mapping gives one curve per title.
    threshold : float or array-like of shape (m,), default 0
        For each value, a marker shows the classifier that predicts positive where f(x) ≥ threshold.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `svmlab.roc` rejects `y` or `scores`, or `lang` is unknown.
    """
    scores_by_title = scores if isinstance(scores, Mapping) else {"": scores}
    curves = {title: metrics.roc(y, values) for title, values in scores_by_title.items()}
    areas_text = ", ".join(f"{curve.area:.3f}" for curve in curves.values())
    figure = CourseFigure(translate("alt.roc", lang, area=areas_text), (5.2, 4.6))
    (ax,) = figure.create_panels()
    ax.plot([0, 1], [0, 1], color=GRAY, ls=":")
    legend_entries = {}
    styles = cycle(ROC_STYLES)
    for curve_number, (title, curve) in enumerate(curves.items(), start=1):
        color, line_style = next(styles)
        (line,) = ax.plot(
            curve.false_positive_rate, curve.true_positive_rate, color=color, ls=line_style, lw=2, clip_on=False
        )
        label = f"{title}  {LEFT_TO_RIGHT_MARK}AUC = {curve.area:.3f}".strip(f" {LEFT_TO_RIGHT_MARK}")
        legend_entries[prepare_text(label)] = line
        text_offset = (8, -12 * curve_number)  # a separate line of text for each curve
        for level in np.ravel(threshold):
            index = np.count_nonzero(curve.thresholds >= level) - 1  # `thresholds` is decreasing
            point = (curve.false_positive_rate[index], curve.true_positive_rate[index])
            ax.plot(*point, "o", color=color, mec=BLACK, ms=8, clip_on=False)
            ax.annotate(f"f ≥ {level:g}", point, text_offset, textcoords="offset points", size=9, color=color)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    ax.set(xlabel=translate_label("plot.false_positive_rate", lang), ylabel=translate_label("plot.recall", lang))
    legend = ax.legend(legend_entries.values(), legend_entries.keys(), frameon=False, loc="lower right", fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _draw_heatmap(
    ax: Axes,
    *,
    cell_values: Array,
    color_values: Array,
    color_map: str,
    column_labels: list[str],
    row_labels: list[str],
) -> None:
    """Draw a matrix whose cells are colored by `color_values` and annotated with `cell_values`.

    With more than `MAX_ANNOTATED_SIZE` rows or columns, a color bar replaces the annotations.
    """
    low = color_values.min()
    high = low + COLOR_RANGE_FACTOR * np.ptp(color_values)
    image = ax.imshow(color_values, cmap=color_map, vmin=low, vmax=high, aspect="auto")
    for axis, labels in [(ax.xaxis, column_labels), (ax.yaxis, row_labels)]:
        stride = 1 + (len(labels) - 1) // MAX_ANNOTATED_SIZE
        axis.set_ticks(range(0, len(labels), stride), labels[::stride], parse_math=False, size=9)
    ax.spines[:].set_visible(False)
    if max(cell_values.shape) <= MAX_ANNOTATED_SIZE:
        for (row, column), value in np.ndenumerate(cell_values):
            text = f"{value:.1f}" if cell_values.dtype.kind == "f" else str(value)
            ax.text(column, row, text, ha="center", va="center", size=9)
    else:
        color_bar = ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.04, 1)))
        color_bar.ax.set_ylim(low, color_values.max())
