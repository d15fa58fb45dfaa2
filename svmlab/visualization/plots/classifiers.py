"""Plots of points and classifiers in the plane."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from svmlab.i18n.translation import translate
from svmlab.solution import Solution
from svmlab.utils.validation import align_columns
from svmlab.visualization.colors import BLACK
from svmlab.visualization.dataset import Dataset, build_binary_dataset, build_dataset
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.plane_drawing import (
    CLASS_STYLES,
    add_legend,
    compute_score_grid,
    configure_axes,
    draw_points,
    draw_solution,
    evaluate_on_grid,
)
from svmlab.visualization.text_shaping import prepare_text

REGION_GRID_SIZE = 200  # predictions per axis; labels cannot be interpolated, so the grid must be fine
MARGIN_TOLERANCE = 1e-3  # far above rounding error, and far below the effect of other points or swapped columns


def points(
    X: Any,
    y: ArrayLike | None = None,
    *,
    features: Iterable[str] = (),
    classes: Iterable[Any] = (),
    lang: str | None = None,
) -> CourseFigure:
    """Draw a scatter plot of labelled points, with up to 8 classes.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d), or the result of `svmlab.load`
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,), optional
        The labels. Omit it if `X` is the result of `svmlab.load`.
    features : iterable of str, optional
        The columns to draw if `X` has columns of these names; otherwise, the axis labels.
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
        If `X` or `y` is invalid, there are too many features or classes, or `classes` has the wrong length.
    """
    data = build_dataset(X, y, features=features, classes=classes)
    figure = CourseFigure(translate("alt.points", lang, n=len(data.X)))
    (ax,) = _create_titled_panels(figure, data, [""])
    draw_points(ax, data.X, data.class_indices)
    add_legend(figure, data.class_names, lang=lang)
    return figure


def boundary(
    X: ArrayLike,
    y: ArrayLike,
    solution: Solution,
    *,
    features: Iterable[str] = (),
    classes: Iterable[Any] = (),
    lang: str | None = None,
) -> CourseFigure:
    """Draw a fit's decision boundary and margin over its training points.

    Points with α = 0 are hollow, and free support vectors have a ring. With the linear kernel, a segment joins each
    margin violator to its margin boundary.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,)
        The labels.
    solution : Solution
        A fit of `X` and `y`.
    features : iterable of str, optional
        The columns to draw if `X` has columns of these names; otherwise, the axis labels.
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
        If `solution` was fitted to other data, or there are more than 2 features or classes.
    """
    title = f"C = {solution.C:.4g}" if np.isfinite(solution.C) else translate("plot.hard_margin", lang)
    return compare(X, y, {title: solution}, features=features, classes=classes, lang=lang)


def compare(
    X: ArrayLike,
    y: ArrayLike,
    solutions: Mapping[str, Solution],
    *,
    features: Iterable[str] = (),
    classes: Iterable[Any] = (),
    lang: str | None = None,
) -> CourseFigure:
    """Draw several fits of the same data side by side, each as in `boundary`.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,)
        The labels.
    solutions : mapping of str to Solution
        Each panel's title, and its fit of `X` and `y`.
    features : iterable of str, optional
        The columns to draw if `X` has columns of these names; otherwise, the axis labels.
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
        If `solutions` is empty, one was fitted to other data, or there are more than 2 features or classes.
    """
    fits = list(solutions.values())
    data = build_binary_dataset(_align_with_models(X, fits), y, features=features, classes=classes)
    descriptions = []
    for title, solution in solutions.items():
        _check_training_data(solution, data)
        summary = translate("alt.fit", lang, width=f"{solution.width:.3g}", **solution.counts)
        descriptions.append(f"{title}: {summary}")
    figure = CourseFigure(" ".join(descriptions), _compute_figure_size(len(fits)))
    for ax, solution in zip(_create_titled_panels(figure, data, list(solutions)), fits, strict=True):
        draw_solution(ax, data, solution, lang=lang)
    add_legend(figure, data.class_names, lang=lang, solutions=fits)
    return figure


def boundaries(
    X: ArrayLike, y: ArrayLike, groups: Mapping[str, Sequence[Solution]], *, lang: str | None = None
) -> CourseFigure:
    """Draw many decision boundaries in each panel, over the same points.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,)
        The labels.
    groups : mapping of str to sequence of Solution
        Each panel's title, and its fits. They may have been fitted to other points. A fit with w = 0 is skipped.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    CourseFigure
        A matplotlib figure that displays itself in a notebook.

    Raises
    ------
    ValueError
        If `groups` has no fit, or `X` has more than 2 features or other features than the fits.
    """
    all_solutions = [solution for solutions in groups.values() for solution in solutions]
    data = build_dataset(_align_with_models(X, all_solutions), y)
    figure = CourseFigure(translate("alt.resampled", lang), (8.4, 3.8))
    for ax, solutions in zip(_create_titled_panels(figure, data, list(groups)), groups.values(), strict=True):
        draw_points(ax, data.X, data.class_indices)
        for solution in solutions:
            if solution.norm != 0:
                score_grid = compute_score_grid(ax, solution, data.feature_count)
                ax.contour(*score_grid, levels=[0], colors=BLACK, alpha=0.35, linewidths=1)
    return figure


def regions(
    X: ArrayLike,
    y: ArrayLike,
    predict: Any,
    *,
    features: Iterable[str] = (),
    classes: Iterable[Any] = (),
    lang: str | None = None,
) -> CourseFigure:
    """Draw labelled points over a background that is colored by the class predicted at each position in the plane.

    `y` may have up to 8 classes. The background is white wherever `predict` returns a label that does not occur in `y`.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,)
        The labels.
    predict : callable, model, or mapping of str to either
        A function from points of shape (m, d) to labels of shape (m,), or an object with such a `predict` method.
        A mapping gives one panel per title.
    features : iterable of str, optional
        The columns to draw if `X` has columns of these names; otherwise, the axis labels.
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
        If `predict` is an empty mapping, if a model predicts no label of `y` anywhere in the drawn area, or if there
        are more than 2 features or 8 classes.
    """
    models = predict if isinstance(predict, Mapping) else {"": predict}
    data = build_dataset(_align_with_models(X, list(models.values())), y, features=features, classes=classes)
    description = translate("alt.regions", lang, count=len(data.classes))
    figure = CourseFigure(description, _compute_figure_size(len(models)))
    for ax, model in zip(_create_titled_panels(figure, data, list(models)), models.values(), strict=True):
        _draw_regions(ax, data, model)
        draw_points(ax, data.X, data.class_indices)
    add_legend(figure, data.class_names, lang=lang)
    return figure


def _draw_regions(ax: Axes, data: Dataset, model: Any) -> None:
    """Color each position in `ax` by the class that `model`, a function or an object with `predict`, predicts there.

    A position whose predicted label is not in `data.classes` stays white. Raises ValueError if every position has such
    a label.
    """
    predict = getattr(model, "predict", model)
    x1, x2, labels = evaluate_on_grid(ax, predict, feature_count=data.feature_count, grid_size=REGION_GRID_SIZE)
    class_count = len(data.classes)
    is_class = labels[..., None] == data.classes
    color_indices = is_class @ np.arange(1, class_count + 1)  # 0 for an unknown label, else 1 + the class index
    if not color_indices.any():
        raise ValueError(
            f"predict returns labels such as {labels[0, 0]}, which y does not have; "
            f"it must return labels from {data.classes.tolist()}."
        )
    class_colors = [style.color for style in CLASS_STYLES[:class_count]]
    ax.imshow(
        color_indices,
        cmap=ListedColormap(["white", *class_colors]),
        vmin=0,
        vmax=class_count,
        alpha=0.2,
        origin="lower",
        extent=(x1[0], x1[-1], x2[0], x2[-1]),
        aspect=ax.get_aspect(),
    )


def _check_training_data(solution: Solution, data: Dataset) -> None:
    """Raise ValueError unless `data` reproduces the labels and margins that `solution` stores."""
    if not np.array_equal(solution.y, data.y):
        raise ValueError("A solution was fitted to other labels than y; pass the X and y that svmlab.fit received.")
    margins = solution.y * solution.decision_function(data.unpadded_X)
    if not np.allclose(margins, solution.margins, rtol=MARGIN_TOLERANCE, atol=MARGIN_TOLERANCE):
        raise ValueError(
            "A solution was fitted to other points, other units or columns in another order than X; "
            "pass the X that svmlab.fit received."
        )


def _align_with_models(X: Any, models: Sequence[Any]) -> Any:
    """Return `X`, with a data frame's columns in the order that `models` were fitted to.

    Raise ValueError if `models` is empty, or if their columns differ.
    """
    if not models:
        raise ValueError("There is nothing to draw; pass at least one fit.")
    column_orders = set()
    for model in models:
        estimator = getattr(model, "__self__", model)  # `model` may be a bound method such as `predict`
        sklearn_columns = getattr(estimator, "feature_names_in_", None)
        columns = getattr(estimator, "columns", sklearn_columns)
        if columns is not None:
            column_orders.add(tuple(columns))
    if len(column_orders) > 1:
        raise ValueError("The fits have different columns, or the same ones in another order; fit them to one X.")
    return align_columns(X, column_orders.pop()) if column_orders else X


def _compute_figure_size(panel_count: int) -> tuple[float, float]:
    """Return the width and height in inches for a row of roughly square panels and a legend."""
    if panel_count == 1:
        return (6.4, 4.8)
    return (8.4, 7.2 / panel_count + 1.1)


def _create_titled_panels(figure: CourseFigure, data: Dataset, titles: Sequence[str]) -> list[Axes]:
    """Create and return a row of axes in `figure`, one for each of `titles`.

    They share limits around the points of `data`, and are labelled with its feature names. No point is drawn.
    """
    panels = figure.create_panels(len(titles), share_axes=True)
    for ax, title in zip(panels, titles, strict=True):
        configure_axes(ax, data.X, data.feature_names)
        ax.set_title(prepare_text(title), parse_math=False, y=1)  # an automatic y would measure the ticks again
    return panels
