"""Build the scene of the frame viewer, whose sliders select one of several precomputed classifiers (frames).

static/frame_viewer.js draws the scene, and documents its keys.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from svmlab.utils.validation import Array
from svmlab.visualization.dataset import Dataset
from svmlab.visualization.scene import Scene, build_data_scene

type Frame = dict[str, Any]
type Polyline = list[int]  # vertices in integer grid coordinates, flattened to u₁, v₁, u₂, v₂, …

GRID_SIZE = 91  # samples per axis, enough for a curved boundary to look smooth
GRID_HALF_SPAN = 0.95  # relative to the region's span; covers a canvas of any aspect ratio
MAX_COORDINATE = 2000  # integers up to this are finer than a pixel, and short in JSON
COLLINEARITY_TOLERANCE = 1e-6 * MAX_COORDINATE
MAX_FREE_FRACTION = 0.99999  # the largest five-digit α/C that is below the bound


class Classifier(Protocol):
    """An exact solution, or a solver's iterate."""

    @property
    def alpha(self) -> Array:
        """Each training point's Lagrange multiplier α, of shape (n,)."""
        ...

    @property
    def margins(self) -> Array:
        """Each training point's functional margin y·f(x), of shape (n,)."""
        ...

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the score f(x) of each row of `X`."""
        ...


class FrameSlider(NamedTuple):
    """A slider with one position for each of `value_labels`."""

    name: str
    value_labels: list[str]
    initial_index: int


class FrameBuilder:
    """Converts classifiers that were fitted to `data` into frames, and frames into a scene."""

    def __init__(self, data: Dataset) -> None:
        """Prepare the GRID_SIZE × GRID_SIZE grid around the points of `data` on which contours are traced."""
        self._feature_count = data.feature_count
        self._data_scene = build_data_scene(data)
        region = self._data_scene["region"]
        spans = np.array(region["spans"])
        if region["equal"]:
            spans = np.full(2, spans.max())
        half_spans = GRID_HALF_SPAN * spans
        # Grid coordinates (u, v) stand for the point origin + unit * (u, v).
        self._origin = region["middle"] - half_spans
        self._unit = 2 * half_spans / MAX_COORDINATE
        self._ticks = np.linspace(0, MAX_COORDINATE, GRID_SIZE)
        coordinates = np.stack(np.meshgrid(self._ticks, self._ticks), axis=-1).reshape(-1, 2)
        self._grid_points = self._origin + self._unit * coordinates

    def trace_contours(self, classifier: Classifier, levels: Sequence[float]) -> list[list[Polyline]]:
        """Return, for each of `levels`, the polylines on which the decision function has that value.

        A polyline is a flat list u₁, v₁, u₂, v₂, … of integer grid coordinates from 0 to MAX_COORDINATE.
        """
        scores = classifier.decision_function(self._grid_points[:, : self._feature_count])
        generator: Any = contour_generator(self._ticks, self._ticks, scores.reshape(GRID_SIZE, GRID_SIZE))
        return [[_encode_polyline(vertices) for vertices in generator.lines(level)] for level in levels]

    def build_frame(self, classifier: Classifier, C: float, readout_values: Sequence[str]) -> Frame:
        """Return the JSON-compatible frame that the viewer shows for `classifier`, which was fitted with `C`.

        It has `C`, the contours at the scores −1, 0 and +1, each point's rounded α/C and margin, and `readout_values`,
        which are the texts displayed beside the scene's `readout_labels`.
        """
        fractions = classifier.alpha / C
        return {
            "C": C,
            "lines": self.trace_contours(classifier, levels=(-1, 0, 1)),
            "fraction": [_round_fraction(fraction) for fraction in fractions.tolist()],
            "z": classifier.margins.round(4).tolist(),
            "readouts": list(readout_values),
        }

    def build_scene(self, frames: list[Frame], sliders: Sequence[FrameSlider], readout_labels: Sequence[str]) -> Scene:
        """Return the scene: the JSON-compatible dictionary that frame_viewer.js draws.

        It has the entries of `build_data_scene`, which describe the points, and four more. "grid" has the origin and
        the step that convert the contours' integer coordinates to the plane. "pages" is `frames`, which has one result
        of `build_frame` for each combination of the positions of `sliders`, with the last slider varying fastest.
        "sliders" has each slider's name, value labels and initial index. "readouts" is `readout_labels`, the captions
        of the values that are displayed with each frame.
        """
        return self._data_scene | {
            "grid": {"corner": self._origin.tolist(), "step": self._unit.tolist()},
            "pages": frames,
            "sliders": [
                {"name": slider.name, "stops": slider.value_labels, "start": slider.initial_index} for slider in sliders
            ],
            "readouts": list(readout_labels),
        }


def _encode_polyline(vertices: Array) -> Polyline:
    """Round and flatten `vertices`, of shape (m, 2). Of a straight line, keep only the two endpoints."""
    is_closed = (vertices[0] == vertices[-1]).all()
    du, dv = vertices[-1] - vertices[0]
    deviations = np.diff(vertices, axis=0) @ [dv, -du]
    if not is_closed and np.abs(deviations).max() < COLLINEARITY_TOLERANCE:
        vertices = vertices[[0, -1]]
    return vertices.round().astype(int).ravel().tolist()


def _round_fraction(fraction: float) -> float:
    """Round `fraction`, which is α/C, to five significant digits. Exactly 0 and 1 are returned unchanged.

    Any other value is capped at MAX_FREE_FRACTION, since 1 would make a free support vector (α < C) look bound.
    """
    if fraction in (0, 1):
        return fraction
    return min(float(f"{fraction:.5g}"), MAX_FREE_FRACTION)
