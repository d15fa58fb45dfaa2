"""The axes of a `CourseFigure`, which measure their titles and labels once for each layout."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from svmlab.utils.validation import Array


class Panel(Axes):
    """Axes that can reuse the size of their decorations: the title, the axis labels and the tick labels.

    The constrained layout measures every panel twice, and each measurement costs as much as drawing it. Moving or
    resizing a panel leaves its decorations as large as they were, unless it changes the ticks.
    """

    # By the ticks' positions: how far the decorations extend from each edge, in pixels. None disables the cache.
    overhang_cache: dict[tuple[float, ...], Array] | None = None

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Bbox | None:
        """Return the bounding box of the axes with their title and labels, in pixels, like `Axes.get_tightbbox`.

        Unless `overhang_cache` is None, the distances by which those extend beyond the axes are measured once for each
        set of tick positions, stored there, and reused.
        """
        if self.overhang_cache is None or not self.get_visible():
            return super().get_tightbbox(*arguments, **options)
        self.apply_aspect()
        tick_positions = (*self.get_xticks(), *self.get_yticks())
        if tick_positions not in self.overhang_cache:
            tight_box = super().get_tightbbox(*arguments, **options)
            assert tight_box is not None
            self.overhang_cache[tick_positions] = np.subtract(tight_box.get_points(), self.bbox.get_points())
        return Bbox(self.bbox.get_points() + self.overhang_cache[tick_positions])
