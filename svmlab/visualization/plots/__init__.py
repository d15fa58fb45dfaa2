"""The lessons' figures. Each function returns a matplotlib figure that displays itself in a notebook."""

from svmlab.visualization.plots.classifiers import boundaries, boundary, compare, points, regions
from svmlab.visualization.plots.curves import alphas, calibration, descent, losses, margins, trade_off
from svmlab.visualization.plots.evaluation import confusion, error_map, errors, roc

__all__ = [
    "alphas",
    "boundaries",
    "boundary",
    "calibration",
    "compare",
    "confusion",
    "descent",
    "error_map",
    "errors",
    "losses",
    "margins",
    "points",
    "regions",
    "roc",
    "trade_off",
]
