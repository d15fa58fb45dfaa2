"""Draw points, decision boundaries and margins on matplotlib axes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from svmlab.solution import Solution
from svmlab.utils.validation import Array
from svmlab.visualization.colors import BLACK, BLUE, GRAY, GREEN, ORANGE, PURPLE, SKY_BLUE, YELLOW
from svmlab.visualization.dataset import SIGN_CLASS_NAMES, Dataset, has_comparable_spans
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.text_shaping import prepare_text, translate_label


class ClassStyle(NamedTuple):
    marker: str
    color: str


# One style per class, in sorted order: with two classes, −1 and then +1. Shapes differ, for color-blind readers.
CLASS_STYLES = (
    ClassStyle("s", ORANGE),
    ClassStyle("o", BLUE),
    ClassStyle("^", GREEN),
    ClassStyle("D", PURPLE),
    ClassStyle("v", YELLOW),
    ClassStyle("P", SKY_BLUE),
    ClassStyle("X", GRAY),
    ClassStyle("*", BLACK),
)
MARGIN_COLOR = "#f0f0f0"
KERNEL_GRID_SIZE = 90  # samples per axis, enough for a curved boundary to look smooth
LINEAR_GRID_SIZE = 2  # the corners determine a linear function

# Marker areas are in points squared.
LARGE_MARKER_AREA = 34.0
SMALL_MARKER_AREA = 10.0
MAX_POINTS_WITH_LARGE_MARKERS = 300
WEIGHT_AREA_FACTOR_RANGE = (0.2, 4)
RING_AREA_FACTOR = 5


def configure_axes(ax: Axes, X: Array, feature_names: Sequence[str] = ()) -> None:
    """Set the limits of `ax` around the points `X`, and label the axes with `feature_names`.

    Both axes get one scale if `has_comparable_spans(X)`, so that distances are drawn correctly.
    """
    center = (X.min(axis=0) + X.max(axis=0)) / 2
    spans = np.ptp(X, axis=0)
    half_spans = 0.6 * spans
    has_equal_scales = has_comparable_spans(X)
    if has_equal_scales:
        min_half_span = 0.4 * spans.max() or 1  # 1 if all points coincide
        half_spans = np.maximum(half_spans, min_half_span)
    low = center - half_spans
    high = center + half_spans
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal" if has_equal_scales else "auto")
    ax.locator_params(nbins=5)
    for axis, name in zip((ax.xaxis, ax.yaxis), feature_names, strict=False):
        axis.set_label_text(prepare_text(name), parse_math=False)


def evaluate_on_grid(
    ax: Axes, function: Callable[[Array], Array], *, feature_count: int, grid_size: int
) -> tuple[Array, Array, Array]:
    """Evaluate `function` on a `grid_size` × `grid_size` grid that covers the limits of `ax`.

    `function` receives the first `feature_count` coordinates of each grid point. Return the x₁ coordinates, the x₂
    coordinates and the matrix of values, in the order that `Axes.contour` takes them.
    """
    x1 = np.linspace(*ax.get_xlim(), grid_size)
    x2 = np.linspace(*ax.get_ylim(), grid_size)
    points = np.stack(np.meshgrid(x1, x2), axis=-1).reshape(-1, 2)
    values = function(points[:, :feature_count])
    return x1, x2, np.reshape(values, (grid_size, grid_size))


def compute_score_grid(ax: Axes, solution: Solution, feature_count: int) -> tuple[Array, Array, Array]:
    """Evaluate the decision function of `solution`, a fit of `feature_count` features, on a grid that covers `ax`.

    Returns the x₁ coordinates, the x₂ coordinates and the matrix of scores, as `Axes.contour` takes them. The grid has
    only the four corners for the linear kernel, and otherwise KERNEL_GRID_SIZE samples per axis.
    """
    grid_size = LINEAR_GRID_SIZE if _is_linear(solution) else KERNEL_GRID_SIZE
    return evaluate_on_grid(ax, solution.decision_function, feature_count=feature_count, grid_size=grid_size)


def draw_points(ax: Axes, X: Array, y: Array, *, kinds: Array | None = None, weights: Array | None = None) -> None:
    """Draw the points `X`, with the marker and color of their class. `y` holds ±1, or class indices.

    A point whose entry in `kinds` is "zero" is hollow, and a "free" one has a ring. A marker's area is proportional
    to the square root of its entry in `weights`, so that a heavy point does not cover its neighbors.
    """
    base_area = LARGE_MARKER_AREA if len(y) <= MAX_POINTS_WITH_LARGE_MARKERS else SMALL_MARKER_AREA
    areas = np.full(len(y), base_area)
    if weights is not None:
        relative_weights = weights / np.median(weights[weights > 0])
        areas *= np.clip(np.sqrt(relative_weights), *WEIGHT_AREA_FACTOR_RANGE)
    class_indices = np.maximum(y, 0).astype(int)
    is_hollow = np.zeros(len(y), bool) if kinds is None else kinds == "zero"
    for class_index, (marker, color) in enumerate(CLASS_STYLES[: class_indices.max() + 1]):
        is_in_class = class_indices == class_index
        for mask, fill_color in [(is_in_class & is_hollow, "white"), (is_in_class & ~is_hollow, color)]:
            x1, x2 = X[mask].T
            ax.scatter(x1, x2, s=areas[mask], marker=marker, facecolors=fill_color, edgecolors=color, zorder=3)
    if kinds is not None:
        is_free = kinds == "free"
        x1, x2 = X[is_free].T
        ax.scatter(x1, x2, s=RING_AREA_FACTOR * areas[is_free], facecolors="none", edgecolors=BLACK, zorder=4)


def draw_solution(ax: Axes, data: Dataset, solution: Solution, *, lang: str | None) -> None:
    """Draw on `ax` the points of `data`, with the decision boundary and margin of `solution`, a fit of them.

    The slacks are drawn only for the linear kernel. If w = 0 there is no boundary, and a note in `lang` says so.
    """
    weights = solution.upper if _is_weighted(solution) else None
    draw_points(ax, data.X, solution.y, kinds=solution.kinds, weights=weights)
    if solution.norm == 0:
        note = translate_label("plot.flat", lang)
        ax.text(0.5, 0.98, note, transform=ax.transAxes, ha="center", va="top", size=8, wrap=True)
        return
    score_grid = compute_score_grid(ax, solution, data.feature_count)
    ax.contourf(*score_grid, levels=[-1, 1], colors=[MARGIN_COLOR])
    ax.contour(
        *score_grid,
        levels=[-1, 0, 1],
        colors=[ORANGE, BLACK, BLUE],
        linestyles=["--", "-", "--"],
        linewidths=[1.1, 1.7, 1.1],
    )
    if _is_linear(solution):
        _draw_slack_segments(ax, data, solution)


def _draw_slack_segments(ax: Axes, data: Dataset, solution: Solution) -> None:
    """Draw on `ax` a segment from each point with ξ > 0 and α > 0 to its class's margin boundary.

    That boundary is ξ/‖w‖ away along w. `solution` is a linear fit of `data` with w ≠ 0.
    """
    w = np.pad(solution.w, (0, 2 - data.feature_count))
    projections = data.X + np.outer(solution.y * solution.slack, w) / solution.norm**2
    is_violator = (solution.slack > 0) & (solution.alpha > 0)
    segments = np.stack([data.X, projections], axis=1)[is_violator]
    ax.add_collection(LineCollection(list(segments), colors=GRAY, linewidths=0.8, zorder=2), autolim=False)


def add_legend(
    figure: CourseFigure, class_names: Sequence[str], *, lang: str | None, solutions: Sequence[Solution] = ()
) -> None:
    """Add a legend of the classes, and of the lines and markers that `draw_solution` uses for `solutions`."""
    entries = {}
    for name, style in zip(class_names, CLASS_STYLES, strict=False):
        label = f"y = {name}" if name in SIGN_CLASS_NAMES else name
        entries[prepare_text(label)] = Line2D([], [], ls="", marker=style.marker, color=style.color)

    handles = {}  # by message key
    if solutions:
        handles["plot.boundary"] = Line2D([], [], color=BLACK)
        handles["plot.margin"] = Line2D([], [], color=BLACK, ls="--", lw=1)
        handles["kind.zero"] = Line2D([], [], ls="", marker="o", color=GRAY, mfc="white")
        handles["kind.free"] = Line2D([], [], ls="", marker="o", color=GRAY, fillstyle="none", ms=12, mec=BLACK)
    if any(solution.counts["bound"] for solution in solutions):
        handles["kind.bound"] = Line2D([], [], ls="", marker="o", color=GRAY)
    if any(solution.slack.any() and _is_linear(solution) for solution in solutions):
        handles["plot.slack"] = Line2D([], [], color=GRAY, lw=0.8)
    if any(_is_weighted(solution) for solution in solutions):
        handles["plot.weight"] = Line2D([], [], ls="", marker="o", color=GRAY, ms=10)
    for key, handle in handles.items():
        entries[translate_label(key, lang)] = handle
    figure.set_legend(entries)


def _is_linear(solution: Solution) -> bool:
    """Return True if `solution` was fitted with the linear kernel."""
    return solution.f.kernel.name == "linear"


def _is_weighted(solution: Solution) -> bool:
    """Return True if the upper bound on α differs between points."""
    return bool((solution.upper != solution.upper[0]).any())
