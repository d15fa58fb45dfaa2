"""A page object for the widgets, which the tests and the benchmark share."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

import svmlab

# These mirror CHART_PADDING in chart.js and PADDING in scene.py.
PLOT_AREA_OFFSET = np.array([46, 10])  # pixels from the canvas's top left corner
TOTAL_CHART_PADDING = np.array([58, 50])  # pixels of the canvas's width and height that are outside the plot area
REGION_PADDING = 0.22

READOUT_TIMEOUT_SECONDS = 30
POLL_INTERVAL_MS = 20
READ_READOUTS_SCRIPT = """root => Object.fromEntries(
    [...root.querySelectorAll("output")].map(output => [output.className.replace("svm-", ""), output.innerText])
)"""


class Screen:
    """The widget at position `index` on a Playwright `page`. `screen[name]` locates its element of class svm-NAME."""

    def __init__(self, page, index=0):
        self.page = page
        self.root = page.locator(".svm-explorer").nth(index)
        self.root.scroll_into_view_if_needed()
        expect(self.root.locator("output").first).not_to_be_empty()

    def __getitem__(self, name):
        return self.root.locator(f".svm-{name}")

    def wait_for_repaint(self):
        """Wait for two animation frames, so that a requested repaint has finished."""
        self.page.evaluate("new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))")

    def type_C(self, C):
        """Submit `C` in the text field, and wait for the repaint."""
        self["C"].fill(str(C))
        self["C"].press("Enter")
        self.wait_for_repaint()

    def get_plot_area(self):
        """Return the page coordinates of the top left corner of the plane's plot area, and its size."""
        box = self["plane"].bounding_box()
        corner = [box["x"], box["y"]] + PLOT_AREA_OFFSET
        size = [box["width"], box["height"]] - TOTAL_CHART_PADDING
        return corner, size

    def get_page_position(self, X, point):
        """Return the page coordinates of `point`, if the viewport was fitted to `X` with equal axis scales."""
        corner, size = self.get_plot_area()
        spans = np.ptp(X, axis=0)
        units_per_pixel = ((spans + REGION_PADDING * spans.max()) / size).max()
        center = X.min(axis=0) + spans / 2
        offset = (point - center) / units_per_pixel * [1, -1]
        return tuple(corner + size / 2 + offset)

    def get_canvas_image(self, name):
        """Return the pixels of the canvas `name` as a data URL."""
        return self[name].evaluate("canvas => canvas.toDataURL()")

    def assert_shows_fit(self, X, y, C, unique_alpha=True):
        """Wait until the readouts equal `svmlab.fit(X, y, C)`. The counts of each kind need `unique_alpha`."""
        solution = svmlab.fit(X, y, C)
        deadline = time.monotonic() + READOUT_TIMEOUT_SECONDS
        while True:
            try:
                assert_readouts_match(self.root.evaluate(READ_READOUTS_SCRIPT), solution, unique_alpha)
                return
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                self.page.wait_for_timeout(POLL_INTERVAL_MS)


def assert_readouts_match(readouts, solution, unique_alpha):
    """Compare the texts in `readouts` with `solution`, to the number of digits that each one shows."""
    if unique_alpha:
        for kind, count in solution.counts.items():
            assert readouts[kind] == str(count), (kind, readouts, solution.counts)
    expected = {
        "width": solution.width,
        "half-norm": solution.norm**2 / 2,
        "penalty": solution.C * solution.slack.sum(),
    }
    actual = {name: float(readouts[name].replace("∞", "inf")) for name in expected}
    assert actual == pytest.approx(expected, rel=5.1e-4, abs=1e-12), (actual, expected)
    b_values = [float(text) for text in readouts["b"].strip("[]").split(",")]
    assert [b_values[0], b_values[-1]] == pytest.approx(solution.b_interval, rel=5.1e-3, abs=1e-9), readouts
    error_percentage = float(readouts["training-error"].removesuffix("%"))
    assert error_percentage == pytest.approx(100 * np.mean(solution.margins <= 1e-12), abs=0.051), readouts
