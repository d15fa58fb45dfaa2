"""The figure class that every function of `plots` and `diagrams` returns."""

import base64
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmlab.visualization.panel import Panel

PIXELS_PER_INCH = 95  # the display scale at which 10-point text matches the page's prose
PADDING = 0.03  # inches around a saved image

# Sizes in inches, for `CourseFigure.narrow`.
PHONE_WIDTH = 3.9  # fits a screen of 390 pixels at PIXELS_PER_INCH
MAX_SINGLE_PANEL_HEIGHT = 3.6  # for a figure's only panel, if its axes have equal scales
MAX_PANEL_HEIGHT = 2.8
LEGEND_ROW_HEIGHT = 0.22
AXIS_LABEL_SIZE = 0.5  # taken by a panel's title and tick labels

PHONE_LEGEND_COLUMN_COUNT = 2


class CourseFigure(Figure):
    """A matplotlib figure that displays itself in a notebook without pyplot.

    Parameters
    ----------
    description : str
        The image's alt text.
    size : (float, float)
        Width and height in inches.

    Attributes
    ----------
    description : str
        The image's alt text.
    """

    def __init__(self, description: str, size: tuple[float, float] = (6.4, 4.2)) -> None:
        """Create an empty figure with constrained layout. `description` is its alt text, and `size` is in inches."""
        super().__init__(figsize=size, layout="constrained")
        self.description = description
        self._panels: list[Axes] = []
        self._legend_entries: dict[str, Any] = {}

    def create_panels(self, count: int = 1, share_axes: bool = False) -> list[Axes]:
        """Create and return one row of `count` axes. With `share_axes`, they have the same limits."""
        grid = self.subplots(
            1, count, squeeze=False, sharex=share_axes, sharey=share_axes, subplot_kw={"axes_class": Panel}
        )
        self._panels = list(grid[0])
        for ax in self._panels:
            ax.spines[["top", "right"]].set_visible(False)
        return self._panels

    def set_legend(self, entries: dict[str, Any], column_count: int = 4) -> None:
        """Replace the legend below the panels by `entries`, which maps each label to its artist.

        A label may be a user's class name, so `$` in it does not start a formula.
        """
        self._legend_entries = entries
        self.legends.clear()
        legend = self.legend(
            entries.values(),
            entries.keys(),
            loc="outside lower center",
            ncols=column_count,
            frameon=False,
            fontsize=9,
            columnspacing=1,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)

    def narrow(self) -> "CourseFigure":
        """Resize this figure in place for a phone, and return it. Panels are stacked, and text keeps its size."""
        row_count = max(len(self._panels), 1)
        panel_height = self._compute_phone_panel_height()
        if row_count > 1:
            grid = self.add_gridspec(row_count, 1)
            for row, ax in enumerate(self._panels):
                ax.set_subplotspec(grid[row])
                ax.tick_params(labelleft=True)
        if self._legend_entries:
            self.set_legend(self._legend_entries, PHONE_LEGEND_COLUMN_COUNT)
        legend_row_count = math.ceil(len(self._legend_entries) / PHONE_LEGEND_COLUMN_COUNT)
        self.set_size_inches(PHONE_WIDTH, row_count * panel_height + LEGEND_ROW_HEIGHT * legend_row_count)
        return self

    def _compute_phone_panel_height(self) -> float:
        """Return one panel's height in inches when the figure is `PHONE_WIDTH` wide."""
        has_equal_scales = bool(self._panels) and self._panels[0].get_aspect() == 1
        if not has_equal_scales:
            return min(MAX_PANEL_HEIGHT, self.get_figheight())
        max_height = MAX_SINGLE_PANEL_HEIGHT if len(self._panels) == 1 else MAX_PANEL_HEIGHT
        axes_height = (PHONE_WIDTH - AXIS_LABEL_SIZE) * self._panels[0].get_data_ratio()
        return min(max_height, axes_height + AXIS_LABEL_SIZE)

    @contextmanager
    def freeze_layout(self, dpi: int) -> Iterator[None]:
        """Lay out the figure at `dpi`, measuring each panel once. Until the block ends, `savefig` keeps that layout."""
        engine = self.get_layout_engine()
        original_dpi = self.dpi
        panels = [ax for ax in self.axes if isinstance(ax, Panel)]
        edge_legends = [legend for legend in self.legends if legend.get_bbox_to_anchor() is self.bbox]
        try:
            self.set_dpi(dpi)
            for panel in panels:
                panel.overhang_cache = {}
            if engine is not None:
                engine.execute(self)
            self.set_layout_engine(None)
            for legend in edge_legends:  # which would otherwise move to the edge of savefig's `bbox_inches`
                legend.set_bbox_to_anchor((0, 0, 1, 1), self.transFigure)
            yield
        finally:
            for legend in edge_legends:
                legend.set_bbox_to_anchor(None)
            for panel in panels:
                panel.overhang_cache = None
            self.set_layout_engine(engine)
            self.set_dpi(original_dpi)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save like `Figure.savefig`, but enlarge the image to hold every artist unless `bbox_inches` is given.

        With equal axis scales, the constrained layout can push a title past the figure's edge.
        """
        if "bbox_inches" not in options:
            artists = [self.patch, *self.get_default_bbox_extra_artists()]
            options = {"bbox_inches": "tight", "bbox_extra_artists": artists, "pad_inches": PADDING} | options
        super().savefig(*arguments, **options)

    def png(self, dpi: int = 120) -> bytes:
        """Render this figure at `dpi` dots per inch, and return the bytes of the PNG file."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
        return buffer.getvalue()

    def build_mime_bundle(self) -> dict[str, str]:
        """Return Jupyter display data: the base64-encoded PNG, and `description` as plain text."""
        return {"image/png": base64.b64encode(self.png()).decode(), "text/plain": self.description}

    def _ipython_display_(self) -> None:
        """Display this figure in the notebook as a PNG image, with `description` as its alt text."""
        from IPython.display import display

        image_metadata = {"width": int(PIXELS_PER_INCH * self.get_figwidth()), "alt": self.description}
        display(self.build_mime_bundle(), metadata={"image/png": image_metadata}, raw=True)
