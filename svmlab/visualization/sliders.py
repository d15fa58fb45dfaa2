"""Two widgets with ipywidgets sliders: one for C, and one for the RBF kernel's C and γ."""

from itertools import product
from typing import Any

import ipywidgets as widgets
import numpy as np
from numpy.typing import ArrayLike

from svmlab import datasets
from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import translate
from svmlab.kkt import KINDS
from svmlab.solution import Solution
from svmlab.solvers.exact.dual import NotCertified
from svmlab.solvers.fit import fit
from svmlab.visualization.dataset import Dataset, build_binary_dataset
from svmlab.visualization.explorer import DEFAULT_C_MAX, DEFAULT_C_MIN, Explorer
from svmlab.visualization.figure import CourseFigure
from svmlab.visualization.frame_viewer import FrameBuilder, FrameSlider
from svmlab.visualization.plots import compare
from svmlab.visualization.static_fallback import StaticFallback
from svmlab.visualization.widget import SceneWidget, ViewKind

OFFLINE_MANTISSAS = (1, 3)  # an offline page has fits at these multiples of each power of ten, for C and γ


def c_slider(X: Any, y: ArrayLike | None = None, lang: str | None = None, *, C: float = 1.0) -> "CSlider":
    """Create a widget with a slider for C above a linear SVM's boundary and margin.

    The browser interpolates the exact path, so moving the slider never waits for Python.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d), or the result of `svmlab.load`
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,), optional
        The labels. Omit it if `X` is the result of `svmlab.load`.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.
    C : float, default 1
        The initial C. The slider covers 0.001 to 1000, extended to include this value.

    Returns
    -------
    CSlider
        The widget.

    Raises
    ------
    ValueError
        If `C` is not positive, or the data is invalid or has more than 3,000 points, 2 features or 2 classes.
    NotCertified
        If the solver cannot certify the path.
    """
    data = build_binary_dataset(X, y)
    view = Explorer(data, C=C, C_min=DEFAULT_C_MIN, C_max=DEFAULT_C_MAX, lang=resolve_language(lang), compact=True)
    return CSlider(view)


def explore_kernel(X: Any = None, y: ArrayLike | None = None, lang: str | None = None) -> "KernelSliders":
    """Create a widget that fits and draws an RBF SVM whenever its slider for C or γ is released.

    C ranges from 0.01 to 1000, and γ from 0.01 to 100. Without `X` and `y`, it shows `datasets.rings()`.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d), or the result of `svmlab.load`
        The points. At most 2 features can be drawn.
    y : array-like of shape (n,), optional
        The labels. Omit it if `X` is the result of `svmlab.load`.
    lang : {"en", "fa"}, optional
        The language of the text. By default, the one set by `svmlab.use_language`.

    Returns
    -------
    KernelSliders
        The widget. If a fit cannot be certified, it shows the error and keeps the previous figure.

    Raises
    ------
    ValueError
        If the data is invalid, or has more than 2 features or 2 classes.
    """
    if X is None and y is None:
        X, y = datasets.rings()
    return KernelSliders(build_binary_dataset(X, y), resolve_language(lang))


class CSlider(StaticFallback, widgets.VBox):
    """The widget that `svmlab.c_slider` returns.

    Attributes
    ----------
    view : Explorer
        The plane below the slider, with the current `C` and `solution`.
    """

    def __init__(self, view: Explorer) -> None:
        """Stack above `view` a logarithmic slider over its range of C, which sets `view.C` in the browser."""
        self.view = view
        self.lang = view.lang
        exponents = np.log10(view.scene["knots"])
        slider = _create_log_slider("C", min_exponent=exponents[0], max_exponent=exponents[-1], step=0.02)
        slider.value = view.C
        widgets.jsdlink((slider, "value"), (view, "C"))
        super().__init__([slider, view])

    def get_fallback_figure(self) -> CourseFigure:
        """Return a static figure of `view` at the current C, which a reopened notebook shows."""
        return self.view.get_fallback_figure()

    def export_offline_state(self) -> dict[str, Any]:
        """Return the state that runs `self.view` in a browser without Python, where it draws its own slider for C."""
        return self.view.export_offline_state()


