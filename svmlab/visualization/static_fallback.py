"""The static output that a reopened notebook shows instead of a widget.

A widget's state is in the kernel, so a saved notebook holds only its model id. A second output therefore follows the
widget, with an image and instructions to run the cell again. CSS hides that output while the widget is on the page.
"""

from typing import TYPE_CHECKING, Any

from svmlab.i18n.translation import translate
from svmlab.rendering.pages import render_template

if TYPE_CHECKING:  # a widget without a figure need not import matplotlib
    from svmlab.visualization.figure import CourseFigure


class StaticFallback:
    """A mixin that displays the fallback after the widget. List it before the widget among the base classes."""

    lang: str

    def get_fallback_figure(self) -> "CourseFigure | None":
        """Return the figure that a reopened notebook shows instead of the widget, or None for only the instructions.

        This default returns None. A subclass overrides it to draw its current state.
        """
        return None

    def _ipython_display_(self: Any) -> None:
        """Display the widget, and then a static output for a reopened notebook, in which the widget has no state.

        That output has the fallback figure, if any, and instructions to run the cell again. A CSS class that is added
        to the widget hides it while the widget is on the page.
        """
        from IPython.display import display

        self.add_class(f"svm-live-{self.model_id}")  # static_fallback.html selects on this class
        if hasattr(self, "_repr_mimebundle_"):
            bundle = self._repr_mimebundle_()
            data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
            display(data | {"text/plain": ""}, metadata=metadata, raw=True)
        else:  # ipywidgets 7, which Colab has
            super()._ipython_display_()  # type: ignore[misc]
        figure = self.get_fallback_figure()
        image = None if figure is None else figure.build_mime_bundle()
        html = render_template("static_fallback.html", model_id=self.model_id, image=image, lang=self.lang)
        display({"text/html": str(html), "text/plain": translate("explorer.reopened", self.lang)}, raw=True)
