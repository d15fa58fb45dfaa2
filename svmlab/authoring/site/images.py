"""Renders a figure as a small PNG file. The site has nearly 200, and they take most of its build time."""

import io
import os
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from svmlab.visualization.figure import PADDING, CourseFigure

type Pixels = NDArray[np.uint32]  # of shape (height, width); each value holds the four bytes R, G, B and A

OVERSCAN = 0.4  # inches drawn beyond each edge of a figure, where the layout can push a title
MIN_BLANK_BORDER = 0.1  # inches; wider than the space between two words
RENDERER_CACHE_SIZE = 6


class _FixedRendererCanvas(FigureCanvasAgg):
    """A canvas that measures and draws with `renderer`, whatever the size of its figure."""

    def __init__(self, figure: Figure, renderer: RendererAgg) -> None:
        """Become the canvas of `figure`, replacing its present one, and always draw with `renderer`."""
        super().__init__(figure)
        self.renderer = renderer

    def get_renderer(self) -> RendererAgg:
        """Return the constructor's `renderer`, whatever the figure's size."""
        return self.renderer


def render_pixels(figure: Figure, dpi: int) -> Pixels:
    """Return the image that `figure.savefig` writes at `dpi`. The blank border of a CourseFigure may differ.

    The result has shape (height, width), and each uint32 holds the bytes R, G, B and A.
    """
    if isinstance(figure, CourseFigure) and (pixels := _draw_once(figure, dpi)) is not None:
        return pixels
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    return _pack_channels(Image.open(png).convert("RGBA"))


def encode_palette_png(pixels: Pixels) -> bytes:
    """Return `pixels` as an opaque PNG file with 256 colours, which takes a third of the bytes of full colour.

    A figure has few runs of equal pixels and fewer distinct colours, so the work is done on those.
    """
    flat_pixels = pixels.ravel()
    change_indexes = np.flatnonzero(flat_pixels[1:] != flat_pixels[:-1]) + 1
    run_starts = np.insert(change_indexes, 0, 0)
    run_lengths = np.diff(run_starts, append=flat_pixels.size)
    colors, color_by_run = np.unique(flat_pixels[run_starts], return_inverse=True)
    palette, entry_by_color = _choose_palette(colors, pixel_counts=np.bincount(color_by_run, run_lengths))
    entries = np.repeat(entry_by_color[color_by_run], run_lengths)
    image = Image.fromarray(entries.reshape(pixels.shape))
    image.putpalette(palette.tobytes())
    png = io.BytesIO()
    image.save(png, "png")
    return png.getvalue()


def _choose_palette(colors: Pixels, pixel_counts: NDArray[Any]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Cluster the distinct `colors`. Return the RGB palette, and the index in it of each colour.

    A cluster's entry is its most frequent colour, so that a plain area such as the white background stays exact.
    """
    rgb_colors = colors.view(np.uint8).reshape(-1, 4)[:, :3]
    clustered_image = Image.fromarray(rgb_colors[np.newaxis]).quantize(method=Image.Quantize.MAXCOVERAGE)
    cluster_by_color = np.asarray(clustered_image)[0]
    descending_order = np.argsort(-pixel_counts, kind="stable")
    clusters, first_ranks = np.unique(cluster_by_color[descending_order], return_index=True)
    palette = rgb_colors[descending_order[first_ranks]]
    return palette, np.searchsorted(clusters, cluster_by_color).astype(np.uint8)


def _pack_channels(rgba_image: Any) -> Pixels:
    """Return the RGBA bytes of shape (height, width, 4) as a uint32 view of shape (height, width)."""
    return np.asarray(rgba_image).view(np.uint32)[..., 0]


def _draw_once(figure: CourseFigure, dpi: int) -> Pixels | None:
    """Return the pixels of `figure` at `dpi`, drawn with OVERSCAN inches around it and then cropped to its content.

    Return None if an artist may extend beyond the overscan. This draws once, whereas `savefig` finds its bounds by a
    trial drawing and by measuring every artist, which triples the cost of drawing.
    """
    drawn_box = figure.bbox_inches.padded(OVERSCAN)
    renderer = _get_renderer(int(drawn_box.width * dpi), int(drawn_box.height * dpi), dpi)
    original_canvas = figure.canvas
    _FixedRendererCanvas(figure, renderer)
    try:
        with figure.freeze_layout(dpi):
            figure.savefig(os.devnull, format="rgba", dpi=dpi, bbox_inches=drawn_box)  # `renderer` keeps the pixels
    finally:
        figure.set_canvas(original_canvas)
    pixels = _pack_channels(renderer.buffer_rgba())

    is_drawn = pixels != pixels[-1, 0]  # the lower left corner has the background's colour
    rows = _find_content_range(is_drawn.any(axis=1), dpi)
    columns = _find_content_range(is_drawn.any(axis=0), dpi)
    if rows is None or columns is None:
        return None
    return pixels[rows, columns].copy()


def _find_content_range(is_drawn: NDArray[np.bool_], dpi: int) -> slice | None:
    """Return the slice of rows or columns that holds the figure and everything drawn, with PADDING on both sides.

    `is_drawn` has a flag for each pixel row or column of an image that includes OVERSCAN, which is True unless it is
    blank. Return None if something is drawn within MIN_BLANK_BORDER inches of an end.
    """
    overscan = round(OVERSCAN * dpi)
    indexes = [overscan, len(is_drawn) - overscan - 1, *np.flatnonzero(is_drawn).tolist()]
    start = min(indexes)
    stop = max(indexes) + 1
    if min(start, len(is_drawn) - stop) < MIN_BLANK_BORDER * dpi:
        return None
    padding = round(PADDING * dpi)
    return slice(start - padding, stop + padding)


@lru_cache(RENDERER_CACHE_SIZE)
def _get_renderer(width: int, height: int, dpi: int) -> RendererAgg:
    """Return the renderer for all figures of this size in pixels. matplotlib caches the sizes of texts by renderer."""
    return RendererAgg(width, height, dpi)