class KernelSliders(StaticFallback, widgets.VBox):
    """The widget that `svmlab.explore_kernel` returns: sliders for C and γ above an image of the fit."""

    def __init__(self, data: Dataset, lang: str) -> None:
        """Create the sliders for C and γ, both at 1, and draw the RBF fit of `data`. Releasing a slider refits."""
        self.lang = lang
        self._data = data
        self._C_slider = _create_log_slider("C", min_exponent=-2, max_exponent=3, continuous_update=False)
        self._gamma_slider = _create_log_slider("γ", min_exponent=-2, max_exponent=2, continuous_update=False)
        self._image = widgets.Image(layout={"max_width": "min(608px, 98%)"})
        self._error_label = widgets.Label()
        super().__init__([self._C_slider, self._gamma_slider, self._error_label, self._image])
        self._figure: CourseFigure | None = None
        self._update_image()
        for slider in (self._C_slider, self._gamma_slider):
            slider.observe(self._update_image, "value")

    def get_fallback_figure(self) -> CourseFigure | None:
        """Return the figure of the last successful fit, which a reopened notebook shows, or None if there is none."""
        return self._figure

    def export_offline_state(self) -> dict[str, Any]:
        """Return the "scene" and "settings" of a frame viewer that replaces this widget in a browser without Python.

        It fits an RBF SVM for each pair of C and γ on a logarithmic grid over the sliders' ranges, and both sliders
        start at 1. Raises NotCertified if the solver cannot certify one of the fits.
        """
        Cs = _list_offline_values(self._C_slider)
        gammas = _list_offline_values(self._gamma_slider)
        builder = FrameBuilder(self._data)
        frames = []
        for C, gamma in product(Cs, gammas):
            solution = self._fit_rbf(C, gamma)
            counts = [str(count) for count in solution.counts.values()]
            training_error = np.mean(solution.margins <= 0)
            frames.append(builder.build_frame(solution, solution.C, [*counts, f"{training_error:.1%}"]))
        sliders = [
            FrameSlider("C", [f"{C:g}" for C in Cs], initial_index=Cs.index(1)),
            FrameSlider("γ", [f"{gamma:g}" for gamma in gammas], initial_index=gammas.index(1)),
        ]
        readout_labels = [translate(f"kind.{kind}", self.lang) for kind in KINDS]
        readout_labels.append(translate("plot.training_error", self.lang))
        scene = builder.build_scene(frames, sliders, readout_labels)
        return SceneWidget(ViewKind.FRAME_VIEWER, scene, self.lang).export_offline_state()

    def _fit_rbf(self, C: float, gamma: float) -> Solution:
        """Return the RBF-kernel fit of the widget's data, with labels ±1. Raise NotCertified if it is uncertified."""
        return fit(self._data.X, self._data.y, C, kernel="rbf", gamma=gamma)

    def _update_image(self, _change: object = None) -> None:
        """Fit and draw at the sliders' values. On `NotCertified`, show its message and keep the previous image."""
        C = self._C_slider.value
        gamma = self._gamma_slider.value
        try:
            solution = self._fit_rbf(C, gamma)
        except NotCertified as error:
            self._error_label.value = str(error)
            return
        data = self._data
        title = f"C = {C:.3g},  γ = {gamma:.3g}"
        self._figure = compare(
            data.X, data.y, {title: solution}, features=data.feature_names, classes=data.class_names, lang=self.lang
        )
        self._image.value = self._figure.png()
        self._error_label.value = ""


def _create_log_slider(
    name: str, *, min_exponent: float, max_exponent: float, **options: object
) -> widgets.FloatLogSlider:
    """Return a slider from 10**min_exponent to 10**max_exponent, set to 1. `options` go to `FloatLogSlider`."""
    return widgets.FloatLogSlider(
        value=1, min=min_exponent, max=max_exponent, description=name, layout={"width": "min(600px, 95%)"}, **options
    )


def _list_offline_values(slider: widgets.FloatLogSlider) -> list[float]:
    """Return the values in the range of `slider` that an offline page offers, such as 0.01, 0.03, 0.1, …, 100."""
    exponents = range(round(slider.min), round(slider.max))
    values = [mantissa * 10.0**exponent for exponent in exponents for mantissa in OFFLINE_MANTISSAS]
    return [*values, 10.0**slider.max]
