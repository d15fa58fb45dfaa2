"""`svmlab.explore`: Python computes the exact regularization path, and the browser interpolates and draws it."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from svmlab import datasets
from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import translate
from svmlab.solution import Solution
from svmlab.solvers.exact.dual import NotCertified
from svmlab.solvers.fit import fit
from svmlab.solvers.path import c_path
from svmlab.utils.validation import Array, validate_positive
from svmlab.visualization.dataset import Dataset, attach_test_set, build_binary_dataset
from svmlab.visualization.scene import Scene, build_path_scene, build_preview_scene
from svmlab.visualization.widget import SceneWidget, ViewKind

if TYPE_CHECKING:  # matplotlib is slow to import, and only the fallback needs it
    from svmlab.visualization.figure import CourseFigure

MAX_POINTS = 3_000
DEFAULT_C_MIN = 1e-3
DEFAULT_C_MAX = 1e3
C_RANGE_TOLERANCE = 1e-12  # relative; the slider's 10**log10(C) can round to just outside the range
PRESETS = {
    "separable": datasets.separable,
    "outlier": datasets.outlier,
    "overlap": datasets.overlap,
    "imbalance": datasets.imbalance,
    "no_free_point": datasets.no_free_point,
    "penguins": datasets.penguins,
}


class Action(StrEnum):
    """The `action` of a request from explorer.js, whose `sendRequest` documents the other keys."""

    ADD = "add"
    MOVE = "move"
    RELABEL = "relabel"
    REMOVE = "remove"
    PREVIEW = "preview"  # fit with a point moved, without storing the move
    UNDO = "undo"
    RESET = "reset"
    PRESET = "preset"


def explore(
    X: Any = None,
    y: ArrayLike | None = None,
    lang: str | None = None,
    *,
    C: float = 1.0,
    C_min: float = DEFAULT_C_MIN,
    C_max: float = DEFAULT_C_MAX,
    test: Any = None,
    features: Iterable[str] = (),
) -> "Explorer":
    """Create a widget that shows a linear SVM at every C: its boundary, each point's α, and each hinge loss.

    Points can be moved, added, relabelled and removed. Without `X` and `y`, it shows `datasets.overlap()`.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d), or the result of `svmlab.load`
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,), optional
        The labels. Omit it if `X` is the result of `svmlab.load`.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.
    C : float, default 1
        The initial C. A value outside [C_min, C_max] extends that range.
    C_min, C_max : float, default 0.001 and 1000
        The range of the slider.
    test : (X, y) or the result of `svmlab.load`, optional
        Held-out points with the same features and classes, whose error rate is shown.
    features : iterable of str, optional
        The columns to draw if `X` has columns of these names; otherwise, the axis labels.

    Returns
    -------
    Explorer
        The widget. Its `X`, `y`, `C` and `solution` follow the display, and `save` writes an offline page.

    Raises
    ------
    ValueError
        If the data is invalid or has more than 3,000 points, 2 features or 2 classes; if `test` does not match it;
        or if `C` or its range is invalid.
    NotCertified
        If the solver cannot certify the path.
    """
    lang = resolve_language(lang)
    if X is None and y is not None:
        raise ValueError("X is missing; pass both X and y, or neither for the example data.")
    data = load_preset("overlap", lang) if X is None else build_binary_dataset(X, y, features=features)
    if test is not None:
        data = attach_test_set(data, test)
    return Explorer(data, C=C, C_min=C_min, C_max=C_max, lang=lang)


def load_preset(name: str, lang: str) -> Dataset:
    """Return the example `name` of `PRESETS`, with any axis labels in `lang`. "overlap" includes a test set."""
    X, y = PRESETS[name]()
    feature_names = []
    if name == "penguins":
        feature_names = [translate("explorer.bill_length", lang), translate("explorer.bill_depth", lang)]
    data = replace(build_binary_dataset(X, y, features=feature_names), preset_name=name)
    if name == "overlap":
        data = attach_test_set(data, datasets.overlap(1000, seed=100))
    return data


class Explorer(SceneWidget):
    """The widget that `svmlab.explore` returns. With `compact`, it shows only the plane and cannot be edited.

    Attributes
    ----------
    C : float
        The displayed C. Setting it updates the display, and extends the path if necessary.
    X : array of shape (n, 2)
        A copy of the displayed points, including edits. With one feature, the second column starts as 0.
    y : array of shape (n,)
        Their labels.
    solution : Solution
        The fit of `X` and `y` at `C`.
    """

    C = traitlets.Float(1.0).tag(sync=True)

    def __init__(
        self, data: Dataset, *, C: float, C_min: float, C_max: float, lang: str, compact: bool = False
    ) -> None:
        """Compute the regularization path of `data` from `C_min` to `C_max`, extended to `C`, and display it at `C`.

        With `compact`, only the plane is shown, and it cannot be edited. Raises ValueError if `C` or its range is
        invalid or `data` has more than MAX_POINTS points, and NotCertified if the solver cannot certify the path.
        """
        C = validate_positive(C, "C")
        if len(data.X) > MAX_POINTS:
            raise ValueError(
                f"X has {len(data.X):,} points, but the explorer's limit is {MAX_POINTS:,}; pass a sample."
            )
        self._history = [data]  # the undo stack; its last entry is displayed
        self._path = c_path(data.X, data.y, C_min=C_min, C_max=C_max)
        preset_names = [] if compact else list(dict.fromkeys([data.preset_name, *PRESETS]))
        scene = build_path_scene(data, self._path)
        super().__init__(ViewKind.EXPLORER, scene, lang, compact=compact, presets=preset_names)
        self.C = C
        self.on_msg(self._handle_request)

    @property
    def _data(self) -> Dataset:
        """The displayed data set: the last entry of the undo stack."""
        return self._history[-1]

    @property
    def X(self) -> Array:
        """A copy of the displayed points, including edits, of shape (n, 2)."""
        return self._data.X.copy()

    @property
    def y(self) -> Array:
        """The displayed points' labels, with the caller's original values rather than ±1."""
        return self._data.labels

    @property
    def solution(self) -> Solution:
        """The fit of the displayed points at the current `C`, which predicts the caller's labels."""
        return self._data.attach_labels_and_columns(self._path.at(self.C))

    def get_fallback_figure(self) -> "CourseFigure":
        """Draw and return a static figure of the current points and fit, which a reopened notebook shows."""
        from svmlab.visualization.plots import boundary

        data = self._data
        return boundary(
            data.X, data.y, self.solution, features=data.feature_names, classes=data.class_names, lang=self.lang
        )

    def export_offline_state(self) -> dict[str, Any]:
        """Return the state that runs this widget without Python: "scene", "settings", "C" and "others".

        "others" has a scene, by name, for each data set in the widget's menu that is not displayed. Each has its latest
        edits in the undo stack. This method computes their regularization paths.
        """
        latest_by_preset = {data.preset_name: data for data in self._history}
        other_scenes = {}
        for name in self.settings["presets"]:
            if name == self._data.preset_name:
                continue
            data = latest_by_preset.get(name) or load_preset(name, self.lang)
            path = c_path(data.X, data.y, C_min=self._path.C_min, C_max=self._path.C_max)
            other_scenes[name] = build_path_scene(data, path)
        return super().export_offline_state() | {"C": self.C, "others": other_scenes}

    @traitlets.validate("C")
    def _validate_C(self, proposal: Any) -> float:
        """Return the proposed C, after extending the path and sending a new scene if C is outside the path's range.

        Raises ValueError if C is not positive.
        """
        C = validate_positive(proposal.value, "C")
        C_min = self._path.C_min
        C_max = self._path.C_max
        if not C_min * (1 - C_RANGE_TOLERANCE) <= C <= C_max * (1 + C_RANGE_TOLERANCE):
            self._set_history(self._history, C_range=(min(C_min, C), max(C_max, C)))
        return C

    def _set_history(
        self, history: list[Dataset], *, C_range: tuple[float, float] | None = None, reset_viewport: bool = False
    ) -> None:
        """Replace the undo stack, and send the scene of its last entry. If the solver raises, nothing changes.

        `C_range` defaults to the current range. `reset_viewport` makes the browser fit the axes to the points again.
        """
        data = history[-1]
        C_min, C_max = C_range or (self._path.C_min, self._path.C_max)
        self._path = c_path(data.X, data.y, C_min=C_min, C_max=C_max)
        self._history = history
        self.scene = build_path_scene(data, self._path) | {"undoable": len(history) > 1, "reframe": reset_viewport}

    def _handle_request(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        """Carry out a request from the browser, and reply with its action and any preview scene or error.

        A request to change an existing point is ignored if its "among" differs from the current number of points. The
        message of a ValueError or NotCertified goes in the reply's "error".
        """
        action = Action(request["action"])
        reply: dict[str, Any] = {"action": action.value}
        try:
            if action is Action.UNDO:
                self._undo_edit()
            elif action in (Action.RESET, Action.PRESET):
                self._restore_preset(request.get("name", self._data.preset_name))
            elif action is not Action.ADD and request["among"] != len(self._data.X):
                pass  # The number of points changed after the request was sent, so its point index is stale.
            elif action is Action.PREVIEW:
                reply["scene"] = self._build_preview(request)
            else:
                self._set_history([*self._history, _apply_edit(self._data, request, self.lang)])
        except (ValueError, NotCertified) as error:
            reply["error"] = str(error)
        self.send(reply)

    def _undo_edit(self) -> None:
        """Drop the last entry of the undo stack, unless it is the only one, and display the entry that is then last."""
        history = self._history[:-1] or self._history
        self._set_history(history, reset_viewport=history[-1].preset_name != self._data.preset_name)

    def _restore_preset(self, name: str) -> None:
        """Push the unedited data set `name` onto the undo stack, display it, and fit the axes to its points.

        `name` is a key of PRESETS, or the `preset_name` of the data that the widget started with.
        """
        initial_data = self._history[0]
        data = initial_data if name == initial_data.preset_name else load_preset(name, self.lang)
        self._set_history([*self._history, data], reset_viewport=True)

    def _build_preview(self, request: dict[str, Any]) -> Scene:
        """Return the scene at the request's C with its point moved, leaving the undo stack unchanged."""
        data = _apply_edit(self._data, request | {"action": Action.MOVE}, self.lang)
        return build_preview_scene(data, fit(data.X, data.y, request["C"]))


def _apply_edit(data: Dataset, request: dict[str, Any], lang: str) -> Dataset:
    """Return a copy of `data` with one point added, moved, relabelled or removed, as `request` specifies.

    Raise ValueError, with a message in `lang`, if that would leave a class without points.
    """
    action = Action(request["action"])
    X = data.X.copy()
    class_indices = data.class_indices.copy()
    if action is Action.ADD:
        X = np.vstack([X, request["to"]])
        class_indices = np.append(class_indices, int(request["label"] > 0))
    elif action is Action.MOVE:
        X[request["point"]] = request["to"]
    else:
        index = request["point"]
        if np.count_nonzero(class_indices == class_indices[index]) == 1:
            raise ValueError(translate("explorer.last_point", lang))
        if action is Action.RELABEL:
            class_indices[index] = 1 - class_indices[index]
        else:
            X = np.delete(X, index, axis=0)
            class_indices = np.delete(class_indices, index)
    return replace(data, X=X, class_indices=class_indices)
