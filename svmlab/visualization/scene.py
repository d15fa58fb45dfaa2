"""Build scenes: the JSON-compatible dictionaries that the scripts in static/ draw.

static/interpolation.js documents the keys. A knot is a breakpoint of the path or an end of its range. Between two
knots, α, w, the ends of b's interval and Σξ are linear in C, so the browser interpolates them.
"""

from typing import Any

import numpy as np

from svmlab.losses import hinge_loss
from svmlab.solution import Solution
from svmlab.solvers.path import Path
from svmlab.utils.validation import Array
from svmlab.visualization.dataset import Dataset, has_comparable_spans

type Scene = dict[str, Any]
type Track = list[list[Any]]  # one point's α/C: a list of knot indices, and a list of the values at those knots

DEFAULT_FEATURE_NAMES = ("x₁", "x₂")
SLACK_TOLERANCE = 1e-9  # a smaller ξ is rounding error

# The padding around the points, as a fraction of their span. A few points need more, to show their margin.
PADDING = 0.22
SMALL_DATASET_PADDING = 2
MAX_SMALL_DATASET_SIZE = 5


def build_data_scene(data: Dataset) -> Scene:
    """Return the JSON-compatible entries that every widget's scene has.

    They are the points, their labels as ±1, the class and feature names, and the padded region of the plane to show.
    """
    low = data.X.min(axis=0)
    high = data.X.max(axis=0)
    spans = high - low
    has_equal_scales = has_comparable_spans(data.X)
    reference_span = spans
    if has_equal_scales:
        reference_span = spans.max() or 2  # 2 if all points coincide
    padding = SMALL_DATASET_PADDING if len(data.X) <= MAX_SMALL_DATASET_SIZE else PADDING
    return {
        "X": data.X.tolist(),
        "y": data.y.tolist(),
        "classes": list(data.class_names),
        "features": [*data.feature_names, *DEFAULT_FEATURE_NAMES[len(data.feature_names) :]],
        "region": {
            "middle": ((low + high) / 2).tolist(),
            "spans": (spans + reference_span * padding).tolist(),
            "equal": has_equal_scales,
        },
    }


def build_path_scene(data: Dataset, path: Path) -> Scene:
    """Return the explorer's scene for every C on `path`, the regularization path of `data`.

    A scene is the JSON-compatible dictionary that the browser draws. It has the solution at each of `path.knots`,
    between which the browser interpolates, and the events at which a point changes kind.
    """
    knots = path.knots
    w, b_intervals = path.lines(knots)
    tracks = _compress_tracks(path.alphas(knots) / knots[:, None])
    scene = _build_explorer_scene(data, knots=knots, w=w, b_intervals=b_intervals, tracks=tracks)
    scene["events"] = [[event.C, event.point, f"{event.before}_{event.after}"] for event in path.events]
    return scene


def build_preview_scene(data: Dataset, solution: Solution) -> Scene:
    """Return the explorer's scene for the single C of `solution`, which is fast enough to follow a dragged point."""
    fractions = solution.alpha / solution.C
    return _build_explorer_scene(
        data,
        knots=np.array([solution.C]),
        w=solution.w[None],
        b_intervals=np.array([solution.b_interval]),
        tracks=[[[0], [fraction]] for fraction in fractions.tolist()],
    )


def _compress_tracks(fractions: Array) -> list[Track]:
    """Convert α/C, of shape (knot_count, n), to one track per point: [knot indices, values at those knots].

    A track keeps the first and last knots, and those where the value differs from that at an adjacent knot.
    """
    is_changing = fractions[1:] != fractions[:-1]
    is_kept = np.ones(fractions.shape, bool)
    is_kept[1:-1] = is_changing[1:] | is_changing[:-1]
    return [
        [np.flatnonzero(mask).tolist(), values[mask].tolist()]
        for mask, values in zip(is_kept.T, fractions.T, strict=True)
    ]


def _build_explorer_scene(data: Dataset, *, knots: Array, w: Array, b_intervals: Array, tracks: list[Track]) -> Scene:
    """Return the explorer's scene for `data` at the C values `knots`, without the "events" entry.

    `w` and `b_intervals` have shape (len(knots), 2), and `tracks` has each point's α/C, as from `_compress_tracks`.
    Each row of "lines" is [w₁, w₂, lowest b, highest b, Σξ], with Σξ computed at the middle of b's interval.
    """
    b = b_intervals.mean(axis=1, keepdims=True)
    slack = hinge_loss(data.y * (w @ data.X.T + b))
    total_slack = np.where(slack > SLACK_TOLERANCE, slack, 0).sum(axis=1)
    test_set = None if data.test_set is None else [array.tolist() for array in data.test_set]
    return build_data_scene(data) | {
        "preset": data.preset_name,
        "test": test_set,
        "knots": knots.tolist(),
        "lines": np.c_[w, b_intervals, total_slack].tolist(),
        "tracks": tracks,
    }
